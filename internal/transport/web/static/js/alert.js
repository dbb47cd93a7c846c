// Messages to the reader: in a form when they are about it, otherwise as a toast.

const toastMilliseconds = 8000;
let alertsMade = 0;

/**
 * @param {string} text
 * @param {"status" | "alert"} [role]
 */
export function toast(text, role = "status") {
  const note = document.createElement("p");
  note.className = "toast";
  note.setAttribute("role", role);
  note.textContent = text;
  note.addEventListener("click", () => note.remove());
  document.getElementById("toasts")?.replaceChildren(note);
  setTimeout(() => note.remove(), toastMilliseconds);
  return note;
}

/**
 * Shows text in the alert region of the form round source, or as a toast.
 * @param {Element} source
 * @param {string} text
 */
export function showError(source, text) {
  const form = source.closest("form");
  if (!form?.checkVisibility()) return void toast(text, "alert");
  let region = form.querySelector(".form-alert");
  if (!region) {
    region = document.createElement("p");
    region.className = "form-alert";
    region.setAttribute("role", "alert");
    // The id stops a refresh from mistaking it for one of the server's paragraphs.
    region.id = `form-alert-${++alertsMade}`;
    const actions = form.querySelector(":scope > .actions");
    form.insertBefore(region, actions);
  }
  region.toggleAttribute("data-keep", true);
  region.textContent = text;
  region.scrollIntoView({ block: "nearest" });
}

/** @param {Element} source */
export function clearError(source) {
  source.closest("form")?.querySelector(".form-alert")?.replaceChildren();
}
