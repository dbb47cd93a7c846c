// Leaving a thread, by Back or by filing it, leads to the list that it was opened from. Filing can be undone there.
import { toast } from "./alert.js";
import { handOver, takeOver } from "./storage.js";

function listAddress() {
  const opened = takeOver("opened", { keep: true });
  return opened?.thread === location.pathname ? opened.from : "/threads";
}

document.addEventListener("click", ({ target }) => {
  const link = target instanceof Element && target.closest("a.talk-row[href^='/threads/'], a[data-back]");
  if (!(link instanceof HTMLAnchorElement)) return;
  if (link.hasAttribute("data-back")) link.href = listAddress();
  else handOver("opened", { thread: link.pathname, from: location.pathname + location.search });
});

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  const { done, undo } = elt.dataset;
  if (!undo) return;
  xhr.addEventListener("load", () => {
    if (xhr.status !== 204) return;
    handOver("moved", { done, undo });
    location.assign(listAddress());
  });
});

const moved = takeOver("moved");
if (moved && document.body.dataset.events) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Undo", title: "Undo (z)" });
  button.setAttribute("hx-post", moved.undo);
  button.dataset.shortcut = "z";
  toast(moved.done).append(button);
  htmx.process(button);
}
