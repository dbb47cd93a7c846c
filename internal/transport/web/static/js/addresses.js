// Completes the last address in the To field from the options that the server suggests.

const options = document.getElementById("addresses");
const combobox = document.querySelector("[aria-controls=addresses]");
if (options && combobox instanceof HTMLInputElement) complete(combobox, options);

/**
 * @param {HTMLInputElement} input
 * @param {HTMLElement} list
 */
function complete(input, list) {
  const lastAddress = /[^\s,;]*$/;
  let active = -1;

  /** @param {number} index */
  function highlight(index) {
    active = index;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", String(at === index)));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {boolean} open */
  function setOpen(open) {
    list.hidden = !open;
    input.setAttribute("aria-expanded", String(open));
    highlight(-1);
  }

  /** @param {Element | null | undefined} option */
  function accept(option) {
    if (!option) return;
    input.value = input.value.replace(lastAddress, `${option.getAttribute("data-address")}, `);
    setOpen(false);
  }

  list.addEventListener("htmx:afterSwap", () => setOpen(list.children.length > 0 && document.activeElement === input));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the field
  list.addEventListener("click", ({ target }) => target instanceof Element && accept(target.closest("[role=option]")));
  input.addEventListener("click", () => htmx.trigger(input, "suggest"));
  input.addEventListener("input", () => highlight(-1));
  input.addEventListener("blur", () => setOpen(false));
  input.addEventListener("keydown", (event) => {
    const { key } = event;
    const count = list.children.length;
    if (list.hidden) {
      if (key === "ArrowDown") htmx.trigger(input, "suggest");
      return;
    }
    // An address is never swapped for a longer one unless the writer picks that.
    if (key === "ArrowDown") highlight((active + 1) % count);
    else if (key === "ArrowUp") highlight((Math.max(active, 0) + count - 1) % count);
    else if ((key === "Enter" || key === "Tab") && active >= 0) accept(list.children[active]);
    else if (key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  });
}
