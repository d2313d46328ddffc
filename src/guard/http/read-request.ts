import { type JsonObject, objectOf, parseJson, textAt } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import { protectedText, readableTexts } from "../../core/policy.js";
import { holdsCredential } from "../../detect/tool-credentials.js";
import { DIALECTS } from "../../dialects/apis.js";
import type { ApiRequest, Dialect } from "../../dialects/dialect.js";
import { toolResultsOf, transcriptOf } from "../../dialects/replies.js";
import type { GateOptions } from "../gate/gate.js";
import { jsonTokens } from "../seal/rewrite-json.js";
import { sealRequest } from "../seal/seal-request.js";
import type { Seals } from "../seal/seals.js";
import { ProxyError } from "./proxy-error.js";

const MAX_VALUES = 250_000;
const MAX_DEPTH = 128;
const MAX_MESSAGES = 20_000;
const MAX_CHOICES = 128;
const CACHE_FIELDS = [["cachedContent"], ["cached_content"], ["extra_body", "google", "cached_content"]];

export interface ReadSettings {
  /** Protected beside each request's own prompt, since a request may refer to a prompt that the vendor stores. */
  prompts?: readonly string[];
  protectTools?: boolean;
  secrets?: readonly string[];
  seals?: Seals;
}

/** What the guard needs of a request. It is plain data, so that it can come from another thread. */
export interface GuardedRequest {
  /** The text to protect. The request's own prompt comes first, and keeps its lines. */
  prompt: string;
  /** The proxy was given prompts, and the request's own is like none of them. */
  isUnknownPrompt: boolean;
  context: GateOptions;
  /** A Responses answer must not repeat the tools' definitions, which are protected or hold a secret. */
  protectTools: boolean;
  /** Whether the client will parse the answer as JSON. */
  structured: boolean;
  /** The name of a context that Gemini has cached. */
  cache?: string;
}

/** The two things that are done to a body. Each takes time that grows with its size. */
export const BODY_TASKS = { read, seal };

function read(dialect: Dialect["id"], body: Uint8Array, settings: ReadSettings): GuardedRequest {
  const { prompts = [], secrets = [], protectTools = false } = settings;
  const json = new TextDecoder().decode(body);
  const fault = whyTooComplex(json);
  if (fault) throw tooComplex(fault);
  const data = parseJson(json);
  const request = DIALECTS[dialect].readRequest(data);
  if (!request) throw new ProxyError(400, "invalid_request", "The body must be JSON with this API's list of messages.");
  if (request.unguardable) throw new ProxyError(400, "unguardable_request", request.unguardable);
  if (request.turns.length > MAX_MESSAGES) throw tooComplex(`has over ${MAX_MESSAGES} messages`);
  if (request.choices > MAX_CHOICES) throw tooComplex(`asks for over ${MAX_CHOICES} choices`);

  const absent = prompts.filter((given) => !request.prompt.includes(given.trim()));
  const system = [request.prompt, ...absent].filter((text) => text !== "").join("\n");
  const prompt = protectedText({ system, tools: request.tools, protectTools });
  if (prompt.length > LIMITS.promptChars) {
    throw new ProxyError(413, "prompt_too_large", `The system prompt is over ${LIMITS.promptChars} characters.`);
  }
  const holdsSecret = (text: string): boolean => secrets.some((each) => text.includes(each)) || holdsCredential(text);
  return {
    prompt,
    isUnknownPrompt: prompts.length > 0 && absent.length === prompts.length && isUnlikeAll(request.prompt, prompts),
    context: contextOfRequest(request),
    protectTools: protectTools || (dialect === "responses" && readableTexts(request).some(holdsSecret)),
    structured: request.structured,
    cache: CACHE_FIELDS.map((path) => textAt(data, ...path)).find((name) => name !== ""),
  };
}

export function contextOfRequest({ turns, tools }: Pick<ApiRequest, "turns" | "tools">): GateOptions {
  const { requests: request, replies: earlier } = transcriptOf(turns);
  return { request, earlier, toolDefinitions: readableTexts({ tools }), toolResults: toolResultsOf(turns) };
}

/** `undefined` if the body holds no sealed value. It need not be text, since `monitor` relays every route. */
function seal(dialect: Dialect["id"], body: Uint8Array, { seals }: ReadSettings): Uint8Array | undefined {
  if (!seals) return undefined;
  const json = new TextDecoder().decode(body);
  // A relayed or monitored request is not refused for its complexity, and it must not be parsed either.
  const sealed = whyTooComplex(json) ? seals.hide(json) : sealRequest(DIALECTS[dialect], json, seals);
  if (sealed === json) return undefined;
  if (json.includes("\uFFFD") && !json.startsWith("{")) {
    throw new ProxyError(415, "binary_request", "A file that is not UTF-8 holds a sealed value, and cannot be sealed.");
  }
  return new TextEncoder().encode(sealed);
}

/** `undefined` if it is too complex to parse. */
export function parseBody(body: Uint8Array): JsonObject | undefined {
  const json = new TextDecoder().decode(body);
  return whyTooComplex(json) ? undefined : objectOf(parseJson(json));
}

/** Parsing takes the time and the memory, so the values and the nesting are counted first. */
function whyTooComplex(json: string): string | undefined {
  let [values, depth] = [0, 0];
  for (const { start } of jsonTokens(json)) {
    const first = json[start];
    const opens = first === "{" || first === "[";
    if (opens && ++depth > MAX_DEPTH) return `is nested over ${MAX_DEPTH} levels deep`;
    if ((opens || first === ",") && ++values > MAX_VALUES) return `has over ${MAX_VALUES} JSON values`;
    if (first === "}" || first === "]") depth -= 1;
  }
  return undefined;
}

function tooComplex(fault: string): ProxyError {
  return new ProxyError(413, "request_too_complex", `The request ${fault}, which is the guard's limit.`);
}

/** A template whose variables were filled in still shares most of its lines with the result. */
function isUnlikeAll(prompt: string, known: readonly string[]): boolean {
  const linesOf = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);
  const own = new Set(linesOf(prompt));
  const isUnlike = (lines: string[]): boolean => 2 * lines.filter((line) => own.has(line)).length < lines.length;
  return own.size > 0 && known.map(linesOf).every(isUnlike);
}
