import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import { swapValues } from "../core/mask.js";
import type { Exchange } from "../guard/http/exchange.js";
import { handle } from "../guard/http/handler.js";
import { errorResponse, ProxyError } from "../guard/http/proxy-error.js";
import { proxyRouteOf, upstreamLocator } from "../guard/http/routes.js";
import { createMemory } from "../guard/http/stored.js";
import { type Rules, workSettings } from "../guard/http/work.js";
import { METRICS_CONTENT_TYPE, Metrics, type RequestEntry } from "./metrics.js";
import { openThreads, type Threads } from "./threads.js";
import { type UploadLimits, Uploads } from "./uploads.js";
import { connect, forwarded, requestClass, tunnel } from "./upstream.js";

const UNKNOWN_PROMPT =
  "A request has a system prompt that --prompt does not hold. It is protected too, with the same rules. If it is " +
  "another app's, add it to that file, or move the rules to `policy` in the configuration. This is said only once.";

export interface ProxyOptions extends ProxySettings {
  host: string;
  port: number;
  /** Called once a request, with no key, prompt or answer. */
  onRequest?(entry: RequestEntry): void;
  onNotice?(message: string): void;
}

export interface RunningProxy {
  url: string;
  /** The version of the rules in force. */
  readonly rules: string;
  /** Applies to the requests that arrive from now on. If it throws, nothing has changed. */
  reload(settings: ProxySettings): void;
  /** Takes no new request, and gives those in flight some time to end. */
  close(): Promise<void>;
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const [memory, uploads, metrics] = [createMemory(), new Uploads(), new Metrics()];
  const inFlight = new Set<Promise<void>>();
  const tunnels = new Set<Duplex>();
  const load = rulesLoader();
  let rules = load(options);
  let [isClosing, hasWarned] = [false, false];

  /** Returns the function that logs the request once it has ended. */
  function begin({ headers }: IncomingMessage): (ending: Omit<RequestEntry, "ms" | "rules">) => void {
    const [started, id] = [performance.now(), headers["x-request-id"]];
    const begun = { requestId: id && rules.loggable(String(id)), rules: rules.version };
    return (ending) => {
      const entry = { ...begun, ...ending, ms: Math.round(performance.now() - started) };
      metrics.record(entry);
      options.onRequest?.(entry);
    };
  }

  /** Settles when the client has its answer and the guard has read it. */
  async function serve(request: IncomingMessage, path: string, response: ServerResponse): Promise<void> {
    const [{ method = "" }, log, { send, write }] = [request, begin(request), connect(response)];
    const given = { method, url: rules.locate(request.url).href, headers: new Headers(forwarded(request.headers)) };
    const upload = uploads.read.bind(uploads, request, rules);
    const route = proxyRouteOf(method, path);
    const exchange: Exchange = { request: given, upload, route, rules, memory, send, outcome: {} };
    try {
      await write(await handle(exchange));
    } catch {
      // A stream that has begun is broken off, so that it cannot pass for a whole answer.
      const hasBegun = response.headersSent || response.destroyed;
      exchange.outcome.error = hasBegun ? "connection_closed" : "guard_failed";
      if (hasBegun) response.destroy();
      else await write(errorResponse(route.dialect, new ProxyError(500, "guard_failed", "The guard failed.")));
    }
    await exchange.monitoring;
    uploads.release(request);
    if (exchange.isUnknownPrompt && !hasWarned) options.onNotice?.(UNKNOWN_PROMPT);
    hasWarned ||= exchange.isUnknownPrompt === true;
    log({ route: route.name, status: response.statusCode, ...exchange.outcome });
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.replace(/\?.*/s, "") ?? "";
    const line = `${request.method} ${path}`;
    if (line === "GET /health" || line === "GET /healthz") {
      const health = { status: "ok", rules: rules.version };
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(health));
    } else if (line === "GET /metrics") {
      const text = await metrics.text(uploads.bufferedBytes, rules.version);
      response.writeHead(200, { "content-type": METRICS_CONTENT_TYPE }).end(text);
    } else await serve(request, path, response);
    if (isClosing) request.socket?.end();
  }

  // A tunnel cannot be sealed.
  const ProxyRequest = requestClass(() => Boolean(rules.monitor) && !rules.seals);
  const server = createServer({ IncomingMessage: ProxyRequest }, (request, response) => {
    const answering = answer(request, response).finally(() => inFlight.delete(answering));
    inFlight.add(answering);
  }).on("upgrade", async (request, socket, head) => {
    const log = begin(request);
    tunnels.add(socket.once("close", () => tunnels.delete(socket)));
    // A malformed HTTPS_PROXY throws, which must end this connection alone.
    const status = await tunnel(rules.locate(request.url), request, socket, head).catch(() => socket.destroy() && 502);
    log({ route: "WebSocket", status, wouldRefuse: "unguarded_route" });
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
    get rules() {
      return rules.version;
    },
    reload(settings) {
      const { work } = rules;
      rules = load(settings);
      void Promise.all(inFlight).then(() => work.close());
    },
    async close() {
      isClosing = true;
      const cutOff = (): void => {
        server.closeAllConnections();
        for (const socket of tunnels) socket.destroy();
      };
      const deadline = setTimeout(cutOff, (rules.drainTimeout ?? 10) * 1000);
      await new Promise((resolve) => server.close(resolve));
      // A monitored answer is still being read after its client has it.
      await Promise.all(inFlight);
      clearTimeout(deadline);
      await rules.work.close();
    },
  };
}

const MAX_REQUEST_ID_CHARS = 200;

export interface ProxySettings extends Omit<Rules, "work">, UploadLimits {
  upstream: string;
  /** The seconds that requests in flight are given to end when the proxy closes. */
  drainTimeout?: number;
}

/** The settings in force. A request keeps those that it arrived under. */
interface ProxyRules extends ProxySettings {
  version: string;
  work: Threads;
  /** A request's address at the upstream. */
  locate(target?: string): URL;
  /** The caller chooses a request's id, so it could hold a secret, or characters that a terminal acts on. */
  loggable(id: string): string;
}

/** Returns the function that loads each set of rules. It throws if they are invalid. */
function rulesLoader(): (settings: ProxySettings) => ProxyRules {
  let [latest, count] = ["", 0];
  return (settings) => {
    const { policy = [], secrets = [], prompts = [], seals, strict, protectTools, guardTimeout = 30 } = settings;
    const locate = upstreamLocator(settings.upstream);
    const work = openThreads(workSettings(settings), guardTimeout * 1000);
    const values = [...secrets, ...(seals?.values ?? [])];
    // Node reads a header as Latin-1, whichever encoding the client wrote it in.
    const asRead = values.map((value) => Buffer.from(value).toString("latin1"));
    const hide = swapValues([...values, ...asRead], () => "[hidden]");

    // A guess could be checked against a digest of protected text, so the digest leaves that out, and changes are counted.
    const outline = policy.map((rule) => (rule.class === "public" ? rule : { ...rule, text: null, pattern: null }));
    const shown = JSON.stringify([outline, secrets.length, prompts.length, seals?.named, strict, protectTools]);
    const all = shown + JSON.stringify([policy, secrets, prompts, settings.public, settings.formats, seals?.values]);
    [latest, count] = [all, count + Number(all !== latest)];
    return {
      ...settings,
      work,
      version: `${createHash("sha256").update(shown).digest("hex").slice(0, 8)}.${count}`,
      locate,
      loggable: (id) =>
        hide(id)
          .replace(/[^ -~]/g, "?")
          .slice(0, MAX_REQUEST_ID_CHARS),
    };
  };
}
