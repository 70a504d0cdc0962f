import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pageTest, setting } from "./browser.mjs";
import { expected, FETCH_NOISE, standInForTheHub } from "./hub.mjs";
import { compile, PROJECT, read, write } from "./project.mjs";

const source = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** The members that each class is declared to have. */
function declared(file) {
  const classes = read(`node_modules/warpweft/${file}`).matchAll(/^export class (\w+).*?^}/gms);
  const members = (body) =>
    [...new Set([...body.matchAll(/^ {2}(?:readonly )?(\w+)[(:]/gm)].map(([, name]) => name))].sort();
  return Object.fromEntries([...classes].map(([body, name]) => [name, members(body)]));
}

pageTest(
  "the package installs, has the types that it declares, and runs on a page and in a worker",
  async (page, context) => {
    compile({ consumer: source("consumer.ts") });
    const reply = "check(data).then(postMessage, (error) => postMessage(error.stack))";
    write("worker.js", `import { check } from "./consumer.js"; onmessage = ({ data }) => ${reply};`);

    await standInForTheHub(context);
    await page.goto(PROJECT);
    const [{ chat, raw }, { texts, variants }] = [expected("language"), expected("tiny-bert")];
    const reference = { chat, raw, texts, embeddings: variants.as_saved.embeddings };
    const members = { ...declared("index.d.ts"), ...declared("models.d.ts") };
    const onThePage = (given) => import("./consumer.js").then(({ check }) => check(given));
    const inAWorker = (given) =>
      new Promise((resolve, reject) => {
        const worker = new Worker("worker.js", { type: "module" });
        Object.assign(worker, { onmessage: ({ data }) => resolve(data), onerror: reject }).postMessage(given);
      });
    assert.deepEqual(await page.evaluate(onThePage, { backend: "cpu", ofModels: "cpu", reference }), members);
    const ofModels = setting.slow ? "gpu" : "cpu";
    assert.deepEqual(await page.evaluate(inAWorker, { backend: "gpu", ofModels, reference }), members);
  },
  { expected: FETCH_NOISE },
);

const SNIPPETS = ["../../docs/javascript.md", "../../crates/web/site/package/README.md"].flatMap((path) =>
  [...source(path).matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code),
);

for (const on of ["cpu", "gpu"]) {
  pageTest(
    `the manual's code for the ${on} runs, and prints what it says`,
    async (page, context) => {
      const chosen = SNIPPETS.filter((code) => code.includes('backend: "gpu"') === (on === "gpu"));
      assert.ok(chosen.length > 0);
      compile(Object.fromEntries(chosen.map((code, index) => [on + index, code])));
      await standInForTheHub(context);
      await page.goto(PROJECT);
      for (const [index, code] of chosen.entries()) {
        const printed = await page.evaluate(async (name) => {
          const lines = [];
          console.log = (first) => lines.push(first.join?.(", "));
          await import(`./${name}.js`);
          return lines;
        }, on + index);
        for (const [, numbers] of code.matchAll(/\/\/ ([\d, ]+)$/gm))
          assert.ok(printed.includes(numbers), numbers);
      }
    },
    { on, expected: FETCH_NOISE },
  );
}
