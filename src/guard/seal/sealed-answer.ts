import { parseJson } from "../../core/json.js";
import type { Dialect } from "../../dialects/dialect.js";
import { objectOf } from "../../dialects/json.js";
import { rewriteJson } from "./rewrite-json.js";
import type { Seals } from "./seals.js";
import { CALL_FINDERS, type CallFinder } from "./tool-calls.js";

/** Puts the values back into the JSON text of one call's arguments. */
export function revealArguments(seals: Seals, tool: string, json: string): string {
  if (!seals.serves(tool)) return json;
  return rewriteJson(json, (text, path, kind) => (kind === "string" ? seals.reveal(tool, path(), text) : text));
}

/** Puts the sealed values back into the tool calls of one answer, whole or streamed. It takes and gives JSON texts. */
export class SealedAnswer {
  readonly #dialect: Dialect;
  readonly #seals: Seals;
  readonly #finder: CallFinder;
  readonly #held: { json: string; data: unknown }[] = [];

  constructor(dialect: Dialect, seals: Seals) {
    this.#dialect = dialect;
    this.#seals = seals;
    this.#finder = CALL_FINDERS[dialect.id];
  }

  whole(json: string): string {
    const data = parseJson(json);
    if (!Array.isArray(data)) return this.#revealWhole(json, data);
    // Gemini can send a stream as one list of its chunks.
    const chunks = data.flatMap((chunk) => this.event(JSON.stringify(chunk)));
    return `[${[...chunks, ...this.end()].join(",")}]`;
  }

  /** Returns the events that may go out, in order. Calls wait for the end, when it is certain which argument a placeholder is in. */
  event(json: string): string[] {
    const data = parseJson(json);
    const waits = this.#held.length > 0 || this.#finder.streamed([objectOf(data)]).length > 0;
    if (!waits) return [this.#revealWhole(json, data)];
    this.#held.push({ json, data });
    return this.#dialect.isLast(data) ? this.end() : [];
  }

  end(): string[] {
    const held = this.#held.splice(0);
    const before = held.map(({ data }) => JSON.stringify(data));
    for (const { tool, within, key, holders } of this.#finder.streamed(held.map(({ data }) => objectOf(data)))) {
      const pieces = holders.filter((holder) => typeof holder[key] === "string");
      const given = pieces.map((holder) => holder[key]).join("");
      const revealed = within ? this.#seals.reveal(tool, within, given) : revealArguments(this.#seals, tool, given);
      if (revealed !== given) for (const holder of pieces) holder[key] = holder === pieces.at(-1) ? revealed : "";
    }
    return held.map(({ json, data }, at) => {
      // An event that has not changed keeps its text, and so its large integers.
      const after = JSON.stringify(data);
      return this.#revealWhole(after === before[at] ? json : after, data);
    });
  }

  #revealWhole(json: string, data: unknown): string {
    const seals = this.#seals;
    const calls = this.#finder.whole(data).filter(({ tool }) => typeof tool === "string" && seals.serves(tool));
    if (calls.length === 0) return json;
    return rewriteJson(json, (text, pathOf, kind) => {
      const path = kind === "string" ? pathOf() : [];
      const call = calls.find((each) => each.path.every((key, depth) => path[depth] === key));
      if (!call) return text;
      const within = path.slice(call.path.length);
      const tool = String(call.tool);
      return within.length === 0 ? revealArguments(seals, tool, text) : seals.reveal(tool, within, text);
    });
  }
}
