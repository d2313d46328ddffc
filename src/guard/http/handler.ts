import { messageOf } from "../../core/error.js";
import { type JsonObject, objectOf, objectsOf, parseJson } from "../../core/json.js";
import type { ApiEvent, Dialect } from "../../dialects/dialect.js";
import { embedRequest } from "../gate/meaning-gate.js";
import { revealer } from "../seal/reveal.js";
import { withStringsOf } from "../seal/rewrite-json.js";
import type { Seals } from "../seal/seals.js";
import { isEventStream, mapBody, mapEvents, withBody } from "./bodies.js";
import { type Joined, joinCache, joinConversation, joinRetrieval, rememberCreated } from "./conversation.js";
import type { Exchange } from "./exchange.js";
import { type Admitted, guardAnswer } from "./guard-answer.js";
import { errorResponse, ProxyError, unguardable } from "./proxy-error.js";
import { type GuardedRequest, parseBody } from "./read-request.js";
import { Stored } from "./stored.js";

const UNGUARDED_ROUTE =
  "leaktight cannot guard this route. It guards Chat Completions, Responses, Messages and generateContent.";

/**
 * Takes a request to the upstream, and its answer back through the guard. What the guard refuses is answered in the
 * API's shape. It rejects only as `send` does.
 */
export function handle(exchange: Exchange): Promise<Response> {
  return forward(exchange).catch((error: unknown) => {
    if (!(error instanceof ProxyError)) throw error;
    exchange.outcome.error = error.code;
    return errorResponse(exchange.route.dialect, error);
  });
}

/** The request is sealed first, and values go back into the answer last, so the guard meets only placeholders. */
async function forward(exchange: Exchange): Promise<Response> {
  const { request, route, rules, outcome } = exchange;
  if (route.handling === "refused") {
    if (!rules.monitor) throw new ProxyError(404, "unguarded_route", UNGUARDED_ROUTE);
    outcome.wouldRefuse = "unguarded_route";
  }
  const uploaded = await exchange.upload();
  const arrived = performance.now();
  const body = await seal(exchange, uploaded);
  const admitted = route.handling === "guarded" && !rules.monitor ? await admit(exchange, body) : undefined;
  if (admitted) outcome.addedMs = Math.round(performance.now() - arrived);

  const [sent, headers] = [admitted?.mended ?? body, new Headers(request.headers)];
  headers.delete("content-length");
  const init = { method: request.method, headers, body: sent.length > 0 ? sent : undefined };
  const answer = await exchange.send(new URL(request.url), init);
  const fault = whyUnguardable(answer);
  if (fault && !rules.monitor) {
    answer.body?.cancel().catch(() => undefined);
    throw fault;
  }
  const isSound = answer.ok && !fault;
  if (route.handling !== "guarded") return isSound ? relay(exchange, body, answer) : answer;

  const guarded = admitted ? await guardAnswer(exchange, admitted, answer) : watch(exchange, body, answer, fault);
  if (admitted && outcome.partialHistory) guarded.headers.set("leaktight-warning", "partial_history");
  return isSound && rules.seals ? revealAnswer(guarded, route.dialect, rules.seals) : guarded;
}

