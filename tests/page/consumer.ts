// A program that uses the package. It is checked against the declared types, and run on a page and in a worker.

import { Device, Formula, type FormulaError, open, Plot, Table, Tensor } from "warpweft";
import {
  Conversation,
  Embedder,
  LanguageModel,
  loadEmbedder,
  loadLanguageModel,
  type Reply,
} from "warpweft/models";

type Backend = "cpu" | "gpu";
type Reference = Record<"chat" | "raw", { tokens: number[]; text: string }> & {
  texts: string[];
  embeddings: number[][];
};

function same(found: unknown, wanted: unknown) {
  if (JSON.stringify(found) !== JSON.stringify(wanted))
    throw new Error(`${JSON.stringify(found)} is not ${JSON.stringify(wanted)}`);
}

async function holds(values: Tensor | Float32Array, wanted: number[], by = 0) {
  const found = Array.from<number | bigint, number>(
    values instanceof Tensor ? await values.toArray() : values,
    Number,
  );
  same(
    found.map((value, index) => (Math.abs(value - wanted[index]) <= by ? wanted[index] : value)),
    wanted,
  );
}

async function fails(act: () => unknown, pattern: RegExp) {
  const outcome = await (async () => act())().then(
    () => "no error",
    (error: unknown) => error,
  );
  if (!(outcome instanceof Error && pattern.test(outcome.message)))
    throw new Error(`${outcome} is not ${pattern}`);
  return outcome;
}

async function tensors(device: Device) {
  const a = device.tensor([
    [1, 2],
    [3, 4],
  ]);
  await holds(a.matmul(a.t()).add(0.5), [5.5, 11.5, 11.5, 25.5]);
  const sums = device
    .tensor(new Int32Array([9, 1, 2, 3, 4]).subarray(1), [2, -1])
    .mul(2)
    .sum(1, { keepDims: true });
  same([sums.shape, sums.dtype.startsWith("i"), await sums.max().item()], [[2, 1], true, 14]);
  await holds(device.readNpy(await a.toNpy()), [1, 2, 3, 4]);
  await holds(await (await open({ backend: "cpu" })).tensor([5, 6]).toDevice(device), [5, 6]);
  const w = a.tracked();
  await holds(w.square().sum().gradients([w])[0], [2, 4, 6, 8]);

  await fails(() => a.matmul(device.zeros([3, 2])), /^matmul: .*\[2, 2\].*\[3, 2\]/);
  await fails(() => device.zeros([2, -1.5]), /^zeros: `shape` must be .*, not \[2, -1.5\]$/);
  await fails(() => device.tensor([[1], [2, 3]]), /equally long/);
  await fails(() => a.item(), /\[2, 2\] is not one value/);
  await fails(() => a.indexSelect(0, device.tensor(new Uint32Array([7]))).toArray(), /out of range/);
  // @ts-expect-error
  await fails(() => a.sum(0, { keepdims: true }), /no option `keepdims`; there are keepDims/);
  // @ts-expect-error
  await fails(() => a.add("1"), /^add: `other` must be a number, or a tensor.*"1"$/);
  const kept = a.reshape([4]);
  a.free();
  a.free();
  await fails(() => a.shape, /Tensor has been freed/);
  await fails(() => kept.add(a), /has not been freed/);
  await holds(kept, [1, 2, 3, 4]);
}

async function primitives(device: Device) {
  const items = device.tensor(new Uint32Array([3, 1, 4, 1, 5]));
  if (device.fallback !== undefined) return fails(() => device.scan(items), /^scan needs a GPU/);
  await holds(device.scan(items, { exclusive: true }), [0, 3, 4, 8, 9]);
  await holds(
    device.reduce(items, { operator: "max", offsets: device.tensor(new Uint32Array([0, 2, 5])) }),
    [3, 5],
  );
  await fails(() => device.scan(items, { offsets: device.tensor([0, 5]) }), /^scan: `offsets` must be u32/);
  await holds(device.sort(items, { values: device.arange(5), descending: true }).values, [4, 2, 0, 1, 3]);
  await holds(await device.compact(items, items.gt(2)), [3, 4, 5]);
  await holds(device.histogram(items, { bins: 2, range: [1, 5] }), [2, 3]);
}

