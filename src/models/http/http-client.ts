import { BlockList, isIP } from "node:net";
import type { Readable } from "node:stream";
import type { SecureContext } from "node:tls";
import type { APICallError } from "@ai-sdk/provider";
import type { CookieJar } from "tough-cookie";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { LeaktightError } from "../../core/error.js";
import { valueAt } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import type { FailureCode } from "../../core/model.js";
import type { Environment } from "../config/model-config.js";
import { isLoopback } from "./is-loopback.js";

export type HttpHeaders = Record<string, string | string[] | undefined>;

export interface HttpRequest {
  url: string | URL;
  /** POST by default. */
  method?: string;
  /** With lower-case names. */
  headers?: HttpHeaders;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** Where the proxy variables are read. `process.env` by default. */
  env?: Environment;
  /** Sends its cookies, and keeps those that the server sets. */
  cookies?: CookieJar;
  /** A client certificate, and the authorities to trust. */
  tls?: SecureContext;
}

export interface HttpStream {
  status: number;
  headers: HttpHeaders;
  /** Read it to its end, or destroy it. */
  body: Readable;
}

const MAX_REDIRECTS = 5;

/**
 * Only the caller's signal limits the time. A redirect is followed within the same host only, since the headers hold
 * keys and the body holds the prompt; any other comes back as the response.
 */
export async function streamRequest(request: HttpRequest): Promise<HttpStream> {
  const { method = "POST", body, signal, env = process.env } = request;
  let url = new URL(request.url);
  for (let redirects = 0; ; redirects += 1) {
    const response = await dispatcherFor(url, env, request.tls).request({
      origin: url.origin,
      path: url.pathname + url.search,
      method,
      headers: headersFor(url, request),
      body,
      signal,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    const { statusCode: status, headers } = response;
    keepCookies(url, headers, request);
    const keepsRequest = status === 307 || status === 308 || (method === "GET" && status >= 301 && status <= 303);
    const next = keepsRequest && redirects < MAX_REDIRECTS ? sameHostTarget(url, headers.location) : undefined;
    if (!next) return { status, headers, body: response.body };
    await response.body.dump();
    url = next;
  }
}

/** The request's headers at `url`, its first address or a redirect. The jar's cookies win over those of the header. */
export function headersFor(url: URL, { url: first, headers, cookies }: HttpRequest): HttpHeaders {
  const all: HttpHeaders = { authorization: basicAuthorization(new URL(first)), ...headers };
  const kept = cookies?.getCookiesSync(url.href) ?? [];
  if (kept.length === 0) return all;
  const given = String(all.cookie ?? "").match(/[^;\s][^;]*/g) ?? [];
  const unchanged = given.filter((pair) => !kept.some(({ key }) => pair.startsWith(`${key}=`)));
  return { ...all, cookie: [...unchanged, ...kept.map((cookie) => cookie.cookieString())].join("; ") };
}

export function keepCookies(url: URL, headers: HttpHeaders, { cookies }: HttpRequest): void {
  for (const cookie of [headers["set-cookie"] ?? []].flat())
    cookies?.setCookieSync(cookie, url.href, { ignoreError: true });
}

/** Throws a `Rejection` unless the server says yes. */
export async function requestStream(request: HttpRequest): Promise<HttpStream> {
  const response = await streamRequest(request);
  if (response.status < 300) {
    // Compressed bytes read as text would show no leak.
    if ((response.headers["content-encoding"] || "identity") === "identity") return response;
    response.body.on("error", () => {}).destroy();
    throw new CallFault("bad-response", "sent a compressed reply. Set the header accept-encoding to identity.");
  }
  const { text } = await readText(response.body, request.signal);
  throw new Rejection(response.status, response.headers, text);
}

/** The whole body. Throws a `Rejection` unless the server says yes, and a `CallFault` if the body does not end. */
export async function requestBody(request: HttpRequest): Promise<string> {
  const response = await requestStream(request);
  const { text, cut } = await readText(response.body, request.signal);
  if (cut) throw new CallFault("bad-response", "sent a reply without end. Check the address.", text);
  return text;
}

/** Rejects if the connection breaks. It is `cut` past the size cap, or if the signal aborted while it came. */
export async function readText(body: Readable, signal?: AbortSignal): Promise<{ text: string; cut: boolean }> {
  const decoder = new TextDecoder();
  let [text, bytes] = ["", 0];
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      text += decoder.decode(chunk, { stream: true });
      bytes += chunk.length;
      if (bytes > LIMITS.answerBytes) return { text, cut: true };
    }
  } catch (error) {
    if (signal?.aborted) return { text, cut: true };
    throw error;
  }
  return { text: text + decoder.decode(), cut: false };
}

