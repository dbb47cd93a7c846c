// Unsent messages, kept in this browser for as long as one sign-in lasts.
import { antiForgeryHeaders } from "./request.js";

/**
 * @typedef {object} Draft
 * @property {Record<string, string>} fields with the key, so that a send which a reload cut short is not doubled
 * @property {boolean} noReply
 * @property {[id?: string, words?: string]} reply
 * @property {string} [unconfirmed] the text of a send that may have arrived
 */

// The token changes with each sign-in and sign-out. Its start names the sign-in, and opens nothing.
const signIn = antiForgeryHeaders()["X-CSRF-Token"]?.slice(0, 12);
const prefix = `draft ${signIn} `;

/**
 * A browser may refuse storage, or have no room in it.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return { result: use(localStorage) };
  } catch {
    return undefined;
  }
}

/**
 * @param {string} name
 * @returns {Draft | undefined}
 */
export function loadDraft(name) {
  return withStorage((storage) => JSON.parse(storage.getItem(prefix + name) ?? "null"))?.result ?? undefined;
}

/**
 * Saves a draft, or with none removes it. Returns whether the page can be left with nothing lost.
 * @param {string} name
 * @param {Draft | undefined} draft
 */
export function saveDraft(name, draft) {
  const done = withStorage((storage) => (draft ? storage.setItem(prefix + name, JSON.stringify(draft)) : storage.removeItem(prefix + name)));
  return Boolean(done) || !draft;
}

if (signIn) {
  withStorage((storage) => {
    for (const name of Object.keys(storage)) if (name.startsWith("draft ") && !name.startsWith(prefix)) storage.removeItem(name);
  });
}
