import { isObject, parseJson, textAt, valueAt } from "../../core/json.js";
import { type Reply, type ToolCall, toolCallOf } from "../../core/model.js";
import { forEachText } from "./answer-path.js";
import { OtherText } from "./other-text.js";

/** A line of the data stream of AI SDK 3 and 4, such as `0:"Hello"`. */
export const DATA_STREAM_LINE = /^[\da-k]:["[{]/;
/** The types with which a UI message stream, of AI SDK 5 and later, can begin. */
const OPENING_TYPE = /^(?:start(?:-step)?|(?:text|reasoning|tool-input)-(?:start|delta)|data-.+)$/;
/** The protocol's own bookkeeping. All else reaches the browser, and is read. */
const BOOKKEEPING = /^(?:type|id|messageId|toolCallId|sourceId|finishReason|mediaType|signature)$/;

/** The newer protocol's type for each code of the older, and the field that takes a bare value. */
const CODES: Record<string, [type: string, field?: string]> = {
  0: ["text-delta", "delta"],
  2: ["data-items", "data"],
  3: ["error", "errorText"],
  9: ["tool-input-available"],
  a: ["tool-output-available"],
  b: ["tool-input-start"],
  c: ["tool-input-delta"],
  d: ["finish"],
  e: ["finish-step"],
  f: ["start-step"],
  g: ["reasoning-delta", "delta"],
  j: ["reasoning-signature"],
};

/** A line of the older protocol as a chunk of the newer, or `undefined` if it is none or is torn. */
export function chunkOfLine(line: string): object | undefined {
  const value = DATA_STREAM_LINE.test(line) ? parseJson(line.slice(2)) : undefined;
  if (value === undefined) return undefined;
  const [type, field] = CODES[line.charAt(0)] ?? ["annotation", "data"];
  return field || typeof value === "string" ? { type, [field ?? "data"]: value } : { ...value, type };
}

export function opensUiMessage(chunk: unknown): boolean {
  return OPENING_TYPE.test(textAt(chunk, "type"));
}

/** Puts a message together from the chunks that the AI SDK streams to `useChat`. */
export class UiMessage {
  /** By the id of their block, since blocks may be interleaved. */
  readonly #text = new Map<string, string>();
  readonly #reasoning = new Map<string, string>();
  readonly #calls = new Map<string, ToolCall>();
  /** The app's own data parts, and tools' results, sources and metadata. */
  readonly #data = new OtherText();
  readonly #others = new OtherText();
  #hasDataText = false;
  #openBlocks = 0;
  /** Of the answer's text. */
  length = 0;

  add(chunk: unknown): void {
    const type = textAt(chunk, "type");
    const delta = valueAt(chunk, "delta") ?? valueAt(chunk, "textDelta");
    if (/^(?:text-start|start-step)$/.test(type)) this.#openBlocks += 1;
    if (/^(?:text-end|finish-step)$/.test(type)) this.#openBlocks -= 1;
    if (type === "finish") this.#openBlocks = 0;

    if (/^(?:text|reasoning)-delta$/.test(type) && typeof delta === "string") {
      const [blocks, id] = [type === "text-delta" ? this.#text : this.#reasoning, textAt(chunk, "id")];
      blocks.set(id, (blocks.get(id) ?? "") + delta);
      if (type === "text-delta") this.length += delta.length;
    } else if (type.startsWith("tool-input-")) this.#addToCall(chunk);
    else {
      const isBookkeeping = ([key, value]: [string, unknown]): boolean =>
        typeof value === "string" && BOOKKEEPING.test(key);
      const sent = isObject(chunk)
        ? Object.fromEntries(Object.entries(chunk).filter((each) => !isBookkeeping(each)))
        : chunk;
      (type.startsWith("data-") ? this.#data : this.#others).add(sent, "", type);
      if (type.startsWith("data-")) forEachText(sent, (text) => (this.#hasDataText ||= text !== ""));
    }
  }

  #addToCall(chunk: unknown): void {
    const id = textAt(chunk, "toolCallId");
    const call = this.#calls.get(id) ?? { name: "", arguments: "" };
    call.name ||= textAt(chunk, "toolName");
    call.arguments += textAt(chunk, "inputTextDelta") || textAt(chunk, "argsTextDelta");
    // The parsed input lacks what the tool's schema drops, so the streamed text is preferred.
    if (valueAt(chunk, "input") ?? valueAt(chunk, "args")) call.arguments ||= toolCallOf(chunk).arguments;
    this.#calls.set(id, call);
  }

  /** `undefined` while nothing that could be an answer has come. */
  reply(): Reply | undefined {
    // An app that streams no text may answer in data parts of its own.
    const [data, isAnswer] = [this.#data.beside(""), this.#text.size === 0 && this.#hasDataText];
    const text = isAnswer ? data : [...this.#text.values()].join("\n");
    const otherText = [this.#others.beside(""), isAnswer ? "" : data].filter(Boolean).join("\n");
    const reasoning = [...this.#reasoning.values()].join("\n");
    if (!text && !reasoning && this.#calls.size === 0) return undefined;
    const finish = this.#openBlocks > 0 ? "length" : "stop";
    return { text, reasoning, toolCalls: [...this.#calls.values()], otherText, finish };
  }
}