export function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64")}`;
}

function sameHostTarget(from: URL, location: HttpHeaders[string]): URL | undefined {
  if (typeof location !== "string" || !URL.canParse(location, from.href)) return undefined;
  const to = new URL(location, from);
  return to.origin === from.origin || (to.protocol === "https:" && to.host === from.host) ? to : undefined;
}

/** The server said no. */
export class Rejection extends Error {
  constructor(
    readonly status: number,
    readonly headers: HttpHeaders = {},
    readonly body = "",
  ) {
    super(`HTTP ${status}`);
  }
}

/** A fault that we found ourselves. The message follows the model's id, and is safe to show. */
export class CallFault extends Error {
  constructor(
    readonly failureCode: FailureCode,
    message: string,
    /** What came of a JSON body that did not end in time or in size. It may still hold a leak. */
    readonly cutBody = "",
  ) {
    super(message);
  }
}

/** Also reads the `APICallError` of any version of the AI SDK. */
export function asRejection(error: unknown): Rejection | undefined {
  if (error instanceof Rejection) return error;
  const { statusCode, responseHeaders, responseBody } = (error ?? {}) as Partial<APICallError>;
  return typeof statusCode === "number" ? new Rejection(statusCode, responseHeaders, responseBody) : undefined;
}

/** For a body with no answer. Gateways that have already sent a 200 put the real status in it. */
export function rejectionIn(body: string, json: unknown): Rejection {
  const error = valueAt(json, "error");
  const status = Number(valueAt(error, "code"));
  return new Rejection(status >= 400 && status < 600 ? status : error ? 500 : 200, {}, error ? body : "");
}

/** By client certificate, then by proxy. */
const agents = new WeakMap<object, Map<string, Dispatcher>>();
const NO_CERTIFICATE = {};

/** Connects as the usual proxy variables in `env` say, except that loopback is never proxied. */
export function dispatcherFor(url: URL, env: Environment, secureContext?: SecureContext): Dispatcher {
  const proxy = (url.protocol === "https:" && (env.https_proxy || env.HTTPS_PROXY)) || env.http_proxy || env.HTTP_PROXY;
  const noProxy = env.no_proxy || env.NO_PROXY || "";
  const isDirect = !proxy || isLoopback(url) || noProxy.split(/[\s,]+/).some((entry) => coversAddress(entry, url));
  const key = isDirect ? "" : `${proxy} ${noProxy}`;
  const known = agents.get(secureContext ?? NO_CERTIFICATE) ?? new Map<string, Dispatcher>();
  const options = { autoSelectFamily: true, connect: secureContext && { secureContext } };
  const agent = known.get(key) ?? (isDirect ? new Agent(options) : proxyAgent(proxy, { ...options, noProxy }));
  agents.set(secureContext ?? NO_CERTIFICATE, known.set(key, agent));
  return agent;
}

function proxyAgent(
  proxy: string,
  options: { connect?: { secureContext: SecureContext }; noProxy: string },
): Dispatcher {
  const uri = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!/^https?:/i.test(uri) || !URL.canParse(uri)) {
    throw new LeaktightError("config", "HTTPS_PROXY or HTTP_PROXY is not an http:// or https:// URL. Fix or unset it.");
  }
  // Many proxies allow CONNECT to port 443 only, so plain HTTP is forwarded rather than tunnelled.
  const settings = { httpProxy: uri, httpsProxy: uri, proxyTunnel: false, requestTls: options.connect, ...options };
  return new EnvHttpProxyAgent(settings);
}

/** The `NO_PROXY` entries that undici does not read: a subnet, an IPv6 address without brackets, and `*` in a list. */
function coversAddress(entry: string, { hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (entry === "*" || entry === host) return true;
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(bits), family);
  return subnet.check(host, family);
}
