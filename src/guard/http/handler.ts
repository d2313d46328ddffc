import { messageOf } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import { createDetector } from "../../detect/create-detector.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import type { Dialect } from "../../dialects/dialect.js";
import { objectOf, objectsOf } from "../../dialects/json.js";
import { announce, type BlockOptions, DEFAULT_REFUSAL } from "../gate/block.js";
import type { BlockReason, GateInput, GateState } from "../gate/counting-gate.js";
import { embedRequest, MeaningGate } from "../gate/meaning-gate.js";
import { sealContent } from "../seal/seal-prompt.js";
import { SealedAnswer } from "../seal/sealed-answer.js";
import { bodyOf, bytesOf, chunksOf, copyOf, encodeJson, isEventStream, wholeText, withBody } from "./bodies.js";
import { Conversation, type Joined, joinCache, type Mending, rememberCreated } from "./conversation.js";
import { revealEvents } from "./events.js";
import { AnswerGuard, type HttpAnswer } from "./guard-answer.js";
import { errorResponse, ProxyError } from "./proxy-error.js";
import { type GuardedRequest, parseBody } from "./read-request.js";
import type { Route } from "./routes.js";
import { createMemory, type Memory, type Send, Stored } from "./stored.js";
import { type Work, type WorkSettings, workHere } from "./work.js";

export interface HandlerOptions extends WorkSettings, BlockOptions {
  buffered?: boolean;
  strict?: boolean;
  reasoningHidden?: boolean;
  /** Passes everything on, and only reports what would have been blocked or refused. */
  monitor?: boolean;
  /** Without it, only wording is compared. */
  embedder?: OpenEmbedder;
  /** The seconds that the guard may spend on one step of an answer. */
  guardTimeout?: number;
}

export interface Exchange {
  route: Route;
  /** Calls the upstream. */
  send: Send;
  /** Filled in as the exchange goes on. It is complete once the response has been read and `monitoring` has settled. */
  outcome: Outcome;
  monitoring?: Promise<void>;
  /** The guard was given prompts, and the request's own is like none of them. */
  isUnknownPrompt?: boolean;
}

/** Nothing in it was written by the caller or the model. */
export interface Outcome {
  blocked?: BlockReason;
  wouldBlock?: BlockReason;
  /** The code of an error that the guard answered with itself. */
  error?: string;
  /** The code of the error that `monitor` spared the caller. The answer was not read. */
  wouldRefuse?: string;
  /** There was no prompt and no secret to protect. */
  unprotected?: true;
  /** Some of what the vendor stores of the conversation could not be learned. */
  partialHistory?: true;
  removed?: string[];
  wouldRemove?: string[];
  /** The time taken to read the request, and the longest that any of the answer was held. */
  addedMs?: number;
}

/** What is known of a request before its answer is read. */
interface Reading {
  request: GuardedRequest & { endsNormally?: boolean };
  mended?: Uint8Array;
  conversation?: Conversation;
}

const UNGUARDED_ROUTE =
  "leaktight cannot guard this route. It guards Chat Completions, Responses, Messages and generateContent.";
const UNREADABLE = "The guard could not read the answer.";
const BUSY = "Too many answers are waiting for leaktight to compare their meaning. Try again shortly.";
const UNKNOWN_PROMPT =
  "leaktight cannot guard this request: its prompt is stored with the vendor, and could not be read from there. " +
  "Give the prompt to the proxy with --prompt, or to guardFetch as `system`.";

/**
 * Takes a request to the upstream, and its answer back through the guard. A request is sealed before the guard reads it,
 * and values go back into an answer after it has passed, so the guard meets only placeholders.
 */
export class Handler {
  readonly #options: HandlerOptions;
  readonly #work: Work;
  readonly #memory: Memory;

  constructor(options: HandlerOptions, workOf: (settings: WorkSettings) => Work = workHere, memory = createMemory()) {
    const { seals, protectTools, formats } = options;
    const { secrets, public: open, policy, readable } = seals ? sealContent(options, seals) : options;
    const prompts = seals ? options.prompts?.map(seals.hide) : options.prompts;
    // A bad rule or format is reported now, and does not block every answer later.
    createDetector({ system: "", secrets, public: open, policy }, { formats });
    this.#options = options;
    this.#work = workOf({ secrets, public: open, policy, readable, formats, prompts, protectTools, seals });
    this.#memory = memory;
  }

