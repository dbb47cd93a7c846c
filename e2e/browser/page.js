// The page's half of a Tab. Each step gives undefined until it can finish,
// and is tried again whenever the page changes.
(() => {
  const { setTimeout, clearTimeout } = window; // the real ones, whatever stopClock does
  const waiting = new Set();
  const signal = () => [...waiting].forEach((attempt) => attempt());
  const signalSoon = () => setTimeout(signal);
  let requests = 0;
  let leaving = false;

  new MutationObserver(signalSoon).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  for (const name of ["readystatechange", "toggle", "input", "change", "resize", "transitionend", "animationend"]) {
    addEventListener(name, signalSoon, true);
  }
  addEventListener("htmx:beforeSend", ({ detail }) => {
    requests++;
    detail.xhr.addEventListener("loadend", () => {
      requests--;
      signalSoon();
    });
  });
  addEventListener("submit", (event) => (leaving ||= !event.defaultPrevented && event.target.method !== "dialog"));
  window.navigation?.addEventListener("navigate", (event) => {
    leaving ||= !event.destination.sameDocument && event.downloadRequest === null;
  });
  addEventListener("pageshow", (event) => {
    if (event.persisted) leaving = false;
    signalSoon();
  });
  addEventListener("securitypolicyviolation", (event) => console.error(`CSP violation: ${event.violatedDirective} ${event.blockedURI}`));

  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const textOf = (element) => tidy(element.innerText);
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const visible = (element) => element.checkVisibility({ visibilityProperty: true });
  const isCalled = (element, name) => element.getAttribute("aria-label") === name || textOf(element) === name;
  const hasPartCalled = (element, name) => all("*", element).some((part) => textOf(part) === name);

  // Whole names win over parts, and the page's content over the navigation.
  function named(elements, name) {
    const ordered = [...elements.filter((e) => e.closest("main")), ...elements.filter((e) => !e.closest("main"))];
    return ordered.find((e) => isCalled(e, name)) ?? ordered.find((e) => hasPartCalled(e, name));
  }

  function field(label) {
    const fields = all("input, textarea, select").filter(visible);
    return fields.find((f) => f.getAttribute("aria-label") === label) ?? named(fields.flatMap((f) => [...f.labels]), label)?.control;
  }

  const items = ".card, .row, li, tr, article";
  const shows = (element, text) => textOf(element).includes(tidy(text));

  function scopes(text) {
    if (!text) return [document];
    const showing = all(`${items}, .secret, .notice, form, details, fieldset, section`).filter((e) => shows(e, text));
    return showing.sort((a, b) => all("*", a).length - all("*", b).length);
  }

  // Widening the scope must not reach the button of the next row.
  function isInNeighbour(element, text) {
    const item = element.closest(items);
    return text && item && !shows(item, text) && [...item.parentElement.children].some((e) => e.matches(items) && shows(e, text));
  }

  function press(element) {
    element.scrollIntoView({ block: "center", inline: "center" });
    const box = element.getClientRects()[0];
    const hit = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (!element.contains(hit) && hit?.closest("label")?.control !== element) return undefined;
    element.focus();
    element.click();
    return true;
  }

  function enter(element, value) {
    if (!element || element.disabled || element.readOnly) return undefined;
    element.focus();
    element.value = value;
    for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, { bubbles: true }));
    return true;
  }

  const steps = {
    idle: () => (requests === 0 && !document.documentElement.hasAttribute("data-refreshing")) || undefined,
    url: () => location.href,
    see: (text) => textOf(document.body).includes(tidy(text)) || undefined,
    notSee: (text) => !textOf(document.body).includes(tidy(text)) || undefined,
    text: (selector) => document.querySelector(selector)?.innerText.trim(),
    fill: (label, value) => enter(field(label), value),
    value(label) {
      const element = field(label);
      return element?.matches("[type=checkbox], [type=radio]") ? String(element.checked) : element?.value;
    },
    select(label, text) {
      const option = [...(field(label)?.options ?? [])].find((o) => tidy(o.text) === text);
      return option && enter(field(label), option.value);
    },
    check(label, checked) {
      const box = field(label);
      return box && !box.disabled ? box.checked === checked || press(box) : undefined;
    },
    click(text, name) {
      for (const scope of scopes(text)) {
        const controls = all("button, a[href], summary, label, [role=option]", scope);
        const element = named(controls.filter((e) => visible(e) && !isInNeighbour(e, text)), name);
        if (element) return element.disabled ? undefined : press(element);
      }
    },
  };

  function until(name, args, milliseconds) {
    return new Promise((resolve, reject) => {
      const finish = (settle, result) => {
        waiting.delete(attempt);
        clearTimeout(timer);
        settle(result);
      };
      const attempt = () => {
        if (leaving || document.readyState !== "complete") return;
        try {
          const result = steps[name](...args);
          if (result !== undefined) finish(resolve, result);
        } catch (error) {
          finish(reject, error);
        }
      };
      const timer = setTimeout(() => {
        const state = leaving ? "is still being left, and shows" : "shows";
        finish(reject, new Error(`gave up waiting. ${location.href} ${state}:\n${document.body?.innerText.slice(0, 4000)}`));
      }, milliseconds);
      waiting.add(attempt);
      attempt();
    });
  }

  async function audit() {
    const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"] });
    const findings = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    const { scrollWidth, clientWidth } = document.documentElement;
    if (scrollWidth > clientWidth) {
      const culprit = all("body *").findLast((e) => e.getBoundingClientRect().right > clientWidth);
      findings.push(`horizontal overflow of ${scrollWidth - clientWidth} px: ${culprit?.outerHTML.slice(0, 200)}`);
    }
    return findings;
  }

  const timers = new Set();
  let now = 0;

  function stopClock() {
    now = performance.now();
    performance.now = () => now;
    window.setTimeout = (run, delay) => {
      if (!(delay >= 1000)) return setTimeout(run, delay);
      const timer = { run, at: now + delay };
      timers.add(timer);
      return timer;
    };
    window.clearTimeout = (timer) => timers.delete(timer) || clearTimeout(timer);
  }

  function pass(milliseconds) {
    now += milliseconds;
    for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.run();
  }

  window.parleyTest = { until, audit, stopClock, pass };
})();
