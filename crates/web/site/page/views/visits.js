// What the shader cache did in each of the last visits, which every tab of the site can read.

/** @typedef {{ began: number, compiled: number, hits: number, misses: number, stalledMs: number }} Visit */

/** Each visit has a key of its own, so that tabs never write over each other. */
const PREFIX = "warpweft-visit-1:";
const KEPT = 6;
const BEGAN = Math.round(performance.timeOrigin);

/** @returns {Visit[]} The latest first. */
function stored() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const visit = (/** @type {string} */ key) => {
    const [compiled, hits, misses, stalledMs] = (localStorage.getItem(key) ?? "").split(",").map(Number);
    return { began: Number(key.slice(PREFIX.length)), compiled, hits, misses, stalledMs };
  };
  return keys
    .map(visit)
    .filter((it) => Object.values(it).every(Number.isFinite))
    .sort((a, b) => b.began - a.began);
}

/**
 * Notes this visit, and gives it and then the others.
 * @param {import("../../package/index.js").CacheReport} report
 * @returns {Visit[]}
 */
export function noteVisit({ shaders }) {
  const total = (/** @type {"hits" | "misses" | "stalledMs"} */ key) =>
    shaders.reduce((sum, shader) => sum + shader[key], 0);
  const compiled = shaders.filter((shader) => shader.compileMs !== undefined).length;
  const figures = { compiled, hits: total("hits"), misses: total("misses"), stalledMs: total("stalledMs") };
  try {
    localStorage.setItem(PREFIX + BEGAN, Object.values(figures).join());
    const others = stored().filter((visit) => visit.began !== BEGAN);
    for (const { began } of others.splice(KEPT)) localStorage.removeItem(PREFIX + began);
    return [{ began: BEGAN, ...figures }, ...others];
  } catch {
    // The storage is turned off, or full.
    return [{ began: BEGAN, ...figures }];
  }
}
