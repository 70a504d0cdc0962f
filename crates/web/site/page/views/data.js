// A table, a matrix, or points that are made on the device.

import { open } from "../../package/index.js";
import { element, find, messageOf, milliseconds, onButton, write } from "../dom.js";
import { contentsOf, onFile } from "../files.js";
import { brief, LOOK, Viewer } from "../viewer.js";

/** @import { Device, Picked, Table, TableOptions } from "../../package/index.js" */

const POINTS = { first: 500_000, many: 10_000_000 };
/** The module has 4 GiB for the file, its columns and the picture. */
const MOST_FILE_BYTES = 500e6;
/** An array with more columns is taken for a matrix. */
const MOST_COLUMNS = 8;
/** How many of a table's columns are tried for numbers before the user is asked. */
const TRIED_COLUMNS = 12;

const GALAXY = `
  r = 0.02 + 0.5 abs(a)
  angle = π floor(2u) + 3.2 ln(0.15 + r) + b (0.2 + 0.25 fract(8u))
  spread = 0.035 c
  r cos(angle) + spread cos(977u), r sin(angle) + spread sin(977u)`;

/**
 * @param {Device} device
 * @param {number} count
 */
function galaxy(device, count) {
  const inputs = {
    a: device.randn([count]),
    b: device.randn([count]),
    c: device.randn([count]),
    u: device.rand([count]),
  };
  const formula = device.formula(GALAXY);
  const points = formula.evaluate(inputs);
  const [x, y] = [0, 1].map((row) => points.narrow(0, row, 1));
  const limits = /** @type {const} */ ([-1.6, 1.6]);
  const plot = device.plot({
    kind: "scatter",
    x,
    y,
    xLimits: limits,
    yLimits: limits,
    colormap: "magma",
    ...LOOK,
  });
  for (const each of [...Object.values(inputs), formula, points, x, y]) each.free();
  return plot;
}

/**
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>} The fields that are filled in.
 */
function filled(form) {
  return Object.fromEntries(
    [...new FormData(form)].flatMap(([key, value]) => (value ? [[key, String(value)]] : [])),
  );
}

/**
 * @param {HTMLFormElement} form
 * @returns {TableOptions}
 */
function readingOptions(form) {
  const { header, missing, ...rest } = filled(form);
  return { ...rest, header: header ? Number(header) : undefined, missing: missing ? [missing] : undefined };
}

