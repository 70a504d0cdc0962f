import assert from "node:assert/strict";
import { assertNear, centreOf, eventually, expectText, pageTest, picture, SITE, visit } from "./browser.mjs";

const WHITE = [255, 255, 255];
const events = (page) => page.evaluate(() => seen.events.splice(0));

async function changed(page, before, share) {
  return eventually(async () => {
    const now = await picture(page, "orbits");
    assert.ok(now.differs(before) > share);
    return now;
  });
}

pageTest("a keystroke changes the pixels in the next frame, with no pipeline made first", async (page) => {
  const fetched = [];
  page.on("request", (request) => fetched.push(request.url().replace(SITE, "")));
  await visit(page, "orbits");
  assert.deepEqual(
    fetched.filter((path) => path !== "" && !path.startsWith("page/")),
    [],
  );
  const before = await picture(page, "orbits");

  await page.locator("#potential").press("Home");
  await events(page);
  const eventsOfOneFrame = page.evaluate(async () => {
    await new Promise((resolve) => addEventListener("input", resolve, { once: true }));
    for (const _ of [0, 1]) await new Promise(requestAnimationFrame);
    return seen.events.slice(seen.events.indexOf("input"));
  });
  await page.evaluate(() => {});
  await page.keyboard.press("Delete");
  assert.deepEqual(await eventsOfOneFrame, ["input", "frame"]);
  const repelling = await changed(page, before, 0.9);
  await expectText(page, "[data-meter=edit]", /^[\d.]+ ms$/);
  await expectText(page, "[data-meter=tier]", /^interpreted$/);

  await page.locator("#potential").fill("π + m / r +* 2");
  await expectText(page, "#orbits mark", /^\*$/);
  await expectText(page, "#potential-fault", /\*/);
  assert.equal((await picture(page, "orbits")).differs(repelling), 0);

  await page.locator("#potential").fill(`x${" ".repeat(8000)}+ y`);
  await expectText(page, "#potential-fault", /8004 characters/);

  await page.locator("#potential").fill("k x^3");
  await expectText(page, "[data-show=byX]", /^3\*\(x\^2\*k\)$/);
  await expectText(page, "[data-show=bytecode]", /mul/);
  const cubic = await changed(page, repelling, 0.5);
  await page.getByLabel("k", { exact: true }).press("Home");
  await changed(page, cubic, 0.4);
});

pageTest("the planets move with nothing read back, and a formula that stays is compiled", async (page) => {
  await visit(page, "orbits");
  const still = await picture(page, "orbits");
  await page.getByRole("button", { name: "Play" }).click();
  await expectText(page, "[data-meter=tier]", /^compiled$/);
  await page.getByRole("button", { name: "Pause" }).click();
  const seen = await events(page);
  assert.ok(seen.filter((event) => event === "frame").length >= 16 && !seen.includes("read"));
  // Only the bodies differ.
  await eventually(async () => assertNear([(await picture(page, "orbits")).differs(still)], [0.15], 0.14));
  await expectText(page, "[data-meter=frame]", /^[\d.]+ ms$/);
});

pageTest(
  "the sun follows the pointer and the keys, and a link brings all of it back",
  async (page, context) => {
    await visit(page, "orbits");
    await page.getByRole("button", { name: "Ripples" }).click();
    await page.locator("#orbits").getByLabel("Value of a").fill("0.4");
    const sunIsAt = (place) =>
      eventually(async () => assertNear(centreOf((await picture(page, "orbits")).where(WHITE)), place, 1.5));
    const { box } = await picture(page, "orbits");
    await page.mouse.move(box.x + 120, box.y + 90);
    await sunIsAt([120, 90]);
    await page.locator("#orbits canvas").press("ArrowRight");
    await sunIsAt([120 + 0.02 * box.height, 90]);

    await page.getByRole("button", { name: "Restart" }).press("Enter");
    await page.getByRole("button", { name: "Copy link" }).press("Enter");
    const [link, shown] = [page.url(), await picture(page, "orbits")];
    const other = await context.newPage();
    await other.goto(link);
    await eventually(async () => assert.ok((await picture(other, "orbits")).differs(shown) < 0.01));
    assert.equal(await other.locator("#orbits").getByLabel("Value of a").inputValue(), "0.4");
  },
);

pageTest(
  "on a phone every view fits, and the sun follows a finger",
  async (page) => {
    await visit(page, "orbits");
    const { box } = await picture(page, "orbits");
    await page.touchscreen.tap(box.x + 250, box.y + 70);
    await eventually(async () =>
      assertNear(centreOf((await picture(page, "orbits")).where(WHITE)), [250, 70], 1.5),
    );
    for (const preset of await page.locator("#orbits .presets button").all()) {
      await preset.tap();
      await expectText(page, "#potential-fault", /^$/);
    }
    for (const view of ["Models", "Device", "Shapes", "Data", "Orbits"]) {
      await page.getByRole("link", { name: view }).tap();
      await page.locator(`#${view.toLowerCase()}`).waitFor();
      const wide = await page.evaluate(() =>
        [...document.querySelectorAll("body *")]
          .filter((it) => it.getBoundingClientRect().right > 360.5)
          .map((it) => it.outerHTML),
      );
      assert.deepEqual(wide, []);
    }
  },
  { on: "cpu", viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true },
);
