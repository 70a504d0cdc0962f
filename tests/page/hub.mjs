// The tiny checkpoints of the models' tests, and a stand-in for the hub that serves them.

import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const fixture = (path) =>
  fileURLToPath(new URL(`../../crates/models/tests/fixtures/${path}`, import.meta.url));
export const expected = (name) => JSON.parse(readFileSync(fixture(`${name}.json`), "utf8"));

/** The browser logs each optional file that a model lacks, and each request that fails. */
export const FETCH_NOISE = /^Failed to load resource: .*(404|ERR_FAILED)/;

const STAND_INS = {
  "sentence-transformers/all-MiniLM-L6-v2": "tiny-bert",
  "HuggingFaceTB/SmolLM2-135M-Instruct": "llama",
};

/** Answers for the hub inside the browser, so that nothing leaves it. `tests/NAME` is the fixture NAME. */
export async function standInForTheHub(context) {
  const hub = { isUp: true, requests: 0 };
  await context.route("https://huggingface.co/**", (route) => {
    if (!hub.isUp) return route.abort();
    hub.requests++;
    const [, model, file] = /^\/(.+?)\/resolve\/\w+\/(.+)$/.exec(new URL(route.request().url()).pathname);
    const name = STAND_INS[model] ?? /^tests\/(.+)/.exec(model)?.[1];
    const headers = { "access-control-allow-origin": "*", "access-control-expose-headers": "*" };
    if (name === undefined) return route.fulfill({ status: 404, headers });
    headers["x-repo-commit"] = "1".repeat(40);
    if (!existsSync(fixture(`${name}/${file}`))) return route.fulfill({ status: 404, headers });
    const bytes = readFileSync(fixture(`${name}/${file}`));
    const [, first, last] = /(\d+)-(\d+)/.exec(route.request().headers().range ?? "0-0").map(Number);
    headers["content-range"] = `bytes ${first}-${last}/${bytes.length}`;
    return route.fulfill({ status: 206, headers, body: bytes.subarray(first, last + 1) });
  });
  return hub;
}
