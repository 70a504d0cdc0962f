// The adapter, a self-test, a benchmark, and the shader cache.

import { bytes, element, find, messageOf, milliseconds, write } from "../dom.js";
import { onLoss, sharedDevice } from "../gpu.js";
import { CASES, measure } from "./benchmark.js";
import { CHECKS } from "./self-test.js";
import { noteVisit } from "./visits.js";

/** @import { Device } from "../../package/index.js" */

const REFRESH_MS = 1500;

/** @param {string[]} cells The first names the row. */
function row([name, ...cells]) {
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, name),
    ...cells.map((cell) => element("td", {}, cell)),
  );
}

/** @param {Device} device */
function adapterRows({ name, fallback, capabilities: has }) {
  if (has === undefined)
    return [
      ["Name", name],
      ["Why", fallback ?? ""],
    ];
  const features = Object.entries({ f16: has.f16, subgroups: has.subgroups, timestamps: has.timestamps });
  return [
    ["Name", name],
    ["Features", features.flatMap(([feature, is]) => (is ? [feature] : [])).join(", ") || "none"],
    ["Largest binding", bytes(has.maxBindingBytes)],
    ["Workgroup", `${has.maxWorkgroupThreads} threads, ${bytes(has.maxWorkgroupBytes)}`],
  ];
}

/**
 * @param {HTMLElement} card
 * @param {Device} device
 */
async function showCache(card, device) {
  const report = await device.cacheReport();
  if (report === undefined) return write(card, ".status", "The CPU has no shaders.");
  const visits = noteVisit(report).map(({ began, compiled, hits, misses, stalledMs }, index) => {
    const name = index === 0 ? "This one" : new Date(began).toLocaleTimeString();
    return row([name, ...[compiled, hits, misses].map(String), milliseconds(stalledMs)]);
  });
  const heads = ["Visit", "Shaders", "Hits", "Misses", "Stalled"].map((text) =>
    element("th", { scope: "col" }, text),
  );
  find(card, "table", HTMLTableElement).replaceChildren(element("tr", {}, ...heads), ...visits);
  const size = bytes(report.stored.reduce((sum, record) => sum + record.bytes, 0));
  write(
    card,
    ".status",
    [`IndexedDB keeps ${size} of shader recipes and tuning results.`, ...report.warnings].join("\n"),
  );
}

/**
 * Has a card's button run each job, and show a row for it.
 * @template {{ name: string, needsGpu?: boolean }} Job
 * @param {HTMLElement} card
 * @param {Job[]} jobs
 * @param {(device: Device, job: Job) => Promise<string[]>} run
 */
function wire(card, jobs, run) {
  const [button, table] = [find(card, "button", HTMLButtonElement), find(card, "table", HTMLTableElement)];
  button.addEventListener("click", async () => {
    if (table.ariaBusy === "true") return;
    table.replaceChildren();
    table.ariaBusy = button.ariaDisabled = "true";
    for (const job of jobs) {
      const waiting = table.appendChild(row([job.name, "running…"]));
      await new Promise((resolve) => setTimeout(resolve, 20));
      const cells = await sharedDevice()
        .then((device) => (job.needsGpu && device.fallback ? ["needs a GPU"] : run(device, job)))
        .catch((error) => [`FAILED: ${messageOf(error)}`]);
      waiting.replaceWith(row([job.name, ...cells]));
    }
    table.ariaBusy = button.ariaDisabled = "false";
  });
}

/**
 * @param {HTMLElement} root
 * @returns {import("../main.js").View}
 */
export function start(root) {
  const card = (/** @type {string} */ name) => find(root, `[data-card=${name}]`, HTMLElement);
  wire(card("test"), CHECKS, async (device, { run, tolerance }) => {
    const error = await run(device);
    return [
      error <= tolerance ? "passed" : "FAILED",
      error === 0 ? "exact" : `off by ${error.toExponential(1).replace("-", "−")}`,
    ];
  });
  wire(card("benchmark"), CASES, measure);

  async function refresh() {
    try {
      const device = await sharedDevice();
      find(card("adapter"), "table", HTMLTableElement).replaceChildren(...adapterRows(device).map(row));
      await showCache(card("cache"), device);
      write(root, ".fault", "");
    } catch (error) {
      write(root, ".fault", messageOf(error));
    }
  }
  onLoss(refresh);
  let timer = 0;
  return {
    setShown(isShown) {
      clearInterval(timer);
      if (!isShown) return;
      timer = setInterval(refresh, REFRESH_MS);
      refresh();
    },
  };
}
