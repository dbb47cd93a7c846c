// A form with data-passkey="create" or "get" first fetches a challenge from its
// data-options address, and is sent with the authenticator's answer.
import { clearError, showError } from "./alert.js";
import { antiForgeryHeaders } from "./request.js";

/** @type {Record<string, string>} */
const explanations = {
  NotAllowedError: "The passkey was cancelled, or took too long. Try again.",
  InvalidStateError: "This device already has a passkey for your account.",
  SecurityError: "The browser allows no passkeys at this address.",
  TypeError: "Parley could not be reached, or this browser is too old for passkeys.",
};

document.addEventListener("htmx:confirm", async (event) => {
  const form = event.detail.elt;
  if (!(form instanceof HTMLFormElement) || !form.dataset.passkey) return;
  event.preventDefault();
  clearError(form);
  try {
    const answer = await askAuthenticator(form);
    /** @type {HTMLInputElement} */ (form.elements.namedItem("answer")).value = JSON.stringify(answer);
    event.detail.issueRequest(true);
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    showError(form, explanations[name] ?? message);
  }
});

/** @param {HTMLFormElement} form */
async function askAuthenticator(form) {
  const response = await fetch(form.dataset.options ?? "", { method: "POST", headers: antiForgeryHeaders(), body: new FormData(form) });
  if (!response.ok) throw new Error(await response.text());
  const options = await response.json();
  return form.dataset.passkey === "create"
    ? navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) })
    : navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) });
}
