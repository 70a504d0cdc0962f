import { splitOptions, starter } from "./loading.js";
import start, * as raw from "./wasm/models.js";

export const { Conversation, Embedder, LanguageModel } = raw;

/** On the CPU a reply never waits, so it stands aside this often for the page to paint and take input. */
const LONGEST_TURN_MS = 30;

/**
 * Turns the module's callback, which waits to be told whether to go on, into a generator.
 * @param {raw.Conversation} conversation
 * @param {unknown} text
 * @param {boolean} isChat
 */
async function* reply(conversation, text, isChat) {
  /** @type {(token: unknown) => void} */
  let deliver = () => {};
  /** @type {(goesOn: boolean) => void} */
  let answer = () => {};
  const finish = conversation._reply(text, isChat, (token) => {
    deliver(token);
    return new Promise((resolve) => {
      answer = resolve;
    });
  });
  const ended = finish.then(() => undefined);
  let lastPause = performance.now();
  try {
    for (;;) {
      const next = new Promise((resolve) => {
        deliver = resolve;
      });
      answer(true);
      const token = await Promise.race([next, ended]);
      if (token === undefined) return await finish;
      yield token;
      if (performance.now() - lastPause > LONGEST_TURN_MS) {
        await new Promise((resolve) => setTimeout(resolve));
        lastPause = performance.now();
      }
    }
  } finally {
    answer(false);
    await Promise.allSettled([ended]);
  }
}

Object.assign(Conversation.prototype, {
  /** @this {raw.Conversation} @param {unknown} text */
  say(text) {
    return reply(this, text, true);
  },
  /** @this {raw.Conversation} @param {unknown} text */
  complete(text) {
    return reply(this, text, false);
  },
});

const started = starter(start, { Conversation, Embedder, LanguageModel });

/**
 * @param {(source: unknown, options: unknown) => Promise<unknown>} load
 * @returns {(source: unknown, options?: unknown) => Promise<unknown>}
 */
function loader(load) {
  return async (source, options) => {
    const [wasm, rest] = splitOptions(options);
    const files = globalThis.FileList && source instanceof FileList ? [...source] : source;
    await started(wasm);
    return load(files instanceof Blob ? [files] : files, rest);
  };
}

export const loadEmbedder = loader(raw.loadEmbedder);
export const loadLanguageModel = loader(raw.loadLanguageModel);
