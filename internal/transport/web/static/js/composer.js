// The form that sends a message. Its text and key stay until a send is known to have worked, so
// trying again can neither lose the message nor double it.
import { clearError, showError } from "./alert.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { chooseFiles } from "./files.js";
import { antiForgeryHeaders } from "./request.js";
import { handOver, takeOver } from "./storage.js";

const composer = document.querySelector("[data-composer]");
if (composer instanceof HTMLFormElement) setUp(composer);

/** @param {HTMLFormElement} form */
function setUp(form) {
  /** @param {string} name */
  const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const body = field("body");
  const sendButton = /** @type {HTMLButtonElement} */ (form.querySelector("button.primary"));
  const files = chooseFiles(form, field("files"));
  const offers = document.getElementById("contact-offers");
  const replies = form.querySelector(".replying");
  const replyTo = replies instanceof HTMLElement ? chooseReply(replies, body) : undefined;
  const lines = ["to", "subject"].filter(field);
  // One for each thread, and one for each way of starting a new one. A project's outlasts its name.
  const draftName = replyTo ? location.pathname : (field("project")?.dataset.draft ?? location.pathname + location.search);
  /** @type {{text: string, files: File[]} | undefined} a send that may have arrived */
  let unconfirmed;
  let versionsDiffer = false;
  let isKept = true;
  let awaitsUploads = false;

  function save() {
    isKept = saveDraft(draftName, !body.value.trim() && !field("subject")?.value ? undefined : {
      fields: Object.fromEntries([...lines, "body", "key"].map((name) => [name, field(name).value])),
      noReply: field("no_reply").checked,
      reply: [field("reply_to")?.value, replies?.querySelector("span")?.textContent],
      unconfirmed: versionsDiffer ? undefined : unconfirmed?.text,
    });
  }

  function restore() {
    const draft = loadDraft(draftName);
    if (!draft) return;
    for (const [name, value] of Object.entries(draft.fields)) field(name).value = value;
    field("no_reply").checked = draft.noReply;
    replyTo?.(...draft.reply);
    if (draft.unconfirmed !== undefined) unconfirmed = { text: draft.unconfirmed, files: [] };
  }

  function renewKey() {
    field("key").value = crypto.getRandomValues(new Uint32Array(4)).join("-");
    unconfirmed = undefined;
    versionsDiffer = false;
  }

  function clearSent() {
    const sent = unconfirmed;
    if (!sent) return;
    renewKey();
    clearError(form);
    // What was typed while the message was on its way begins the next one.
    if (body.value.startsWith(sent.text)) body.value = body.value.slice(sent.text.length);
    files.remove(sent.files);
    field("no_reply").checked = false;
    replyTo?.();
    if (!replyTo) {
      handOver("typing", body.value);
      form.reset();
      body.value = "";
      body.readOnly = true;
    }
    save();
    htmx.trigger(form, "sent");
  }

  // If the answer to a send was lost, the message may be there all the same.
  async function lookForSent() {
    const [sent, key] = [unconfirmed, field("key").value];
    if (!sent || versionsDiffer || sendButton.disabled) return;
    const response = await fetch("/sent", { method: "POST", headers: antiForgeryHeaders(), body: new URLSearchParams({ key }) }).catch(() => undefined);
    const thread = response?.headers.get("HX-Redirect");
    if (!thread || sent !== unconfirmed || sendButton.disabled) return;
    if (body.value !== sent.text) {
      renewKey();
      save();
      return showError(form, "Your message was sent after all, as it was before you changed it.\nSend again to add this version as a new message.");
    }
    clearSent();
    if (!replyTo) location.assign(thread);
  }

  // A browser may restore an earlier visit's form, key and all.
  renewKey();
  restore();
  const typing = takeOver("typing");
  if (typeof typing === "string" && replyTo) {
    body.value += typing;
    body.focus();
    save();
  }
  for (const name of ["input", "change", "aimed"]) form.addEventListener(name, save);
  addEventListener("pageshow", () => (body.readOnly = false));
  // A send that is still on its way needs its uploads.
  addEventListener("pagehide", () => unconfirmed || files.discardAll());
  document.addEventListener("refreshed", lookForSent);
  form.addEventListener("key-used", renewKey);
  offers?.addEventListener("htmx:afterSwap", () => offers.scrollIntoView({ block: "nearest" }));

  document.addEventListener("htmx:confirm", async (event) => {
    const { elt, issueRequest } = event.detail;
    if (elt.matches("[data-leaves], [hx-post='/signout']") && files.list().length > 0) {
      // Asked before the change is made, so that staying means that nothing happened.
      if (confirm("The files that you attached have not been sent. Go on without them?")) files.remove(files.list());
      else event.preventDefault();
    }
    if (elt !== form) return;
    // Left on the button, the focus would turn the next words into shortcuts.
    body.focus();
    if (!body.value.trim() && files.list().length === 0 && !field("subject")?.value) event.preventDefault();
    else if (files.isUploading()) {
      event.preventDefault();
      if (awaitsUploads) return;
      clearError(form);
      [awaitsUploads, sendButton.textContent] = [true, "Uploading…"];
      const count = files.list().length;
      const isReady = await files.ready();
      [awaitsUploads, sendButton.textContent] = [false, "Send"];
      // Removing a file is how to stop a send that waits for it.
      if (isReady && files.list().length >= count) issueRequest(true);
    }
  });
  document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
    if (elt !== form) return;
    const earlier = unconfirmed;
    unconfirmed = { text: body.value, files: files.list() };
    // If two versions went out under one key, only sending again can tell which arrived.
    versionsDiffer ||= earlier !== undefined && (earlier.text !== body.value || earlier.files.length !== files.list().length);
    save();
    offers?.replaceChildren();
    sendButton.textContent = "Sending…";
    xhr.addEventListener("loadend", () => {
      sendButton.textContent = "Send";
      // A refusal settles this try, though not one before it.
      if (unconfirmed && xhr.status >= 400 && xhr.status < 500) unconfirmed = earlier;
      save();
      if (unconfirmed) htmx.trigger(document.body, "changed");
    });
  });
  document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
    if (target === form && xhr.status === 204) clearSent();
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
    if (!isKept || files.list().length > 0) event.preventDefault();
  });
}

/**
 * Lets a message's Reply button aim the composer at it.
 * @param {HTMLElement} banner
 * @param {HTMLElement} body
 * @returns {(id?: string, words?: string) => void} a function that aims it, by default at the whole thread
 */
function chooseReply(banner, body) {
  const input = /** @type {HTMLInputElement} */ (banner.querySelector("input"));
  const aim = (id = "", words = "") => {
    input.value = id;
    banner.querySelector("span")?.replaceChildren(words);
    banner.hidden = !id;
    htmx.trigger(banner, "aimed");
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
