import type { DeviceInfo, OpenOptions, Owner } from "./index.js";

/**
 * - A string is a name on the hub: `owner/model` or `owner/model/file.gguf`, and then perhaps `@revision`. What is
 *   downloaded is kept in Cache Storage, and works offline from then on.
 * - A `URL` is that of a folder or of a GGUF file.
 * - Files are those of a model's folder, or one GGUF file. A model with subfolders needs an input with `webkitdirectory`.
 */
export type Source = string | URL | File | FileList | readonly File[];

export interface Progress {
  file: string;
  /** Bytes of that file. */
  done: number;
  total: number | undefined;
}

export interface LoadOptions extends OpenOptions {
  /** The address of the hub or of a mirror. */
  hub?: string;
  onProgress?: (progress: Progress) => void;
  /** Ends the loading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** Loads a sentence-transformers model of the BERT kind onto a device of its own. */
export function loadEmbedder(source: Source, options?: LoadOptions): Promise<Embedder>;

/** Loads a model of the Llama family onto a device of its own. `precision` converts matrices of floats as they arrive. */
export function loadLanguageModel(
  source: Source,
  options?: LoadOptions & { precision?: "f32" | "f16" | "q8_0" | "q4_0" },
): Promise<LanguageModel>;

declare const Owned: typeof Owner;

export class Embedder extends Owned {
  readonly device: DeviceInfo;
  readonly dimensions: number;
  /** A vector for each text, pooled and normalised as the model says. */
  embed(texts: readonly string[]): Promise<Float32Array[]>;
  /** The cosine of each pair, as a square matrix. */
  similarity(texts: readonly string[]): Promise<Float32Array>;
}

export interface Message {
  role: string;
  content: string;
}

export interface ConversationOptions {
  /** Those to begin with, such as a system prompt. */
  messages?: readonly Message[];
  /** It is 1 if `topK`, `topP` or `seed` is given. With none of the four, the likeliest token is taken. */
  temperature?: number;
  topK?: number;
  topP?: number;
  /** 0 unless it is given, so the same messages get the same reply. */
  seed?: number;
  /** In one reply. */
  maxTokens?: number;
  /** Strings that end a reply, and are left out of it. */
  stop?: readonly string[];
}

export class LanguageModel extends Owned {
  readonly device: DeviceInfo;
  /** Without one it can `complete`, but not `say`. */
  readonly hasChatTemplate: boolean;
  readonly weightBytes: number;
  /** Conversations share the weights, and each has its own cache. */
  conversation(options?: ConversationOptions): Conversation;
}

export interface Token {
  id: number;
  /** Empty while a character or a possible stop string is unfinished. */
  text: string;
}

/** Each token is made when it is asked for, so leaving the loop cancels the reply. It returns why it ended. */
export type Reply = AsyncGenerator<Token, "end" | "stop" | "maxTokens" | "context">;

/** It has one reply at a time. */
export class Conversation extends Owned {
  /** Those so far. A reply joins them when it ends. */
  readonly messages: Message[];
  /** Adds the user's message, and replies. */
  say(text: string): Reply;
  /** Continues `text` as it is, with no chat template. */
  complete(text: string): Reply;
}
