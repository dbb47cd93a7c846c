// A press that changes something counts only if it was meant for the control that it lands on.
// When a card or a row goes, the next slides into its place, under the pointer or the focus.
import { toast } from "./alert.js";

/** How long a person takes to notice that the page has changed. */
export const noticeMilliseconds = 500;
const samePlacePixels = 16;

const controls = "button, a[href], summary, label";
const changing = "button[hx-post], form[hx-post] button:not([type=button]), form[hx-post][hx-trigger=change] label";

/** @type {{at: number, controls: {control: Element, box: DOMRect, meaning: string}[]}[]} */
let layouts = [];
let lastClick = { at: -Infinity, x: 0, y: 0 };
/** @type {EventTarget | null} */
let labelled = null;

/**
 * A refresh may keep an element and change what it does.
 * @param {Element} control
 */
function meaningOf(control) {
  const action = control.closest("[hx-post], [href]");
  return [action?.id, action?.getAttribute("hx-post"), action?.getAttribute("href"), control.getAttribute("value"), control.textContent].join(" ");
}

/** @param {number} at */
const isRecent = (at) => performance.now() - at < noticeMilliseconds;

/**
 * A double tap, unlike a double click, may not be counted in detail.
 * @param {MouseEvent} click
 */
function isRepeat({ detail, clientX, clientY }) {
  return detail > 1 || (detail === 1 && isRecent(lastClick.at) && Math.hypot(clientX - lastClick.x, clientY - lastClick.y) < samePlacePixels);
}

/**
 * @param {Element} control
 * @param {MouseEvent} click
 */
function tookAnothersPlace(control, { detail, clientX: x, clientY: y }) {
  return layouts.filter(({ at }) => isRecent(at)).some((layout) => {
    const aimedAt = layout.controls.find(({ control: earlier, box }) =>
      detail === 0 ? earlier === control : x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
    return aimedAt && aimedAt.meaning !== meaningOf(control);
  });
}

function noteLayout() {
  const shown = [...document.querySelectorAll(controls)].filter((control) => control.checkVisibility());
  layouts = layouts.filter(({ at }) => isRecent(at));
  layouts.push({ at: performance.now(), controls: shown.map((control) => ({ control, box: control.getBoundingClientRect(), meaning: meaningOf(control) })) });
}

document.addEventListener("refreshing", noteLayout);
document.addEventListener("htmx:beforeSwap", noteLayout);

document.addEventListener("click", (event) => {
  const { target } = event;
  // A click on a label comes again, for its field.
  const isEcho = target === labelled;
  labelled = null;
  if (isEcho || !(target instanceof Element)) return;

  const control = target.closest(changing);
  const repeated = isRepeat(event);
  if (event.detail > 0) lastClick = { at: performance.now(), x: event.clientX, y: event.clientY };
  if (control && (repeated || (event.isTrusted && tookAnothersPlace(control, event)))) {
    event.preventDefault();
    event.stopPropagation();
    if (!repeated) toast("The page moved as you pressed, so nothing was done.");
  } else if (!target.matches("input")) {
    labelled = target.closest("label")?.control ?? null;
  }
}, true);

// A key that is held down types, scrolls and steps. It never presses twice.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!event.repeat || !(target instanceof Element)) return;
  const presses = key === "Enter" ? !target.matches("textarea") || event.ctrlKey || event.metaKey : key === " " && target.closest(changing);
  if (presses) event.preventDefault();
}, true);
