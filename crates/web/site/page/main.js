// Shows the view that the address names. Each is loaded when it is first wanted.

import { find, messageOf, notify } from "./dom.js";
import { readLink } from "./link.js";

/**
 * @typedef {object} View
 * @property {(settings: URLSearchParams) => void} [restore] Takes what a link says.
 * @property {(isShown: boolean) => void} [setShown]
 */

/** @type {Map<string, () => Promise<{ start(root: HTMLElement): View }>>} */
const MODULES = new Map(
  Object.entries({
    orbits: () => import("./views/orbits.js"),
    shapes: () => import("./views/shapes.js"),
    data: () => import("./views/data.js"),
    models: () => import("./views/models.js"),
    device: () => import("./views/device.js"),
  }),
);

/** @type {Map<string, View>} */
const views = new Map();

async function route() {
  const link = readLink();
  const name = MODULES.has(link.name) ? link.name : "orbits";
  for (const each of MODULES.keys()) {
    const tab = find(document, `nav a[href^="#${each}"]`, HTMLAnchorElement);
    find(document, `#${each}`, HTMLElement).hidden = each !== name;
    tab.ariaCurrent = each === name ? "page" : null;
    if (each === name) document.title = `${tab.textContent} · Warpweft`;
    else views.get(each)?.setShown?.(false);
  }
  const root = find(document, `#${name}`, HTMLElement);
  // Until its script is here, a press would be lost.
  root.inert = !views.has(name);
  const module = await MODULES.get(name)?.();
  if (module === undefined || root.hidden) return;
  root.inert = false;
  const isNew = !views.has(name);
  const view = views.get(name) ?? module.start(root);
  views.set(name, view);
  if (isNew || link.settings.size > 0) view.restore?.(link.settings);
  view.setShown?.(true);
}

const show = () => route().catch((error) => notify(`This view cannot be loaded: ${messageOf(error)}`));
addEventListener("hashchange", show);
// A file that misses its mark would take the page's place.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event instanceof DragEvent && event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}
show();
