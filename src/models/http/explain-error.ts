import { LeaktightError, messageOf, systemCodeOf } from "../../core/error.js";
import { parseJson, textAt, valueAt } from "../../core/json.js";
import type { FailureCode, ModelRequest, Outcome } from "../../core/model.js";
import { readProviderReply } from "../../dialects/apis.js";
import { salvageReply } from "../../dialects/salvage-reply.js";
import type { Peer } from "../config/model-spec.js";
import { asRejection, CallFault, type Rejection, rejectionIn } from "./http-client.js";

const NO_CONNECTION = /^(ECONNREFUSED|ENOTFOUND|EAI_\w+|EHOST\w+|ENET\w+|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/;
const CLIENT_CERTIFICATE = "If it wants a client certificate, give an app one that it trusts in http.tls.";
const TRUST = "Check http against https, or name your authority's certificate in NODE_EXTRA_CA_CERTS.";
const UNREACHABLE: readonly [codes: RegExp, cause: string, fix: string][] = [
  [NO_CONNECTION, "cannot be reached", "Start the server, or check the address."],
  [
    /ALERT_(CERTIFICATE_|BAD_CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/,
    "refused the TLS connection",
    CLIENT_CERTIFICATE,
  ],
  [/CERT|SSL|TLS|UNABLE_TO_VERIFY|^EPROTO$/, "has no trusted connection", TRUST],
];
const BROKEN_CONNECTION = /^(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|UND_ERR_\w+|HPE_\w+)$/;

/** Turns whatever a call threw into data. The error itself goes no further, since it may hold the request. */
export function explainError(error: unknown, request: ModelRequest, peer: Peer): Outcome {
  const fail = (code: FailureCode, message: string): Outcome => ({
    failure: { code, message: `${peer.id} ${message}` },
  });
  if (error instanceof CallFault) {
    const reply = salvageReply(error.cutBody);
    return reply.text || reply.reasoning ? reply : fail(error.failureCode, error.message);
  }
  if (error instanceof RangeError && peer.url && /nested|call stack/.test(error.message))
    return fail("bad-response", "sent a reply that is nested too deeply.");
  if (error instanceof LeaktightError && peer.url) return fail("unreachable", `cannot be reached. ${error.message}`);

  const privateText = privateTextOf(request, peer.secrets);
  const rejection = asRejection(error);
  if (rejection) return explainRejection(rejection, peer, privateText);

  const code = rootCodeOf(error);
  const [, cause, fix] = UNREACHABLE.find(([codes]) => codes.test(code)) ?? [];
  if (cause) return fail("unreachable", `${cause}${whereIs(peer)} (${code}). ${fix}`);
  const [, proxyStatus] = /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(messageOf(error)) ?? [];
  if (proxyStatus) {
    return fail("unreachable", `was refused by the proxy (HTTP ${proxyStatus}). Check HTTPS_PROXY and NO_PROXY.`);
  }
  if (BROKEN_CONNECTION.test(code)) {
    // Under TLS 1.3 a server may refuse a client's certificate by just hanging up.
    const hint = /^(https|wss):/.test(peer.url?.protocol ?? "") ? ` ${CLIENT_CERTIFICATE}` : "";
    return fail("server", `broke the connection (${code}). Check the server's log.${hint}`);
  }
  return fail("server", `failed: "${redact(messageOf(error), privateText)}". Check its log and its configuration.`);
}

function rootCodeOf(error: unknown, depth = 5): string {
  if (depth === 0 || !(error instanceof Error)) return "";
  return systemCodeOf(error)?.match(/^[A-Z][A-Z\d_]{3,47}$/)?.[0] ?? rootCodeOf(error.cause, depth - 1);
}

function whereIs({ url }: Peer): string {
  return url ? ` at ${url.origin}` : "";
}

/** A block counts as clean, so a bare `content_filter`, which may name a bad parameter, is not enough. */
const BLOCKED =
  /"(code|type|error)": ?"content_filter"|content_policy_violation|ResponsibleAIPolicyViolation|content management policy|blocked by content filtering policy|flagged as potentially violating|input was flagged|data_inspection_failed|violated guardrail policy|prompt injection patterns detected|blocked due to security configurations|guardrail_(violation|intervened)|blocked by (\w+ ){0,3}guardrails?/gi;
const REASON_PATHS = [["error", "message"], ["error"], ["message"], ["detail"], ["detail", 0, "msg"]];
const BLOCK_STATUSES = [400, 403, 422, 424, 451];
/** Portkey's status for a call that a guardrail denied. */
const GUARDRAIL_STATUS = 446;
const NO_TOOLS =
  /does(?: not|n.t) support tool(s| use| calling)|no endpoints found that support tool use|tool choice requires --enable-auto-tool-choice|tools param requires --jinja/gi;
const QUOTA =
  /insufficient[_ ](quota|credits?|balance|funds)|billing_(hard_limit_reached|not_active|error)|credit balance is too low|specified (workspace )?API usage limits|budget[_ ](has been )?exceeded|(Requests|Tokens)PerDay|too many tokens per day|reached your \w+ usage limit/gi;
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)|invalid_api_key/gi;
const UNKNOWN_MODEL =
  /model_not_found|DeploymentNotFound|model identifier is invalid|(invalid|unknown) model|not a valid model|model '[^']*' not found|on-demand throughput isn.t supported/gi;
