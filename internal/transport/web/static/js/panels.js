// Shows the panel that the address's fragment points into, and marks its tab.

const tabs = document.querySelector("[data-panels]");

function show() {
  const target = document.getElementById(location.hash.slice(1));
  const shown = target?.closest(".panel")?.id ?? tabs?.getAttribute("data-panels");
  for (const tab of tabs?.querySelectorAll("a") ?? []) {
    const id = tab.hash.slice(1);
    tab.ariaCurrent = id === shown ? "page" : null;
    document.getElementById(id)?.toggleAttribute("hidden", id !== shown);
  }
  if (!target?.matches(".panel *")) return;
  if (target instanceof HTMLDetailsElement) target.open = true;
  target.scrollIntoView(); // the browser could not while it was hidden
}

if (tabs) {
  show();
  addEventListener("hashchange", show);
}
