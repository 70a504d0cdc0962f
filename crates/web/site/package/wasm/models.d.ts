// What models.js expects of the module that wasm-bindgen generates from `src/bin/models`.

export { Embedder, LanguageModel } from "../models.js";
export class Conversation {
  _reply(text: unknown, isChat: boolean, each: (token: unknown) => Promise<boolean>): Promise<string>;
  free(): void;
}
export function loadEmbedder(source: unknown, options: unknown): Promise<unknown>;
export function loadLanguageModel(source: unknown, options: unknown): Promise<unknown>;
export default function start(from: { module_or_path: unknown }): Promise<unknown>;
