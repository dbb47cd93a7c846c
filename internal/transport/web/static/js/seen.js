// Tells the server which messages of a thread the reader has seen: those that were on screen in a
// visible tab, and those that they scrolled past. What a link or a jump skips stays unread.
import { antiForgeryHeaders } from "./request.js";

/** @param {HTMLElement} thread */
export function trackSeen(thread) {
  /** @type {Set<string>} shown, and not yet stored */
  const pending = new Set();
  /** @type {HTMLElement[]} */
  let previous = [];
  let reporting = false;

  const messages = () => [...thread.querySelectorAll("article")];
  /** @param {HTMLElement} message */
  const isUnseen = (message) => message.hasAttribute("data-unseen");

  async function report() {
    if (reporting || pending.size === 0) return;
    const ids = [...pending].slice(0, 200);
    const body = new URLSearchParams(ids.slice(1).map((id) => ["with", id]));
    reporting = true;
    const options = { method: "POST", headers: antiForgeryHeaders(), body, keepalive: true, signal: AbortSignal.timeout(20000) };
    const response = await fetch(`/messages/${ids[0]}/seen`, options).catch(() => undefined);
    reporting = false;
    if (!response?.ok && response?.status !== 404) return; // the next refresh tries again
    for (const id of ids) pending.delete(id);
    await report();
  }

  return {
    /** @param {HTMLElement[]} shown what is on screen now */
    show(shown) {
      const all = messages();
      const places = [...previous, ...shown].map((message) => all.indexOf(message)).filter((place) => place >= 0);
      const passed = all.slice(Math.min(...places), Math.max(...places) + 1);
      for (const message of passed.filter(isUnseen)) pending.add(message.dataset.message ?? "");
      previous = shown;
      report();
    },

    skip() {
      previous = [];
    },

    /** @param {Element | undefined} last */
    firstUnseenAfter(last) {
      const all = messages();
      return all.slice(all.findIndex((message) => message === last) + 1).find(isUnseen);
    },
  };
}
