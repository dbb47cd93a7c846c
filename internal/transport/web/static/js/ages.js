// Nothing announces that time has passed, so a page with [data-ages] fetches itself now and then.

const everyMilliseconds = 20000;

setInterval(() => {
  if (!document.hidden && document.querySelector("[data-ages]")) htmx.trigger(document.body, "changed");
}, everyMilliseconds);
