// Deciding cards from the keyboard. A key decides only the card that has the focus, and only once
// all of it has been on screen: until then, the key shows the next part.
import { toast } from "./alert.js";
import { noticeMilliseconds } from "./guard.js";

/** @type {{item: HTMLElement, typing: boolean} | undefined} where the keyboard was last */
let place;
/** @type {{card: Element, text: string, pixels: number, since: number} | undefined} how much of a card has been shown */
let reading;

/** The part of the window that no bar covers. */
function clearView() {
  const style = getComputedStyle(document.documentElement);
  return { top: parseFloat(style.scrollPaddingTop), bottom: innerHeight - parseFloat(style.scrollPaddingBottom) };
}

/**
 * Notes what is on screen of a card, counting from its top. One that has changed starts again.
 * @param {Element} card
 */
function look(card) {
  const text = [...card.querySelectorAll("h2, .message-body, .file-text, button")].map((part) => part.textContent).join();
  if (reading?.card !== card || reading.text !== text) reading = { card, text, pixels: 0, since: performance.now() };
  const [box, view] = [card.getBoundingClientRect(), clearView()];
  const reached = Math.min(view.bottom - box.top, box.height);
  if (view.top - box.top <= reading.pixels + 1 && reached > reading.pixels + 1) Object.assign(reading, { pixels: reached, since: performance.now() });
  return reading;
}

/**
 * @param {HTMLElement} card
 * @param {HTMLElement} answer
 */
function decideOnceSeen(card, answer) {
  const { pixels, since } = look(card);
  if (performance.now() - since < noticeMilliseconds) return;
  const unopened = card.querySelector("[data-unopened]");
  const box = card.getBoundingClientRect();
  if (unopened instanceof HTMLElement) unopened.click();
  else if (pixels < box.height - 2) scrollBy(0, box.top + Math.max(pixels - 48, 0) - clearView().top);
  else if ([...card.querySelectorAll("img")].every((picture) => picture.complete)) answer.click();
  look(card);
}

document.addEventListener("keydown", (event) => {
  const { target: card, key } = event;
  if (event.repeat || event.altKey || !(card instanceof HTMLElement) || !card.matches(".decision")) return;
  /** @param {string} selector */
  const offered = (selector) => /** @type {HTMLElement[]} */ ([...card.querySelectorAll(selector)]).filter((button) => button.checkVisibility());
  const chord = event.ctrlKey || event.metaKey;
  const answer = !chord ? offered("button.offered")[Number(key) - 1] : key === "Enter" ? offered("button.primary")[0] : key === "Backspace" && offered("[data-refuse]")[0];
  if (!answer) return;
  event.preventDefault();
  if (key === "Enter" && answer.closest("[data-no-shortcut]")) toast("This one may hold a credential, so only its button approves it.");
  else decideOnceSeen(card, answer);
});

document.addEventListener("focusin", ({ target }) => {
  if (!(target instanceof Element)) return;
  const item = target.closest("article[data-step]");
  place = item instanceof HTMLElement && target.matches(":focus-visible") ? { item, typing: target.matches("input[type=text], textarea") } : undefined;
  if (item && target === item && item.matches(".decision")) look(item);
});
document.addEventListener("pointerdown", () => (place = undefined));
for (const name of ["scroll", "htmx:afterSettle", "refreshed"]) {
  document.addEventListener(name, () => reading?.card.isConnected && look(reading.card));
}

// A decision removes the control that had the focus. It passes to the next card, one of the same kind first.
document.addEventListener("refreshing", () => {
  if (!place) return;
  const { item, typing } = place;
  const hadFocus = item.contains(document.activeElement) || Boolean(item.querySelector("[data-busy]"));
  const items = [...document.querySelectorAll("article")].filter((other) => other.matches("[data-step]"));
  const at = items.indexOf(item);
  const nearest = [...items.slice(at), ...items.slice(0, at).reverse()];
  queueMicrotask(() => {
    if (document.activeElement !== document.body || (item.isConnected && (!hadFocus || item.querySelector("[data-busy]")))) return;
    const left = nearest.filter((other) => other.isConnected);
    const next = left.find((other) => other.dataset.kind === item.dataset.kind) ?? left[0];
    // Someone who was typing may go on, and their words must not choose an answer.
    const field = typing && next !== item && next?.querySelector(":scope > form input[type=text]");
    if (next && next !== item) next.scrollIntoView({ block: next.offsetHeight < innerHeight * 0.8 ? "nearest" : "start" });
    (field instanceof HTMLElement ? field : (next ?? document.getElementById("main")))?.focus({ preventScroll: true });
  });
});
