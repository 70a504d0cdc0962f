// Sentence similarity and text generation. Each has a worker, which is started when it is first needed.

import { bytes, element, explainFallback, find, messageOf, milliseconds, onButton, write } from "../dom.js";
import { LOOK, Viewer } from "../viewer.js";

/** @import { Job, News } from "./models-worker.js" */

const MOST_SENTENCES = 500;

/**
 * Wires a card's choice of model, and gives a function that tells it.
 * @param {HTMLFormElement} form
 */
function sourceOf(form) {
  const box = find(form, ".source", HTMLElement);
  box.append(find(document, "#source", HTMLTemplateElement).content.cloneNode(true));
  const name = find(box, "[name=model]", HTMLInputElement);
  name.value = box.dataset.name ?? "";
  /** @type {{ source: File[], key: string } | undefined} */
  let local;
  name.addEventListener("input", () => {
    local = undefined;
  });
  box.addEventListener("change", ({ target }) => {
    const files = target instanceof HTMLInputElement ? [...(target.files ?? [])] : [];
    if (files.length === 0) return;
    // A worker's copy of a file forgets its folder.
    const source = files.map(
      (file) => new File([file], file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name),
    );
    local = { source, key: String(Math.random()) };
    name.value = files.length === 1 ? files[0].name : `${files.length} files of yours`;
    write(form, ".status", "Your files stay on this machine.");
  });
  return () => local ?? { source: name.value.trim(), key: name.value.trim() };
}

/**
 * Runs the job that `begin` gives whenever `form` is submitted.
 * @param {HTMLFormElement} form
 * @param {(model: { source: string | File[], key: string }) => { job: Job, hear(news: News): void }} begin
 */
function wire(form, begin) {
  const [source, bar] = [sourceOf(form), find(form, "progress", HTMLProgressElement)];
  const [run, stop] = ["run", "stop"].map((name) => find(form, `[name=${name}]`, HTMLButtonElement));
  /** @type {Worker | undefined} */
  let worker;
  const setBusy = (/** @type {boolean} */ isBusy, fault = "") => {
    const hadFocus = document.activeElement === (isBusy ? run : stop);
    [run.disabled, stop.disabled, bar.hidden] = [isBusy, !isBusy, !isBusy];
    if (hadFocus) (isBusy ? stop : run).focus();
    bar.removeAttribute("value");
    write(form, ".fault", fault);
    if (isBusy || fault) write(form, ".status", isBusy ? "Loading…" : "");
  };
  onButton(form, "stop", () => {
    worker?.postMessage("stop");
    if (!bar.hidden) write(form, ".status", "Stopped.");
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (run.disabled) return;
    try {
      const { job, hear } = begin(source());
      worker ??= new Worker(new URL("models-worker.js", import.meta.url), { type: "module" });
      worker.onerror = (error) => {
        worker?.terminate();
        worker = undefined;
        setBusy(false, error.message ?? "the models' module cannot be loaded");
      };
      worker.onmessage = (/** @type {MessageEvent<News>} */ { data }) => {
        if (data.kind === "progress") {
          const { file, done, total } = data.progress;
          if (total) bar.value = done / total;
          write(form, ".status", `${file}: ${bytes(done)}${total ? ` of ${bytes(total)}` : ""}`);
        } else if (data.kind === "loaded") {
          bar.hidden = true;
          write(form, ".status", `Running on ${data.device}…`);
          explainFallback(data.fallback);
        } else if (data.kind === "ended") setBusy(false, data.fault);
        hear(data);
      };
      setBusy(true);
      worker.postMessage(job);
    } catch (error) {
      setBusy(false, messageOf(error));
    }
  });
}

/** @param {HTMLFormElement} form */
function startSimilarity(form) {
  const stage = find(form, ".stage", HTMLElement);
  /** @type {string[]} */
  let shown = [];
  const viewer = new Viewer(stage, {
    failed: (error) => write(form, ".fault", messageOf(error)),
    describe: ({ x, y, value }) =>
      value === undefined ? "" : `${value.toFixed(3)}\n${shown[Math.round(y)]}\n${shown[Math.round(x)]}`,
  });
  wire(form, (model) => {
    const texts = find(form, "textarea", HTMLTextAreaElement)
      .value.split("\n")
      .filter((line) => line.trim() !== "");
    if (texts.length < 2 || texts.length > MOST_SENTENCES)
      throw new Error(`give from 2 to ${MOST_SENTENCES} sentences`);
    let loadedAt = 0;
    const hear = (/** @type {News} */ news) => {
      if (news.kind === "loaded") loadedAt = performance.now();
      if (news.kind !== "cosines") return;
      write(form, ".status", `${texts.length} sentences in ${milliseconds(performance.now() - loadedAt)}.`);
      find(form, "ol", HTMLOListElement).replaceChildren(...texts.map((text) => element("li", {}, text)));
      [shown, stage.hidden, viewer.view] = [texts, false, undefined];
      const matrix = { values: news.cosines, shape: /** @type {const} */ ([texts.length, texts.length]) };
      viewer.show((device) =>
        device.plot({ kind: "heatmap", ...matrix, colormap: "magma", colorLabel: "cosine", ...LOOK }),
      );
    };
    return { job: { task: "compare", texts, ...model }, hear };
  });
}

/** @param {HTMLFormElement} form */
function startGeneration(form) {
  const reply = find(form, ".reply", HTMLElement);
  const number = (/** @type {string} */ name) => find(form, `[name=${name}]`, HTMLInputElement).valueAsNumber;
  wire(form, (model) => {
    const chosen = find(form, "[name=precision]", HTMLSelectElement).value;
    const settings = {
      prompt: find(form, "textarea", HTMLTextAreaElement).value,
      precision: /** @type {const} */ (["q8_0", "q4_0"]).find((each) => each === chosen),
      temperature: number("temperature"),
      maxTokens: number("maxTokens"),
    };
    let [count, firstAt, lastAt] = [0, 0, 0];
    reply.replaceChildren();
    const hear = (/** @type {News} */ news) => {
      if (news.kind === "token") {
        lastAt = performance.now();
        if (count++ === 0) firstAt = lastAt;
        reply.append(news.text);
      } else if (news.kind === "ended" && count > 0) {
        const rate =
          lastAt > firstAt ? `, ${((1000 * (count - 1)) / (lastAt - firstAt)).toFixed(1)} a second` : "";
        write(form, ".status", `${count} tokens${rate}.`);
      }
    };
    return { job: { task: "generate", ...settings, ...model }, hear };
  });
}

/** @param {HTMLElement} root */
export function start(root) {
  startSimilarity(find(root, "[name=similarity]", HTMLFormElement));
  startGeneration(find(root, "[name=generation]", HTMLFormElement));
  return {};
}
