/// <reference lib="esnext.disposable" />

/** Loads the wasm module if need be, and opens a device. Each call gives a new one. */
export function open(
  options?: OpenOptions & { /** Of `rand` and `randn`. */ seed?: number },
): Promise<Device>;

export interface OpenOptions {
  /** `auto`, the default, takes the CPU where there is no WebGPU. `gpu` rejects there. */
  backend?: "auto" | "gpu" | "cpu";
  power?: "high" | "low";
  /** The most bytes that the GPU's buffers may hold. */
  memoryBudget?: number;
  /** The `.wasm` file, where it is not beside the package's scripts. */
  wasm?: URL | string | Response | BufferSource | WebAssembly.Module;
}

/** What every call throws or rejects with. */
export interface WarpweftError extends Error {
  name: "WarpweftError";
}

/** A fault in a formula's text. The message quotes the line. */
export interface FormulaError extends Error {
  name: "FormulaError";
  /** The message without the quotation. */
  reason: string;
  /** `text.slice(start, end)` is at fault. */
  start: number;
  end: number;
}

/** An object whose memory goes when it is collected, or at once by `free()` or `using`. What was made from it stays valid. */
declare class Owner {
  protected constructor();
  free(): void;
  [Symbol.dispose](): void;
}

export type DType = "bool" | "u8" | "u32" | "i32" | "i64" | "f16" | "bf16" | "f32" | "f64";
export type NumberArray = Float32Array | Float64Array | Uint8Array | Uint32Array | Int32Array;
export type TypedArray =
  NumberArray | Uint8ClampedArray | Int8Array | Uint16Array | Int16Array | BigInt64Array | BigUint64Array;
export type Nested = readonly (number | Nested)[];
/** Numbers on the device, or on the host to be copied. */
export type Values = Tensor | TypedArray | Nested;
export type Operand = Tensor | number | bigint | boolean;
export type Shape = readonly number[];
/** Negative axes count from the end. */
export type Axes = number | readonly number[];

export interface DeviceInfo {
  /** The adapter's, or `CPU`. */
  readonly name: string;
  /** Why this is the CPU, if it is. */
  readonly fallback: string | undefined;
  /** Comes to the reason if the GPU is lost. All that was on it is then gone: open another. */
  readonly lost: Promise<string>;
}

export interface Capabilities {
  f16: boolean;
  subgroups: boolean;
  timestamps: boolean;
  maxBindingBytes: number;
  maxWorkgroupBytes: number;
  maxWorkgroupThreads: number;
}

/** Totals since the device was opened. The CPU's are zeros. */
export interface Stats {
  budgetBytes: number;
  liveBytes: number;
  uploadedBytes: number;
  downloadedBytes: number;
  pipelines: number;
  dispatches: number;
}

export interface CacheReport {
  /** A hit is a use that found the shader compiled, and a miss one that had to wait. */
  shaders: {
    label: string;
    compileMs: number | undefined;
    hits: number;
    misses: number;
    stalledMs: number;
  }[];
  /** What IndexedDB keeps for the next visit, and for other tabs. */
  stored: { kind: string; bytes: number }[];
  warnings: string[];
}

export interface Segmented {
  /** A tensor of u32 from 0 to the length. Segment `i` is `offsets[i]` up to `offsets[i + 1]`. */
  offsets?: Tensor;
}

export interface Combining extends Segmented {
  operator?: "add" | "multiply" | "min" | "max";
}

export interface TableOptions {
  delimiter?: string;
  decimal?: "point" | "comma";
  dates?: "day-first" | "month-first";
  /** The line that has the names; 0 for none. */
  header?: number;
  names?: readonly string[];
  /** More spellings of a missing value. */
  missing?: readonly string[];
  encoding?: string;
}

export class Device extends Owner implements DeviceInfo {
  readonly name: string;
  readonly fallback: string | undefined;
  readonly lost: Promise<string>;
  /** The CPU has none. */
  readonly capabilities: Capabilities | undefined;
  stats(): Stats;
  /** Waits for the work that was started. A lazy tensor starts when it is computed or read. */
  synchronize(): Promise<void>;
  /** Saves the shader cache, and describes it. The CPU has none. */
  cacheReport(): Promise<CacheReport | undefined>;