  /** What the guard refuses is answered in the API's shape. It rejects only as `send` does. */
  async handle(request: Request, exchange: Exchange): Promise<Response> {
    try {
      if (this.#options.monitor) return await this.#monitor(request, exchange);
      const answer = await this.#enforce(request, exchange);
      if (exchange.outcome.partialHistory) answer.headers.set("leaktight-warning", "partial_history");
      return answer;
    } catch (error) {
      if (!(error instanceof ProxyError)) throw error;
      exchange.outcome.error = error.code;
      return errorResponse(exchange.route.dialect, error);
    }
  }

  async #enforce(request: Request, exchange: Exchange): Promise<Response> {
    const { route, outcome } = exchange;
    if (route.handling === "refused") throw new ProxyError(404, "unguarded_route", UNGUARDED_ROUTE);
    const uploaded = await bytesOf(request);
    const arrived = performance.now();
    const body = await this.#seal(request, route, uploaded);
    const reading = route.handling === "guarded" ? await this.#read(request, exchange, body) : undefined;
    if (reading) outcome.addedMs = Math.round(performance.now() - arrived);
    const answer = await send(request, exchange, reading?.mended ?? body);
    const fault = whyUnguardable(answer);
    if (fault) {
      chunksOf(answer).cancel();
      throw fault;
    }
    if (!reading) return this.#relay(request, exchange, body, answer);

    const source = chunksOf(answer);
    if (isEventStream(answer))
      return this.#streamed(route, answer, this.#guardEvents(exchange, reading, source), source.cancel);
    const original = await wholeText(source);
    const { status, text } = await this.#guardWhole(exchange, reading, answer.status, original);
    const sealed = status < 300 ? this.#sealedAnswer(route) : undefined;
    const guarded = withBody(answer, sealed?.whole(text) ?? text, status);
    if (text !== original) guarded.headers.set("content-type", "application/json");
    return guarded;
  }

  /** Passes the answer on at once, and guards a copy of it. */
  async #monitor(request: Request, exchange: Exchange): Promise<Response> {
    const { route, outcome } = exchange;
    const body = await this.#seal(request, route, await bytesOf(request));
    if (route.handling === "refused") outcome.wouldRefuse = "unguarded_route";
    const answer = await send(request, exchange, body);
    if (route.handling !== "guarded") return this.#relay(request, exchange, body, answer);

    const fault = whyUnguardable(answer);
    const { passed, copy, end } = copyOf(chunksOf(answer));
    const watch = async (): Promise<void> => {
      // The client's bytes leave before the guard gets to work.
      await new Promise((resolve) => setTimeout(resolve));
      const reading = await this.#read(request, exchange, body);
      if (fault) throw fault;
      if (isEventStream(answer)) for await (const _ of this.#guardEvents(exchange, reading, copy));
      else await this.#guardWhole(exchange, reading, answer.status, await wholeText(copy));
    };
    exchange.monitoring = watch().catch((error: unknown) => {
      copy.cancel();
      outcome.wouldRefuse = error instanceof ProxyError ? error.code : "guard_failed";
    });
    if (!answer.body) end();
    const sealed = answer.ok && !fault ? this.#sealedAnswer(route) : undefined;
    if (!sealed) return withBody(answer, bodyOf(passed, end));
    if (isEventStream(answer)) return this.#streamed(route, answer, passed, end);
    return withBody(answer, sealed.whole(await new Response(bodyOf(passed)).text()));
  }

