// Small habits of lists and cards: j and k move between items, a filter applies when chosen, and a
// double click decides one card, not also the one that slides into its place.

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if ((key !== "j" && key !== "k") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!(target instanceof Element) || target.closest("input, textarea, select")) return;
  const items = [...document.querySelectorAll("[data-step]")];
  const at = items.findIndex((item) => item.contains(target));
  const next = at < 0 ? items.find((item) => item.getBoundingClientRect().bottom > 0) : items[at + (key === "j" ? 1 : -1)];
  if (next instanceof HTMLElement) next.focus();
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.hasAttribute("data-submit-on-change")) target.form.requestSubmit();
});

document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("[data-decide] button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
