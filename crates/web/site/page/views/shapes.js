// Equations, regions and solids.

import { find, messageOf, milliseconds, onButton, write } from "../dom.js";
import { Editor, MOST_CHARACTERS } from "../editor.js";
import { contentsOf, onFile } from "../files.js";
import { keepLink, numbersIn } from "../link.js";
import { Sharpness } from "../sharpness.js";
import { brief, LOOK, Viewer } from "../viewer.js";

/** @import { Device, Formula, View } from "../../package/index.js" */

/** @type {import("../editor.js").Preset[]} */
const PRESETS = [
  { name: "Weave", text: "sin(k (x^2 + y^2)) = cos(a x y)", values: { k: 3, a: 4 } },
  { name: "Heart", text: "(x^2 + y^2 - 1)^3 = a x^2 y^3", values: { a: 1 } },
  { name: "Poles", text: "y = tan(k x) / x", values: { k: 4 } },
  {
    name: "Flower",
    text: "r = hypot(x, y)\nabs(r - 1.1 - a sin(7 atan2(y, x) + k r)) < 0.25",
    values: { a: 0.45, k: 4 },
  },
  {
    name: "Gyroid",
    text: "g = sin(k x) cos(k y) + sin(k y) cos(k z) + sin(k z) cos(k x)\nmax(abs(g) - a, hypot(x, y, z) - 1.3)",
    values: { k: 5, a: 0.3 },
  },
  {
    name: "Links",
    text: "ring(p, q, h) = hypot(hypot(p, q) - 0.8, h) - a\nmin(ring(x - 0.4, y, z), ring(x + 0.4, z, y))",
    values: { a: 0.22 },
  },
];

const KINDS = /** @type {const} */ (["curve", "region", "solid"]);
const COLORS = { curve: "#ffb35c", region: "#6fd3c0", solid: "#ffb35c" };
const MOST_FILE_BYTES = 8e6;
/** Of a formula in the box, which may have come from a link, and of one in a file. */
const MOST_OPERATIONS = { typed: 5000, file: 100_000 };

/** @param {Formula} formula */
function suggestedKind(formula) {
  return formula.variables.includes("z") ? "solid" : formula.isEquation ? "curve" : "region";
}

/** @param {View | undefined} view */
function viewSettings(view) {
  if (view === undefined) return {};
  return "x" in view
    ? { limits: [...view.x, ...view.y].join() }
    : { camera: [view.yaw, view.pitch, view.zoom].join() };
}

/**
 * @param {URLSearchParams} settings
 * @returns {View | undefined}
 */
function viewIn(settings) {
  const [limits, camera] = [numbersIn(settings, "limits", 4), numbersIn(settings, "camera", 3)];
  if (camera) return { yaw: camera[0], pitch: camera[1], zoom: camera[2] };
  return limits && limits[0] < limits[1] && limits[2] < limits[3]
    ? { x: [limits[0], limits[1]], y: [limits[2], limits[3]] }
    : undefined;
}

/**
 * @param {HTMLElement} root
 * @returns {import("../main.js").View}
 */
export function start(root) {
  const chosenKind = find(root, "select[name=kind]", HTMLSelectElement);
  const radius = find(root, "[name=radius]", HTMLInputElement);
  /** @type {{ name: string, text: string } | undefined} A shape that is drawn in place of the box's. */
  let file;
  let [about, lastCost] = ["", ""];

  const viewer = new Viewer(find(root, ".stage", HTMLElement), {
    drawn: (time, remarks) =>
      write(root, ".status", [`${about}, drawn in ${milliseconds(time)}.`, ...remarks].join("\n")),
    failed: (error) => editor.showFault(file ? `${file.name}: ${messageOf(error)}` : error),
    describe: ({ x, y }) => `x ${brief(x)}\ny ${brief(y)}`,
    moved: () => linkChanged(),
  });
  const editor = new Editor(root, PRESETS, (what) => {
    if (what !== "value") file = undefined;
    if (what === "preset") forgetView();
    show();
  });
  const linkChanged = keepLink(root, () => ({
    ...editor.settings,
    kind: chosenKind.value,
    radius: radius.value === radius.defaultValue ? "" : radius.value,
    ...viewSettings(viewer.view),
  }));

  /** @param {Device} device */
  function build(device) {
    const isVm = file?.name.toLowerCase().endsWith(".vm");
    const formula = device.formula(file?.text ?? Editor.checked(editor.text), {
      syntax: isVm ? "vm" : "math",
    });
    try {
      const [{ operations }, most] = [formula, file ? MOST_OPERATIONS.file : MOST_OPERATIONS.typed];
      if (operations > most)
        throw new Error(`the formula has ${operations} operations, and this page takes ${most}`);
      const kind = KINDS.find((each) => each === chosenKind.value) ?? suggestedKind(formula);
      editor.showSliders(formula.variables.filter((name) => !["x", "y", "z"].includes(name)));
      if (viewer.view && "yaw" in viewer.view !== (kind === "solid")) viewer.view = undefined;
      find(root, "[data-for=solid]", HTMLElement).hidden = kind !== "solid";
      if (kind === "solid" && !radius.validity.valid) throw new Error(`the radius is ${radius.min} or more`);
      const cost = `${kind} ${file?.name}`;
      if (cost !== lastCost) [lastCost, viewer.sharpness] = [cost, new Sharpness()];
      about = `${file ? `${file.name}: ` : ""}${operations.toLocaleString("en")} operation${operations === 1 ? "" : "s"}`;
      const shape = { ...LOOK, formula, parameters: editor.values, color: COLORS[kind] };
      // Fidget's shapes lie within the unit square.
      const limits = /** @type {[number, number]} */ (isVm ? [-1, 1] : [-2, 2]);
      return device.plot(
        kind === "solid"
          ? { kind, ...shape, radius: radius.valueAsNumber }
          : { kind, ...shape, xLimits: limits, yLimits: limits },
      );
    } finally {
      formula.free();
    }
  }

  function forgetView() {
    [viewer.view, chosenKind.value, radius.value] = [undefined, "", radius.defaultValue];
  }

  function show() {
    viewer.show(build);
    linkChanged();
  }

  onFile(root, async (dropped) => {
    try {
      const text = new TextDecoder().decode(await contentsOf(dropped, MOST_FILE_BYTES));
      if (text.includes("\0")) throw new Error(`${dropped.name} is not text in UTF-8`);
      const fitsTheBox = text.length <= MOST_CHARACTERS && !dropped.name.toLowerCase().endsWith(".vm");
      file = fitsTheBox ? undefined : { name: dropped.name, text };
      editor.set({ text: fitsTheBox ? text.trim() : `# ${dropped.name}` });
      forgetView();
      show();
    } catch (error) {
      editor.showFault(error);
    }
  });
  for (const input of [chosenKind, radius]) input.addEventListener("change", show);
  onButton(root, "reset", () => viewer.reset());
  onButton(root, "save", () => viewer.save("shape.png"));

  return {
    restore(settings) {
      editor.restore(settings);
      chosenKind.value = KINDS.find((kind) => kind === settings.get("kind")) ?? "";
      radius.value = String(numbersIn(settings, "radius", 1)?.[0] ?? radius.defaultValue);
      [file, viewer.view] = [undefined, viewIn(settings)];
      viewer.show(build);
    },
  };
}
