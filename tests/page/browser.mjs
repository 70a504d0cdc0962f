// The browser, and a tab in which any complaint fails the test.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";

export const setting = JSON.parse(process.env.WARPWEFT_PAGE_TESTS);
export const SITE = `${setting.origin}/${setting.path}/`;

const { chromium } = createRequire(join(setting.tools, "index.js"))("playwright-core");
const FLAGS = {
  gpu: setting.flags,
  // A software GPU is slower than the CPU path, so what needs no GPU is tried where there is no adapter.
  cpu: [...setting.flags.filter((flag) => !/webgpu|vulkan|angle/i.test(flag)), "--disable-gpu"],
};
const browsers = {};
after(() => Promise.all(Object.values(browsers).map((browser) => browser.close())));
const NO_ADAPTER = /^(No available adapters|Failed to create WebGPU Context Provider)/;

/** A software GPU takes seconds to compile one shader. */
const PATIENCE_MS = 120_000;

/** Notes what a page asks of WebGPU, before its scripts run. */
function spy() {
  // A software GPU keeps the processor under pressure, and the power policy would put off precompiling.
  delete globalThis.PressureObserver;
  if (!globalThis.GPUDevice) return;
  const seen = { devices: [], events: [] };
  globalThis.seen = seen;
  const watch = (type, method, note) => {
    const original = type.prototype[method];
    type.prototype[method] = function (...given) {
      const result = original.apply(this, given);
      note(result, ...given);
      return result;
    };
  };
  watch(GPUAdapter, "requestDevice", async (device) => seen.devices.push(await device));
  for (const kind of ["Compute", "Render"]) {
    for (const form of ["", "Async"])
      watch(GPUDevice, `create${kind}Pipeline${form}`, () => seen.events.push("pipeline"));
  }
  watch(GPUBuffer, "mapAsync", (_, mode) => mode === GPUMapMode.READ && seen.events.push("read"));
  watch(GPUCanvasContext, "getCurrentTexture", () => seen.events.push("frame"));
  addEventListener("input", () => seen.events.push("input"), true);
}

/**
 * A test with a profile of its own. Motion is reduced, so the solar system begins paused.
 * `expected` matches what the browser may say in the console, and a `slow` test runs only with `--slow`.
 */
export function pageTest(name, body, { on = "gpu", expected = /^$/, slow = false, ...options } = {}) {
  test(name, { skip: slow && !setting.slow && "it needs --slow" }, async () => {
    browsers[on] ??= await chromium.launch({ executablePath: setting.chromium, args: FLAGS[on] });
    const context = await browsers[on].newContext({
      viewport: { width: 780, height: 380 },
      reducedMotion: "reduce",
      ...options,
    });
    const complaints = [];
    context.setDefaultTimeout(PATIENCE_MS);
    context.on("weberror", (error) => complaints.push(error.error().stack));
    context.on(
      "console",
      (message) =>
        [expected, on === "cpu" ? NO_ADAPTER : expected].some((allowed) => allowed.test(message.text())) ||
        complaints.push(message.text()),
    );
    await context.addInitScript(spy);
    try {
      await body(await context.newPage(), context);
    } finally {
      await context.close();
      // They are the likelier cause of any other failure.
      assert.deepEqual(complaints, []);
    }
  });
}

/** Waits until `check` passes. */
export async function eventually(check) {
  for (const start = Date.now(); ; await new Promise((resolve) => setTimeout(resolve, 60))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() - start > PATIENCE_MS / 2) throw error;
    }
  }
}

export async function expectText(page, selector, pattern) {
  return eventually(async () => {
    const text = await page.locator(selector).first().textContent();
    assert.match(text, pattern);
    return text.match(pattern);
  });
}

/** Opens a view, and waits for its first picture. */
export async function visit(page, view, settings = {}) {
  await page.goto(`${SITE}#${view}?${new URLSearchParams(settings)}`);
  await page.locator(`#${view}:not([inert])`).waitFor();
  await page.locator(`#${view} .waiting`).waitFor({ state: "detached" });
}

/** A tab of a browser that has no WebGPU at all. */
export async function tabWithoutWebGpu(context) {
  const page = await context.newPage();
  await page.addInitScript(() => delete Navigator.prototype.gpu);
  return page;
}

/** Drops a file on an element, as from the desktop. */
export async function drop(page, selector, name, contents) {
  await page.locator(selector).evaluate(
    (target, { name, bytes }) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    { name, bytes: [...Buffer.from(contents)] },
  );
}

/** What is on the screen where a view's canvas is. */
export async function picture(page, view) {
  await page.bringToFront();
  const box = await page.locator(`#${view} .stage:not([aria-busy=true])`).boundingBox();
  const png = await page.screenshot({ clip: box });
  const { width, height, base64 } = await page.evaluate(async (png) => {
    const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(png)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d", {
      willReadFrequently: true,
    });
    context.drawImage(image, 0, 0);
    const { data, width, height } = context.getImageData(0, 0, image.width, image.height);
    return { width, height, base64: new Uint8Array(data.buffer).toBase64() };
  }, png.toString("base64"));
  const bytes = Buffer.from(base64, "base64");
  const at = (x, y) => [...bytes.subarray(4 * (y * width + x), 4 * (y * width + x) + 3)];
  const all = Array.from({ length: width * height }, (_, index) => [
    index % width,
    Math.floor(index / width),
  ]);
  const near = (a, b, by) => a.every((value, channel) => Math.abs(value - b[channel]) <= by);
  return {
    box,
    at,
    /** The pixels of a colour. */
    where: (color, by = 2) => all.filter(([x, y]) => near(at(x, y), color, by)),
    /** The share of pixels that plainly differ. */
    differs: (other) => all.filter(([x, y]) => !near(at(x, y), other.at(x, y), 12)).length / all.length,
  };
}

export function centreOf(pixels) {
  return [0, 1].map((axis) => pixels.reduce((sum, pixel) => sum + pixel[axis] + 0.5, 0) / pixels.length);
}

export function assertNear(found, wanted, by) {
  const isNear =
    found.length === wanted.length && wanted.every((value, index) => Math.abs(found[index] - value) <= by);
  assert.ok(isNear, `${found} is not within ${by} of ${wanted}`);
}
