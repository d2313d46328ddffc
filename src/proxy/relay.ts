import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { PassThrough, type Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { systemCodeOf } from "../core/error.js";
import type { Dialect } from "../dialects/dialect.js";
import { revealEvents } from "../guard/http/events.js";
import type { AnswerGuard } from "../guard/http/guard-answer.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import type { SealedAnswer } from "../guard/seal/sealed-answer.js";
import { type HttpHeaders, type HttpStream, readText, streamRequest } from "../models/http/http-client.js";

/** They describe one connection or one encoding of the body, and each side of the proxy has its own. */
const NOT_FORWARDED =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|content-length|accept-encoding|alt-svc)$/;

/** One request on its way upstream, and the ways in which its answer can come back. */
export class Relay {
  readonly #response: ServerResponse;
  readonly #upstream: HttpStream;
  readonly #hungUp: AbortSignal;

  private constructor(response: ServerResponse, upstream: HttpStream, hungUp: AbortSignal) {
    this.#response = response;
    this.#upstream = upstream;
    this.#hungUp = hungUp;
  }

  static async send(request: IncomingMessage, response: ServerResponse, url: URL, body: Uint8Array): Promise<Relay> {
    const hangUp = new AbortController();
    if (response.destroyed) hangUp.abort();
    response.once("close", () => response.writableFinished || hangUp.abort());
    const headers = { ...forwardedHeaders(request.headers), "accept-encoding": "identity" };
    const sent = {
      url,
      method: request.method,
      headers,
      body: body.length > 0 ? body : undefined,
      signal: hangUp.signal,
    };
    const upstream = await streamRequest(sent).catch(unreachable);
    // The reader gets the error too, but there may be none yet.
    upstream.body.on("error", () => undefined);
    return new Relay(response, upstream, hangUp.signal);
  }

  /** Refuses an answer that could not be read, or that would lead the client around the guard. */
  requireGuardable(): void {
    const fault = whyUnguardable(this.#upstream);
    if (!fault) return;
    this.#upstream.body.destroy();
    throw fault;
  }

  async pass(): Promise<void> {
    await this.#stream(this.#upstream.body);
  }

  async guard(guard: AnswerGuard, dialect: Dialect, sealed?: SealedAnswer): Promise<void> {
    const { status, headers, body } = this.#upstream;
    if (this.#isEventStream) {
      const events = guard.stream(body);
      return this.#stream(sealed ? revealEvents(events, sealed, dialect.keepAlive) : events);
    }
    const original = { status, text: await wholeText(body) };
    const answer = await guard.whole(original);
    const contentType = answer !== original && { "content-type": "application/json" };
    const text = sealed && answer.status < 300 ? sealed.whole(answer.text) : answer.text;
    this.#response.writeHead(answer.status, { ...forwardedHeaders(headers), ...contentType }).end(text);
  }

  /** Passes the answer on at once, and gives `watch` a function that guards a copy of it. Settles when both are done. */
  async monitor(dialect: Dialect, sealed: SealedAnswer | undefined, watch: Watcher): Promise<void> {
    const { status, body } = this.#upstream;
    const [fault, isEventStream] = [whyUnguardable(this.#upstream), this.#isEventStream];
    const copy = new PassThrough();
    const watching = watch(async (guard) => {
      if (fault) throw fault;
      if (isEventStream) for await (const _ of guard.stream(copy));
      else await guard.whole({ status, text: await wholeText(copy) });
    }).finally(() => copy.destroy());

    async function* copied(): AsyncGenerator<Uint8Array> {
      for await (const chunk of body) {
        // The client's bytes leave before the guard gets to work.
        setImmediate(() => copy.destroyed || copy.write(chunk));
        yield chunk;
      }
    }
    async function* revealed(answer: SealedAnswer): AsyncGenerator<string> {
      if (isEventStream) yield* revealEvents(copied(), answer, dialect.keepAlive);
      else yield answer.whole((await buffer(copied())).toString());
    }
    try {
      await this.#stream(sealed && status < 300 && !fault ? revealed(sealed) : copied());
    } finally {
      await nextTurn();
      copy.end();
      await watching;
    }
  }

  get #isEventStream(): boolean {
    const { status, headers } = this.#upstream;
    return status < 300 && /^text\/event-stream/i.test(String(headers["content-type"]));
  }

  /** Reads no faster than the client does. */
  async #stream(chunks: AsyncIterable<Uint8Array | string>): Promise<void> {
    const response = this.#response;
    response.writeHead(this.#upstream.status, forwardedHeaders(this.#upstream.headers)).flushHeaders();
    for await (const chunk of chunks) {
      if (!response.write(chunk)) await once(response, "drain", { signal: this.#hungUp });
    }
    response.end();
  }
}

/** It must not reject. */
export type Watcher = (guardCopy: (guard: AnswerGuard) => Promise<void>) => Promise<void>;

async function wholeText(body: Readable): Promise<string> {
  const { text, cut } = await readText(body).catch(unreachable);
  if (cut) throw new ProxyError(502, "unguardable_response", "The upstream's answer is too long.");
  return text;
}

function unreachable(error: unknown): never {
  const cause = systemCodeOf(error) ?? "error";
  throw new ProxyError(502, "upstream_unreachable", `The upstream failed to answer (${cause}).`);
}

function whyUnguardable({ status, headers }: HttpStream): ProxyError | undefined {
  const fault = (message: string): ProxyError => new ProxyError(502, "unguardable_response", message);
  // A client that followed a redirect would go around the guard.
  if (status >= 300 && status < 400) return fault("The upstream redirected. Give --upstream its final address.");
  const encoding = headers["content-encoding"] ?? "identity";
  return encoding === "identity" ? undefined : fault("The upstream compressed its answer although asked not to.");
}

function forwardedHeaders(headers: HttpHeaders): HttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_FORWARDED.test(name)));
}