  /** A copy of `data`. A plain array gives f32, and a typed one its own type, or the next that tensors have. */
  tensor(data: TypedArray | Nested, shape?: Shape): Tensor;
  /** A dtype is f32 unless it is given. */
  zeros(shape: Shape, dtype?: DType): Tensor;
  ones(shape: Shape, dtype?: DType): Tensor;
  eye(size: number, dtype?: DType): Tensor;
  /** 0, 1, ... up to `count - 1`. */
  arange(count: number, dtype?: DType): Tensor;
  /** Uniform in [0, 1). */
  rand(shape: Shape): Tensor;
  randn(shape: Shape): Tensor;
  /** Along axis 0 unless it is given. */
  cat(tensors: readonly Tensor[], axis?: number): Tensor;
  stack(tensors: readonly Tensor[], axis?: number): Tensor;
  einsum(equation: string, operands: readonly Tensor[]): Tensor;
  readNpy(bytes: Uint8Array | ArrayBuffer): Tensor;

  /** Running totals. This and the next four take tensors of one axis, of f32, u32, i32 or i64, and need a GPU. */
  scan(items: Tensor, options?: Combining & { exclusive?: boolean }): Tensor;
  /** One total, or one for each segment. */
  reduce(items: Tensor, options?: Combining): Tensor;
  /** A stable sort, which moves any values with their keys. NaN is the largest. */
  sort(
    keys: Tensor,
    options: Segmented & { descending?: boolean; values: Tensor },
  ): { keys: Tensor; values: Tensor };
  sort(keys: Tensor, options?: Segmented & { descending?: boolean }): { keys: Tensor };
  /** The items whose flags are not zero, in order. Only their number is read back. */
  compact(items: Tensor, flags: Tensor): Promise<Tensor>;
  /** Counts in even bins, as NumPy has them. */
  histogram(items: Tensor, options: { bins: number; range: Limits }): Tensor;

  /** Throws a {@link FormulaError}. `vm` is the format of Fidget's shapes. */
  formula(text: string, options?: { syntax?: "math" | "vm" }): Formula;
  plot(description: PlotDescription): Plot;
  /** Delimited text or a `.npy` of one or two axes, either of which may be gzipped. */
  openTable(bytes: Uint8Array | ArrayBuffer, options?: TableOptions): Table;
}

export interface Reducing {
  keepDims?: boolean;
}

/** It never changes. Ops are lazy and fuse, broadcast as NumPy's do, and promote types as PyTorch's do. */
export class Tensor extends Owner {
  readonly shape: number[];
  readonly dtype: DType;
  /** The number of values. */
  readonly size: number;
  /** Another handle to the same values, which is freed on its own. */
  clone(): Tensor;
  /** Starts computing it, and does not wait. */
  compute(): Tensor;
  /** In row-major order. Halves come as f32, and bools as bytes. */
  toArray(): Promise<NumberArray | BigInt64Array>;
  /** The only value. */
  item(): Promise<number>;
  /** A copy on another device, through the host. */
  toDevice(device: Device): Promise<Tensor>;
  toNpy(): Promise<Uint8Array<ArrayBuffer>>;

  cast(dtype: DType): Tensor;
  /** One size may be -1. */
  reshape(shape: Shape): Tensor;
  flatten(): Tensor;
  /** With its last two axes swapped. */
  t(): Tensor;
  permute(order: readonly number[]): Tensor;
  broadcastTo(shape: Shape): Tensor;
  narrow(axis: number, start: number, length: number): Tensor;
  /** An `axis` that may be left out is the last. */
  squeeze(axis?: number): Tensor;
  unsqueeze(axis?: number): Tensor;
  indexSelect(axis: number, indices: Tensor): Tensor;
  gather(axis: number, indices: Tensor): Tensor;

