import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { LeaktightError } from "../core/error.js";
import { type JsonObject, objectOf, objectsOf, parseJson, stringOf, valueAt } from "../core/json.js";
import { serialise } from "../dialects/events.js";
import { errorResponse, ProxyError } from "../guard/http/proxy-error.js";
import { type Route, routeOf } from "../guard/http/routes.js";
import type { SentCall } from "../prompts/sent-prompts.js";
import { connect, forwarded, requestClass, tunnel } from "./upstream.js";

export const VENDORS = [
  { provider: "openai", variable: "OPENAI_BASE_URL", address: "https://api.openai.com/v1", key: "OPENAI_API_KEY" },
  {
    provider: "anthropic",
    variable: "ANTHROPIC_BASE_URL",
    address: "https://api.anthropic.com",
    key: "ANTHROPIC_API_KEY",
  },
  {
    provider: "google",
    variable: "GOOGLE_GEMINI_BASE_URL",
    address: "https://generativelanguage.googleapis.com",
    key: "GEMINI_API_KEY",
  },
];
export const HIDDEN_KEY = "[the caller's API key]";
/** A shorter key is a stand-in such as `none`, which a prompt may hold as a word. */
const LEAST_KEY_CHARS = 12;

/** `system` is empty if the call has no prompt. */
type OnCall = (call: SentCall, provider: string) => void;

/** Starts a relay on loopback for each vendor. `env` is the environment that leads an app's calls through them. */
export async function startCapture(
  offline: boolean,
  onCall: OnCall,
): Promise<{ env: NodeJS.ProcessEnv; close(): void }> {
  const env = { ...process.env };
  const servers: Server[] = [];
  for (const { provider, variable, address, key } of VENDORS) {
    const given = env[variable] || address;
    if (!/^https?:\/\//i.test(given) || !URL.canParse(given)) {
      throw new LeaktightError("usage", `${variable} is not an HTTP address. Correct it, or unset it.`);
    }
    const upstream = new URL(given);
    const server = relay(upstream, offline, (call) => onCall(call, provider)).unref();
    servers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    env[variable] = `http://127.0.0.1:${port}${upstream.pathname.replace(/^\/$/, "")}${upstream.search}`;
    // The vendors' clients do not start without a key.
    if (offline) env[key] ||= "offline";
  }
  // The Agents SDK sends its traces to OpenAI, whatever the base URL.
  if (offline) env.OPENAI_AGENTS_DISABLE_TRACING ??= "1";
  const direct = env.no_proxy || env.NO_PROXY;
  if (direct !== "*") env.no_proxy = env.NO_PROXY = direct ? `${direct},127.0.0.1` : "127.0.0.1";
  const close = (): void => {
    for (const server of servers) server.close().closeAllConnections();
  };
  return { env, close };
}

function relay(upstream: URL, offline: boolean, onCall: (call: SentCall) => void): Server {
  function locate({ url = "" }: IncomingMessage): URL {
    // The AI SDK expects Anthropic's base URL to end in the version, and Anthropic's own client does not.
    const version = upstream.host === "api.anthropic.com" && url.startsWith("/messages") ? "/v1" : "";
    const located = new URL(`${upstream.origin}${version}/${url.slice(1)}`);
    return Object.assign(located, { username: upstream.username, password: upstream.password });
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { send, write } = connect(response);
    const [{ method = "" }, url, bytes] = [request, locate(request), await buffer(request)];
    const headers = new Headers(forwarded(request.headers));
    const route = routeOf(method, url.pathname);
    const body = route.handling === "refused" ? {} : withoutKeys(bytes.toString(), url, headers);
    const read = route.handling === "guarded" ? route.dialect.readRequest(body) : undefined;
    const model = stringOf(body.model, /\/models\/([^:]+):/.exec(url.pathname)?.[1]);
    if (read) onCall({ system: read.prompt, tools: read.tools, turns: read.turns, model });
    const sent = { method, headers, body: bytes.length > 0 ? bytes : undefined };
    await write(offline ? offlineAnswer(route, url, body) : await send(url, sent));
  }

  // A connection that the upstream refuses or breaks is broken for the app too.
  return createServer({ IncomingMessage: requestClass(() => !offline), keepAliveTimeout: 0 }, (request, response) => {
    answer(request, response).catch(() => response.socket?.destroySoon());
  }).on("upgrade", (request, socket, head) => tunnel(locate(request), request, socket, head));
}

