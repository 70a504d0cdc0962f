import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { drop, eventually, expectText, pageTest, picture, visit } from "./browser.mjs";
import { run } from "./device.mjs";

const VIEWS = { orbits: { f: "-1 / r + sqrt(x + 1)", sun: "0.2,0.1" }, data: {} };

pageTest("without WebGPU the page says why, and the CPU draws the same", async (page, context) => {
  const without = await context.newPage();
  await without.addInitScript(() => delete Navigator.prototype.gpu);
  for (const [view, settings] of Object.entries(VIEWS)) {
    await visit(without, view, settings);
    await expectText(without, "#notice", /CPU.*has no WebGPU/);
    // The notice takes room from the picture.
    await without.locator("#notice").evaluate((notice) => notice.replaceChildren());
    await visit(page, view, settings);
    await eventually(async () =>
      assert.ok((await picture(without, view)).differs(await picture(page, view)) < 0.02),
    );
  }
  await visit(without, "shapes");
  await expectText(without, "#shapes .status", /drawn/);
  await visit(without, "device");
  const verdicts = (await run(without, "test")).map(([, verdict]) => verdict);
  assert.deepEqual(verdicts, ["passed", "passed", "needs a GPU", "needs a GPU", "passed", "passed"]);
});

pageTest("a lost device is opened again, with the same picture", async (page) => {
  for (const [view, settings] of Object.entries(VIEWS)) {
    await visit(page, view, settings);
    const [before, canvas] = [
      await picture(page, view),
      await page.locator(`#${view} canvas`).elementHandle(),
    ];
    const count = await page.evaluate(() => seen.devices.length);
    await page.evaluate(() => seen.devices.at(-1).destroy());
    await page.waitForFunction(
      ([count, canvas]) => seen.devices.length > count && !canvas.isConnected,
      [count, canvas],
    );
    await eventually(async () => assert.equal((await picture(page, view)).differs(before), 0));
    await expectText(page, "#notice", /^$/);
    await expectText(page, `#${view} .fault`, /^$/);
  }
});

pageTest("text from a link, a formula or a file stays text", async (page) => {
  const markup = "<img src=x id=planted>";
  await visit(page, "orbits", { f: `\`${markup}\` / r`, [`p.${markup}`]: 2, sun: "NaN,1e999" });
  await expectText(page, "#orbits .sliders label", /^<img src=x id=planted>$/);
  assert.equal(await page.locator("#orbits .sliders [type=number]").inputValue(), "2");
  await page.locator("#potential").fill(`${markup}</textarea>`);
  await page.locator("#orbits mark").waitFor();
  await visit(page, "shapes", { f: "x < y", kind: markup, limits: "1,1,0,0" });
  await drop(page, "#shapes", `${markup}.vm`, markup);
  await expectText(page, "#shape-fault", /^<img/);
  await visit(page, "data");
  await drop(page, "#data", `${markup}.csv`, `${markup},b\n1,2\n3,4\n`);
  await expectText(page, "[data-show=source]", /^<img/);
  await expectText(page, "#data [name=x]", /<img/);
  await page.evaluate((hash) => location.assign(`#${hash}`), markup);
  await page.locator("#orbits").waitFor();
  assert.equal(await page.locator("#planted").count(), 0);
});

test("no script of the site can make markup", () => {
  const site = new URL("../../crates/web/site/", import.meta.url);
  const scripts = readdirSync(site, { recursive: true }).filter((name) => name.endsWith(".js"));
  assert.ok(scripts.length > 10);
  for (const name of scripts) {
    assert.doesNotMatch(
      readFileSync(new URL(name, site), "utf8"),
      /HTML\b|document\.write|srcdoc|\beval\(/,
      name,
    );
  }
});