  neg(): Tensor;
  abs(): Tensor;
  sign(): Tensor;
  square(): Tensor;
  sqrt(): Tensor;
  rsqrt(): Tensor;
  exp(): Tensor;
  expm1(): Tensor;
  log(): Tensor;
  log1p(): Tensor;
  sin(): Tensor;
  cos(): Tensor;
  tan(): Tensor;
  tanh(): Tensor;
  erf(): Tensor;
  floor(): Tensor;
  ceil(): Tensor;
  round(): Tensor;
  trunc(): Tensor;
  not(): Tensor;
  isNaN(): Tensor;
  isFinite(): Tensor;
  relu(): Tensor;
  gelu(): Tensor;
  sigmoid(): Tensor;
  silu(): Tensor;

  add(other: Operand): Tensor;
  sub(other: Operand): Tensor;
  mul(other: Operand): Tensor;
  div(other: Operand): Tensor;
  floorDiv(other: Operand): Tensor;
  rem(other: Operand): Tensor;
  pow(other: Operand): Tensor;
  minimum(other: Operand): Tensor;
  maximum(other: Operand): Tensor;
  and(other: Operand): Tensor;
  or(other: Operand): Tensor;
  xor(other: Operand): Tensor;
  eq(other: Operand): Tensor;
  ne(other: Operand): Tensor;
  lt(other: Operand): Tensor;
  le(other: Operand): Tensor;
  gt(other: Operand): Tensor;
  ge(other: Operand): Tensor;
  clamp(low: Operand, high: Operand): Tensor;
  /** Chooses by these bools. */
  where(ifTrue: Operand, ifFalse: Operand): Tensor;

  /** Over all axes, unless some are given. */
  sum(axes?: Axes, options?: Reducing): Tensor;
  prod(axes?: Axes, options?: Reducing): Tensor;
  mean(axes?: Axes, options?: Reducing): Tensor;
  min(axes?: Axes, options?: Reducing): Tensor;
  max(axes?: Axes, options?: Reducing): Tensor;
  argmin(axes?: Axes, options?: Reducing): Tensor;
  argmax(axes?: Axes, options?: Reducing): Tensor;
  any(axes?: Axes, options?: Reducing): Tensor;
  all(axes?: Axes, options?: Reducing): Tensor;
  logsumexp(axes?: Axes, options?: Reducing): Tensor;
  cumsum(axis?: number): Tensor;
  softmax(axis?: number): Tensor;
  logSoftmax(axis?: number): Tensor;
  /** Over the last axis. */
  layerNorm(options?: { weight?: Tensor; bias?: Tensor; epsilon?: number }): Tensor;
  sort(options?: { axis?: number; descending?: boolean }): { values: Tensor; indices: Tensor };
  topk(k: number, options?: { axis?: number; largest?: boolean }): { values: Tensor; indices: Tensor };

  matmul(other: Tensor): Tensor;
  /** Of `[batch, channels, height, width]`. */
  conv2d(
    weights: Tensor,
    options?: { bias?: Tensor; stride?: number; padding?: number; dilation?: number; groups?: number },
  ): Tensor;
  /** Of queries, keys and values that are `[batch, heads, tokens, width]`. A mask hides keys where it is false. */
  attention(
    keys: Tensor,
    values: Tensor,
    options?: { causal?: boolean; scale?: number; mask?: Tensor },
  ): Tensor;

  /** The same values as a parameter, whose uses are recorded for `gradients`. */
  tracked(): Tensor;
  detach(): Tensor;
  /** The gradient of this one value by each parameter. */
  gradients(parameters: readonly Tensor[]): Tensor[];
}

/** `count` evenly spaced values, with both ends. */
export interface GridAxis {
  from: number;
  to: number;
  count: number;
}

/** Making one compiles no shader. It is evaluated in f32. */
export class Formula extends Owner {
  readonly variables: string[];
  readonly outputs: string[];
  readonly operations: number;
  readonly isEquation: boolean;
  /** How it last ran, if it has. One that stays in use is compiled in the background. */
  readonly tier: "interpreted" | "compiled" | "on the CPU" | undefined;
  clone(): Formula;
  derivative(variable: string): Formula;
  /** With a further output for the derivative by each variable. */
  withGradient(variables: readonly string[]): Formula;
  toString(): string;
  /** Its bytecode. */
  disassemble(): string;
  /**
   * The result has the shape of the values, or that of the grid, whose first axis varies fastest and so comes last.
   * Several outputs add an axis in front.
   */
  evaluate(inputs?: Record<string, number | Values | GridAxis>): Tensor;
}

