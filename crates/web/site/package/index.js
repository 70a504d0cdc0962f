import { splitOptions, starter } from "./loading.js";
import start, { Device, Formula, open as openDevice, Plot, Table, Tensor } from "./wasm/core.js";

export { Device, Formula, Plot, Table, Tensor };

const started = starter(start, { Device, Formula, Plot, Table, Tensor });

/** @param {unknown} [options] */
export async function open(options) {
  const [wasm, rest] = splitOptions(options);
  await started(wasm);
  return openDevice(rest);
}
