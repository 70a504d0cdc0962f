// What index.js expects of the module that wasm-bindgen generates from `src/bin/core`.

export { Device, Formula, Plot, Table, Tensor } from "../index.js";
export function open(options: unknown): Promise<unknown>;
export default function start(from: { module_or_path: unknown }): Promise<unknown>;
