// Small habits of lists and cards: j and k move between items, and a filter applies when chosen.

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if ((key !== "j" && key !== "k") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!(target instanceof Element) || target.closest("input, textarea, select")) return;
  const items = [...document.querySelectorAll("[data-step]")];
  const at = items.findIndex((item) => item.contains(target));
  const next = at < 0 ? items.find((item) => item.getBoundingClientRect().bottom > 0) : items[at + (key === "j" ? 1 : -1)];
  if (!(next instanceof HTMLElement)) return;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" }); // focus alone is content with a sliver of it
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.hasAttribute("data-submit-on-change")) target.form.requestSubmit();
});

// Going back must not show the filter that was chosen in order to leave.
addEventListener("pageshow", () => {
  for (const form of document.forms) if (form.hasAttribute("data-submit-on-change")) form.reset();
});
