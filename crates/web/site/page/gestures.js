// Panning and zooming by mouse, finger and keyboard. Places are in pixels of CSS.

import { ARROWS, isPlain, pointOn } from "./stage.js";

/**
 * @typedef {object} Moves
 * @property {(right: number, down: number) => void} pan
 * @property {(factor: number, x: number, y: number) => void} zoom
 * @property {() => void} reset
 * @property {(at: [number, number] | undefined) => void} point
 */

const KEY_PIXELS = 40;
const KEY_FACTORS = new Map(Object.entries({ "+": 1.25, "=": 1.25, "-": 0.8 }));

/**
 * @param {HTMLElement} stage
 * @param {Moves} moves
 */
export function watchGestures(stage, moves) {
  /** @type {Map<number, [number, number]>} */
  const held = new Map();
  const grip = () => {
    const [a, b = a] = held.values();
    return { x: (a[0] + b[0]) / 2, y: (a[1] + b[1]) / 2, spread: Math.hypot(a[0] - b[0], a[1] - b[1]) };
  };
  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    stage.setPointerCapture(event.pointerId);
    held.set(event.pointerId, pointOn(stage, event));
    moves.point(pointOn(stage, event));
  });
  stage.addEventListener("pointermove", (event) => {
    if (!held.has(event.pointerId)) return moves.point(pointOn(stage, event));
    const before = grip();
    held.set(event.pointerId, pointOn(stage, event));
    const { x, y, spread } = grip();
    moves.point(undefined);
    moves.pan(x - before.x, y - before.y);
    if (spread > 0 && before.spread > 0) moves.zoom(spread / before.spread, x, y);
  });
  stage.addEventListener("lostpointercapture", (event) => held.delete(event.pointerId));
  stage.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && moves.point(undefined));
  stage.addEventListener("dblclick", moves.reset);
  stage.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A trackpad's pinch comes as a wheel with Ctrl, in small steps.
      const pixels =
        event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30) * (event.ctrlKey ? 4 : 1);
      moves.zoom(Math.exp(-Math.max(-400, Math.min(400, pixels)) / 500), ...pointOn(stage, event));
    },
    { passive: false },
  );
  stage.addEventListener("keydown", (event) => {
    const [arrow, factor] = [ARROWS.get(event.key), KEY_FACTORS.get(event.key)];
    const [x, y] = [stage.clientWidth / 2, stage.clientHeight / 2];
    if (!isPlain(event)) return;
    if (arrow) moves.pan(-arrow[0] * KEY_PIXELS, -arrow[1] * KEY_PIXELS);
    else if (factor) moves.zoom(factor, x, y);
    else if (event.key === "0") moves.reset();
    else return;
    event.preventDefault();
    moves.point([x, y]);
  });
}
