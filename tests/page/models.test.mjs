import assert from "node:assert/strict";
import { assertNear, expectText, pageTest, visit } from "./browser.mjs";
import { expected, FETCH_NOISE, fixture, standInForTheHub } from "./hub.mjs";

const [SIMILARITY, GENERATION] = ["[name=similarity]", "[name=generation]"];

pageTest(
  "sentences are compared as by sentence-transformers, and after a reload with the hub down",
  async (page, context) => {
    const hub = await standInForTheHub(context);
    const { texts, variants } = expected("tiny-bert");
    const lines = [0, 1, 2, 3, 4]
      .filter((index) => texts[index].trim() !== "" && !texts[index].includes("\n"))
      .slice(0, 2);
    const [a, b] = lines.map((index) => variants.as_saved.embeddings[index]);
    const compare = async (model) => {
      await page.locator(`${SIMILARITY} [name=model]`).fill(model);
      await page.locator("#sentences").fill(lines.map((index) => texts[index]).join("\n"));
      await page.getByRole("button", { name: "Compare" }).click();
    };
    await visit(page, "models");
    await compare("nobody/nothing");
    await expectText(page, `${SIMILARITY} .fault`, /nobody\/nothing.*404/);

    await compare("tests/tiny-bert");
    await expectText(page, `${SIMILARITY} .status`, /^2 sentences/);
    const stage = page.locator(`${SIMILARITY} .stage`);
    const { width } = await stage.boundingBox();
    await stage.hover({ position: { x: width / 2 - 70, y: 240 } });
    const [, cosine] = await expectText(page, `${SIMILARITY} .readout`, /^(-?0\.\d+)\n/);
    assertNear([Number(cosine)], [a.reduce((sum, value, index) => sum + value * b[index], 0)], 1e-3);

    hub.isUp = false;
    await page.reload();
    await page.locator("#models:not([inert])").waitFor();
    await compare("tests/tiny-bert");
    await expectText(page, `${SIMILARITY} .status`, /^2 sentences/);
  },
  { on: "cpu", expected: FETCH_NOISE },
);

pageTest(
  "a local model streams its reply, and stops when it is told to",
  async (page) => {
    await visit(page, "models");
    await page.locator(`${GENERATION} [name=files]`).setInputFiles(fixture("cat.png"));
    await page.getByRole("button", { name: "Generate" }).click();
    await expectText(page, `${GENERATION} .fault`, /config\.json/);

    await page.locator(`${GENERATION} [name=folder]`).setInputFiles(fixture("llama"));
    await page.getByLabel("Temperature").fill("0");
    // It is pressed from inside the page, since the whole reply takes only a moment.
    await page.locator(".reply").evaluate((reply) => {
      const stop = () => reply.childNodes.length === 2 && reply.closest("form").elements.stop.click();
      new MutationObserver(stop).observe(reply, { childList: true });
    });
    await page.getByRole("button", { name: "Generate" }).click();
    const [, count] = await expectText(page, `${GENERATION} .status`, /^(\d+) tokens, [\d.]+ a second\.$/);
    assert.ok(Number(count) < 200);
    assert.notEqual(await page.locator(".reply").textContent(), "");
  },
  { on: "cpu" },
);
