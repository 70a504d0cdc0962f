// The box that a canvas fills.

import { element } from "./dom.js";

/** Beyond this many pixels to one of CSS, nobody sees the gain. */
const FINEST = 2;
const LONGEST_SIDE = 4096;

/**
 * Puts a new canvas on `stage`. Each device needs its own, since a canvas keeps its first kind of context.
 * @param {HTMLElement} stage
 */
export function newCanvas(stage) {
  const canvas = element("canvas", {
    tabIndex: 0,
    role: "application",
    ariaLabel: stage.dataset.label ?? null,
  });
  const hadFocus = stage.contains(document.activeElement);
  stage.querySelector("canvas")?.remove();
  stage.append(canvas);
  if (hadFocus) canvas.focus();
  return canvas;
}

/**
 * The pixels of the box of `canvas`, times `quality`, and how many of them go to one of CSS.
 * @param {HTMLCanvasElement} canvas
 * @param {number} quality
 */
export function pixelsOf(canvas, quality) {
  const { clientWidth, clientHeight } = canvas;
  const scale =
    quality * Math.min(devicePixelRatio, FINEST, LONGEST_SIDE / Math.max(clientWidth, clientHeight));
  const [width, height] = [clientWidth, clientHeight].map((side) => Math.max(1, Math.round(side * scale)));
  return { width, height, scale };
}

/**
 * Where a pointer is on `stage`, in pixels of CSS.
 * @param {HTMLElement} stage
 * @param {MouseEvent} event
 * @returns {[number, number]}
 */
export function pointOn(stage, event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** @type {Map<string, [right: number, down: number]>} */
export const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

/** @param {KeyboardEvent} event */
export function isPlain(event) {
  return !(event.ctrlKey || event.metaKey || event.altKey);
}
