import { objectOf, parseJson } from "../../core/json.js";
import type { ApiEvent, Refusal } from "../../dialects/dialect.js";
import { type Field, read } from "../../dialects/shape.js";
import { type Block, blockedMessage, DEFAULT_REFUSAL, LEAVES_OPEN } from "../gate/block.js";
import type { Gate, GateState } from "../gate/gate.js";
import { Passage, type Piece } from "../gate/guard-stream.js";
import { meaningGate } from "../gate/meaning-gate.js";
import { partReader } from "../gate/part-reader.js";
import { isEventStream, mapEvents, wholeText, withBody } from "./bodies.js";
import type { Joined } from "./conversation.js";
import type { BlockReason, Exchange } from "./exchange.js";
import { unguardable } from "./proxy-error.js";
import type { GuardedRequest } from "./read-request.js";

const MAX_HELD_CHARS = 64 * 1024 * 1024;
/** How every API names its events. Any other name is read. */
const EVENT_NAME = /^[a-z_.]*$/;
const WITHHELD = "The upstream's error repeated protected text, so it was withheld.";

/** What is known of a request before its answer is read. */
export type Admitted = GuardedRequest & Pick<Joined, "recorder">;

interface ApiPiece extends Piece<ApiEvent> {
  fields: Field[];
  chars: number;
  arrived: number;
}

/** What the client may get of an answer. Once that has been read, the exchange's outcome and `onBlock` know why. */
export async function guardAnswer(exchange: Exchange, admitted: Admitted, answer: Response): Promise<Response> {
  const { request, route, rules, outcome } = exchange;
  const { dialect } = route;
  const { monitor, refusal = DEFAULT_REFUSAL } = rules;
  const { structured, protectTools, recorder } = admitted;
  const whole = isEventStream(answer) ? undefined : await readWhole(answer);
  const [readPart, blocker] = [partReader(), dialect.streamBlocker()];
  const passage = new Passage<ApiPiece>(gateFor(exchange, admitted), rules);
  /** The fields that were emptied. */
  const removed = new Set<string>();
  let [heldChars, longestHeldMs] = [0, 0];

  /** What is not JSON, such as a `ping`, is read as plain text. */
  function pieceOf(event: ApiEvent, arrived: number): ApiPiece {
    const { data, event: name = "", text: { length: chars } = "" } = event;
    const { fields, removed: emptied } = read(whole ? dialect.answer : dialect.event, data, Boolean(whole));
    for (const field of emptied.concat(dialect.emptyEchoes?.(data, protectTools) ?? [])) {
      removed.add(field);
      event.text = undefined;
    }
    const deltas = fields.flatMap(readPart);
    if (blocker.leavesOpen(data)) deltas.push(LEAVES_OPEN);
    if (!EVENT_NAME.test(name)) deltas.push({ channel: "answer", strand: "event", text: name });
    heldChars += chars;
    if (heldChars > MAX_HELD_CHARS) throw new RangeError("Too much of the answer is held back.");
    return { event, deltas, isLast: dialect.isLast(data), fields, chars, arrived };
  }

  /** Returns the events that may go out, without their reasoning if that has leaked. */
  async function pass(eventsOf: () => ApiEvent[], isEnd: boolean): Promise<ApiEvent[]> {
    const arrived = performance.now();
    const released = await passage.pass(() => eventsOf().map((event) => pieceOf(event, arrived)), isEnd);
    longestHeldMs = Math.max(longestHeldMs, performance.now() - (released[0]?.arrived ?? arrived));
    if (passage.state.erases) removed.add("reasoning");
    return released.map(({ event, fields, chars }) => {
      for (const { erase } of removed.has("reasoning") ? fields : []) {
        erase?.();
        if (erase) event.text = undefined;
      }
      heldChars -= chars;
      blocker.sent(event.data);
      return event;
    });
  }

  /** The rule and the line would tell an attacker what to ask for next, so they go only to the log. */
  function refusalOf({ reason }: Block): Refusal {
    // OpenAI's `runTools` throws on `content_filter`, so its user would never see the refusal.
    const endsNormally = request.headers.get("x-stainless-helper-method") === "runTools";
    return { text: refusal, reason: { reason }, endsNormally };
  }
  // A client that expects JSON would fail on the refusal with no word of why.
  const blockError = structured ? dialect.errorBody(400, "content_filter", blockedMessage(refusal)) : undefined;

  async function passEvents(eventsOf: () => ApiEvent[], isEnd: boolean): Promise<ApiEvent[]> {
    const events = await pass(eventsOf, isEnd);
    if (passage.block) {
      const withheld = passage.held.map(({ event }) => event.data);
      events.push(...blocker.block(refusalOf(passage.block), withheld));
      // A client reads nothing after the last event.
      if (blockError) events.splice(-1, 0, { event: "type" in blockError ? "error" : undefined, data: blockError });
    }
    for (const { data } of events) recorder?.streamed(data, passage.block !== undefined);
    return events;
  }

  function close(): void {
    passage.close();
    outcome[monitor ? "wouldBlock" : "blocked"] = reasonOf(passage.state);
    if (removed.size > 0) outcome[monitor ? "wouldRemove" : "removed"] = [...removed];
    if (!monitor) outcome.addedMs = Math.round((outcome.addedMs ?? 0) + longestHeldMs);
  }

  if (!whole) return mapEvents(answer, dialect, { pass: passEvents, isOver: () => Boolean(passage.block), close });
  await pass(() => [whole], true).finally(close);
  const { block } = passage;
  if (block && !answer.ok) return withJson(answer, dialect.errorBody(answer.status, "error_withheld", WITHHELD));
  const data = block ? dialect.blockAnswer(whole.data, refusalOf(block)) : whole.data;
  if (block && blockError) return withJson(answer, { ...objectOf(data), ...blockError }, 400);
  if (answer.ok) recorder?.answered(data, block !== undefined);
  return block || whole.text === undefined ? withJson(answer, data) : withBody(answer, whole.text);
}

function gateFor({ rules }: Exchange, { prompt, context }: GuardedRequest): Gate {
  const { buffered, strict, reasoningHidden, monitor, embedder, guardTimeout } = rules;
  const options = { ...context, buffered, strict, reasoningHidden, monitor };
  const wording = rules.work.openGate(prompt, options);
  const timeLimitMs = guardTimeout && guardTimeout * 1000;
  return embedder && /\S/.test(prompt) ? meaningGate(wording, embedder, { ...options, timeLimitMs }) : wording;
}

/** Why an answer was stopped, without the positions of its evidence. */
function reasonOf({ block, cause }: GateState): BlockReason | undefined {
  if (block?.reason !== "leak") return block && { reason: "error", cause };
  const { reason, channel, severity, rule, line, evidence } = block;
  const decoders = [...new Set(evidence.flatMap((each) => each.decoders))];
  return { reason, channel, severity, class: block.class, rule, line, decoders };
}

/** An error is read as plain text. */
async function readWhole(answer: Response): Promise<ApiEvent> {
  const text = await wholeText(answer);
  const data = answer.ok ? parseJson(text) : text;
  if (data === undefined) throw unguardable("The upstream's answer is not JSON.");
  return { data, text };
}

function withJson(answer: Response, data: unknown, status?: number): Response {
  const written = withBody(answer, JSON.stringify(data), status);
  written.headers.set("content-type", "application/json");
  return written;
}