/** Passes the answer on at once, and guards a copy of it. */
function watch(exchange: Exchange, body: Uint8Array, answer: Response, fault?: ProxyError): Response {
  const { readable: copy, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const writer = writable.getWriter();
  const guardCopy = async (): Promise<void> => {
    // The client's bytes leave before the guard gets to work.
    await new Promise((resolve) => setTimeout(resolve));
    const admitted = await admit(exchange, body);
    if (fault) throw fault;
    const guarded = await guardAnswer(exchange, admitted, withBody(answer, copy));
    await guarded.body?.pipeTo(new WritableStream());
  };
  exchange.monitoring = guardCopy().catch((error: unknown) => {
    copy.cancel().catch(() => undefined);
    exchange.outcome.wouldRefuse = error instanceof ProxyError ? error.code : "guard_failed";
  });
  const pass = (chunk: Uint8Array): Uint8Array => {
    writer.write(chunk).catch(() => undefined);
    return chunk;
  };
  return mapBody(answer, { pass, close: () => void writer.close().catch(() => undefined) });
}

async function relay(exchange: Exchange, body: Uint8Array, answer: Response): Promise<Response> {
  const { request, route, rules } = exchange;
  const isEmptied = route.handling === "emptied" && !rules.monitor;
  if (!(isEmptied || route.handling === "remembered") || (rules.monitor && isEventStream(answer))) return answer;
  const text = await answer.text();
  const data = objectOf(parseJson(text));
  // Mistral's conversations have the same paths as OpenAI's, and answer with the model's text.
  if (!rules.monitor && (data.outputs || isEventStream(answer))) throw unguardable(UNGUARDED_ROUTE);
  const given = isEmptied ? undefined : parseBody(body);
  if (given) rememberCreated(await Stored.open(exchange), new URL(request.url).pathname, given, data);
  const empties = isEmptied && (data.instructions || objectsOf(data.output).length > 0);
  return withBody(answer, empties ? JSON.stringify({ ...data, instructions: null, output: [] }) : text);
}

async function seal({ request, route, rules }: Exchange, body: Uint8Array): Promise<Uint8Array> {
  if (!rules.seals || body.length === 0) return body;
  if (isCompressed(request.headers)) {
    throw new ProxyError(415, "compressed_request", "A compressed request cannot be sealed. Send it uncompressed.");
  }
  return (await rules.work.run("seal", route.dialect.id, body)) ?? body;
}

export async function revealAnswer(answer: Response, dialect: Dialect, seals: Seals): Promise<Response> {
  // Gemini can send a stream as one list of its chunks.
  const release = revealer<ApiEvent>(seals, dialect.id, ({ data }) => objectsOf(data));
  const pass = (eventsOf: () => ApiEvent[], isEnd: boolean): ApiEvent[] => {
    const events = eventsOf();
    if (!isEnd && !events.some(({ data }) => dialect.isLast(data))) return release(events, false);
    return release(events, true).map((event) => ({ ...event, text: withStringsOf(event.data, event.text ?? "") }));
  };
  if (isEventStream(answer)) return mapEvents(answer, dialect, { pass });
  const text = await answer.text();
  return withBody(answer, pass(() => [{ text, data: parseJson(text) }], true)[0]?.text ?? text);
}

function whyUnguardable({ status, headers }: Response): ProxyError | undefined {
  // A client that followed a redirect would go around the guard.
  if (status >= 300 && status < 400) return unguardable("The upstream redirected. Give its final address.");
  return isCompressed(headers) ? unguardable("The upstream compressed its answer although asked not to.") : undefined;
}

function isCompressed(headers: Headers): boolean {
  return (headers.get("content-encoding") ?? "identity") !== "identity";
}

const BUSY = "Too many answers are waiting for leaktight to compare their meaning. Try again shortly.";
const UNKNOWN_PROMPT =
  "leaktight cannot guard this request: its prompt is stored with the vendor, and could not be read from there. " +
  "Give the prompt to the proxy with --prompt, or to guardFetch as `system`.";

/** Reads a request together with what the vendor stores of its conversation, and refuses one that cannot be guarded. */
async function admit(exchange: Exchange, body: Uint8Array): Promise<Admitted & { mended?: Uint8Array }> {
  const { request, route, rules, outcome } = exchange;
  const { prompts = [], secrets = [] } = rules;
  const own = await read(exchange, request.method === "GET" ? encode({ input: [] }) : body);
  const stored = route.dialect.id === "responses" || own.cache ? await Stored.open(exchange) : undefined;
  const { whole, mended, recorder }: Joined = stored ? await join(stored, own, body) : {};
  const lacks = stored?.lacks;
  const guarded = whole ? await read(exchange, encode(whole)) : own;
  const hasPrompt = /\S/.test(guarded.prompt);
  if (lacks && prompts.length === 0 && (lacks === "prompt" || !hasPrompt)) {
    throw new ProxyError(stored?.isUnavailable ? 503 : 400, "unknown_prompt", UNKNOWN_PROMPT);
  }
  if (hasPrompt) await startEmbedding(exchange, guarded);
  if (lacks) outcome.partialHistory = true;
  if (secrets.length === 0 && !hasPrompt) outcome.unprotected = true;
  exchange.isUnknownPrompt = guarded.isUnknownPrompt;
  return { ...guarded, recorder, mended: mended && encode(mended) };
}

async function join(stored: Stored, { cache = "" }: GuardedRequest, body: Uint8Array): Promise<Joined> {
  const { request, route } = stored.exchange;
  if (route.dialect.id !== "responses") return joinCache(stored, cache, parseBody(body) ?? {});
  if (request.method === "GET") return joinRetrieval(stored, new URL(request.url).pathname.replace(/.*\//, ""));
  return joinConversation(stored, parseBody(body) ?? {}, blocks.bind(undefined, stored.exchange));
}

/** Refuses a request whose answer could not be compared, and otherwise embeds it while the upstream works. */
async function startEmbedding({ rules }: Exchange, { context }: GuardedRequest): Promise<void> {
  const embedder = await rules.embedder?.().catch((error: unknown) => {
    // A monitored answer goes on to its gate, which reports the failure.
    if (!rules.monitor) throw new ProxyError(500, "no_embedding_model", messageOf(error));
    return undefined;
  });
  if (embedder?.isFull?.()) throw new ProxyError(503, "guard_busy", BUSY);
  if (embedder) embedRequest(embedder, { ...context, strict: rules.strict });
}

/** Whether the guard would have blocked a response that did not pass through it. */
async function blocks(exchange: Exchange, request: JsonObject, output: JsonObject[]): Promise<boolean> {
  const unreported: Exchange = { ...exchange, outcome: {}, rules: { ...exchange.rules, onBlock: undefined } };
  await guardAnswer(unreported, await read(exchange, encode(request)), Response.json({ output }));
  return unreported.outcome.blocked !== undefined;
}

function read({ route, rules }: Exchange, body: Uint8Array): Promise<GuardedRequest> {
  return rules.work.run("read", route.dialect.id, body);
}

function encode(body: JsonObject): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(body));
}
