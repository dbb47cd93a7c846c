// What every htmx request shares: the anti-forgery header, a busy state, a time-out, and
// refusals shown beside the text that caused them.
import { clearError, showError } from "./alert.js";
import { entryOf, fieldsIn, markSaved } from "./fields.js";

const silenceMilliseconds = 20000;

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
  const release = isChange ? disableControls(scope) : undefined;
  if (isChange) clearError(elt);

  let [aborted, timedOut] = [false, false];
  xhr.addEventListener("abort", () => (aborted = true));
  if (isChange && !elt.closest("[data-slow]")) {
    whenSilent(xhr, () => {
      timedOut = true;
      xhr.abort();
    });
  }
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
    if (!succeeded && savesItself(scope)) scope.reset();
    if (timedOut) showError(elt, elt.dataset.unanswered ?? "Parley did not answer, so this may not have been saved. Check, and try again.");
    else if (!succeeded && !aborted) showError(elt, explain(xhr));
    // It may have been stored all the same, or refused because the page is behind.
    if (!succeeded && isChange && (timedOut || savesItself(scope))) htmx.trigger(document.body, "changed");
    if (!elt.isConnected && xhr.getResponseHeader("HX-Trigger") === "changed") htmx.trigger(document.body, "changed");
  });
});

/**
 * Calls giveUp if a request makes no progress, so a slow upload has all the time that it needs.
 * @param {XMLHttpRequest} xhr
 * @param {() => void} giveUp
 */
function whenSilent(xhr, giveUp) {
  let timer = setTimeout(giveUp, silenceMilliseconds);
  xhr.upload.addEventListener("progress", () => {
    clearTimeout(timer);
    timer = setTimeout(giveUp, silenceMilliseconds);
  });
  xhr.addEventListener("loadend", () => clearTimeout(timer));
}

/**
 * Such a form has no Save button, so its fields must show nothing but what is stored.
 * @param {HTMLElement} scope
 * @returns {scope is HTMLFormElement}
 */
function savesItself(scope) {
  return scope.matches("form[hx-post][hx-trigger=change]");
}

/**
 * @param {HTMLElement} scope
 * @returns {() => void} a function that enables them again
 */
function disableControls(scope) {
  const focused = document.activeElement;
  const buttons = [scope, ...scope.querySelectorAll("button")].filter((element) => element instanceof HTMLButtonElement);
  const controls = [...buttons, ...(savesItself(scope) ? fieldsIn(scope) : [])].filter((control) => !control.disabled);
  /** @param {boolean} busy */
  const setBusy = (busy) => {
    for (const control of controls) control.disabled = control.toggleAttribute("data-busy", busy);
  };
  setBusy(true);
  return () => {
    setBusy(false);
    if (document.activeElement === document.body) controls.find((control) => control === focused)?.focus();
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
