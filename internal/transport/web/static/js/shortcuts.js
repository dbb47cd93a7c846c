// A key goes to the element whose data-shortcut names it; the page's own wins
// over the shell's. Ctrl+Enter or Cmd+Enter submits the form being typed in.

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.defaultPrevented || event.repeat || event.isComposing || event.altKey || !(target instanceof Element)) return;

  if (event.ctrlKey || event.metaKey) {
    // With two buttons, such as Approve and Reject, the key must not choose.
    const buttons = target.closest("form")?.querySelectorAll("button:not([type=button])");
    const submit = buttons?.length === 1 && buttons[0];
    if (key === "Enter" && target instanceof HTMLTextAreaElement && submit instanceof HTMLElement) {
      event.preventDefault();
      submit.click();
    }
    return;
  }

  if (target.closest("input, textarea, select, [contenteditable]")) return;
  const element = [...document.querySelectorAll("[data-shortcut]")].findLast((e) => e.getAttribute("data-shortcut") === key);
  if (!(element instanceof HTMLElement)) return;
  event.preventDefault();
  if (element.matches("input, textarea")) element.focus();
  else element.click();
});
