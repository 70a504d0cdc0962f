import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { assertNear, centreOf, drop, eventually, expectText, pageTest, picture, visit } from "./browser.mjs";

const [TEAL, AMBER] = [
  [0x6f, 0xd3, 0xc0],
  [0xff, 0xb3, 0x5c],
];

/** The numbers that the view shows for a pixel of its picture, if they pass `check`. */
async function expectReadout(page, view, [x, y], wanted, by) {
  const box = await page.locator(`#${view} .stage`).boundingBox();
  await page.mouse.move(box.x + x, box.y + y);
  await eventually(async () => {
    const lines = (await page.locator(`#${view} .readout`).textContent()).split("\n");
    assertNear(
      lines.map((line) => Number(line.split(" ").at(-1))),
      wanted,
      by,
    );
  });
}

/** Waits for a disc, and gives its centre and its radius in pixels. */
async function disc(page, check = () => true) {
  return eventually(async () => {
    const inside = (await picture(page, "shapes")).where(TEAL);
    const found = { centre: centreOf(inside), radius: Math.sqrt(inside.length / Math.PI) + 0.4 };
    assert.ok(inside.length > 0 && check(found), JSON.stringify(found));
    return found;
  });
}

pageTest(
  "a typed shape is drawn where it lies, and pans, zooms and reloads",
  async (page) => {
    await visit(page, "shapes", { f: "hypot(x - 0.5, y + 0.25) < r", "p.r": 0.5 });
    const { centre, radius } = await disc(page);
    await expectReadout(page, "shapes", [centre[0] + radius, centre[1]], [1, -0.25], 0.03);
    await expectReadout(page, "shapes", [centre[0], centre[1] - radius], [0.5, 0.25], 0.03);

    const { box } = await picture(page, "shapes");
    const moved = [Math.round(centre[0]) - 40, Math.round(centre[1]) - 20];
    await page.mouse.move(box.x + moved[0] + 40, box.y + moved[1] + 20);
    await page.mouse.down();
    await page.mouse.move(box.x + moved[0], box.y + moved[1], { steps: 3 });
    await page.mouse.up();
    await page.mouse.wheel(0, -500 * Math.LN2);
    const isMoved = (it) =>
      Math.abs(it.radius - 2 * radius) < 2 &&
      Math.hypot(it.centre[0] - moved[0], it.centre[1] - moved[1]) < 2;
    await page.mouse.move(0, 0);
    await disc(page, isMoved);
    await page.locator("#shapes [name=link]").click();
    await page.reload();
    await disc(page, isMoved);
    await page.locator("#shapes canvas").press("0");
    await disc(page, (it) => Math.abs(it.radius - radius) < 1);

    await page.locator("#shape").fill("x^2 + y^2 = ");
    await page.locator("#shapes mark").waitFor();
    await disc(page);
    await page.locator("#shape").fill("y = 0.5 x");
    await eventually(async () => {
      const line = (await picture(page, "shapes")).where(AMBER, 60);
      assert.ok(line.length > 200, `${line.length} pixels`);
    });
  },
  { on: "cpu" },
);

pageTest(
  "the GPU draws a shape too, however coarsely",
  async (page) => {
    await visit(page, "shapes", { f: "hypot(x, y) < 1" });
    const { box } = await picture(page, "shapes");
    const area = [box.width - 60 - 18, box.height - 16 - 44];
    const { centre, radius } = await disc(page);
    assertNear([...centre, radius], [60 + area[0] / 2, 16 + area[1] / 2, Math.min(...area) / 4], 6);
  },
  { slow: true },
);

