// The form that sends a message. Its text and key stay until a send is known to have worked, so
// trying again can neither lose the message nor double it.
import { chooseFiles } from "./files.js";

const composer = document.querySelector("[data-composer]");
if (composer instanceof HTMLFormElement) setUp(composer);

/** @param {HTMLFormElement} form */
function setUp(form) {
  /** @param {string} name */
  const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const body = field("body");
  const progress = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));
  const files = chooseFiles(form, field("files"));
  const offers = document.getElementById("contact-offers");
  const replies = form.querySelector(".replying");
  const replyTo = replies instanceof HTMLElement ? chooseReply(replies, body) : undefined;
  const renewKey = () => (field("key").value = crypto.getRandomValues(new Uint32Array(4)).join("-"));
  let sent = { text: "", files: files.list() };

  // A browser may restore an earlier visit's form, key and all.
  renewKey();
  form.addEventListener("key-used", renewKey);
  offers?.addEventListener("htmx:afterSwap", () => offers.scrollIntoView({ block: "nearest" }));

  document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
    if (elt !== form) return;
    sent = { text: body.value, files: files.list() };
    offers?.replaceChildren();
    progress.hidden = sent.files.length === 0;
    progress.removeAttribute("value");
    xhr.addEventListener("loadend", () => (progress.hidden = true));
  });
  document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
    if (target === form && detail.total > 0) progress.value = detail.loaded / detail.total;
  });
  document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
    if (target !== form || xhr.status !== 204) return;
    renewKey();
    // What was typed while the message was on its way begins the next one.
    if (body.value.startsWith(sent.text)) body.value = body.value.slice(sent.text.length);
    files.remove(sent.files);
    field("no_reply").checked = false;
    replyTo?.();
    htmx.trigger(form, "sent");
  });

  form.addEventListener("keydown", (event) => {
    const inLine = event.target instanceof HTMLInputElement && event.target.type === "text";
    if (event.key !== "Enter" || !inLine || event.defaultPrevented || event.isComposing) return;
    // In To and Subject, Enter alone moves on, so it cannot send half a message.
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) form.requestSubmit();
    else (event.target === field("to") ? field("subject") : body).focus();
  });
  addEventListener("beforeunload", (event) => {
    if (body.value.trim() || files.list().length > 0) event.preventDefault();
  });
}

/**
 * Lets a message's Reply button aim the composer at it.
 * @param {HTMLElement} banner
 * @param {HTMLElement} body
 * @returns {() => void} a function that aims it at the whole thread again
 */
function chooseReply(banner, body) {
  const input = /** @type {HTMLInputElement} */ (banner.querySelector("input"));
  const aim = (id = "", words = "") => {
    input.value = id;
    banner.querySelector("span")?.replaceChildren(words);
    banner.hidden = !id;
  };
  document.addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest("[data-reply], [data-cancel-reply]");
    if (!button) return;
    const message = button.closest("article");
    const start = message?.querySelector(".message-body")?.textContent.slice(0, 200);
    aim(message?.dataset.message, `Replying to ${button.getAttribute("data-reply")}: ${start}`);
    body.focus();
  });
  body.addEventListener("keydown", ({ key, isComposing }) => {
    if (key !== "Escape" || isComposing) return;
    if (banner.hidden) body.blur();
    aim();
  });
  return aim;
}
