// Shows each <time> in the reader's zone and locale, more briefly the nearer it is.

/** @param {Intl.DateTimeFormatOptions} options */
const format = (options) => new Intl.DateTimeFormat(undefined, options);
const today = format({ timeStyle: "short" });
const thisYear = format({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const otherYear = format({ dateStyle: "medium" });
const full = format({ dateStyle: "full", timeStyle: "long" });

function localise() {
  const now = new Date();
  for (const element of document.querySelectorAll("time")) {
    // A bare date or a duration has no zone to convert.
    if (!/^\d.*T/.test(element.dateTime)) continue;
    const moment = new Date(element.dateTime);
    const sameYear = moment.getFullYear() === now.getFullYear();
    const sameDay = moment.toDateString() === now.toDateString();
    element.textContent = (sameDay ? today : sameYear ? thisYear : otherYear).format(moment);
    element.title = full.format(moment);
  }
}

localise();
document.addEventListener("refreshed", localise);
document.addEventListener("htmx:afterSettle", localise);
