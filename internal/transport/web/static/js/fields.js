// Tells what the reader has entered from what the server rendered.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/**
 * @param {Element} root
 * @returns {Field[]}
 */
export function fieldsIn(root) {
  const selector = "input:not([type=hidden]), textarea, select";
  return /** @type {Field[]} */ (root.matches(selector) ? [root] : [...root.querySelectorAll(selector)]);
}

/** @param {Field} field */
function isTickable(field) {
  return field.type === "checkbox" || field.type === "radio";
}

/** @param {Field} field */
export function entryOf(field) {
  return field instanceof HTMLInputElement && isTickable(field) ? field.checked : field.value;
}

/** @param {Field} field */
export function isEdited(field) {
  if (field instanceof HTMLSelectElement) {
    const rendered = [...field.options].findIndex((option) => option.defaultSelected);
    return field.selectedIndex > -1 && field.selectedIndex !== Math.max(rendered, 0);
  }
  if (field instanceof HTMLInputElement && isTickable(field)) {
    const group = field.type === "radio" ? field.form?.elements.namedItem(field.name) : null;
    const boxes = group instanceof RadioNodeList ? /** @type {HTMLInputElement[]} */ ([...group]) : [field];
    return boxes.some((box) => box.checked !== box.defaultChecked);
  }
  return field.value !== field.defaultValue;
}

/**
 * Marks an entry as saved, so that the next refresh may replace it.
 * @param {Field} field
 */
export function markSaved(field) {
  if (field instanceof HTMLSelectElement) {
    const chosen = [...field.selectedOptions];
    for (const option of field.options) option.defaultSelected = chosen.includes(option);
  } else if (field instanceof HTMLInputElement && isTickable(field)) {
    field.defaultChecked = field.checked;
  } else if (field.type !== "password" && field.type !== "file") {
    field.defaultValue = field.value;
  }
}
