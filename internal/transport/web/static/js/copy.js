// A button with data-copy="#id" copies that element's text.
import { toast } from "./alert.js";

document.addEventListener("click", async ({ target }) => {
  const selector = target instanceof Element && target.closest("[data-copy]")?.getAttribute("data-copy");
  const source = selector && document.querySelector(selector);
  if (!source) return;
  const isField = source instanceof HTMLInputElement || source instanceof HTMLTextAreaElement;
  try {
    await navigator.clipboard.writeText(isField ? source.value : source.textContent);
    toast("Copied");
  } catch {
    // Browsers withhold the clipboard from plain HTTP beyond localhost.
    if (isField) source.select();
    else getSelection()?.selectAllChildren(source);
    toast("This browser would not copy it. The text is selected, so you can copy it yourself.");
  }
});