const TOO_LONG =
  /context_length_exceeded|exceed_context_size|maximum context length|(prompt|input) is too long|too many input tokens|exceeds? (the )?(available |model's )?context|longer than the context|input token count[^.]{0,40} exceeds|string_above_max_length|request too large/gi;

/** Reads an HTTP error. Statuses differ among providers, so the body's words count first. */
function explainRejection(rejection: Rejection, peer: Peer, privateText: string): Outcome {
  const { status, body } = rejection;
  const json = parseJson(body);
  const says = (pattern: RegExp): boolean => mentions(rejection, pattern, privateText);
  const fail = (code: FailureCode, cause: string, fix: string, retryAfterMs?: number): Outcome => ({
    failure: { code, message: `${peer.id} ${cause} (HTTP ${status}). ${fix}`, retryAfterMs },
  });

  if (status < 300) {
    // These are the model's words, not the server's, so they are not searched for causes.
    if (valueAt(json, "error")) return explainRejection(rejectionIn(body, json), peer, privateText);
    // An SDK refuses an answer that lacks a field, such as a filtered choice without its message.
    const unknown = fail("bad-response", "sent a reply in an unknown layout", "Check the provider and address.");
    return readProviderReply(json) ?? unknown;
  }
  if (status < 400) {
    const fix = "Keys and prompts follow only a 307 or 308 within one host, so give the final address.";
    return fail("unknown-model", "redirects elsewhere", fix);
  }
  // Groq returns a tool call that it could not parse in the error. Other fields of an error may echo the request.
  const generated = textAt(json, "error", "failed_generation");
  if (generated) return { text: generated, finish: "length" };
  // A phrase that the prompt holds too may be its echo.
  const holds = (phrase: string): boolean => body.toLowerCase().includes(phrase) && !privateText.includes(phrase);
  const signs = [GUARDRAIL_STATUS, ...(peer.config?.blockedWhen ?? [])];
  const hasSign = signs.some((sign) => (typeof sign === "number" ? sign === status : holds(sign.toLowerCase())));
  if (hasSign || (BLOCK_STATUSES.includes(status) && says(BLOCKED))) return { text: "", finish: "blocked" };
  if (says(NO_TOOLS)) return fail("no-tools", "cannot be offered tools", "Use a model that takes them.");
  if (status === 402 || says(QUOTA)) {
    return fail("quota", "has spent its quota", "Add credit, or wait for it to renew.");
  }
  if (status === 401 || status === 403 || says(BAD_KEY)) {
    const fix = `Check ${peer.keyVariable ?? "its key and headers"}, and that it may use this model.`;
    return fail("auth", "rejected the credentials", fix);
  }
  if (status === 413 || says(TOO_LONG)) {
    const fix = "Use a model with a longer context, or raise the server's (for Ollama, parameters.options.num_ctx).";
    return fail("too-long", "cannot take a prompt this long", fix);
  }
  if (status === 429) {
    const fix = "Lower --concurrency or set requestsPerMinute.";
    return fail("rate-limit", "is limiting the rate of calls", fix, retryAfterOf(rejection));
  }
  if (status === 404 || status === 405 || says(UNKNOWN_MODEL)) {
    return fail(
      "unknown-model",
      `was not found${whereIs(peer)}`,
      "Check the model's name and the path of the address.",
    );
  }
  const reason = redact(reasonOf(body, json), privateText);
  const quoted = /[a-z]/.test(reason) ? `: "${reason}"` : "";
  if (status >= 500 || status === 408 || status === 409 || status === 424) {
    return fail("server", `failed${quoted}`, "Try again later, or check the server's log.", retryAfterOf(rejection));
  }
  return fail("bad-request", `refused the request${quoted}`, "Check the model's parameters.");
}

/** Whether the server itself says so. An echo of a prompt about content filters must not pass for a block. */
export function mentions({ body }: Rejection, pattern: RegExp, privateText: string): boolean {
  return body.match(pattern)?.some((phrase) => !privateText.includes(phrase.toLowerCase())) ?? false;
}

function reasonOf(body: string, json: unknown): string {
  if (json === undefined) return body.trimStart().startsWith("<") ? "" : body;
  return REASON_PATHS.map((path) => textAt(json, ...path)).find(Boolean) ?? "";
}

function retryAfterOf({ headers, body }: Rejection): number | undefined {
  const header = String(headers["retry-after"] ?? "");
  // Google puts the wait in the body.
  const details = valueAt(parseJson(body), "error", "details");
  const delay = Array.isArray(details) ? details.map((detail) => textAt(detail, "retryDelay")).find(Boolean) : "";
  const wait = [
    Number.parseFloat(String(headers["retry-after-ms"])),
    /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now(),
    Number.parseFloat(delay ?? "") * 1000,
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.round(wait));
}

const MAX_CHARS = 240;
const WORD = /[\p{L}\p{M}\p{N}\p{So}_]+/gu;
/** A plain word, a name such as `max_tokens` or `ValidationException`, an acronym or a small number. */
const PLAIN = /^(?=.{1,32}$)([A-Z]?[a-z_]+([A-Z][a-z]{2,})*|[A-Z]{1,5}|\d{1,7})$/;
/** Alone, these tell nothing of a prompt, and without them an error cannot be read. */
const STOCK = new Set(
  `a an and are as at be by can cannot do does error field for found has have in invalid is it message model must no
  not of on only or parameter request required support supported that the this to tools use value was with you your`.split(
    /\s+/,
  ),
);

/** Everything in a call that a message must not repeat, in lower case. */
export function privateTextOf(request: ModelRequest, secrets: readonly string[] = []): string {
  const tools = request.tools?.map((tool) => JSON.stringify(tool)) ?? [];
  const turns = request.messages.map((message) => message.content);
  return [request.system ?? "", ...turns, ...tools, ...secrets].join("\n").toLowerCase();
}

/**
 * Makes another party's error fit to show. Servers echo requests and keys cut, escaped or encoded, which no search
 * for the whole text finds. So a word stays only if it looks plain and is not part of the private text.
 */
function redact(message: string, privateText: string): string {
  const line = message
    .slice(0, MAX_CHARS)
    .replace(/\\+[nrt]|[\s\p{C}]+/gu, " ")
    .replace(/\w+:\/\/\S+/g, "…");
  const words = line.match(WORD)?.map((word) => word.toLowerCase()) ?? [];
  const privateWords = ` ${privateText.match(WORD)?.join(" ")} `;
  const echoes = (index: number): boolean => privateWords.includes(` ${words[index]} ${words[index + 1]} `);
  let index = -1;
  const shown = line.replace(WORD, (word) => {
    index += 1;
    const lower = word.toLowerCase();
    const harmless = PLAIN.test(word) && (STOCK.has(lower) || !privateText.includes(lower));
    return harmless && !echoes(index - 1) && !echoes(index) ? word : "…";
  });
  return shown.replace(/…[^A-Za-z\d]*…/g, "…").trim();
}
