// The address holds a view and its settings, as `#name?key=value`.

import { find, onButton } from "./dom.js";

/** Browsers limit how often the address may change. */
const QUIET_MS = 300;

export function readLink() {
  const [, name = "", query] = /^#([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { name, settings: new URLSearchParams(query) };
}

/**
 * The setting `key`, if it is `count` finite numbers.
 * @param {URLSearchParams} settings
 * @param {string} key
 * @param {number} count
 */
export function numbersIn(settings, key, count) {
  const numbers = settings.get(key)?.split(",").map(Number.parseFloat);
  return numbers?.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

/**
 * Wires the view's button that copies a link, and gives a function to call when `settings` would say something new.
 * @param {HTMLElement} root
 * @param {() => Record<string, string>} settings
 */
export function keepLink(root, settings) {
  const update = () => {
    const given = Object.entries(settings()).filter(([, value]) => value !== "");
    if (!root.hidden) history.replaceState(null, "", `#${root.id}?${new URLSearchParams(given)}`);
  };
  const label = find(root, "button[name=link]", HTMLButtonElement).textContent;
  onButton(root, "link", async (button) => {
    update();
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Copied";
    } catch {
      button.textContent = "See the address bar";
    }
    setTimeout(() => button.replaceChildren(label), 2000);
  });
  let timer = 0;
  addEventListener("hashchange", () => clearTimeout(timer));
  return () => {
    clearTimeout(timer);
    timer = setTimeout(update, QUIET_MS);
  };
}
