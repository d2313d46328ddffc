import type { EventSourceMessage } from "eventsource-parser";
import { parseJson } from "../../core/json.js";
import type { TextDelta } from "../../core/transcript.js";
import type { Dialect, Refusal } from "../../dialects/dialect.js";
import { objectOf } from "../../dialects/json.js";
import { type Field, read } from "../../dialects/shape.js";
import { blockedMessage, LEAVES_OPEN } from "../gate/block.js";
import type { BlockReason, Gate, GateInput, GateState } from "../gate/counting-gate.js";
import { partReader } from "../gate/part-reader.js";
import { eventParser, serialise } from "./events.js";
import { ProxyError } from "./proxy-error.js";

/** While events are held back, the client is sent a keep-alive after this long without a byte. */
const KEEP_ALIVE_MS = 3000;
const MAX_HELD_CHARS = 64 * 1024 * 1024;
/** How every API names its events. Any other name is read. */
const EVENT_NAME = /^[a-z_.]+$/;
const UNREADABLE: BlockReason = { reason: "error", cause: "unreadable" };

export interface HttpAnswer {
  status: number;
  text: string;
}

interface AnswerSettings extends Pick<Refusal, "endsNormally"> {
  refusal: string;
  /** Whether the client will parse the answer as JSON. */
  structured: boolean;
  protectTools?: boolean;
}

/** A whole answer, or the data of one event. */
interface Piece {
  data: unknown;
  fields: Field[];
  isChanged: boolean;
}

interface HeldEvent extends Piece {
  event: EventSourceMessage;
  arrived: number;
}

/** Guards one answer, whole or streamed, and keeps what happened for the log. */
export class AnswerGuard {
  block: BlockReason | undefined;
  /** The fields that were emptied. */
  readonly removed = new Set<string>();
  /** The longest that any of the answer waited here. */
  heldMs = 0;
  readonly #dialect: Dialect;
  readonly #gate: Gate;
  readonly #settings: AnswerSettings;
  readonly #readPart = partReader();
  #erases = false;

  constructor(dialect: Dialect, gate: Gate, settings: AnswerSettings) {
    this.#dialect = dialect;
    this.#gate = gate;
    this.#settings = settings;
  }

