// Listens for changes on signed-in pages. Events carry nothing, so after any
// gap one refresh catches up.
import { moveTo } from "./live.js";

const url = document.body.dataset.events;
const hint = document.getElementById("connection");
const hintAfterMilliseconds = 1500;

/** @type {EventSource | undefined} */
let stream;
let failures = 0;
let retry = 0;
let hintTimer = 0;

function changed() {
  htmx.trigger(document.body, "changed");
}

/** @param {boolean} down */
function showDown(down) {
  if (down) {
    // A brief drop is not worth the reader's attention.
    hintTimer ||= setTimeout(() => hint?.replaceChildren("Reconnecting…"), hintAfterMilliseconds);
    return;
  }
  clearTimeout(hintTimer);
  hintTimer = 0;
  hint?.replaceChildren();
}

function release() {
  clearTimeout(retry);
  stream?.close();
}

function connect() {
  release();
  // Browsers allow six connections to a host, so only visible tabs hold one.
  if (!url || document.hidden) return;
  stream = new EventSource(url);
  stream.addEventListener("change", changed);
  stream.addEventListener("open", () => {
    failures = 0;
    showDown(false);
    changed();
  });
  stream.addEventListener("signed-out", () => {
    release();
    moveTo("/signin");
  });
  stream.addEventListener("error", () => {
    // The server refused the stream. A refresh finds out whether the session has ended.
    if (stream?.readyState === EventSource.CLOSED) changed();
    release();
    showDown(true);
    retry = setTimeout(connect, Math.min(500 * 2 ** failures++, 10000) * (0.5 + Math.random() / 2));
  });
}

function wake() {
  connect();
  if (!document.hidden) changed();
}

if (url) {
  connect();
  document.addEventListener("visibilitychange", wake);
  addEventListener("online", wake);
  addEventListener("offline", () => showDown(true));
  addEventListener("pagehide", release);
  addEventListener("pageshow", (event) => event.persisted && wake());
}