async function formulasAndPlots(device: Device) {
  const slopes = device.formula("k x^2 + y").withGradient(["x"]);
  const grid = slopes.evaluate({ x: { from: 0, to: 2, count: 3 }, y: { from: 0, to: 10, count: 2 }, k: 2 });
  same(
    [slopes.outputs, grid.shape],
    [
      ["value", "d/dx"],
      [2, 2, 3],
    ],
  );
  await holds(grid, [0, 2, 8, 10, 12, 18, 0, 4, 8, 0, 4, 8]);
  const fault = (await fails(() => device.formula("𝑥 + sine(2, 3)"), /sine/)) as FormulaError;
  same([fault.name, fault.start >= 5], ["FormulaError", true]);
  await fails(() => slopes.evaluate({ x: [1], y: [1] }), /no value is given for `k`/);

  const table = device.openTable(new TextEncoder().encode("a;b\n1;0,5\n2;1,5\n"));
  const [x] = (await table.read(["b"])).values;
  const y = device.formula("2x").evaluate({ x });
  const plot = device.plot({ kind: "scatter", x, y, xLimits: [0, 1], yLimits: [0, 2], title: "<b>" });
  const before = device.stats().downloadedBytes;
  await plot.draw(new OffscreenCanvas(278, 260));
  same([plot.view, device.stats().downloadedBytes - before < 100], [{ x: [0, 1], y: [0, 2] }, true]);
  same(await plot.pick(160, 125), { x: 0.5, y: 1, index: 0 });
  same(new TextDecoder().decode(await plot.encode({ format: "svg" })).includes("&lt;b&gt;"), true);
  await fails(() => device.plot({ kind: "line", x: [1, 2], y: [1] }).encode(), /2.*1|1.*2/);
  const field = device.plot({ kind: "field", formula: "k + 0x", parameters: { k: 7 } });
  await field.draw(new OffscreenCanvas(300, 240));
  same((await field.pick(120, 100))?.value, 7);
}

async function all(reply: Reply, most = Number.POSITIVE_INFINITY) {
  const found = { tokens: [] as number[], text: "" };
  for await (const { id, text } of reply) {
    found.text += text;
    if (found.tokens.push(id) === most) break;
  }
  return found;
}

async function models(backend: Backend, { chat, raw, texts, embeddings }: Reference) {
  const files = new Set<string>();
  const embedder = await loadEmbedder("tests/tiny-bert", {
    backend,
    onProgress: ({ file }) => files.add(file),
  });
  same(files.has("model.safetensors"), true);
  for (const [index, vector] of (await embedder.embed(texts.slice(0, 3))).entries())
    await holds(vector, embeddings[index], 1e-5);
  await fails(
    () => loadLanguageModel("tests/llama", { signal: AbortSignal.abort(new Error("enough")) }),
    /^enough$/,
  );
  await fails(() => loadLanguageModel("tests/tiny-bert", { backend }), /bert.* is not supported/i);

  const model = await loadLanguageModel("tests/llama", { backend });
  const conversation = model.conversation({
    messages: [{ role: "system", content: "be quick" }],
    maxTokens: 24,
  });
  // A software GPU takes its time.
  if (backend === "gpu")
    return same((await all(conversation.say(" Hello, world! "), 4)).tokens, chat.tokens.slice(0, 4));
  same(await all(conversation.say(" Hello, world! ")), { tokens: chat.tokens, text: chat.text });
  same(conversation.messages.at(-1), { role: "assistant", content: chat.text });
  for (const count of [2, 3]) {
    same(
      (await all(conversation.complete("the weather in the other theatre"), count)).tokens,
      raw.tokens.slice(0, count),
    );
  }
  await conversation.say("one").next();
  await fails(() => conversation.say("two").next(), /middle of a reply/);
  same(conversation.messages.at(-1), { role: "user", content: "one" });
  const drawn = async (seed: number) => (await all(model.conversation({ seed }).complete("the"), 8)).text;
  const [first, again, other] = [await drawn(1), await drawn(1), await drawn(2)];
  same([first === again, first === other], [true, false]);
}

/** Gives the members that each class really has. */
export async function check(given: { backend: Backend; ofModels: Backend; reference: Reference }) {
  await fails(() => open({ wasm: new Uint8Array(8) }), /cannot load Warpweft's wasm module/);
  // @ts-expect-error
  await fails(() => open({ backend: "cuda" }), /one of auto, gpu, cpu, not "cuda"/);
  const device = await open({ backend: given.backend });
  await tensors(device);
  await primitives(device);
  await formulasAndPlots(device);
  await models(given.ofModels, given.reference);
  const classes = { Device, Tensor, Formula, Table, Plot, Embedder, LanguageModel, Conversation };
  const members = (prototype: object) =>
    Object.getOwnPropertyNames(prototype).filter((name) => !/^(_|constructor$|free$)/.test(name));
  return Object.fromEntries(
    Object.entries(classes).map(([name, { prototype }]) => [name, members(prototype).sort()]),
  );
}
