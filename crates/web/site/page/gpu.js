// The device that all views but the first share. If it is lost, another is opened.

import { open } from "../package/index.js";
import { explainFallback, notify } from "./dom.js";

/** A driver that has just been reset needs a moment. */
const REOPENING_MS = 300;

/** @type {Promise<import("../package/index.js").Device> | undefined} */
let opened;
/** @type {(() => void)[]} */
const listeners = [];

/** @param {number} delay */
async function openAfter(delay) {
  await new Promise((resolve) => setTimeout(resolve, delay));
  const device = await open().catch((error) => {
    opened = undefined;
    throw error;
  });
  explainFallback(device.fallback);
  device.lost.then((reason) => {
    notify(`The GPU was lost (${reason}). Opening it again…`);
    opened = openAfter(REOPENING_MS);
    for (const listener of listeners) listener();
  });
  return device;
}

export function sharedDevice() {
  opened ??= openAfter(0);
  return opened;
}

/**
 * Calls `listener` whenever what was on the device is gone.
 * @param {() => void} listener
 */
export function onLoss(listener) {
  listeners.push(listener);
}
