// One file on its way to the server. It starts when it is chosen, so that sending seldom has to wait.
import { antiForgeryHeaders } from "./request.js";

const silenceMilliseconds = 60_000;
// The server keeps an upload for a day.
const keptMilliseconds = 23 * 3600_000;
// A browser cannot upload a file that has changed since it was chosen, so one up to this size is copied.
const copiedBytes = 10 * 2 ** 20;

/** @typedef {{text: string, mayPass: boolean}} Failure */

export class Upload {
  /** Set once the server has all of it. */
  id = "";
  /** Bytes on their way. */
  sent = 0;
  /** @type {Promise<Failure | undefined> | undefined} the attempt that is under way */
  attempt;
  #storedAt = 0;
  #stop = new AbortController();
  #content;
  #changed;

  /**
   * @param {File} file
   * @param {() => void} changed is told of each step
   */
  constructor(file, changed) {
    this.file = file;
    this.#changed = changed;
    this.#content = file.size > copiedBytes ? Promise.resolve(file) : file.arrayBuffer().then((bytes) => new Blob([bytes]), () => file);
  }

  isStored() {
    return this.id !== "" && Date.now() - this.#storedAt < keptMilliseconds;
  }

  /** Uploads the file unless that is done or under way, and tells why it failed, if it did. */
  async store() {
    if (this.isStored()) return undefined;
    this.attempt ??= this.#send().finally(() => {
      this.attempt = undefined;
      this.#changed();
    });
    this.#changed();
    return this.attempt;
  }

  /** Stops it, and frees its part of the quota. It can be stored again. */
  discard() {
    this.#stop.abort();
    if (this.id) fetch(`/uploads/${this.id}/delete`, { method: "POST", headers: antiForgeryHeaders(), keepalive: true }).catch(() => undefined);
    this.id = "";
  }

  /** @returns {Promise<Failure | undefined>} */
  async #send() {
    const { signal } = (this.#stop = new AbortController());
    this.sent = 0;
    const content = await this.#content;
    const xhr = new XMLHttpRequest();
    if (!signal.aborted && (await isReadable(content))) await this.#post(xhr, content, signal);
    if (xhr.status === 200) {
      [this.id, this.#storedAt] = [xhr.responseText, Date.now()];
      return undefined;
    }
    const { name } = this.file;
    if (!(await isReadable(content))) {
      return { mayPass: false, text: `${name} could not be read, and was left out. If it has changed, attach it again. If it is a folder, attach the files in it.` };
    }
    const mayPass = xhr.status !== 413 && xhr.status !== 422;
    const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    const why = (isText && xhr.responseText.trim()) || (xhr.status ? `The server answered with error ${xhr.status}.` : "Parley could not be reached.");
    return { mayPass, text: mayPass ? `${name} has not been uploaded. Send tries again.\n${why}` : `${name} was left out.\n${why}` };
  }

  /**
   * @param {XMLHttpRequest} xhr
   * @param {Blob} content
   * @param {AbortSignal} signal
   */
  async #post(xhr, content, signal) {
    if (signal.aborted) return;
    const giveUp = () => xhr.abort();
    let timer = setTimeout(giveUp, silenceMilliseconds);
    signal.addEventListener("abort", giveUp);
    xhr.upload.addEventListener("progress", ({ loaded }) => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, silenceMilliseconds);
      this.sent = loaded;
      this.#changed();
    });
    xhr.open("POST", `/uploads?${new URLSearchParams({ name: this.file.name })}`);
    for (const [name, value] of Object.entries(antiForgeryHeaders())) xhr.setRequestHeader(name, value);
    await new Promise((resolve) => {
      xhr.addEventListener("loadend", resolve);
      xhr.send(content);
    });
    clearTimeout(timer);
  }
}

/** @param {Blob} content */
function isReadable(content) {
  // A folder can claim to be empty, and an empty slice reads nothing.
  return (content.size > 0 ? content.slice(0, 1) : content).arrayBuffer().then(() => true, () => false);
}
