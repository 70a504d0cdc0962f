// A plot on a stage: drawn when it changes, moved by gestures, and read under the pointer.

import { element } from "./dom.js";
import { watchGestures } from "./gestures.js";
import { onLoss, sharedDevice } from "./gpu.js";
import { newCanvas, pixelsOf } from "./stage.js";

/** @import { Device, Picked, Plot, View } from "../package/index.js" */

/**
 * @typedef {object} Listeners
 * @property {(time: number, remarks: string[]) => void} [drawn]
 * @property {(error: unknown) => void} failed
 * @property {(picked: Picked) => string} describe
 * @property {() => void} [moved]
 */

/** What makes a plot look like the page. */
export const LOOK = /** @type {const} */ ({ theme: "dark", background: "#080a1a" });

/** How long a picture rests before it is drawn more finely. */
const REST_MS = 120;

/** @param {number} value */
export function brief(value) {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(Math.abs(value) < 1e5 ? 6 : 12)));
}

export class Viewer {
  /** @type {{ device: Device, canvas: HTMLCanvasElement } | undefined} */
  #screen;
  /** @type {Plot | undefined} */
  #plot;
  /** @type {((device: Device) => Plot | Promise<Plot>) | undefined} The latest, which is called again after a loss. */
  #build;
  /** @type {[number, number] | undefined} */
  #pointer;
  /** @type {((plot: Plot) => void)[]} Moves wait until the plot that they were made on has been drawn. */
  #moves = [];
  /** @type {View | undefined} The view that the user chose, if any. */
  view;
  /** @type {import("./sharpness.js").Sharpness | undefined} For a plot whose cost is in its pixels. */
  sharpness;
  #refining = 0;
  #wanted = { build: false, draw: false, refine: false, pick: false };
  #isWorking = false;
  #isDrawn = false;
  #scale = 1;
  #readout = element("output", { className: "readout" });
  #stage;
  #listeners;

  /**
   * @param {HTMLElement} stage
   * @param {Listeners} listeners
   */
  constructor(stage, listeners) {
    this.#stage = stage;
    this.#listeners = listeners;
    stage.append(this.#readout);
    new ResizeObserver(() => this.#want("draw")).observe(stage);
    onLoss(() => this.#want("build"));
    const point = (/** @type {[number, number] | undefined} */ at) => {
      this.#pointer = at;
      this.#want("pick");
    };
    const move = (/** @type {(plot: Plot) => void} */ act) => {
      if (this.#plot === undefined) return;
      this.#moves.push(act);
      this.#want("draw");
    };
    watchGestures(stage, {
      point,
      pan: (right, down) => move((plot) => plot.pan(right * this.#scale, down * this.#scale)),
      zoom: (factor, x, y) => move((plot) => plot.zoom(factor, x * this.#scale, y * this.#scale)),
      reset: () => this.reset(),
    });
  }

  /**
   * Shows the plot that `build` makes, under `this.view`. If that fails, the last one stays.
   * @param {(device: Device) => Plot | Promise<Plot>} build
   */
  show(build) {
    this.#build = build;
    this.#want("build");
  }

  reset() {
    [this.view, this.#moves, this.#isDrawn] = [undefined, [], false];
    this.#plot?.reset();
    this.#listeners.moved?.();
    this.#want("draw");
  }

  /** @param {string} name */
  async save(name) {
    try {
      if (this.#plot === undefined) throw new Error("there is nothing to save yet");
      const href = URL.createObjectURL(new Blob([await this.#plot.encode()], { type: "image/png" }));
      element("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      this.#listeners.failed(error);
    }
  }

  /**
   * Does one thing at a time, and of each only the latest, so that a slow device never falls behind.
   * @param {"build" | "draw" | "refine" | "pick"} what
   */
  async #want(what) {
    const wanted = this.#wanted;
    wanted[what] = true;
    if (this.#isWorking) return;
    this.#isWorking = true;
    const jobs = { build: this.#rebuild, draw: this.#redraw, refine: this.#draw, pick: this.#pick };
    while (Object.values(wanted).includes(true)) {
      this.#stage.ariaBusy = "true";
      await new Promise(requestAnimationFrame);
      const next = /** @type {const} */ (["build", "draw", "refine", "pick"]).find((job) => wanted[job]);
      if (next === undefined || this.#stage.clientWidth === 0) break;
      wanted[next] = false;
      await jobs[next].call(this).catch(this.#listeners.failed);
    }
    this.#isWorking = false;
    this.#stage.ariaBusy = String(this.#refining !== 0);
  }

  async #rebuild() {
    if (this.#build === undefined) return;
    const device = await sharedDevice();
    if (this.#screen?.device !== device) {
      this.#plot?.free();
      [this.#plot, this.#screen] = [undefined, { device, canvas: newCanvas(this.#stage) }];
    }
    const plot = await this.#build(device);
    this.#plot?.free();
    [this.#plot, this.#isDrawn, this.#wanted.draw] = [plot, false, false];
    if (this.view) plot.setView(this.view);
    await this.#redraw();
  }

  #redraw() {
    clearTimeout(this.#refining);
    [this.#refining, this.#wanted.refine] = [0, false];
    this.sharpness?.changed();
    return this.#draw();
  }

  async #draw() {
    const [plot, canvas, start] = [this.#plot, this.#screen?.canvas, performance.now()];
    if (plot === undefined || canvas === undefined) return;
    if (this.#isDrawn && this.#moves.length > 0) {
      for (const move of this.#moves.splice(0)) move(plot);
      this.view = plot.view;
      this.#listeners.moved?.();
    }
    const [view, { scale, ...size }] = [this.view, pixelsOf(canvas, this.sharpness?.quality ?? 1)];
    const remarks = await plot.draw(canvas, { ...size, pixelScale: Math.max(scale, 0.25) });
    this.#scale = scale;
    if (this.sharpness?.drawn(performance.now() - start)) {
      this.#refining = setTimeout(() => {
        this.#refining = 0;
        this.#want("refine");
      }, REST_MS);
    }
    // A reset may have come meanwhile.
    this.#isDrawn = view === this.view;
    this.#wanted.draw ||= this.#moves.length > 0;
    this.#wanted.pick = true;
    this.#stage.querySelector(".waiting")?.remove();
    this.#listeners.drawn?.(performance.now() - start, remarks);
  }

  async #pick() {
    const [x, y] = this.#pointer?.map((at) => at * this.#scale) ?? [];
    const picked = this.#isDrawn && x !== undefined ? await this.#plot?.pick(x, y) : undefined;
    this.#readout.textContent = picked ? this.#listeners.describe(picked) : "";
  }
}
