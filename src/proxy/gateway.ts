import type { IncomingMessage, ServerResponse } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { DEFAULT_REFUSAL } from "../guard/block.js";
import type { BlockReason, GateSettings } from "../guard/http/counting-gate.js";
import { AnswerGuard } from "../guard/http/guard-answer.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import type { ReadSettings } from "../guard/http/read-request.js";
import { type Route, upstreamLocator } from "../guard/http/routes.js";
import { sealContent } from "../guard/seal/seal-prompt.js";
import { SealedAnswer } from "../guard/seal/sealed-answer.js";
import { BodyReader } from "./body-reader.js";
import { GateHost, IsolatedGate } from "./isolated-gate.js";
import { Relay } from "./relay.js";
import { type UploadLimits, Uploads } from "./uploads.js";

export interface GatewayOptions extends GateSettings, ReadSettings, UploadLimits {
  upstream: string;
  refusal?: string;
  buffered?: boolean;
  strict?: boolean;
  /** Passes everything on, and only reports what would have been blocked or refused. */
  monitor?: boolean;
  /** The seconds that the guard may spend on one step of an answer. */
  guardTimeout?: number;
  onNotice?(message: string): void;
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  route: Route;
  path: string;
  query: string;
  /** Filled in as the exchange goes on, so that it holds when the exchange fails. */
  outcome: ExchangeOutcome;
}

/** Nothing in it was written by the caller or the model. */
export interface ExchangeOutcome {
  blocked?: BlockReason;
  wouldBlock?: BlockReason;
  /** The code of the error that `monitor` spared the caller. The answer was not read. */
  wouldRefuse?: string;
  /** There was no prompt and no secret to protect. */
  unprotected?: true;
  removed?: string[];
  wouldRemove?: string[];
  /** The time taken to read the request, and the longest that any of the answer was held. */
  addedMs?: number;
}

const UNGUARDED_ROUTE =
  "The proxy cannot guard this route. It guards Chat Completions, Responses, Messages and generateContent.";
const UNKNOWN_PROMPT =
  "A request has a system prompt that --prompt does not hold. It is protected too, with the same rules. If it is " +
  "another app's, add it to that file, or move the rules to `policy` in the configuration. This is said only once.";

/**
 * Takes a request from the caller to the upstream, and its answer back through the guard. A request is sealed before the
 * guard reads it, and values go back into an answer after it has passed, so the guard meets only placeholders.
 */
export class Gateway {
  readonly uploads: Uploads;
  readonly #options: GatewayOptions;
  readonly #bodies: BodyReader;
  readonly #host: GateHost;
  readonly #locate: ReturnType<typeof upstreamLocator>;
  #hasWarned = false;

  constructor(options: GatewayOptions) {
    const { seals, prompts, protectTools, formats, guardTimeout = 30 } = options;
    const { secrets, public: open, policy, readable } = seals ? sealContent(options, seals) : options;
    this.uploads = new Uploads(options);
    this.#options = options;
    this.#bodies = new BodyReader({ prompts: seals ? prompts?.map(seals.hide) : prompts, protectTools, seals });
    this.#host = new GateHost({ secrets, public: open, policy, readable, formats }, guardTimeout * 1000);
    this.#locate = upstreamLocator(options.upstream);
  }

  async handle(exchange: Exchange): Promise<void> {
    try {
      await (this.#options.monitor ? this.#monitor(exchange) : this.#enforce(exchange));
    } finally {
      this.uploads.release(exchange.request);
    }
  }

  close(): void {
    this.#bodies.close();
    this.#host.threads.close();
  }

  async #enforce(exchange: Exchange): Promise<void> {
    const { route, outcome } = exchange;
    if (route.handling === "refused") throw new ProxyError(404, "unguarded_route", UNGUARDED_ROUTE);
    const uploaded = await this.uploads.read(exchange.request);
    const arrived = performance.now();
    const body = await this.#seal(exchange, uploaded);
    const guard = route.handling === "guarded" ? await this.#guardFor(exchange, body) : undefined;
    const readingMs = performance.now() - arrived;
    const relay = await this.#send(exchange, body);
    relay.requireGuardable();
    if (!guard) return relay.pass();
    try {
      await relay.guard(guard, route.dialect, this.#sealedAnswer(route));
    } finally {
      guard.close();
      outcome.blocked = guard.block;
      if (guard.removed.size > 0) outcome.removed = [...guard.removed];
      outcome.addedMs = Math.round(readingMs + guard.heldMs);
    }
  }

  async #monitor(exchange: Exchange): Promise<void> {
    const { route, outcome } = exchange;
    const body = await this.#seal(exchange, await this.uploads.read(exchange.request));
    if (route.handling === "refused") outcome.wouldRefuse = "unguarded_route";
    const relay = await this.#send(exchange, body);
    if (route.handling !== "guarded") return relay.pass();
    await relay.monitor(route.dialect, this.#sealedAnswer(route), async (guardCopy) => {
      let guard: AnswerGuard | undefined;
      try {
        await nextTurn();
        guard = await this.#guardFor(exchange, body);
        await guardCopy(guard);
        outcome.wouldBlock = guard.block;
        if (guard.removed.size > 0) outcome.wouldRemove = [...guard.removed];
      } catch (error) {
        outcome.wouldRefuse = error instanceof ProxyError ? error.code : "guard_failed";
      } finally {
        guard?.close();
      }
    });
  }

  async #seal({ request, route }: Exchange, body: Uint8Array): Promise<Uint8Array> {
    if (!this.#options.seals || body.length === 0) return body;
    if ((request.headers["content-encoding"] ?? "identity") !== "identity") {
      throw new ProxyError(415, "compressed_request", "A compressed request cannot be sealed. Send it uncompressed.");
    }
    return (await this.#bodies.run("seal", route.dialect, body)) ?? body;
  }

  #sealedAnswer({ dialect }: Route): SealedAnswer | undefined {
    const { seals } = this.#options;
    return seals && new SealedAnswer(dialect, seals);
  }

  #send({ request, response, path, query }: Exchange, body: Uint8Array): Promise<Relay> {
    return Relay.send(request, response, this.#locate(path, query), body);
  }

  async #guardFor({ route: { dialect }, outcome }: Exchange, body: Uint8Array): Promise<AnswerGuard> {
    const { secrets = [], buffered, strict, refusal = DEFAULT_REFUSAL, onNotice } = this.#options;
    const { prompt, isUnknownPrompt, context, contextChars, structured } = await this.#bodies.run(
      "read",
      dialect,
      body,
    );
    if (isUnknownPrompt && !this.#hasWarned) onNotice?.(UNKNOWN_PROMPT);
    this.#hasWarned ||= isUnknownPrompt;
    if (secrets.length === 0 && !/\S/.test(prompt)) outcome.unprotected = true;
    const gate = new IsolatedGate(this.#host, { prompt, options: { ...context, buffered, strict } }, contextChars);
    return new AnswerGuard(dialect, gate, { text: refusal, structured });
  }
}
