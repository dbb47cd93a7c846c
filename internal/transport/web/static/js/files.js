// The files of a message being written: picked, pasted or dropped, checked, and uploaded at once.
import { clearError, showError } from "./alert.js";
import { Upload } from "./upload.js";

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
  const progress = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));
  /** @type {Map<File, {upload: Upload, chip: Element}>} */
  const chosen = new Map();
  const uploads = () => [...chosen.values()].map(({ upload }) => upload);

  /** @param {File} file */
  function chipOf(file) {
    const chip = /** @type {Element} */ (document.importNode(template.content, true).firstElementChild);
    chip.querySelector("bdi")?.append(file.name);
    const button = chip.querySelector("button");
    button?.setAttribute("aria-label", `Remove ${file.name}`);
    button?.addEventListener("click", () => {
      remove([file]);
      input.focus();
    });
    return chip;
  }

  function showList() {
    const transfer = new DataTransfer();
    for (const file of chosen.keys()) transfer.items.add(file);
    input.files = transfer.files;
    form.querySelector(".chosen")?.replaceChildren(...[...chosen.values()].map(({ chip }) => chip));
    showProgress();
  }

  function showProgress() {
    let [sent, total] = [0, 0];
    for (const [{ size }, { upload, chip }] of chosen) {
      const state = upload.attempt ? ` · ${Math.floor((100 * upload.sent) / (size || 1))}%` : upload.id ? "" : " · not uploaded";
      chip.querySelector(".file-size")?.replaceChildren(sizeOf(size) + state);
      chip.querySelector("input")?.setAttribute("value", upload.id);
      [sent, total] = [sent + (upload.id ? size : upload.sent), total + size];
    }
    progress.hidden = !uploads().some((upload) => upload.attempt);
    progress.value = sent / (total || 1);
  }

  /** @param {File[]} files */
  function remove(files) {
    for (const file of files) {
      chosen.get(file)?.upload.discard();
      chosen.delete(file);
    }
    showList();
  }

  /** @param {Upload} upload */
  async function store(upload) {
    const failure = await upload.store();
    if (!failure || !chosen.has(upload.file)) return true;
    showError(form, failure.text);
    if (!failure.mayPass) remove([upload.file]);
    return false;
  }

  /** Waits for the uploads, tries again those that failed, and tells whether the server has them all. */
  async function ready() {
    while (isUploading()) {
      if ((await Promise.all(uploads().map(store))).includes(false)) return false;
    }
    return true;
  }

  const isUploading = () => uploads().some((upload) => !upload.isStored());

  /** @param {Iterable<File>} files */
  function add(files) {
    const problems = [];
    for (const file of files) {
      if (file.size > maxBytes) problems.push(`${file.name} is larger than the limit of ${sizeOf(maxBytes)}. Split or compress it.`);
      else if (chosen.size === maxFiles) problems.push(`${file.name} was left out: a message can have at most ${maxFiles} attachments.`);
      else {
        const upload = new Upload(file, showProgress);
        chosen.set(file, { upload, chip: chipOf(file) });
        void store(upload);
      }
    }
    showList();
    clearError(form);
    if (problems.length > 0) showError(form, problems.slice(0, 3).join("\n") + (problems.length > 3 ? `\n${problems.length - 3} more were left out.` : ""));
  }

  input.addEventListener("change", () => add([...(input.files ?? [])].filter((file) => !chosen.has(file))));
  // Some browsers empty the input when the picker is closed without a choice.
  input.addEventListener("cancel", showList);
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

  function discardAll() {
    for (const upload of uploads()) upload.discard();
    showProgress();
  }

  return { list: () => [...chosen.keys()], remove, ready, isUploading, discardAll };
}
