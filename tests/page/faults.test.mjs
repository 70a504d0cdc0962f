import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import {
  drop,
  eventually,
  expectText,
  pageTest,
  picture,
  SITE,
  tabWithoutWebGpu,
  visit,
} from "./browser.mjs";

/** How each view is given something to draw. */
const VIEWS = {
  orbits: (page) => visit(page, "orbits", { f: "-1 / r + sqrt(x + 1)", sun: "0.2,0.1" }),
  async data(page) {
    await page.goto(`${SITE}#data`);
    await expectText(page, "#data .status", /./);
    const rows = Array.from({ length: 300 }, (_, row) => `${row},${Math.sin(row / 20)}`);
    await drop(page, "#data", "wave.csv", `a,b\n${rows.join("\n")}`);
    await expectText(page, "[data-show=source]", /^wave/);
  },
};

for (const [view, show] of Object.entries(VIEWS)) {
  pageTest(
    `${view}: the CPU draws the same as the GPU, and so does a GPU that was lost`,
    async (page, context) => {
      const without = await tabWithoutWebGpu(context);
      await show(without);
      await expectText(without, "#notice", /CPU.*has no WebGPU/);
      // The notice takes room from the picture.
      await without.locator("#notice").evaluate((notice) => notice.replaceChildren());
      await without.evaluate(
        () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 100))),
      );
      const byTheCpu = await picture(without, view);
      await without.close();

      await show(page);
      const before = await picture(page, view);
      assert.ok(before.differs(byTheCpu) < 0.02, `${before.differs(byTheCpu)} differs`);

      const canvas = await page.locator(`#${view} canvas`).elementHandle();
      const count = await page.evaluate(() => seen.devices.length);
      await page.evaluate(() => seen.devices.at(-1).destroy());
      await page.waitForFunction(
        ([count, canvas]) => seen.devices.length > count && !canvas.isConnected,
        [count, canvas],
      );
      await eventually(async () => assert.equal((await picture(page, view)).differs(before), 0));
      await expectText(page, "#notice", /^$/);
      await expectText(page, `#${view} .fault`, /^$/);
    },
    { slow: view === "data" },
  );
}

pageTest(
  "text from a link, a formula or a file stays text",
  async (page) => {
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
  },
  { on: "cpu" },
);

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
