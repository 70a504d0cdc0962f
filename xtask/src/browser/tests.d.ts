// What page.js expects of the module that wasm-bindgen generates from the tests.

export default function init(): Promise<unknown>;
export function test_names(): string[];
export function run_test(name: string): Promise<string>;
export function run_tab(role: string): Promise<void>;