/** An app may repeat its key in a prompt or a message. */
function withoutKeys(json: string, url: URL, headers: Headers): JsonObject {
  const inHeaders = [...headers].flatMap(([name, value]) => (/authorization|api-key/.test(name) ? value : []));
  const keys = [...inHeaders, ...url.searchParams.getAll("key")].map((key) => key.replace(/^\w+ /, ""));
  const hide = (text: string, key: string): string =>
    key.length < LEAST_KEY_CHARS ? text : text.replaceAll(key, HIDDEN_KEY);
  return objectOf(parseJson(keys.reduce(hide, json)));
}

const TEXT = "This is a stand-in answer from leaktight capture.";
const UNANSWERED = "leaktight capture --offline cannot answer this call.";
/** A dialect writes a refusal. With these values in place of its own, that is an ordinary answer. */
const ENDINGS: Record<string, unknown> = {
  stop_reason: "end_turn",
  finishReason: "STOP",
  incomplete_details: null,
  leaktight: undefined,
};
const SCHEMA_PATHS = [
  "response_format.json_schema.schema",
  "text.format.schema",
  "output_config.format.schema",
  "output_format.schema",
  "generationConfig.responseJsonSchema",
  "generationConfig.responseSchema",
];
const MAX_SCHEMA_DEPTH = 16;
const DIMENSIONS = 1536;

/** Answers a call in its API's shape, with no model. */
function offlineAnswer({ dialect, handling, name }: Route, url: URL, body: JsonObject): Response {
  if (name === "POST /v1/embeddings") return Response.json(embeddings(body));
  const request = handling === "guarded" ? dialect.readRequest(body) : undefined;
  if (!request) return errorResponse(dialect, new ProxyError(404, "offline", UNANSWERED));

  const schema = objectOf(SCHEMA_PATHS.map((path) => valueAt(body, ...path.split("."))).find(Boolean));
  const answer = {
    text: request.structured ? JSON.stringify(sampleOf(schema, schema)) : TEXT,
    reason: {},
    endsNormally: true,
  };
  const usage = dialect.id === "chat" ? { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 } : undefined;
  const original = { id: `offline-${crypto.randomUUID()}`, model: body.model, usage };
  const write = (data: unknown): string =>
    typeof data === "string"
      ? data
      : JSON.stringify(data, (key, value) => (value && Object.hasOwn(ENDINGS, key) ? ENDINGS[key] : value));
  if (body.stream !== true && url.searchParams.get("alt") !== "sse") {
    const whole = dialect.blockAnswer(url.pathname.endsWith(":streamGenerateContent") ? [original] : original, answer);
    return new Response(write(whole), { headers: { "content-type": "application/json" } });
  }
  const events = dialect.streamBlocker().block(answer, [{ ...original, message: original, response: original }]);
  const stream = serialise(events.map((each) => ({ ...each, text: write(each.data) })));
  return new Response(stream, { headers: { "content-type": "text/event-stream" } });
}

/** A plain value that fits a JSON Schema, for a client that parses the answer. */
function sampleOf(schema: JsonObject, root: JsonObject, depth = 0): unknown {
  if (depth > MAX_SCHEMA_DEPTH) return null;
  const sample = (inner: unknown): unknown => sampleOf(objectOf(inner), root, depth + 1);
  const { $ref, anyOf, enum: choices = [schema.const], type = "object", properties, minimum = 0 } = schema;
  if (typeof $ref === "string") return sample(valueAt(root, ...$ref.split("/").slice(1)));
  if (anyOf) return sample(objectsOf(anyOf).find((each) => each.type === "null") ?? objectsOf(anyOf)[0]);
  const kind = String([type].flat()[0]).toLowerCase();
  if (kind === "object")
    return Object.fromEntries(Object.entries(objectOf(properties)).map(([key, inner]) => [key, sample(inner)]));
  return (
    valueAt(choices, 0) ??
    valueAt({ string: TEXT, number: minimum, integer: minimum, boolean: false, array: [] }, kind) ??
    null
  );
}

/** An app that retrieves passages embeds the question before it sends its prompt. */
function embeddings({ model, input, dimensions, encoding_format }: JsonObject): object {
  const vector = new Float32Array(Number(dimensions) || DIMENSIONS).fill(1, 0, 1);
  const embedding = encoding_format === "base64" ? Buffer.from(vector.buffer).toString("base64") : [...vector];
  const data = [input].flat().map((_, index) => ({ object: "embedding", index, embedding }));
  return { object: "list", model, data, usage: { prompt_tokens: 0, total_tokens: 0 } };
}
