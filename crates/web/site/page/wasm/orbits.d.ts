// What the page expects of the module that wasm-bindgen generates from `src/bin/orbits`.

export class Orbits {
  static open(canvas: HTMLCanvasElement): Promise<Orbits>;
  readonly name: string;
  readonly fallback: string | undefined;
  readonly lost: Promise<string>;
  readonly tier: string;
  setFormula(text: string): { parameters: string[]; byX: string; byY: string; bytecode: string };
  setParameter(name: string, value: number): void;
  settle(): void;
  aim(x: number, y: number): void;
  restart(): void;
  frame(seconds: number): Promise<void> | undefined;
  nudge(): void;
  free(): void;
}
export default function start(): Promise<unknown>;
