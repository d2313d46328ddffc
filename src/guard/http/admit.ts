import { messageOf } from "../../core/error.js";
import type { JsonObject } from "../../dialects/json.js";
import { embedRequest } from "../gate/meaning-gate.js";
import { Conversation, type Joined, joinCache } from "./conversation.js";
import type { Exchange } from "./exchange.js";
import { type Admitted, guardAnswer } from "./guard-answer.js";
import { ProxyError } from "./proxy-error.js";
import { type GuardedRequest, parseBody } from "./read-request.js";
import { Stored } from "./stored.js";

const BUSY = "Too many answers are waiting for leaktight to compare their meaning. Try again shortly.";
const UNKNOWN_PROMPT =
  "leaktight cannot guard this request: its prompt is stored with the vendor, and could not be read from there. " +
  "Give the prompt to the proxy with --prompt, or to guardFetch as `system`.";

/** Reads a request together with what the vendor stores of its conversation, and refuses one that cannot be guarded. */
export async function admit(exchange: Exchange, body: Uint8Array): Promise<Admitted & { mended?: Uint8Array }> {
  const { request, route, rules, outcome } = exchange;
  const { prompts = [], secrets = [] } = rules;
  const [isResponses, isRetrieval] = [route.dialect.id === "responses", request.method === "GET"];
  const own = await read(exchange, isRetrieval ? encode({ input: [] }) : body);
  const stored = isResponses || own.cache ? await Stored.open(exchange) : undefined;
  const conversation = stored && isResponses ? new Conversation(stored) : undefined;
  let joined: Joined = {};
  if (conversation && isRetrieval)
    joined = await conversation.retrieve(new URL(request.url).pathname.replace(/.*\//, ""));
  else if (conversation) joined = await conversation.join(parseBody(body) ?? {}, blocks.bind(undefined, exchange));
  else if (stored && own.cache) joined = joinCache(stored, own.cache, parseBody(body) ?? {});

  const { whole, mended, lacks } = joined;
  const guarded = whole ? await read(exchange, encode(whole)) : own;
  const hasPrompt = /\S/.test(guarded.prompt);
  if (lacks && prompts.length === 0 && (lacks === "prompt" || !hasPrompt)) {
    throw new ProxyError(stored?.isUnavailable ? 503 : 400, "unknown_prompt", UNKNOWN_PROMPT);
  }
  if (hasPrompt) await startEmbedding(exchange, guarded);
  if (lacks) outcome.partialHistory = true;
  if (secrets.length === 0 && !hasPrompt) outcome.unprotected = true;
  exchange.isUnknownPrompt = guarded.isUnknownPrompt;
  return { ...guarded, conversation, mended: mended && encode(mended) };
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