class Explorer {
  /** @type {{ name: string, bytes: Uint8Array, table: Table, columns: Map<string, Float64Array> } | undefined} */
  #file;
  /** What the coordinates and the value under the pointer are. */
  #labels = { x: "x", y: "y", value: "points" };
  /** @type {string[]} */
  #notes = [];
  /** Files are read on the CPU, which has f64 and is never lost. */
  #reader = open({ backend: "cpu" });
  #root;
  #choices;
  #reading;
  #viewer;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    this.#choices = find(root, "form[name=columns]", HTMLFormElement);
    this.#reading = find(root, "form[name=reading]", HTMLFormElement);
    this.#viewer = new Viewer(find(root, ".stage", HTMLElement), {
      drawn: (time, remarks) =>
        write(root, ".status", [`Drawn in ${milliseconds(time)}.`, ...this.#notes, ...remarks].join("\n")),
      failed: (error) => write(root, ".fault", messageOf(error)),
      describe: (picked) => this.#describe(picked),
    });
    onButton(root, "generate", () => this.#generate(POINTS.many));
    onButton(root, "reset", () => this.#viewer.reset());
    onButton(root, "save", () => this.#viewer.save("plot.png"));
    onFile(root, (file) => this.#load(file.name, contentsOf(file, MOST_FILE_BYTES)));
    this.#choices.addEventListener("change", ({ target }) => {
      if (target instanceof HTMLSelectElement && target.name === "x") this.#suitScale();
      this.#show((device) => this.#plotFile(device));
    });
    this.#reading.addEventListener("change", () => this.#reload());
    this.#generate(POINTS.first);
  }

  /** Reads the last file again, even one that was refused. */
  #reload = () => {};

  /** @param {Parameters<Viewer["show"]>[0]} build */
  #show(build) {
    write(this.#root, ".fault", "");
    write(this.#root, ".status", "Working…");
    this.#viewer.view = undefined;
    this.#viewer.show(build);
  }

  /** @param {number} count */
  #generate(count) {
    [this.#choices.hidden, this.#reload] = [true, () => {}];
    this.#show((device) => {
      [this.#labels, this.#notes] = [{ x: "x", y: "y", value: "points" }, []];
      write(this.#root, "[data-show=source]", `A galaxy of ${count.toLocaleString("en")} points`);
      return galaxy(device, count);
    });
  }

  /**
   * @param {string} name
   * @param {Promise<Uint8Array>} contents
   */
  async #load(name, contents) {
    const reload = () => void this.#load(name, contents);
    this.#reload = reload;
    try {
      const bytes = await contents;
      const table = (await this.#reader).openTable(bytes, readingOptions(this.#reading));
      const [isArray, { columns: names }] = [bytes[0] === 0x93, table];
      const isMatrix = isArray && names.length > MOST_COLUMNS;
      /** @type {Map<string, Float64Array>} */
      const columns = new Map();
      const [faults, notes] = /** @type {[unknown[], string[]]} */ ([[], []]);
      for (const each of isMatrix ? [] : names.slice(0, TRIED_COLUMNS)) {
        if (columns.size === 2) break;
        await this.#column(table, columns, each, notes).catch((error) => faults.push(error));
      }
      if (!isMatrix && columns.size === 0) throw faults[0] ?? new Error("it has no columns");
      if (this.#reload !== reload) return table.free();
      this.#file?.table.free();
      this.#file = { name, bytes, table, columns };
      this.#notes = [...notes, ...faults.map((fault) => `Passed over: ${messageOf(fault)}`)];
      this.#offer(names, [...columns.keys()], isArray, isMatrix);
      this.#show((device) => this.#plotFile(device));
    } catch (error) {
      write(this.#root, ".fault", `${name}: ${messageOf(error)}`);
    }
  }

  /**
   * @param {Table} table
   * @param {Map<string, Float64Array>} known
   * @param {string} name
   * @param {string[]} notes
   */
  async #column(table, known, name, notes) {
    if (!known.has(name)) {
      const { values, remarks } = await table.read([name]);
      known.set(name, values[0]);
      notes.push(...remarks.filter((remark) => !notes.includes(remark)));
    }
    return /** @type {Float64Array} */ (known.get(name));
  }

  /**
   * @param {string[]} names
   * @param {string[]} numeric
   * @param {boolean} isArray
   * @param {boolean} isMatrix
   */
  #offer(names, numeric, isArray, isMatrix) {
    const select = (/** @type {string} */ name) => find(this.#choices, `[name=${name}]`, HTMLSelectElement);
    this.#choices.reset();
    for (const [name, none] of Object.entries({ x: "the row", y: undefined, values: "none" })) {
      const options = names.slice(0, 1000).map((column) => element("option", { value: column }, column));
      select(name).replaceChildren(...(none ? [element("option", { value: "" }, none)] : []), ...options);
    }
    select("kind").options[3].disabled = !isArray;
    select("kind").value = isMatrix ? "heatmap" : numeric.length > 1 ? "scatter" : "line";
    select("x").value = numeric.at(-2) ?? "";
    select("y").value = numeric.at(-1) ?? names[0];
    this.#suitScale();
    this.#choices.hidden = false;
  }

  /** Gives dates a time axis, and takes it from what is no date. */
  #suitScale() {
    const [{ x }, scale] = [filled(this.#choices), find(this.#choices, "[name=xScale]", HTMLSelectElement)];
    if (x && this.#file?.table.hasDates(x)) scale.value = "time";
    else if (scale.value === "time") scale.value = "linear";
  }

  /** @param {Device} device */
  async #plotFile(device) {
    if (this.#file === undefined) throw new Error("no file is loaded");
    const [{ name, bytes, table, columns }, { kind, x, y, values, ...scales }] = [
      this.#file,
      filled(this.#choices),
    ];
    const read = (/** @type {string} */ column) => this.#column(table, columns, column, this.#notes);
    const title = (/** @type {string} */ size) => write(this.#root, "[data-show=source]", `${name}, ${size}`);
    if (kind === "heatmap") {
      const matrix = (await this.#reader).readNpy(bytes);
      try {
        title(matrix.shape.join(" × "));
        this.#labels = { x: "column", y: "row", value: "value" };
        return device.plot({ kind, values: matrix, ...LOOK });
      } finally {
        matrix.free();
      }
    }
    const up = await read(y);
    title(`${up.length.toLocaleString("en")} rows`);
    if (kind === "histogram") {
      this.#labels = { x: y, y: "", value: "rows" };
      return device.plot({ kind, values: up, xLabel: y, color: "#6fd3c0", ...LOOK });
    }
    const across = x ? await read(x) : up.map((_, row) => row);
    const shared = { x: across, y: up, xLabel: x ?? "row", yLabel: y, ...scales, ...LOOK };
    this.#labels = { x: shared.xLabel, y, value: kind === "line" ? "greatest" : (values ?? "points") };
    if (kind === "line") return device.plot({ kind, color: "#6fd3c0", ...shared });
    return device.plot({
      kind: "scatter",
      ...shared,
      ...(values && { values: await read(values), colorLabel: values }),
    });
  }

  /** @param {Picked} picked */
  #describe({ x, y, value, index }) {
    const date =
      !this.#choices.hidden && filled(this.#choices).xScale === "time" ? new Date(x * 1000).toJSON() : null;
    const labels = this.#labels;
    const lines = [`${labels.x} ${date ?? brief(x)}`, labels.y && `${labels.y} ${brief(y)}`];
    lines.push(
      value === undefined ? "" : `${labels.value} ${brief(value)}`,
      index === undefined ? "" : `row ${index + 1}`,
    );
    return lines.filter(Boolean).join("\n");
  }
}

/** @param {HTMLElement} root */
export function start(root) {
  new Explorer(root);
  return {};
}
