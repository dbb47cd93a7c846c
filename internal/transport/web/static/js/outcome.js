// A [data-outcome] element tells how the last change went, so the next change empties it.

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.requestConfig.verb === "get") return;
  for (const outcome of document.querySelectorAll("[data-outcome]")) outcome.replaceChildren();
});
