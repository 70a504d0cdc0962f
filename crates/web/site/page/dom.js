// Finding and making elements. Text only ever enters the page as text nodes, so none of it can become markup.

/**
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(root, selector, type) {
  const found = root.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (made);
}

/**
 * Sets an element's text, unless it is that already, which a screen reader would say again.
 * @param {ParentNode} root
 * @param {string} selector
 * @param {string} text
 */
export function write(root, selector, text) {
  const found = find(root, selector, HTMLElement);
  if (found.textContent !== text) found.textContent = text;
}

/**
 * @param {ParentNode} root
 * @param {string} name
 * @param {(button: HTMLButtonElement) => void} act
 */
export function onButton(root, name, act) {
  const button = find(root, `button[name=${name}]`, HTMLButtonElement);
  button.addEventListener("click", () => act(button));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Says something of the whole page.
 * @param {string} text
 */
export function notify(text) {
  write(document, "#notice", text);
}

/**
 * Says why the CPU stands in, if it does.
 * @param {string | undefined} fallback
 */
export function explainFallback(fallback) {
  notify(fallback === undefined ? "" : `Running on the CPU, which is slower: ${fallback}.`);
}

/** @param {number} time */
export function milliseconds(time) {
  return `${time.toFixed(time < 100 ? 1 : 0)} ms`;
}

/** @param {number} count */
export function bytes(count) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${Number((count / 1000 ** step).toPrecision(3))} ${["bytes", "kB", "MB", "GB"][step]}`;
}
