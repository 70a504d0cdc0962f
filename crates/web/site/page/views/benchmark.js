// Timing a few jobs at the largest size that the device does quickly.

/** @import { Device, Tensor } from "../../package/index.js" */

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {boolean} [needsGpu]
 * @property {number[]} sizes
 * @property {(device: Device, size: number) => Tensor} input
 * @property {(device: Device, input: Tensor) => Tensor} run
 * @property {(size: number, seconds: number) => [size: string, rate: string]} describe
 */

/** A run that takes this long is not tried larger. */
const LONG_MS = 25;
/** The time to spend on one sample, so that the wait at its end counts for little. */
const SAMPLE_MS = 150;
const COUNTS = [16, 18, 20, 22, 24].map((power) => 2 ** power);

const three = (/** @type {number} */ value) => Number(value.toPrecision(3)).toLocaleString("en");

/** @type {Case["input"]} */
function keys(device, size) {
  const random = device.rand([size]);
  const scaled = random.mul(4e9);
  const whole = scaled.cast("u32");
  for (const each of [random, scaled]) each.free();
  return whole;
}

/** @type {Case[]} */
export const CASES = [
  {
    name: "Matrix product, f32",
    sizes: [128, 256, 512, 1024, 2048, 4096],
    input: (device, size) => device.randn([size, size]),
    run: (_, matrix) => matrix.matmul(matrix),
    describe: (size, seconds) => [`${size} × ${size}`, `${three((2 * size ** 3) / seconds / 1e9)} GFLOP/s`],
  },
  {
    name: "Scan, u32",
    needsGpu: true,
    sizes: COUNTS,
    input: keys,
    run: (device, items) => device.scan(items),
    describe: (size, seconds) => [
      size.toLocaleString("en"),
      `${three(size / seconds / 1e6)} million a second`,
    ],
  },
  {
    name: "Sort, u32",
    needsGpu: true,
    sizes: COUNTS,
    input: keys,
    run: (device, items) => device.sort(items).keys,
    describe: (size, seconds) => [
      size.toLocaleString("en"),
      `${three(size / seconds / 1e6)} million a second`,
    ],
  },
];

/**
 * The milliseconds of one run, among `runs` that are started together.
 * @param {Device} device
 * @param {() => Tensor} run
 * @param {number} runs
 */
async function time(device, run, runs) {
  const start = performance.now();
  for (let turn = 0; turn < runs; turn++) {
    const result = run();
    result.compute().free();
    result.free();
  }
  await device.synchronize();
  return (performance.now() - start) / runs;
}

/**
 * The size and the rate, by the median of three samples.
 * @param {Device} device
 * @param {Case} job
 */
export async function measure(device, { sizes, input, run, describe }) {
  for (const size of sizes) {
    const values = input(device, size);
    try {
      const sample = (/** @type {number} */ runs) => time(device, () => run(device, values), runs);
      // The first compiles.
      await sample(1);
      const once = await sample(1);
      if (once < LONG_MS && size !== sizes.at(-1)) continue;
      const runs = Math.min(100, Math.ceil(SAMPLE_MS / once));
      const samples = [await sample(runs), await sample(runs), await sample(runs)];
      return describe(size, samples.toSorted((a, b) => a - b)[1] / 1000);
    } finally {
      values.free();
    }
  }
  throw new Error("a case has no sizes");
}
