// Small notes that one page leaves for a later one in the same tab. A browser may refuse to keep them.

/**
 * @param {string} name
 * @param {unknown} value
 */
export function handOver(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // The next page does without.
  }
}

/**
 * @param {string} name
 * @param {{keep?: boolean}} [options] without keep, a note is read once
 */
export function takeOver(name, { keep } = {}) {
  try {
    const value = JSON.parse(sessionStorage.getItem(name) ?? "null");
    if (!keep) sessionStorage.removeItem(name);
    return value;
  } catch {
    return null;
  }
}
