import { once } from "node:events";
import { IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { type Duplex, pipeline, type Readable } from "node:stream";
import { systemCodeOf } from "../core/error.js";
import { isEventStream } from "../guard/http/bodies.js";
import type { Exchange } from "../guard/http/exchange.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import { dispatcherFor, type HttpHeaders, headersFor, streamRequest } from "../models/http/http-client.js";

/** They describe one connection or one encoding of the body, and each side of the proxy has its own. */
const NOT_FORWARDED =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|content-length|accept-encoding|alt-svc)$/;
const WITHOUT_BODY = [204, 205, 304];

/** The two sides of one exchange. A client that leaves cancels the calls to the upstream. */
export function connect(response: ServerResponse): Pick<Exchange, "send"> & { write(answer: Response): Promise<void> } {
  const hangUp = new AbortController();
  const { signal } = hangUp;
  response.once("close", () => response.writableFinished || hangUp.abort());
  return {
    async send(url, init) {
      const own = { ...Object.fromEntries(init.headers), "accept-encoding": "identity" };
      const { status, headers, body } = await streamRequest({ ...init, url, headers: own, signal }).catch(unreachable);
      // The reader gets the error too, but there may be none yet.
      body.on("error", () => undefined);
      return new Response(WITHOUT_BODY.includes(status) ? null : bodyOf(body), { status, headers: forwarded(headers) });
    },
    /** Reads no faster than the client does. */
    async write(answer) {
      if (answer.status === 408) response.setHeader("connection", "close");
      for (const [name, value] of answer.headers) response.appendHeader(name, value);
      response.writeHead(answer.status);
      if (isEventStream(answer)) response.flushHeaders();
      for await (const chunk of answer.body ?? [])
        if (!response.write(chunk)) await once(response, "drain", { signal });
      response.end();
    },
  };
}

/** All that has arrived is read as one chunk, and the guard passes its events together. */
function bodyOf(source: Readable): ReadableStream<Uint8Array> {
  const chunks = source[Symbol.asyncIterator]();
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const { value, done } = await chunks.next().catch(unreachable);
    return done ? controller.close() : controller.enqueue(value);
  };
  return new ReadableStream({ pull, cancel: () => void source.destroy() }, { highWaterMark: 0 });
}

/** Node would hand every offer of an upgrade to its listener, such as Java's of HTTP/2. This offers only WebSockets. */
export function requestClass(mayTunnel: () => boolean): typeof IncomingMessage {
  return class extends IncomingMessage {
    get upgrade(): boolean {
      return mayTunnel() && /^websocket$/i.test(this.headers.upgrade ?? "");
    }
    set upgrade(_offered: boolean) {}
  };
}

/** Joins a client's WebSocket to the upstream's, without reading it. Returns the status that the client got. */
export function tunnel(url: URL, request: IncomingMessage, client: Duplex, head: Buffer): Promise<number> {
  client.on("error", () => undefined);
  const headers = headersFor(url, { url, headers: Object.fromEntries(forwarded(request.headers)) });
  const offer = { origin: url.origin, path: url.pathname + url.search, method: "GET", headers, upgrade: "websocket" };
  return new Promise((resolve) => {
    const answer = (status: number, fields: [string, unknown][]): void => {
      const lines = fields.flatMap(([name, values]) => [values].flat().map((each) => `${name}: ${each}`));
      client.write([`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...lines, "", ""].join("\r\n"), "latin1");
      resolve(status);
    };
    let isDeclined = false;
    dispatcherFor(url, process.env).dispatch(offer, {
      onRequestStart: () => undefined,
      onRequestUpgrade(_, status, given, socket) {
        answer(status, Object.entries(given));
        socket.write(head);
        pipeline(client, socket, client, () => undefined);
      },
      onResponseStart(_, status, given) {
        isDeclined = true;
        answer(status, [...forwarded(given), ["connection", "close"]]);
      },
      onResponseData: (_, chunk) => client.write(chunk),
      onResponseEnd: () => client.resume().end(),
      onResponseError() {
        if (!isDeclined) answer(502, [["connection", "close"]]);
        client.resume().end();
      },
    });
  });
}

export function forwarded(headers: HttpHeaders): [string, string][] {
  return Object.entries(headers).flatMap(([name, values = []]) =>
    NOT_FORWARDED.test(name) ? [] : [values].flat().map((value): [string, string] => [name, value]),
  );
}

function unreachable(error: unknown): never {
  const cause = systemCodeOf(error) ?? "error";
  throw new ProxyError(502, "upstream_unreachable", `The upstream failed to answer (${cause}).`);
}
