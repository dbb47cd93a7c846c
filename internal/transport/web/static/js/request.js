// What every htmx request shares: the anti-forgery header, a busy state, and
// refusals shown beside the text that caused them.
import { clearError, showError } from "./alert.js";
import { entryOf, fieldsIn, markSaved } from "./fields.js";

/** @returns {Record<string, string>} */
export function antiForgeryHeaders() {
  const token = document.querySelector("meta[name=csrf-token]")?.getAttribute("content");
  return token ? { "X-CSRF-Token": token } : {};
}

document.addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, antiForgeryHeaders()));

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
  const isChange = requestConfig.verb !== "get";
  const scope = elt.closest("form") ?? elt;
  const sent = new Map(fieldsIn(scope).map((field) => [field, entryOf(field)]));
  const release = isChange ? disableButtons(scope) : undefined;
  if (isChange) clearError(elt);

  let aborted = false;
  xhr.addEventListener("abort", () => (aborted = true));
  // htmx's own events are lost if a refresh removes the element meanwhile.
  xhr.addEventListener("loadend", () => {
    const succeeded = xhr.status >= 200 && xhr.status < 300;
    // Buttons stay off while the next page loads, so a second tap cannot repeat the change.
    if (succeeded && xhr.getResponseHeader("HX-Redirect")) {
      addEventListener("pagehide", () => release?.(), { once: true });
      return;
    }
    release?.();
    if (succeeded && isChange) settle(scope, sent);
    if (!succeeded && !aborted) showError(elt, explain(xhr));
    if (!elt.isConnected && xhr.getResponseHeader("HX-Trigger") === "changed") htmx.trigger(document.body, "changed");
  });
});

/**
 * @param {HTMLElement} scope
 * @returns {() => void} a function that enables them again
 */
function disableButtons(scope) {
  const focused = document.activeElement;
  const buttons = [scope, ...scope.querySelectorAll("button")]
    .filter((element) => element instanceof HTMLButtonElement)
    .filter((button) => !button.disabled);
  /** @param {boolean} busy */
  const setBusy = (busy) => {
    for (const button of buttons) button.disabled = button.toggleAttribute("data-busy", busy);
  };
  setBusy(true);
  return () => {
    setBusy(false);
    if (document.activeElement === document.body) buttons.find((button) => button === focused)?.focus();
  };
}

/**
 * After a success, clears a data-reset form and marks any other as saved.
 * Text typed while the request was in flight stays.
 * @param {HTMLElement} scope
 * @param {Map<import("./fields.js").Field, string | boolean>} sent
 */
function settle(scope, sent) {
  const fields = [...sent.keys()];
  const unchanged = fields.filter((field) => entryOf(field) === sent.get(field));
  if (scope instanceof HTMLFormElement && scope.hasAttribute("data-reset")) {
    const typedSince = new Map(fields.filter((field) => !unchanged.includes(field)).map((field) => [field, field.value]));
    scope.reset();
    for (const [field, value] of typedSince) if (field.type !== "file") field.value = value;
  } else {
    unchanged.forEach(markSaved);
  }
}

/** @param {XMLHttpRequest} xhr */
function explain(xhr) {
  if (xhr.status === 0) return "Parley could not be reached. Check your connection and try again.";
  const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  return (isText && xhr.responseText.trim()) || `The server answered with error ${xhr.status}. Try again in a moment.`;
}
