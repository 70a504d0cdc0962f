// Starting a wasm module, and the manners that its classes share.

/**
 * @param {string} message
 * @param {unknown} [cause]
 */
function failure(message, cause) {
  return Object.assign(new Error(message, { cause }), { name: "WarpweftError" });
}

/**
 * Has an object that was freed say so when it is used. Freeing it again does nothing.
 * @param {string} name
 * @param {{ prototype: { free(): void } }} type
 */
function explainUseAfterFree(name, { prototype }) {
  const refuse = () => {
    throw failure(`this ${name} has been freed`);
  };
  const freed = Object.create(prototype);
  for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (key !== "constructor")
      Object.defineProperty(freed, key, get ? { get: refuse } : { value: refuse, writable: true });
  }
  const { free } = prototype;
  /** @this {{ free(): void }} */
  function freeOnce() {
    if (Object.getPrototypeOf(this) === freed) return;
    free.call(this);
    Object.setPrototypeOf(this, freed);
  }
  const dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");
  for (const each of [prototype, freed]) Object.assign(each, { free: freeOnce, [dispose]: freeOnce });
}

/**
 * Gives a function that starts the module once, and tries again after a failure.
 * @param {(from: { module_or_path: unknown }) => Promise<unknown>} start
 * @param {Record<string, { prototype: { free(): void } }>} types
 * @returns {(wasm: unknown) => Promise<unknown>}
 */
export function starter(start, types) {
  for (const [name, type] of Object.entries(types)) explainUseAfterFree(name, type);
  /** @type {Promise<unknown> | undefined} */
  let started;
  return (wasm) => {
    started ??= start({ module_or_path: wasm }).catch((/** @type {Error} */ error) => {
      started = undefined;
      throw failure(
        `cannot load Warpweft's wasm module: ${error.message}; the option \`wasm\` says where it is`,
        error,
      );
    });
    return started;
  };
}

/**
 * The option `wasm`, and the rest, which are the module's to check.
 * @param {unknown} options
 * @returns {[unknown, unknown]}
 */
export function splitOptions(options) {
  if (typeof options !== "object" || options === null || !("wasm" in options)) return [undefined, options];
  const { wasm, ...rest } = options;
  return [wasm, rest];
}
