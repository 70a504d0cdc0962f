import assert from "node:assert/strict";
import { eventually, expectText, pageTest, tabWithoutWebGpu, visit } from "./browser.mjs";

const rows = (page, card) =>
  page
    .locator(`[data-card=${card}] tr`)
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));

async function run(page, card) {
  await page.locator(`[data-card=${card}] button`).click();
  await page.locator(`[data-card=${card}] table[aria-busy=false]`).waitFor();
  return rows(page, card);
}

pageTest(
  "the self-test passes, and its shaders are ready after a reload and in another tab",
  async (page, context) => {
    await visit(page, "device");
    await expectText(page, "[data-card=adapter] table", /swiftshader/i);
    assert.deepEqual(
      (await run(page, "test")).map(([, verdict]) => verdict),
      Array(6).fill("passed"),
    );
    const visits = async (tab) =>
      (await rows(tab, "cache"))
        .slice(1)
        .map(([, shaders, hits, misses]) => [shaders, hits, misses].map(Number));
    const [shaders, , misses] = await eventually(async () => {
      const pipelines = await page.evaluate(() => seen.events.filter((event) => event === "pipeline").length);
      const [first] = await visits(page);
      await page.waitForTimeout(1600);
      assert.ok(pipelines > 0 && first[2] > 0);
      assert.deepEqual((await visits(page))[0], first);
      return first;
    });

    await page.reload();
    await eventually(async () => assert.ok((await visits(page))[0][0] >= misses));
    await run(page, "test");
    await eventually(async () => {
      const [now, before] = await visits(page);
      assert.ok(now[1] > 0);
      assert.deepEqual([now[2], before[0], before[2]], [0, shaders, misses]);
    });

    const other = await context.newPage();
    await visit(other, "device");
    await eventually(async () => assert.equal((await visits(page)).length, 3));
    await other.close();
  },
);

pageTest(
  "the benchmark gives a rate for each case",
  async (page) => {
    await visit(page, "device");
    const rates = (await run(page, "benchmark")).map(([, , rate]) => rate);
    assert.match(rates.join(), /^[\d.,]+ GFLOP\/s(,[\d.,]+ million a second){2}$/);
  },
  { slow: true },
);

pageTest("without WebGPU the self-test passes what needs no GPU", async (_, context) => {
  const page = await tabWithoutWebGpu(context);
  await visit(page, "device");
  const verdicts = (await run(page, "test")).map(([, verdict]) => verdict);
  assert.deepEqual(verdicts, ["passed", "passed", "needs a GPU", "needs a GPU", "passed", "passed"]);
});
