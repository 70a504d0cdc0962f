// Drawing coarsely while a costly picture is being changed, and more finely once it rests.

const QUALITIES = [0.25, 0.35, 0.5, 0.7, 1];
const FINEST = QUALITIES.length - 1;
/** A draw that is this quick keeps up with a hand, and one that is this slow does not. */
const QUICK_MS = 30;
const SLUGGISH_MS = 70;
/** After a draw this long, a finer one would hold the device for seconds. */
const LONG_MS = 800;

export class Sharpness {
  /** The level for a picture that has just changed. */
  #quick = 0;
  #level = 0;
  /** The first draw compiles shaders, so its time says little. */
  #isFirst = true;

  /** The share of the screen's pixels to draw, along each side. */
  get quality() {
    return QUALITIES[this.#level];
  }

  changed() {
    this.#level = this.#quick;
  }

  /**
   * Notes how long a draw took, and tells whether to draw again at the new quality.
   * @param {number} time
   */
  drawn(time) {
    const [level, isFirst] = [this.#level, this.#isFirst];
    this.#isFirst = false;
    if (time < QUICK_MS) this.#quick = Math.max(this.#quick, level);
    else if (time > SLUGGISH_MS && level === this.#quick) this.#quick = Math.max(0, level - 1);
    if (level === FINEST || (time > LONG_MS && !isFirst)) return false;
    this.#level = Math.min(FINEST, level + (time < 4 * QUICK_MS ? 2 : 1));
    return true;
  }
}
