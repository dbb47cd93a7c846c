// When "changed" fires on the body, fetches this page again and updates each
// [data-live] region. A live page is therefore always what a fresh load shows.
import { morph } from "./morph.js";

const debounceMilliseconds = 40;
const retryMilliseconds = 3000;
const timeoutMilliseconds = 20000;

let stale = false;
let running = false;
let retry = 0;

document.body.addEventListener("changed", catchUp);

async function catchUp() {
  stale = true;
  if (running) return;
  clearTimeout(retry);
  running = document.documentElement.toggleAttribute("data-refreshing", true);
  try {
    while (stale) {
      await new Promise((resolve) => setTimeout(resolve, debounceMilliseconds));
      stale = false;
      await refresh();
    }
  } finally {
    running = document.documentElement.toggleAttribute("data-refreshing", false);
  }
}

/** A page may name, in data-source, a more exact address than the one that the reader sees. */
const source = () => document.body.dataset.source ?? location.href;

async function refresh() {
  const url = source();
  const page = await load(url);
  htmx.trigger(document.body, "fetched"); // the last moment for the page to correct its URL
  if (url !== source()) stale = true;
  else if (page?.status === 404) location.reload();
  else if (page?.movedTo) moveTo(page.movedTo);
  else if (page?.status === 200) apply(new DOMParser().parseFromString(page.html, "text/html"));
  else retry = setTimeout(catchUp, retryMilliseconds);
}

/**
 * Gives nothing if the network fails.
 * @param {string} url
 */
async function load(url) {
  try {
    const signal = AbortSignal.timeout(timeoutMilliseconds);
    const response = await fetch(url, { headers: { "X-Live": "1" }, cache: "no-store", signal });
    return { status: response.status, movedTo: response.redirected && response.url, html: await response.text() };
  } catch {
    return undefined;
  }
}

/** @param {Document} fresh */
function apply(fresh) {
  htmx.trigger(document.body, "refreshing");
  document.title = fresh.title;
  for (const region of document.querySelectorAll("[data-live][id]:not([data-live] *)")) {
    const next = fresh.getElementById(region.id);
    if (next) morph(region, next);
    else region.replaceChildren();
  }
  htmx.trigger(document.body, "refreshed");
}

/**
 * Follows the server to another page, unless a form that ends the session is about to lead to its own.
 * @param {string} url
 */
export function moveTo(url) {
  if (!document.querySelector("[data-signs-out] [data-busy]")) location.assign(url);
}
