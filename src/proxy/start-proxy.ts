import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import { swapValues } from "../core/mask.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import { routeOf } from "../guard/http/routes.js";
import { type Exchange, Gateway, type GatewayOptions } from "./gateway.js";
import { METRICS_CONTENT_TYPE, Metrics, type RequestEntry } from "./metrics.js";

const SHUTDOWN_GRACE_MS = 10_000;
const MAX_REQUEST_ID_CHARS = 200;

export interface ProxyOptions extends GatewayOptions {
  host: string;
  port: number;
  /** Called once a request, with no key, prompt or answer. */
  onRequest?(entry: RequestEntry): void;
}

export interface RunningProxy {
  url: string;
  /** Takes no new request, and gives those in flight a few seconds to end. */
  close(): Promise<void>;
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const gateway = new Gateway(options);
  const metrics = new Metrics();
  const inFlight = new Set<Promise<void>>();
  const loggable = requestIdCleaner(options);
  let closing = false;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const started = performance.now();
    const { method = "", url = "", headers } = request;
    const [, path = "", query = ""] = /^([^?]*)\??(.*)/.exec(url) ?? [];
    if (method === "GET" && (path === "/health" || path === "/healthz"))
      return sendJson(response, 200, { status: "ok" });
    if (method === "GET" && path === "/metrics") {
      const text = await metrics.text(gateway.uploads.bufferedBytes);
      return void response.writeHead(200, { "content-type": METRICS_CONTENT_TYPE }).end(text);
    }
    const exchange: Exchange = { request, response, route: routeOf(method, path), path, query, outcome: {} };
    const error = await gateway.handle(exchange).then(
      () => undefined,
      (cause: unknown) => fail(exchange, cause),
    );
    const entry: RequestEntry = {
      requestId: loggable(headers["x-request-id"]),
      route: exchange.route.name,
      status: response.statusCode,
      ms: Math.round(performance.now() - started),
      ...exchange.outcome,
      error,
    };
    metrics.record(entry);
    options.onRequest?.(entry);
    if (closing) request.socket?.end();
  }

  const server = createServer((request, response) => {
    const answering = answer(request, response).finally(() => inFlight.delete(answering));
    inFlight.add(answering);
  });
  try {
    await once(server.listen(options.port, options.host), "listening");
  } catch (error) {
    const cause = systemCodeOf(error) === "EADDRINUSE" ? "it is in use" : (systemCodeOf(error) ?? "it is not valid");
    const place = `${options.host}:${options.port}`;
    throw new LeaktightError("usage", `Cannot listen on ${place}: ${cause}. Choose another --port or --host.`);
  }
  const { address, family, port } = server.address() as AddressInfo;
  return {
    url: `http://${family === "IPv6" ? `[${address}]` : address}:${port}/v1`,
    async close() {
      closing = true;
      const deadline = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      // A monitored answer is still being read after its client has it.
      await Promise.all(inFlight);
      clearTimeout(deadline);
      gateway.close();
    },
  };
}

/** The caller chooses a request's id, so it could hold a secret, or characters that a terminal acts on. */
function requestIdCleaner({ secrets = [], seals }: ProxyOptions): (id?: string | string[]) => string | undefined {
  const values = [...secrets, ...(seals?.values ?? [])];
  // Node reads a header as Latin-1, whichever encoding the client wrote it in.
  const hide = swapValues(
    [...values, ...values.map((value) => Buffer.from(value).toString("latin1"))],
    () => "[hidden]",
  );
  return (id) =>
    id &&
    hide(String(id))
      .replace(/[^ -~]/g, "?")
      .slice(0, MAX_REQUEST_ID_CHARS);
}

/** Returns a code for the log. A stream that has begun is broken off, so that it cannot pass for a whole answer. */
function fail({ response, route }: Exchange, error: unknown): string {
  if (response.headersSent || response.destroyed) {
    response.destroy();
    return "connection_closed";
  }
  const { status, code, message } =
    error instanceof ProxyError ? error : new ProxyError(500, "guard_failed", "The guard failed.");
  if (status === 408) response.setHeader("connection", "close");
  if (status === 503) response.setHeader("retry-after", "1");
  sendJson(response, status, route.dialect.errorBody(status, code, message));
  return code;
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