pageTest(
  "a dropped shape is drawn flat or solid",
  async (page) => {
    await visit(page, "shapes", { f: "x < y" });
    const circle = "x var-x\ny var-y\na square x\nb square y\nc add a b\nd const 0.25\ne sub c d\n";
    await drop(page, "#shapes", "circle.vm", circle);
    await expectText(page, "#shapes .status", /^circle\.vm: /);
    const { centre, radius } = await disc(page, (it) => it.radius < 100);
    await expectReadout(page, "shapes", [centre[0] + radius, centre[1]], [0.5, 0], 0.02);
    await drop(page, "#shapes", "bad.vm", "x var-x\ny wobble x\n");
    await expectText(page, "#shape-fault", /^bad\.vm: .*wobble/s);

    await page.locator("#shape").fill("y < x^3");
    await expectText(page, "#shapes .status", /^\d+ operations, drawn/);
    await drop(page, "#shapes", "cat.png", "\x89PNG\0");
    await expectText(page, "#shape-fault", /^cat\.png is not text/);
    assert.equal(await page.locator("#shape").inputValue(), "y < x^3");

    await page.mouse.move(0, 0);
    await drop(page, "#shapes", "bar.txt", "max(abs(x) - 1, abs(y) - 0.2, abs(z) - 0.2)");
    const solid = await eventually(async () => {
      const now = await picture(page, "shapes");
      const [red, , blue] = now.at(now.box.width >> 1, now.box.height >> 1);
      assert.ok(red > 90 && red > blue + 30);
      return now;
    });
    await page.locator("#shapes canvas").press("ArrowLeft");
    await eventually(async () => assert.ok((await picture(page, "shapes")).differs(solid) > 0.02));
    const near = await picture(page, "shapes");
    await page.getByLabel("radius").fill("8");
    await page.getByLabel("radius").press("Enter");
    await eventually(async () => assert.ok((await picture(page, "shapes")).differs(near) > 0.02));
  },
  { on: "cpu" },
);

function npy(rows, columns, value) {
  const header = `{'descr': '<f8', 'fortran_order': False, 'shape': (${rows}, ${columns}), }`.padEnd(117);
  const values = Float64Array.from({ length: rows * columns }, (_, at) =>
    value(Math.floor(at / columns), at % columns),
  );
  return Buffer.concat([
    Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1"),
    Buffer.from(values.buffer),
  ]);
}

pageTest(
  "dropped data are plotted, read under the pointer and saved",
  async (page) => {
    await visit(page, "data");
    await drop(page, "#data", "rain.csv", "town;day;mm\nBern;1;0,5\nChur;2;12,25\nSion;3;24\n");
    await expectText(page, "[data-show=source]", /^rain\.csv, 3 rows$/);
    await expectText(page, "#data .status", /^Drawn.*town/s);
    const { box } = await picture(page, "data");
    // The middle of the data area, within its margins.
    const middle = [(box.width + 60 - 18) / 2, (box.height + 16 - 44) / 2];
    await expectReadout(page, "data", middle, [2, 12.25, 2], 0);

    const download = page.waitForEvent("download");
    await page.locator("#data [name=save]").click();
    const png = await readFile(await (await download).path());
    assert.deepEqual([png.toString("latin1", 1, 4), png.readUInt32BE(16)], ["PNG", box.width]);

    await drop(page, "#data", "days.csv", "day,mm\n2024-01-01,0\n2024-01-11,5\n2024-01-21,10\n");
    await expectText(page, "[data-show=source]", /^days/);
    await page.mouse.move(box.x + middle[0] + 1, box.y + middle[1]);
    await expectText(page, "#data .readout", /^day 2024-01-11T00:00.*\nmm 5\n/);

    await drop(page, "#data", "ragged.csv", "a,b\n1,2\n3,4\n5,6,7,8\n");
    await expectText(page, "#data .fault", /^ragged\.csv: .*line 4/);

    await drop(
      page,
      "#data",
      "grid.npy",
      npy(20, 20, (row, column) => 100 * row + column),
    );
    await expectText(page, "[data-show=source]", /^grid\.npy, 20 × 20$/);
    await page.mouse.move(box.x + 200, box.y + 150);
    const [, column, row, value] = await expectText(
      page,
      "#data .readout",
      /^column (.+)\nrow (.+)\nvalue (.+)$/,
    );
    assertNear([value % 100, Math.floor(value / 100)], [Number(column), Number(row)], 0.55);
  },
  { on: "cpu" },
);

pageTest(
  "ten million points are generated",
  async (page) => {
    await visit(page, "data");
    await expectText(page, "#notice", /offers no adapter/);
    await page.getByRole("button", { name: "Generate ten million points" }).press("Enter");
    await expectText(page, "[data-show=source]", /10,000,000/);
    await expectText(page, "#data .status", /^Drawn/);
    await page.locator("#data .stage").hover({ position: { x: 190, y: 150 } });
    const [, points] = await expectText(page, "#data .readout", /points (\d+)$/);
    assert.ok(Number(points) > 100, points);
  },
  { on: "cpu" },
);
