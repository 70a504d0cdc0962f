// Trading pixels for frames on a slow device.

const QUALITIES = [1, 0.75, 0.55, 0.4, 0.3];
/** It judges after so long, and at least so many frames. */
const SPELL = { time: 600, frames: 4 };
/** Between frames: slower than a display that saves power by showing thirty a second. */
const TOO_SLOW_MS = 45;
/** Of a frame's work: so little that twice as much would still fit. */
const AMPLE_MS = 6;

/** @param {number[]} values */
function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export class Pace {
  #level = 0;
  /** @type {{ gap: number, work: number }[]} */
  #frames = [];

  /** The share of the screen's pixels to draw, along each side. */
  get quality() {
    return QUALITIES[this.#level];
  }

  /**
   * Notes a frame. At the end of a spell it gives their usual work.
   * @param {number} gap The time since the frame before began.
   * @param {number} work The time from its beginning until the device had finished it.
   */
  note(gap, work) {
    const frames = this.#frames;
    frames.push({ gap, work });
    if (frames.length < SPELL.frames || frames.reduce((sum, frame) => sum + frame.gap, 0) < SPELL.time)
      return undefined;
    this.#frames = [];
    const usual = median(frames.map((frame) => frame.work));
    if (median(frames.map((frame) => frame.gap)) > TOO_SLOW_MS)
      this.#level = Math.min(this.#level + 1, QUALITIES.length - 1);
    else if (usual < AMPLE_MS) this.#level = Math.max(this.#level - 1, 0);
    return usual;
  }
}
