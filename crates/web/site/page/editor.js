// A box for a formula, with its fault, a slider for each parameter, and presets.

import { element, find, messageOf, write } from "./dom.js";
import { numbersIn } from "./link.js";

/** @typedef {{ name: string, text: string, values?: Record<string, number> }} Preset */

/** Of a formula that is typed or comes in a link. */
export const MOST_CHARACTERS = 8000;
const MOST_SLIDERS = 24;

export class Editor {
  /** @type {Map<string, number>} Those of names that were edited away too, since they may come back. */
  #values = new Map();
  /** @type {string[]} */
  #parameters = [];
  #copy = element("div", { ariaHidden: "true" });
  #root;
  #box;
  #changed;

  /**
   * @param {HTMLElement} root
   * @param {Preset[]} presets The first is the one to begin with.
   * @param {(what: "text" | "value" | "preset", time: number) => void} changed
   */
  constructor(root, presets, changed) {
    this.#root = root;
    this.#changed = changed;
    this.#box = find(root, ".editor textarea", HTMLTextAreaElement);
    Object.assign(this.#box, {
      spellcheck: false,
      autocapitalize: "off",
      autocomplete: "off",
    });
    this.#box.setAttribute("autocorrect", "off");
    this.#box.before(this.#copy);
    this.#box.addEventListener("input", (event) => {
      this.showFault(undefined);
      changed("text", event.timeStamp);
    });
    const button = (/** @type {Preset} */ preset) => {
      const onclick = (/** @type {Event} */ event) => {
        this.set(preset);
        changed("preset", event.timeStamp);
      };
      return element("button", { type: "button", onclick }, preset.name);
    };
    find(root, ".presets", HTMLElement).append(...presets.map(button));
    this.set(presets[0]);
  }

  get text() {
    return this.#box.value;
  }

  /**
   * `text`, unless it is too long for a box.
   * @param {string} text
   */
  static checked(text) {
    if (text.length <= MOST_CHARACTERS) return text;
    throw new Error(`the formula has ${text.length} characters, and this box takes ${MOST_CHARACTERS}`);
  }

  /** The value of each parameter that is shown. */
  get values() {
    return Object.fromEntries(this.#parameters.map((name) => [name, this.#values.get(name) ?? 1]));
  }

  /** The text and the values, for a link. */
  get settings() {
    const values = Object.entries(this.values).map(([name, value]) => [`p.${name}`, String(value)]);
    return { f: this.text, ...Object.fromEntries(values) };
  }

  /** @param {Omit<Preset, "name">} preset */
  set({ text, values = {} }) {
    this.#box.value = text;
    this.#values = new Map(Object.entries(values));
    this.#parameters = [];
    find(this.#root, ".sliders", HTMLElement).replaceChildren();
    this.showFault(undefined);
  }

  /** @param {URLSearchParams} settings */
  restore(settings) {
    const text = settings.get("f");
    if (text === null) return;
    const names = [...settings.keys()].filter((key) => key.startsWith("p."));
    const values = names.flatMap(
      (key) => numbersIn(settings, key, 1)?.map((value) => [key.slice(2), value]) ?? [],
    );
    this.set({ text: text, values: Object.fromEntries(values) });
  }

  /**
   * Says what is wrong and underlines it, or with `undefined` that nothing is.
   * @param {unknown} error
   */
  showFault(error) {
    const fault = /** @type {Partial<import("../package/index.js").FormulaError>} */ (error ?? {});
    const { start = 0, end = 0 } = fault;
    // The space gives a fault at the end something to lie under, and an empty last line its height.
    const text = `${this.text} `;
    const stop = fault.reason === undefined ? start : Math.max(end, start + 1);
    const mark = stop > start ? element("mark", {}, text.slice(start, stop)) : "";
    this.#copy.replaceChildren(text.slice(0, start), mark, text.slice(stop));
    this.#box.ariaInvalid = String(error !== undefined);
    write(this.#root, ".fault", error === undefined ? "" : (fault.reason ?? messageOf(error)));
  }

  /** @param {string[]} names */
  showSliders(names) {
    if (JSON.stringify(names) === JSON.stringify(this.#parameters)) return;
    this.#parameters = names;
    const rows = names
      .slice(0, MOST_SLIDERS)
      .flatMap((name, index) => this.#slider(name, `${this.#root.id}-slider-${index}`));
    find(this.#root, ".sliders", HTMLElement).replaceChildren(...rows);
  }

  /**
   * @param {string} name
   * @param {string} id
   */
  #slider(name, id) {
    const first = this.#values.get(name) ?? 1;
    const slider = element("input", { type: "range", id });
    const number = element("input", {
      type: "number",
      step: "any",
      value: String(first),
      ariaLabel: `Value of ${name}`,
    });
    const centreOn = (/** @type {number} */ value) => {
      const size = Math.abs(value) || 1;
      const step = 10 ** Math.floor(Math.log10(size) - 1.5);
      const [min, max] = (value < 0 ? [-3, 1] : [-1, 3]).map((times) =>
        (Math.round((times * size) / step) * step).toPrecision(6),
      );
      Object.assign(slider, { min, max, step: step.toPrecision(1), value: String(value) });
    };
    centreOn(first);
    for (const input of [slider, number]) {
      input.addEventListener("input", (event) => {
        if (!Number.isFinite(input.valueAsNumber)) return;
        if (input === slider) number.value = slider.value;
        else centreOn(number.valueAsNumber);
        this.#values.set(name, input.valueAsNumber);
        this.#changed("value", event.timeStamp);
      });
    }
    return [element("label", { htmlFor: id, title: name }, name), slider, number];
  }
}
