// Checks of each crate against plain arithmetic. Each gives its largest error.

/** @import { Device, Tensor } from "../../package/index.js" */

/**
 * @param {number} count
 * @param {(index: number) => number} value
 */
function listOf(count, value) {
  return Array.from({ length: count }, (_, index) => value(index));
}

/**
 * @param {Tensor} tensor
 * @param {number[]} expected
 */
async function errorOf(tensor, expected) {
  const found = await tensor.toArray();
  const errors = expected.map((value, index) => Math.abs(Number(found[index]) - value));
  return found.length === expected.length ? errors.reduce((a, b) => Math.max(a, b)) : Number.NaN;
}

const KEYS = listOf(10_000, (index) => (index * 7919) % 10_007);

/** @type {{ name: string, tolerance: number, needsGpu?: boolean, run(device: Device): Promise<number> }[]} */
export const CHECKS = [
  {
    name: "Matrix product",
    tolerance: 1e-4,
    run(device) {
      const [a, b] = [listOf(33 * 70, Math.sin), listOf(70 * 45, Math.cos)];
      const dot = (/** @type {number} */ at) =>
        listOf(70, (k) => a[Math.floor(at / 45) * 70 + k] * b[k * 45 + (at % 45)]).reduce(
          (sum, term) => sum + term,
        );
      return errorOf(device.tensor(a, [33, 70]).matmul(device.tensor(b, [70, 45])), listOf(33 * 45, dot));
    },
  },
  {
    name: "Softmax",
    tolerance: 1e-6,
    run(device) {
      const scores = listOf(300, (index) => 5 * Math.sin(index));
      const total = scores.reduce((sum, score) => sum + Math.exp(score), 0);
      return errorOf(
        device.tensor(scores).softmax(),
        scores.map((score) => Math.exp(score) / total),
      );
    },
  },
  {
    name: "Scan",
    tolerance: 0,
    needsGpu: true,
    run(device) {
      const sums = [...KEYS];
      for (let index = 1; index < sums.length; index++) sums[index] += sums[index - 1];
      return errorOf(device.scan(device.tensor(new Uint32Array(KEYS))), sums);
    },
  },
  {
    name: "Sort",
    tolerance: 0,
    needsGpu: true,
    run: (device) =>
      errorOf(
        device.sort(device.tensor(new Uint32Array(KEYS))).keys,
        KEYS.toSorted((a, b) => a - b),
      ),
  },
  {
    name: "A formula's derivative",
    tolerance: 1e-5,
    run(device) {
      const x = listOf(500, (index) => index / 128);
      const slope = device.formula("exp(-x) sin(3x)").derivative("x").evaluate({ x });
      return errorOf(
        slope,
        x.map((at) => Math.exp(-at) * (3 * Math.cos(3 * at) - Math.sin(3 * at))),
      );
    },
  },
  {
    name: "A histogram's plot",
    tolerance: 0,
    async run(device) {
      const plot = device.plot({ kind: "histogram", values: KEYS.map((_, index) => index % 5), bins: 5 });
      await plot.draw(new OffscreenCanvas(240, 160));
      return Math.abs(((await plot.pick(140, 80))?.value ?? Number.NaN) - KEYS.length / 5);
    },
  },
];