export class Table extends Owner {
  readonly columns: string[];
  /** Whether a column begins with a date, and so suits a `time` scale. */
  hasDates(name: string): boolean;
  /** Those columns as numbers. Missing cells are NaN, and dates seconds since 1970. The remarks are for a person. */
  read(names: readonly string[]): Promise<{ values: Float64Array[]; remarks: string[] }>;
}

export type Limits = readonly [number, number];

export interface Framed {
  title?: string;
  xLabel?: string;
  yLabel?: string;
  xLimits?: Limits;
  yLimits?: Limits;
  theme?: "light" | "dark";
  /** A colour is `#rgb`, `#rrggbb` or `#rrggbbaa`. */
  background?: string;
}

export interface Scaled {
  /** `time` takes seconds since 1970. */
  xScale?: "linear" | "log" | "time";
  yScale?: "linear" | "log" | "time";
}

export interface Inked {
  color?: string;
}

export interface Colored {
  /** One of matplotlib's main maps, such as `viridis` or `magma_r`. */
  colormap?: string;
  colorScale?: "linear" | "log" | "equalized";
  colorLimits?: Limits;
  colorLabel?: string;
}

export interface Reduced {
  /** Of the values that fall in one pixel; the mean unless it is given. */
  reduce?: "sum" | "mean" | "min" | "max";
}

export interface Sampled {
  /** Of `x`, `y` and, for a solid, `z`. A shape is inside where it is below zero. */
  formula: Formula | string;
  parameters?: Record<string, number>;
}

export type PlotDescription = Framed &
  (
    | ({ kind: "scatter"; x: Values; y: Values; values?: Values } & Scaled & Inked & Colored & Reduced)
    | ({ kind: "line"; x?: Values; y: Values } & Scaled & Inked)
    | ({ kind: "histogram"; values: Values; bins?: number } & Inked)
    | ({ kind: "heatmap"; values: Values; shape?: readonly [rows: number, columns: number] } & Colored &
        Reduced)
    | ({ kind: "field"; contours?: number } & Sampled & Colored)
    | ({ kind: "curve" | "region" } & Sampled & Inked)
    | ({ kind: "solid" /** Of the ball around the origin that is shown. */; radius?: number } & Sampled &
        Inked)
  );

/** The limits of the axes, or for a solid its camera, with the angles in radians. */
export type View = { x: Limits; y: Limits } | { yaw: number; pitch: number; zoom: number };

export interface Picked {
  /** Of the point that is near, or else of the pointer. */
  x: number;
  y: number;
  /** That point's place in the data. Up to 100,000 points are told apart. */
  index: number | undefined;
  /** That point's value, or else the number behind the pixel: a count, a reduction, a bar's height, a line's greatest. */
  value: number | undefined;
}

export interface Size {
  width?: number;
  height?: number;
  /** The pixels to one of CSS, such as `devicePixelRatio`, which scales text and lines. */
  pixelScale?: number;
}

/** Pixels are those of the canvas that it was last drawn to, from its top left. */
export class Plot extends Owner {
  /** Fills the canvas, and gives any remarks for a person. A new size is set once the picture is ready, so nothing flickers. */
  draw(canvas: HTMLCanvasElement | OffscreenCanvas, options?: Size): Promise<string[]>;
  /** A file of the present view, as large as it was last drawn unless that is given. */
  encode(options?: Size & { format?: "png" | "svg" }): Promise<Uint8Array<ArrayBuffer>>;
  /** Drags the data, or turns a solid. It shows at the next `draw`. */
  pan(right: number, down: number): void;
  /** Magnifies about a pixel. */
  zoom(factor: number, x: number, y: number): void;
  /** Goes back to the view that it began with. Draw it before the next `pan`, `zoom` or `pick`, as after `setView`. */
  reset(): void;
  /** Axes have none until they are drawn. */
  readonly view: View | undefined;
  setView(view: View): void;
  /** Nothing outside the axes, or for a solid. */
  pick(x: number, y: number): Promise<Picked | undefined>;
}

export type { Owner };