  async #relay(request: Request, exchange: Exchange, body: Uint8Array, answer: Response): Promise<Response> {
    const { handling } = exchange.route;
    const isEmptied = handling === "emptied" && !this.#options.monitor;
    if (!(isEmptied || handling === "remembered") || !answer.ok || whyUnguardable(answer)) return answer;
    if (this.#options.monitor && isEventStream(answer)) return answer;
    const text = await answer.text();
    const data = objectOf(parseJson(text));
    // Mistral's conversations have the same paths as OpenAI's, and answer with the model's text.
    if (!this.#options.monitor && (data.outputs || isEventStream(answer))) {
      throw new ProxyError(502, "unguardable_response", UNGUARDED_ROUTE);
    }
    if (isEmptied) {
      const holdsText = data.instructions || objectsOf(data.output).length > 0;
      return withBody(answer, holdsText ? JSON.stringify({ ...data, instructions: null, output: [] }) : text);
    }
    const [given, stored] = [parseBody(body), await Stored.open(this.#memory, request, exchange.send)];
    if (given) rememberCreated(stored, new URL(request.url).pathname, given, data);
    return withBody(answer, text);
  }

  async #seal({ headers }: Request, { dialect }: Route, body: Uint8Array): Promise<Uint8Array> {
    if (!this.#options.seals || body.length === 0) return body;
    if ((headers.get("content-encoding") ?? "identity") !== "identity") {
      throw new ProxyError(415, "compressed_request", "A compressed request cannot be sealed. Send it uncompressed.");
    }
    return (await this.#work.run("seal", dialect.id, body)) ?? body;
  }

  #streamed(route: Route, answer: Response, events: AsyncIterable<Uint8Array | string>, cancel: () => void): Response {
    const sealed = this.#sealedAnswer(route);
    return withBody(answer, bodyOf(sealed ? revealEvents(events, sealed, route.dialect.keepAlive) : events, cancel));
  }

  #sealedAnswer({ dialect }: Route): SealedAnswer | undefined {
    const { seals } = this.#options;
    return seals && new SealedAnswer(dialect, seals);
  }

  /** Reads the request together with what the vendor stores of its conversation. */
  async #read(request: Request, exchange: Exchange, body: Uint8Array): Promise<Reading> {
    const { dialect } = exchange.route;
    const { prompts = [], secrets = [] } = this.#options;
    const isRetrieval = request.method === "GET";
    const own = await this.#work.run("read", dialect.id, isRetrieval ? encodeJson({ input: [] }) : body);
    const isStored = dialect.id === "responses" || own.cache !== undefined;
    const stored = isStored ? await Stored.open(this.#memory, request, exchange.send) : undefined;
    const conversation = stored && dialect.id === "responses" ? new Conversation(stored) : undefined;
    let joined: Joined = {};
    if (conversation && isRetrieval)
      joined = await conversation.retrieve(new URL(request.url).pathname.replace(/.*\//, ""));
    else if (conversation) joined = await conversation.join(parseBody(body) ?? {}, this.#mending(dialect));
    else if (stored && own.cache) joined = joinCache(stored, own.cache, parseBody(body) ?? {});

    const { whole, mended, lacks } = joined;
    const read = whole ? await this.#work.run("read", dialect.id, encodeJson(whole)) : own;
    const hasPrompt = /\S/.test(read.prompt);
    if (lacks && prompts.length === 0 && (lacks === "prompt" || !hasPrompt)) {
      throw new ProxyError(stored?.isUnavailable ? 503 : 400, "unknown_prompt", UNKNOWN_PROMPT);
    }
    if (hasPrompt) await this.#admit(read);
    if (lacks) exchange.outcome.partialHistory = true;
    if (secrets.length === 0 && !hasPrompt) exchange.outcome.unprotected = true;
    exchange.isUnknownPrompt = read.isUnknownPrompt;
    // OpenAI's `runTools` throws on `content_filter`, so its user would never see the refusal.
    const endsNormally = request.headers.get("x-stainless-helper-method") === "runTools";
    return { request: { ...read, endsNormally }, mended: mended && encodeJson(mended), conversation };
  }

  /** Refuses a request whose answer could not be compared, and otherwise embeds it while the upstream works. */
  async #admit({ context }: GuardedRequest): Promise<void> {
    const embedder = await this.#options.embedder?.().catch((error: unknown) => {
      // A monitored answer goes on to its gate, which reports the failure.
      if (!this.#options.monitor) throw new ProxyError(500, "no_embedding_model", messageOf(error));
      return undefined;
    });
    if (embedder?.isFull?.()) throw new ProxyError(503, "guard_busy", BUSY);
    if (embedder) embedRequest(embedder, { ...context, strict: this.#options.strict });
  }

  #mending(dialect: Dialect): Mending | undefined {
    const { monitor, refusal = DEFAULT_REFUSAL } = this.#options;
    const blocks: Mending["blocks"] = async (whole, output) => {
      const { guard } = this.#guardFor(dialect, await this.#work.run("read", dialect.id, encodeJson(whole)));
      await guard.whole({ status: 200, text: JSON.stringify({ output }) }).finally(() => guard.close());
      return guard.block !== undefined;
    };
    return monitor ? undefined : { refusal, blocks };
  }

  async *#guardEvents(exchange: Exchange, reading: Reading, source: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
    const { guard, report } = this.#guardFor(exchange.route.dialect, reading.request);
    const events = guard.stream(source);
    try {
      yield* reading.conversation?.follow(events, () => guard.block !== undefined) ?? events;
    } finally {
      report(exchange.outcome);
    }
  }

  async #guardWhole(exchange: Exchange, reading: Reading, status: number, text: string): Promise<HttpAnswer> {
    const { guard, report } = this.#guardFor(exchange.route.dialect, reading.request);
    const answer = await guard.whole({ status, text }).finally(() => report(exchange.outcome));
    if (status < 300) reading.conversation?.answered(parseJson(answer.text), guard.block !== undefined);
    return answer;
  }

  /** `report` closes the guard, and tells the log and `onBlock` what it did. */
  #guardFor(dialect: Dialect, request: Reading["request"]): { guard: AnswerGuard; report(outcome: Outcome): void } {
    const { buffered, strict, reasoningHidden, monitor, refusal = DEFAULT_REFUSAL } = this.#options;
    const { prompt, context, structured, protectTools, endsNormally } = request;
    const options = { ...context, buffered, strict, reasoningHidden, monitor };
    const { embedder, guardTimeout } = this.#options;
    const wording = this.#work.openGate({ prompt, options });
    const timeLimitMs = guardTimeout && guardTimeout * 1000;
    const gate =
      embedder && /\S/.test(prompt) ? new MeaningGate(wording, embedder, { ...options, timeLimitMs }) : wording;
    let last: GateState | undefined;
    const push = async (inputs: readonly GateInput[]): Promise<GateState> => {
      last = await gate.push(inputs);
      // A monitored answer is read to its end, and remembered as the client got it.
      return monitor ? { released: Infinity, erases: last.erases } : last;
    };
    const settings = { refusal, structured, protectTools, endsNormally };
    const guard = new AnswerGuard(dialect, { push, close: () => gate.close() }, settings);
    const report = (outcome: Outcome): void => {
      guard.close();
      const reason = monitor ? (last?.block ?? guard.block) : guard.block;
      outcome[monitor ? "wouldBlock" : "blocked"] = reason;
      if (guard.removed.size > 0) outcome[monitor ? "wouldRemove" : "removed"] = [...guard.removed];
      if (!monitor) outcome.addedMs = Math.round((outcome.addedMs ?? 0) + guard.heldMs);
      if (reason) announce(last?.found ?? { reason: "error", error: new Error(UNREADABLE) }, this.#options);
    };
    return { guard, report };
  }
}

function send({ url, method, headers }: Request, exchange: Exchange, body: Uint8Array): Promise<Response> {
  const sent = new Headers(headers);
  sent.delete("content-length");
  return exchange.send(new URL(url), { method, headers: sent, body: body.length > 0 ? body : undefined });
}

function whyUnguardable({ status, headers }: Response): ProxyError | undefined {
  const fault = (message: string): ProxyError => new ProxyError(502, "unguardable_response", message);
  // A client that followed a redirect would go around the guard.
  if (status >= 300 && status < 400) return fault("The upstream redirected. Give its final address.");
  const encoding = headers.get("content-encoding") ?? "identity";
  return encoding === "identity" ? undefined : fault("The upstream compressed its answer although asked not to.");
}
