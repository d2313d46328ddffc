import { parseJson } from "../../core/json.js";
import type { Dialect } from "../../dialects/dialect.js";
import { objectOf } from "../../dialects/json.js";
import { revealArguments, StreamedArguments } from "./reveal-arguments.js";
import { rewriteJson } from "./rewrite-json.js";
import type { Seals } from "./seals.js";
import { CALL_FINDERS, type CallFinder, type StreamedCall } from "./tool-calls.js";

type HeldArguments = Pick<StreamedArguments, "push" | "end">;

/** Puts the sealed values back into the tool calls of one answer, whole or streamed. It takes and gives JSON texts. */
export class SealedAnswer {
  readonly #dialect: Dialect;
  readonly #seals: Seals;
  readonly #finder: CallFinder;
  readonly #follow: ReturnType<CallFinder["follow"]>;
  readonly #open = new Map<StreamedCall, HeldArguments>();

  constructor(dialect: Dialect, seals: Seals) {
    this.#dialect = dialect;
    this.#seals = seals;
    this.#finder = CALL_FINDERS[dialect.id];
    this.#follow = this.#finder.follow();
  }

  whole(json: string): string {
    const data = parseJson(json);
    if (!Array.isArray(data)) return this.#revealWhole(json, data);
    // Gemini can send a stream as one list of its chunks.
    const chunks = data.flatMap((chunk) => this.event(JSON.stringify(chunk)));
    return `[${[...chunks, ...this.end()].join(",")}]`;
  }

  /** The events to send in this one's place. */
  event(json: string): string[] {
    const data = parseJson(json);
    const { pieces = [], ended = [] } = this.#follow(objectOf(data));
    let isChanged = false;
    for (const [at, { call, holder, key }] of pieces.entries()) {
      const piece = holder[key];
      if (typeof piece !== "string") continue;
      const input = this.#open.get(call) ?? this.#begin(call);
      const isLast = ended.includes(call) && pieces.findLastIndex((each) => each.call === call) === at;
      holder[key] = input.push(call.tool, piece) + (isLast ? input.end(call.tool) : "");
      isChanged ||= holder[key] !== piece;
    }
    const held = this.#release(this.#dialect.isLast(data) ? [...this.#open.keys()] : ended);
    return [...held, this.#revealWhole(isChanged ? JSON.stringify(data) : json, data)];
  }

  /** The events for what is still held when the stream ends. */
  end(): string[] {
    return this.#release([...this.#open.keys()]);
  }

  #begin(call: StreamedCall): HeldArguments {
    const input = call.within ? streamedString(this.#seals, call.within) : new StreamedArguments(this.#seals);
    this.#open.set(call, input);
    return input;
  }

  #release(calls: readonly StreamedCall[]): string[] {
    return calls.flatMap((call) => {
      const rest = this.#open.get(call)?.end(call.tool);
      this.#open.delete(call);
      return rest ? JSON.stringify(call.eventOf(rest)) : [];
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

/** One string of a call's arguments, held until its last piece. */
function streamedString(seals: Seals, within: NonNullable<StreamedCall["within"]>): HeldArguments {
  const held: string[] = [];
  return {
    push(tool, piece) {
      if (!seals.serves(tool)) return piece;
      held.push(piece);
      return "";
    },
    end: (tool) => seals.reveal(tool, within, held.splice(0).join("")),
  };
}
