// Says in the composer which mentions reach nobody: while they are typed, and again once they are sent.
import { antiForgeryHeaders } from "./request.js";
import { handOver, takeOver } from "./storage.js";

const pauseMilliseconds = 700;

const notice = document.querySelector("[data-composer] .unreached");
const composer = notice?.closest("form");
if (notice && composer) watch(composer, notice);

/**
 * @param {HTMLFormElement} form
 * @param {Element} region
 */
function watch(form, region) {
  /** @param {string} name */
  const valueOf = (name) => /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name))?.value ?? "";
  const thread = form.getAttribute("action")?.split("/")[2] ?? "";
  let [timer, asked, sending] = [0, 0, ""];

  /**
   * @param {string} body
   * @param {boolean} isSent
   */
  async function check(body, isSent) {
    clearTimeout(timer);
    const turn = ++asked;
    let html = "";
    if (body.includes("@")) {
      const fields = new URLSearchParams({ body, thread, to: valueOf("to"), project: valueOf("project"), sent: isSent ? "on" : "" });
      const response = await fetch("/mentions", { method: "POST", headers: antiForgeryHeaders(), body: fields }).catch(() => undefined);
      html = response?.ok ? await response.text().catch(() => "") : "";
    }
    if (turn === asked) region.replaceChildren(...new DOMParser().parseFromString(html, "text/html").body.children);
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => check(valueOf("body"), false), pauseMilliseconds);
  });
  form.addEventListener("htmx:beforeSend", ({ target }) => {
    if (target === form) sending = valueOf("body");
  });
  form.addEventListener("sent", () => {
    if (thread) check(sending, true);
    else if (sending.includes("@")) handOver("mentioned", sending); // the new thread's page says it
  });
  const sent = takeOver("mentioned");
  if (typeof sent === "string" && thread) check(sent, true);
}
