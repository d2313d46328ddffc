import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import { createMemory } from "../guard/http/stored.js";
import { Gateway, type GatewayOptions } from "./gateway.js";
import { METRICS_CONTENT_TYPE, Metrics, type RequestEntry } from "./metrics.js";
import { Uploads } from "./uploads.js";
import { requestClass, tunnel } from "./upstream.js";

const UNKNOWN_PROMPT =
  "A request has a system prompt that --prompt does not hold. It is protected too, with the same rules. If it is " +
  "another app's, add it to that file, or move the rules to `policy` in the configuration. This is said only once.";

export interface ProxySettings extends GatewayOptions {
  /** The seconds that requests in flight are given to end when the proxy closes. */
  drainTimeout?: number;
}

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
  const versionOf = versioner();
  let [gateway, rules, drainTimeout] = [new Gateway(options, memory), versionOf(options), options.drainTimeout];
  let [isClosing, hasWarned] = [false, false];

  /** Returns the function that logs the request once it has ended. */
  function begin(request: IncomingMessage): (ending: Omit<RequestEntry, "ms" | "rules">) => void {
    const [started, begun] = [performance.now(), { requestId: gateway.loggableId(request), rules }];
    return (ending) => {
      const entry = { ...begun, ...ending, ms: Math.round(performance.now() - started) };
      metrics.record(entry);
      options.onRequest?.(entry);
    };
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const line = `${request.method} ${request.url?.replace(/\?.*/s, "")}`;
    if (line === "GET /health" || line === "GET /healthz") {
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ status: "ok", rules }));
    } else if (line === "GET /metrics") {
      const text = await metrics.text(uploads.bufferedBytes, rules);
      response.writeHead(200, { "content-type": METRICS_CONTENT_TYPE }).end(text);
    } else {
      const log = begin(request);
      const { route, outcome, isUnknownPrompt = false } = await gateway.serve(request, response, uploads);
      if (isUnknownPrompt && !hasWarned) options.onNotice?.(UNKNOWN_PROMPT);
      hasWarned ||= isUnknownPrompt;
      log({ route: route.name, status: response.statusCode, ...outcome });
    }
    if (isClosing) request.socket?.end();
  }

  // A tunnel cannot be sealed.
  const ProxyRequest = requestClass(() => Boolean(gateway.options.monitor) && !gateway.options.seals);
  const server = createServer({ IncomingMessage: ProxyRequest }, (request, response) => {
    const answering = answer(request, response).finally(() => inFlight.delete(answering));
    inFlight.add(answering);
  }).on("upgrade", async (request, socket, head) => {
    const log = begin(request);
    tunnels.add(socket.once("close", () => tunnels.delete(socket)));
    const status = await tunnel(gateway.locate(request), request, socket, head);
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
      return rules;
    },
    reload(settings) {
      const old = gateway;
      gateway = new Gateway(settings, memory);
      [rules, drainTimeout] = [versionOf(settings), settings.drainTimeout];
      void Promise.all(inFlight).then(() => old.close());
    },
    async close() {
      isClosing = true;
      const cutOff = (): void => {
        server.closeAllConnections();
        for (const socket of tunnels) socket.destroy();
      };
      const deadline = setTimeout(cutOff, (drainTimeout ?? 10) * 1000);
      await new Promise((resolve) => server.close(resolve));
      // A monitored answer is still being read after its client has it.
      await Promise.all(inFlight);
      clearTimeout(deadline);
      await gateway.close();
    },
  };
}

/**
 * Returns the function that names each set of rules. A guess could be checked against a digest of protected text, so the
 * digest leaves that out, and a count of the changes follows it.
 */
function versioner(): (settings: ProxySettings) => string {
  let [latest, count] = ["", 0];
  return ({ policy = [], secrets = [], prompts = [], public: open, formats, seals, strict, protectTools }) => {
    const outline = policy.map((rule) => (rule.class === "public" ? rule : { ...rule, text: null, pattern: null }));
    const shown = JSON.stringify([outline, secrets.length, prompts.length, seals?.named, strict, protectTools]);
    const all = shown + JSON.stringify([policy, secrets, prompts, open, formats, seals?.values]);
    [latest, count] = [all, count + Number(all !== latest)];
    return `${createHash("sha256").update(shown).digest("hex").slice(0, 8)}.${count}`;
  };
}