  /** Returns the same object if the answer passes as it is. */
  async whole(answer: HttpAnswer): Promise<HttpAnswer> {
    const arrived = performance.now();
    const { status, text } = answer;
    const failed = status >= 400;
    const data = failed ? text : parseJson(text);
    if (data === undefined) throw new ProxyError(502, "unguardable_response", "The upstream's answer is not JSON.");
    let piece: Piece | undefined;
    await this.#guarded(() => {
      piece = this.#read(data, true);
      return this.#gate.push([piece.fields.flatMap(this.#readPart), "end"]);
    });
    this.heldMs = performance.now() - arrived;

    const json = (code: number, body: unknown): HttpAnswer => ({ status: code, text: JSON.stringify(body) });
    if (piece && !this.block) return this.#finish(piece) ? json(status, data) : answer;
    if (failed) {
      const message = "The upstream's error repeated protected text, so it was withheld.";
      return json(status, this.#dialect.errorBody(status, "error_withheld", message));
    }
    const blocked = this.#dialect.blockAnswer(data, this.#refusal());
    const error = this.#blockError();
    return error ? json(400, { ...objectOf(blocked), ...error }) : json(status, blocked);
  }

  /** Guards server-sent events. Leaving the loop early, as a block does, cancels the source. */
  async *stream(source: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
    const parse = eventParser();
    const blocker = this.#dialect.streamBlocker();
    const held: HeldEvent[] = [];
    let [sent, heldChars, lastOutput, newline] = [0, 0, performance.now(), "\n"];

    const step = async (chunk?: Uint8Array): Promise<string> => {
      const arrived = performance.now();
      let output = "";
      const released = await this.#guarded(() => {
        const batch = parse(chunk);
        const inputs: GateInput[] = [];
        newline = batch.newline;
        // The upstream's own comments are not read, so they are not passed on.
        if (batch.hasComment) output = this.#dialect.keepAlive;
        for (const event of batch.events) {
          const data = parseJson(event.data) ?? event.data;
          const piece = this.#read(data, false);
          const input: TextDelta[] = piece.fields.flatMap(this.#readPart);
          if (blocker.leavesOpen(data)) input.push(LEAVES_OPEN);
          if (event.event && !EVENT_NAME.test(event.event))
            input.push({ channel: "answer", strand: "event", text: event.event });
          held.push(Object.assign(piece, { event, arrived }));
          heldChars += event.data.length;
          inputs.push(input);
          if (this.#dialect.isLast(data)) inputs.push("end");
        }
        if (heldChars > MAX_HELD_CHARS) throw new RangeError("Too much of the answer is held back.");
        if (!chunk) inputs.push("end");
        return inputs.length > 0 ? this.#gate.push(inputs) : { released: sent };
      });

      const now = performance.now();
      for (const piece of held.splice(0, Math.max(0, released - sent))) {
        const { event, data } = piece;
        output += serialise(this.#finish(piece) ? { ...event, data: JSON.stringify(data) } : event, newline);
        blocker.sent(data);
        sent += 1;
        heldChars -= event.data.length;
        this.heldMs = Math.max(this.heldMs, now - piece.arrived);
      }
      if (output === "" && held.length > 0 && now - lastOutput > KEEP_ALIVE_MS) output = this.#dialect.keepAlive;
      if (output !== "") lastOutput = now;
      return output;
    };

    let output = "";
    for await (const chunk of source) {
      output = await step(chunk);
      if (this.block) break;
      if (output !== "") yield output;
    }
    if (!this.block) output = await step();
    if (this.block) {
      const withheld = held.map(({ data }) => data);
      const ending = blocker.block(this.#refusal(), withheld);
      const error = this.#blockError();
      // A client reads nothing after the last event.
      if (error) ending.splice(-1, 0, { event: "type" in error ? "error" : undefined, data: error });
      for (const { event, data } of ending) {
        output += serialise({ event, data: typeof data === "string" ? data : JSON.stringify(data) }, newline);
      }
    }
    yield output;
  }

  close(): void {
    this.#gate.close();
  }

  /** What is not JSON, such as a `ping`, is read as plain text. */
  #read(data: unknown, whole: boolean): Piece {
    const { fields, removed } = read(whole ? this.#dialect.answer : this.#dialect.event, data, whole);
    removed.push(...(this.#dialect.emptyEchoes?.(data, this.#settings.protectTools) ?? []));
    for (const name of removed) this.removed.add(name);
    return { data, fields, isChanged: removed.length > 0 };
  }

  /** Erases the reasoning of a piece that is about to go out, if that leaked. Returns whether the piece has changed. */
  #finish({ fields, isChanged }: Piece): boolean {
    const erased = this.#erases ? fields.filter(({ erase }) => erase) : [];
    for (const { erase } of erased) erase?.();
    return isChanged || erased.length > 0;
  }

  /** Returns how many events may go out. An answer that cannot be read is blocked. */
  async #guarded(push: () => GateState | Promise<GateState>): Promise<number> {
    try {
      const { released, block, erases } = await push();
      if (erases) this.removed.add("reasoning");
      this.#erases ||= erases === true;
      this.block = block;
      return released;
    } catch {
      this.block = UNREADABLE;
      return 0;
    }
  }

  /** The rule and the line would tell an attacker what to ask for next, so they go only to the log. */
  #refusal(): Refusal {
    const { refusal, endsNormally } = this.#settings;
    return { text: refusal, reason: { reason: this.block?.reason }, endsNormally };
  }

  /** A client that expects JSON would fail on the refusal with no word of why. */
  #blockError(): object | undefined {
    const { refusal, structured } = this.#settings;
    return structured ? this.#dialect.errorBody(400, "content_filter", blockedMessage(refusal)) : undefined;
  }
}
