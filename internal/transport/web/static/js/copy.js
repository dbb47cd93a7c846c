// A button with data-copy="#id" copies that element's text. With no id, it copies the code beside it.
import { toast } from "./alert.js";

document.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element ? target.closest("[data-copy]") : null;
  const selector = button?.getAttribute("data-copy");
  const source = selector ? document.querySelector(selector) : button?.parentElement?.querySelector("code");
  if (!source) return;
  const isField = source instanceof HTMLInputElement || source instanceof HTMLTextAreaElement;
  // A terminal runs a pasted line that ends in a newline, and a patch needs its last one.
  const text = isField ? source.value : source.querySelector(".hl-added, .hl-removed") ? source.textContent : source.textContent.replace(/\n$/, "");
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    // Browsers withhold the clipboard from plain HTTP beyond localhost.
    if (isField) source.select();
    else getSelection()?.selectAllChildren(source);
    toast("This browser would not copy it. The text is selected, so you can copy it yourself.");
  }
});
