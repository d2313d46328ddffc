import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { swapValues } from "../core/mask.js";
import { bodyOf, chunksOf, isEventStream } from "../guard/http/bodies.js";
import { type Exchange, Handler, type HandlerOptions } from "../guard/http/handler.js";
import { errorResponse, ProxyError } from "../guard/http/proxy-error.js";
import { proxyRouteOf, upstreamLocator } from "../guard/http/routes.js";
import type { Memory } from "../guard/http/stored.js";
import { Threads } from "./threads.js";
import type { UploadLimits, Uploads } from "./uploads.js";
import { forwarded, sender } from "./upstream.js";

const MAX_REQUEST_ID_CHARS = 200;

export interface GatewayOptions extends HandlerOptions, UploadLimits {
  upstream: string;
}

/** Joins Node's requests and responses to the handler, under one version of the rules. */
export class Gateway {
  readonly options: GatewayOptions;
  readonly #handler: Handler;
  readonly #locate: ReturnType<typeof upstreamLocator>;
  readonly #hide: (text: string) => string;
  #threads: Threads | undefined;

  constructor(options: GatewayOptions, memory: Memory) {
    const { upstream, secrets = [], seals, guardTimeout = 30 } = options;
    this.options = options;
    this.#locate = upstreamLocator(upstream);
    this.#handler = new Handler(
      options,
      (settings) => (this.#threads = new Threads(settings, guardTimeout * 1000)),
      memory,
    );
    const values = [...secrets, ...(seals?.values ?? [])];
    // Node reads a header as Latin-1, whichever encoding the client wrote it in.
    this.#hide = swapValues(
      [...values, ...values.map((value) => Buffer.from(value).toString("latin1"))],
      () => "[hidden]",
    );
  }

  /** Settles when the client has its answer and the guard has read it. */
  async serve(request: IncomingMessage, response: ServerResponse, uploads: Uploads): Promise<Exchange> {
    const { method = "", url: target = "" } = request;
    const hangUp = new AbortController();
    response.once("close", () => response.writableFinished || hangUp.abort());
    const url = this.locate(request);
    const send = sender(hangUp.signal, new URL(url));
    const exchange: Exchange = { route: proxyRouteOf(method, target.replace(/\?.*/s, "")), send, outcome: {} };
    const { options } = this;
    async function* upload(): AsyncGenerator<Uint8Array> {
      yield await uploads.read(request, options);
    }
    try {
      // A `Request` takes no password in its address.
      Object.assign(url, { username: "", password: "" });
      const body = method === "GET" || method === "HEAD" ? undefined : bodyOf(upload());
      const given = new Request(url, { method, headers: forwarded(request.headers), body, duplex: "half" });
      await write(await this.#handler.handle(given, exchange), response, hangUp.signal);
    } catch {
      // A stream that has begun is broken off, so that it cannot pass for a whole answer.
      const hasBegun = response.headersSent || response.destroyed;
      const failure = new ProxyError(500, hasBegun ? "connection_closed" : "guard_failed", "The guard failed.");
      exchange.outcome.error = failure.code;
      if (hasBegun) response.destroy();
      else await write(errorResponse(exchange.route.dialect, failure), response, hangUp.signal);
    }
    await exchange.monitoring;
    uploads.release(request);
    return exchange;
  }

  /** A request's address at the upstream. */
  locate({ url = "" }: IncomingMessage): URL {
    const [, path = "", query = ""] = /^([^?]*)\??(.*)/.exec(url) ?? [];
    return this.#locate(path, query);
  }

  /** The caller chooses a request's id, so it could hold a secret, or characters that a terminal acts on. */
  loggableId({ headers }: IncomingMessage): string | undefined {
    const id = headers["x-request-id"];
    return (
      id &&
      this.#hide(String(id))
        .replace(/[^ -~]/g, "?")
        .slice(0, MAX_REQUEST_ID_CHARS)
    );
  }

  async close(): Promise<void> {
    await this.#threads?.close();
  }
}

/** Reads no faster than the client does. */
export async function write(answer: Response, response: ServerResponse, hungUp: AbortSignal): Promise<void> {
  if (answer.status === 408) response.setHeader("connection", "close");
  for (const [name, value] of answer.headers) response.appendHeader(name, value);
  response.writeHead(answer.status);
  if (isEventStream(answer)) response.flushHeaders();
  for await (const chunk of chunksOf(answer)) {
    if (!response.write(chunk)) await once(response, "drain", { signal: hungUp });
  }
  response.end();
}
