// The solar system. Its field, its steps and its pixels are all made by the `orbits` module.

import { explainFallback, find, messageOf, milliseconds, notify, onButton, write } from "../dom.js";
import { Editor } from "../editor.js";
import { keepLink, numbersIn } from "../link.js";
import { Pace } from "../pace.js";
import { ARROWS, isPlain, newCanvas, pixelsOf, pointOn } from "../stage.js";
import load, { Orbits } from "../wasm/orbits.js";

/** @type {import("../editor.js").Preset[]} */
const PRESETS = [
  { name: "Newton", text: "-m / r", values: { m: 1 } },
  { name: "Black hole", text: "-m / r - k / r^3", values: { m: 1, k: 0.01 } },
  {
    name: "Twin suns",
    text: "p = d cos(w t); q = d sin(w t)\n-m / hypot(x - p, y - q, 0.03) - m / hypot(x + p, y + q, 0.03)",
    values: { d: 0.14, w: 6, m: 0.5 },
  },
  {
    name: "Barred galaxy",
    text: "p = x cos(w t) + y sin(w t)\nq = y cos(w t) - x sin(w t)\nm ln(0.002 + p^2 + (q / k)^2) - 1",
    values: { w: 2, m: 1.2, k: 0.7 },
  },
  { name: "Ripples", text: "-m / r + a sin(k r - 8t)", values: { m: 1, a: 0.15, k: 16 } },
  { name: "Spring", text: "k r^2 - 4", values: { k: 4 } },
  { name: "Chaos", text: "4 r^2 + k (x^2 y - y^3 / 3) - 2", values: { k: 6 } },
];

/** A text that has stood so long is worth a shader of its own. */
const SETTLING_MS = 2000;
const REOPENING_MS = 300;
/** More would only queue up behind a slow device, and keep edits waiting. */
const FRAMES_IN_FLIGHT = 2;
const KEY_STEP = 0.04;

