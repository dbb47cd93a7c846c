// The files of a message being written: picked, pasted or dropped, and checked before any upload.
import { clearError, showError } from "./alert.js";

/** @param {number} bytes */
function sizeOf(bytes) {
  if (bytes < 2 ** 10) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 2 ** 10)} KiB` : `${Number((bytes / 2 ** 20).toFixed(1))} MiB`;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} input
 */
export function chooseFiles(form, input) {
  const maxFiles = Number(input.dataset.maxFiles);
  const maxBytes = Number(input.dataset.maxBytes);
  const template = /** @type {HTMLTemplateElement} */ (form.querySelector("template"));
  /** @type {File[]} */
  let chosen = [];
  /** @type {WeakMap<File, Promise<void>>} */
  const copying = new WeakMap();

  /** @param {File} file */
  function chip(file) {
    const item = document.importNode(template.content, true);
    item.querySelector("input")?.setAttribute("value", file.name);
    item.querySelector("bdi")?.append(file.name);
    item.querySelector(".file-size")?.append(sizeOf(file.size));
    const button = item.querySelector("button");
    button?.setAttribute("aria-label", `Remove ${file.name}`);
    button?.addEventListener("click", () => {
      remove([file]);
      input.focus();
    });
    return item;
  }

  function show() {
    const transfer = new DataTransfer();
    for (const file of chosen) transfer.items.add(file);
    input.files = transfer.files;
    form.querySelector(".chosen")?.replaceChildren(...chosen.map(chip));
  }

  /** @param {File[]} files */
  function remove(files) {
    chosen = chosen.filter((file) => !files.includes(file));
    show();
  }

  /**
   * A browser cannot upload a file that has changed since it was chosen, so a copy takes its place.
   * @param {File} file
   */
  async function copy(file) {
    const bytes = await file.arrayBuffer().catch(() => undefined);
    if (!chosen.includes(file)) return;
    if (!bytes) showError(form, `${file.name} could not be read, and was left out. If it is a folder, attach the files in it.`);
    chosen = chosen.flatMap((other) => (other !== file ? other : bytes ? new File([bytes], file.name) : []));
    show();
  }

  /** Waits for the copies, and tells whether every file could be read. */
  async function ready() {
    const count = chosen.length;
    await Promise.all(chosen.map((file) => copying.get(file)));
    return chosen.length >= count;
  }

  /** @param {Iterable<File>} files */
  function add(files) {
    const problems = [];
    for (const file of files) {
      if (file.size > maxBytes) problems.push(`${file.name} is larger than the limit of ${sizeOf(maxBytes)}. Split or compress it.`);
      else if (chosen.length === maxFiles) problems.push(`${file.name} was left out: a message can have at most ${maxFiles} attachments.`);
      else {
        chosen = [...chosen, file];
        copying.set(file, copy(file));
      }
    }
    show();
    clearError(form);
    if (problems.length > 0) showError(form, problems.slice(0, 3).join("\n") + (problems.length > 3 ? `\n${problems.length - 3} more were left out.` : ""));
  }

  input.addEventListener("change", () => add([...(input.files ?? [])].filter((file) => !chosen.includes(file))));
  // Some browsers empty the input when the picker is closed without a choice.
  input.addEventListener("cancel", show);
  form.addEventListener("paste", (event) => {
    const data = event.clipboardData;
    // Office programs copy a picture of the text beside the text itself.
    if (!data?.files.length || (data.types.includes("text/html") && data.getData("text/plain"))) return;
    event.preventDefault();
    add(data.files);
  });
  document.addEventListener("dragover", (event) => {
    if (form.toggleAttribute("data-dropping", event.dataTransfer?.types.includes("Files") === true)) event.preventDefault();
  });
  document.addEventListener("dragleave", () => form.removeAttribute("data-dropping"));
  document.addEventListener("drop", (event) => {
    form.removeAttribute("data-dropping");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    add(event.dataTransfer.files);
  });

  return { list: () => chosen, remove, ready, isCopying: () => chosen.some((file) => copying.has(file)) };
}
