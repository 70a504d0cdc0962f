// Runs one model, away from the page's thread. It is kept until another is asked for, or its device is lost.

import { loadEmbedder, loadLanguageModel } from "../../package/models.js";

/** @import { Embedder, LanguageModel, LoadOptions, Progress } from "../../package/models.js" */

/**
 * @typedef {{ source: string | File[], key: string } & (
 *   | { task: "compare", texts: string[] }
 *   | { task: "generate", prompt: string, precision?: "q8_0" | "q4_0", temperature: number, maxTokens: number }
 * )} Job
 * @typedef {(
 *   | { kind: "progress", progress: Progress }
 *   | { kind: "loaded", device: string, fallback?: string }
 *   | { kind: "token", text: string }
 *   | { kind: "cosines", cosines: Float32Array }
 *   | { kind: "ended", fault?: string }
 * )} News
 */

/** @type {{ key: string, model: Embedder | LanguageModel } | undefined} */
let kept;
let stopping = new AbortController();

/** @param {News} news */
function tell(news) {
  postMessage(news);
}

/**
 * @template {Embedder | LanguageModel} Model
 * @param {string} key
 * @param {(options: LoadOptions) => Promise<Model>} load
 */
async function modelFor(key, load) {
  if (kept?.key !== key) {
    kept?.model.free();
    kept = undefined;
    const model = await load({
      signal: stopping.signal,
      onProgress: (progress) => tell({ kind: "progress", progress }),
    });
    kept = { key, model };
    model.device.lost.then(() => {
      if (kept?.model === model) kept = undefined;
    });
  }
  tell({ kind: "loaded", device: kept.model.device.name, fallback: kept.model.device.fallback });
  return /** @type {Model} */ (kept.model);
}

/** @param {Job} job */
async function run(job) {
  if (job.task === "compare") {
    const embedder = await modelFor(job.key, (options) => loadEmbedder(job.source, options));
    return tell({ kind: "cosines", cosines: await embedder.similarity(job.texts) });
  }
  const { key, source, prompt, precision, temperature, maxTokens } = job;
  const model = await modelFor(`${key} ${precision}`, (options) =>
    loadLanguageModel(source, { ...options, precision }),
  );
  const seed = Math.floor(Math.random() * 2 ** 32);
  const chat = model.conversation({ maxTokens, ...(temperature > 0 && { temperature, seed }) });
  try {
    for await (const { text } of model.hasChatTemplate ? chat.say(prompt) : chat.complete(prompt)) {
      tell({ kind: "token", text });
      if (stopping.signal.aborted) break;
    }
  } finally {
    chat.free();
  }
}

addEventListener("message", (/** @type {MessageEvent<Job | "stop">} */ { data }) => {
  if (data === "stop") return stopping.abort();
  stopping = new AbortController();
  run(data).then(
    () => tell({ kind: "ended" }),
    (/** @type {Error} */ error) =>
      tell({ kind: "ended", fault: stopping.signal.aborted ? undefined : error.message }),
  );
});