class Simulation {
  /** @type {{ orbits: Orbits, canvas: HTMLCanvasElement } | undefined} */
  #running;
  /** The last text that was a potential. */
  #good = PRESETS[0].text;
  /** Where the sun is sent, on a scale on which the stage's shorter side runs from -1 to 1. */
  #sun = [0, 0];
  /** @type {number | undefined} When the first edit that no frame has drawn was made. */
  #editedAt;
  #settling = 0;
  #lastFrame = 0;
  #inFlight = 0;
  #isShown = false;
  #isPaused = false;
  #isStale = true;
  #pace = new Pace();
  #root;
  #stage;
  #editor;
  #linkChanged;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    this.#stage = find(root, ".stage", HTMLElement);
    this.#editor = new Editor(root, PRESETS, (what, time) => {
      if (what === "value") this.#sendValues();
      else if (this.#sendText(this.#editor.text)) this.#editedAt ??= time;
      if (what === "preset") this.#restart();
      this.#linkChanged();
    });
    this.#linkChanged = keepLink(root, () => ({
      ...this.#editor.settings,
      sun: this.#sun.map((at) => at.toFixed(3)).join(),
    }));
    onButton(root, "pause", () => this.#pause(!this.#isPaused));
    onButton(root, "restart", () => this.#restart());
    this.#pause(matchMedia("(prefers-reduced-motion: reduce)").matches);
    this.#watchStage();
    this.#open();
    requestAnimationFrame(this.#tick);
  }

  /** @param {URLSearchParams} settings */
  restore(settings) {
    this.#editor.restore(settings);
    this.#aim(numbersIn(settings, "sun", 2) ?? [0, 0]);
    this.#sendText(this.#editor.text);
    this.#restart();
  }

  /** @param {boolean} isShown */
  setShown(isShown) {
    [this.#isShown, this.#isStale] = [isShown, true];
  }

  #watchStage() {
    const stage = this.#stage;
    const follow = (/** @type {PointerEvent} */ event) => {
      const [[x, y], { clientWidth, clientHeight }] = [pointOn(stage, event), stage];
      this.#aim(
        [2 * x - clientWidth, clientHeight - 2 * y].map((at) => at / Math.min(clientWidth, clientHeight)),
      );
      this.#linkChanged();
    };
    stage.addEventListener("pointerdown", follow);
    stage.addEventListener("pointermove", follow);
    stage.addEventListener("keydown", (event) => {
      const arrow = ARROWS.get(event.key);
      if (!isPlain(event) || !(arrow || event.key === " ")) return;
      event.preventDefault();
      if (arrow) this.#aim([this.#sun[0] + arrow[0] * KEY_STEP, this.#sun[1] - arrow[1] * KEY_STEP]);
      else this.#pause(!this.#isPaused);
      this.#linkChanged();
    });
    new ResizeObserver(() => this.setShown(this.#isShown)).observe(stage);
  }

  async #open() {
    try {
      await load();
      const canvas = newCanvas(this.#stage);
      const orbits = await Orbits.open(canvas);
      this.#running = { orbits, canvas };
      explainFallback(orbits.fallback);
      orbits.lost.then((reason) => {
        notify(`The GPU was lost (${reason}). Opening it again…`);
        this.#running = undefined;
        orbits.free();
        setTimeout(() => this.#open(), REOPENING_MS);
      });
      const typed = this.#editor.text;
      if (!this.#sendText(typed)) for (const text of [this.#good, typed]) this.#sendText(text);
      this.#aim(this.#sun);
      this.#restart();
    } catch (error) {
      notify(`The solar system cannot start: ${messageOf(error)}`);
    }
  }

  /**
   * Tells whether `text` was taken. If not, the last good one goes on.
   * @param {string} text
   */
  #sendText(text) {
    if (this.#running === undefined) return false;
    try {
      const { parameters, ...shown } = this.#running.orbits.setFormula(Editor.checked(text));
      for (const [name, value] of Object.entries(shown)) write(this.#root, `[data-show=${name}]`, value);
      this.#editor.showSliders(parameters);
    } catch (error) {
      this.#editor.showFault(error);
      return false;
    }
    this.#good = text;
    this.#sendValues();
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#running?.orbits.settle(), SETTLING_MS);
    return true;
  }

  #sendValues() {
    for (const [name, value] of Object.entries(this.#editor.values))
      this.#running?.orbits.setParameter(name, value);
    this.#isStale = true;
  }

  /** @param {number[]} sun */
  #aim(sun) {
    this.#sun = sun.map((at) => Math.max(-4, Math.min(4, at)));
    this.#running?.orbits.aim(this.#sun[0], this.#sun[1]);
    this.#isStale = true;
  }

  #restart() {
    this.#running?.orbits.restart();
    this.#isStale = true;
  }

  /** @param {boolean} isPaused */
  #pause(isPaused) {
    // A still picture has every pixel, however slow the device.
    [this.#isPaused, this.#isStale] = [isPaused, true];
    write(this.#root, "button[name=pause]", isPaused ? "Play" : "Pause");
  }

  /** @param {number} now */
  #tick = (now) => {
    requestAnimationFrame(this.#tick);
    if (this.#running === undefined) return;
    const { orbits, canvas } = this.#running;
    if (!this.#isShown || (this.#isPaused && !this.#isStale)) this.#lastFrame = now;
    else if (this.#inFlight >= FRAMES_IN_FLIGHT && this.#editedAt === undefined) orbits.nudge();
    else this.#draw(orbits, canvas, now);
  };

  /**
   * @param {Orbits} orbits
   * @param {HTMLCanvasElement} canvas
   * @param {number} now
   */
  async #draw(orbits, canvas, now) {
    const [gap, editedAt, start] = [now - this.#lastFrame, this.#editedAt, performance.now()];
    [this.#lastFrame, this.#editedAt, this.#isStale] = [now, undefined, false];
    this.#inFlight++;
    try {
      const { width, height } = pixelsOf(canvas, this.#isPaused ? 1 : this.#pace.quality);
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      const finished = orbits.frame(this.#isPaused ? 0 : gap / 1000);
      write(this.#root, "[data-meter=tier]", orbits.tier);
      await finished;
      const end = performance.now();
      const work = this.#isPaused ? end - start : this.#pace.note(gap, end - start);
      if (work !== undefined) write(this.#root, "[data-meter=frame]", milliseconds(work));
      if (editedAt !== undefined) write(this.#root, "[data-meter=edit]", milliseconds(end - editedAt));
      this.#stage.querySelector(".waiting")?.remove();
    } catch (error) {
      if (this.#running?.orbits === orbits) notify(`A frame failed: ${messageOf(error)}`);
    }
    this.#inFlight--;
  }
}

/** @param {HTMLElement} root */
export function start(root) {
  return new Simulation(root);
}
