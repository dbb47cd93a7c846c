// Keeps the reader's place in a thread.
//
// The server renders a window of messages round the one in ?at=, or else round the first unseen.
// Scrolling moves ?at=, so paging, a live refresh and a reload are all the same request.

import { trackSeen } from "./seen.js";

const nearEndPixels = 48;
const sliverPixels = 56; // so little of a message shows none of its words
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
  const sought = `message-${new URLSearchParams(location.search).get("at")}`;
  const seen = trackSeen(thread);
  let firstNew = thread.querySelector("[data-unseen]")?.id;
  let following = false;
  let jumping = false;
  /** @type {Element | undefined} */
  let lastShown;
  let resting = 0;
  let placedAt = 0;

  const isAtEnd = () => !thread.querySelector("#later") && root.scrollHeight - innerHeight - scrollY < nearEndPixels;
  const toEnd = () => scrollTo(0, root.scrollHeight);

  function onScreen() {
    const [top, bottom] = [head.getBoundingClientRect().bottom, foot.getBoundingClientRect().top];
    return [...thread.querySelectorAll("article")].filter((message) => {
      const box = message.getBoundingClientRect();
      return box.bottom - sliverPixels > top && box.top + sliverPixels < bottom;
    });
  }

  // Approval moves a message to the end, so one that awaits a decision cannot hold a place.
  const settled = () => [...thread.querySelectorAll("article")].filter((message) => !message.matches(".undecided"));

  function placeHolder() {
    const shown = onScreen();
    return settled().find((message) => shown.includes(message)) ?? shown[0];
  }

  /**
   * At the end, the address stays bare. Refreshes then start from the last message that is here,
   * so that however many arrive, the first of them is in the window.
   * @param {string} [id]
   */
  function setPlace(id) {
    placedAt = scrollY;
    const last = jumping ? undefined : settled().at(-1)?.dataset.message;
    document.body.dataset.source = `${location.pathname}?at=${id ?? last ?? "latest"}`;
    const search = id ? `?at=${id}` : "";
    if (search !== location.search) history.replaceState(null, "", location.pathname + search);
  }

  /** Follows what has arrived, but never so far that its start leaves the screen. */
  function toNews() {
    const first = seen.firstUnseenAfter(lastShown);
    toEnd();
    if (!first || first.getBoundingClientRect().top >= head.getBoundingClientRect().bottom) return;
    firstNew = first.id;
    markUp();
    first.scrollIntoView();
  }

  function markUp() {
    document.getElementById(sought)?.toggleAttribute("data-sought", true);
    thread.querySelector("[data-first-new]")?.removeAttribute("data-first-new");
    if (firstNew) thread.querySelector(`article + #${firstNew}`)?.toggleAttribute("data-first-new", true);
  }

  function settle() {
    following = isAtEnd();
    toLatest.hidden = following || (!thread.querySelector("#later, [data-unseen]") && root.scrollHeight - scrollY < 2 * innerHeight);
    const shown = onScreen();
    setPlace(following ? undefined : placeHolder()?.dataset.message);
    if (document.hidden) return;
    lastShown = shown.at(-1);
    seen.show(shown);
  }

  function rest() {
    if (jumping) return;
    settle();
    const nearEdge = [...thread.querySelectorAll("#earlier, #later")].some((edge) => {
      const { top } = edge.getBoundingClientRect();
      return top > -prefetchPixels && top < innerHeight + prefetchPixels;
    });
    if (nearEdge && !following) htmx.trigger(document.body, "changed");
  }

  function jumpToLatest() {
    jumping = following = true;
    seen.skip();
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
    const wasAtEnd = isAtEnd() && !thread.contains(document.activeElement?.closest("details[open]") ?? null);
    // Runs once the whole refresh, with its listeners, is done.
    queueMicrotask(() => {
      markUp();
      if (jumping || (!holder?.isConnected && !last?.isConnected)) toEnd();
      else if (wasAtEnd) toNews();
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
  settle();
}
