// Keeps the reader's place in a thread, and tells the server how far they have read.
//
// The server renders a window of messages round the one in ?at=, or else the end. Scrolling moves
// ?at=, so paging, a live refresh and a reload are all the same request.

import { antiForgeryHeaders } from "./request.js";

const nearEndPixels = 48;
const prefetchPixels = 800;
const restMilliseconds = 120;

const region = document.getElementById("messages");
if (region?.classList.contains("thread")) follow(region);

/** @param {HTMLElement} thread */
function follow(thread) {
  /** @param {string} id */
  const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const [head, foot, toLatest] = [byId("thread-head"), byId("thread-foot"), byId("to-latest")];
  const root = document.documentElement;
  const placeInURL = () => new URLSearchParams(location.search).get("at");
  const sought = `message-${placeInURL()}`;
  const firstNew = thread.querySelector("[data-unseen]")?.id;
  let following = false;
  let jumping = false;
  let reported = "";
  let resting = 0;
  let placedAt = 0;

  const isAtEnd = () => !thread.querySelector("#later") && root.scrollHeight - innerHeight - scrollY < nearEndPixels;
  const toEnd = () => scrollTo(0, root.scrollHeight);

  function onScreen() {
    const [top, bottom] = [head.getBoundingClientRect().bottom, foot.getBoundingClientRect().top];
    return [...thread.querySelectorAll("article")].filter((message) => {
      const box = message.getBoundingClientRect();
      return box.bottom > top && box.top + nearEndPixels < bottom;
    });
  }

  // Approval moves a message to the end, so one that awaits a decision cannot hold a place.
  function placeHolder() {
    const shown = onScreen();
    const settled = [...thread.querySelectorAll("article")].filter((message) => !message.matches(".undecided"));
    return settled.find((message) => shown.includes(message)) ?? shown[0];
  }

  /** @param {string} [id] */
  function setPlace(id) {
    placedAt = scrollY;
    if ((id ?? null) !== placeInURL()) history.replaceState(null, "", location.pathname + (id ? `?at=${id}` : ""));
  }

  function reportSeen() {
    if (document.hidden) return;
    const shown = onScreen();
    const last = shown.at(-1)?.dataset.message;
    if (!last || last === reported || !shown.some((message) => message.hasAttribute("data-unseen"))) return;
    reported = last;
    fetch(`/messages/${last}/seen`, { method: "POST", headers: antiForgeryHeaders() })
      .catch(() => undefined) // the next refresh tries again
      .finally(() => (reported = ""));
  }

  function markUp() {
    document.getElementById(sought)?.toggleAttribute("data-sought", true);
    if (firstNew) thread.querySelector(`article + #${firstNew}`)?.toggleAttribute("data-first-new", true);
  }

  function settle() {
    following = isAtEnd();
    toLatest.hidden = following || (!thread.querySelector("#later, [data-unseen]") && root.scrollHeight - scrollY < 2 * innerHeight);
    reportSeen();
  }

  function rest() {
    if (jumping) return;
    settle();
    const place = following ? undefined : placeHolder()?.dataset.message;
    const nearEdge = [...thread.querySelectorAll("#earlier, #later")].some((edge) => {
      const { top } = edge.getBoundingClientRect();
      return top > -prefetchPixels && top < innerHeight + prefetchPixels;
    });
    setPlace(place);
    if (nearEdge && place) htmx.trigger(document.body, "changed");
  }

  function jumpToLatest() {
    jumping = following = true;
    setPlace();
    toEnd();
    htmx.trigger(document.body, "changed");
  }

  // A window fetched for where the reader was before they scrolled may not hold what they see now.
  document.addEventListener("fetched", () => scrollY !== placedAt && rest());
  document.addEventListener("refreshing", () => {
    const holder = placeHolder();
    const top = holder?.getBoundingClientRect().top ?? 0;
    const last = thread.lastElementChild;
    const stayAtEnd = jumping || (isAtEnd() && !thread.contains(document.activeElement?.closest("details[open]") ?? null));
    // Runs once the whole refresh, with its listeners, is done.
    queueMicrotask(() => {
      markUp();
      if (stayAtEnd || (!holder?.isConnected && !last?.isConnected)) toEnd();
      else if (holder?.isConnected) scrollBy(0, holder.getBoundingClientRect().top - top);
      jumping = false;
      settle();
    });
  });

  addEventListener("scroll", () => {
    following = jumping || isAtEnd();
    clearTimeout(resting);
    resting = setTimeout(rest, restMilliseconds);
  });
  thread.addEventListener("click", (event) => {
    const edge = event.target instanceof Element && event.target.closest("#earlier, #later");
    if (!(edge instanceof HTMLAnchorElement)) return;
    event.preventDefault();
    setPlace(new URL(edge.href).searchParams.get("at") ?? undefined);
    htmx.trigger(document.body, "changed");
  });
  toLatest.addEventListener("click", jumpToLatest);
  foot.addEventListener("sent", jumpToLatest);

  // Pictures load, the composer grows and a phone's keyboard opens without hiding the last message.
  const keepEnd = () => following && !thread.contains(document.activeElement) && toEnd();
  const sizes = new ResizeObserver(keepEnd);
  sizes.observe(thread);
  sizes.observe(foot);
  addEventListener("resize", keepEnd);

  history.scrollRestoration = "manual";
  markUp();
  const start = document.getElementById(sought) ?? document.getElementById(firstNew ?? "");
  if (start) start.scrollIntoView();
  else toEnd();
  placedAt = scrollY;
  settle();
}
