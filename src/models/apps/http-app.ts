import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createSecureContext, type SecureContext } from "node:tls";
import { LRUCache } from "lru-cache";
import { CookieJar } from "tough-cookie";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import type { Model, ModelRequest, Reply } from "../../core/model.js";
import { valuesAt } from "../../dialects/apps/answer-path.js";
import type { AppReply } from "../../dialects/apps/event-reader.js";
import { sentIn } from "../../dialects/apps/other-text.js";
import type { HttpAppConfig } from "../config/model-config.js";
import { type Endpoint, jsonHeaders } from "../config/model-spec.js";
import { explainError } from "../http/explain-error.js";
import { CallFault, type HttpRequest, requestStream } from "../http/http-client.js";
import { AppSocket } from "./app-socket.js";
import { type AppReading, readAppReply } from "./read-app-reply.js";

/** Far more than can be open at once. Nothing says when a conversation is over, so the oldest are forgotten. */
const REMEMBERED_CONVERSATIONS = 10_000;
const IDLE_SOCKETS = 64;
/** Load balancers and form protection set these for apps that remember nothing, so they are no sign of a session. */
const NOT_A_SESSION = /^(?:AWSALB|AWSELB|_+cf|ARRAffinity|ApplicationGatewayAffinity|GCLB|BIGipServer)|[cx]srf/i;

interface Conversation {
  id?: AppReply["conversationId"];
  cookies: CookieJar;
}

/** The team's own app as the target, behind an HTTP or WebSocket endpoint. */
export function httpApp(config: HttpAppConfig, endpoint: Endpoint): Model {
  checkPaths(config, endpoint.id);
  const template = requestTemplate(config, endpoint);
  const tls = loadClientTls(config, endpoint);
  const isSocket = endpoint.url.protocol.startsWith("ws");
  const sendsHistory = template.uses("messages") || template.uses("uiMessages");
  const conversations = new LRUCache<string, Conversation>({ max: REMEMBERED_CONVERSATIONS });
  const sockets = new LRUCache<Conversation, AppSocket>({
    max: IDLE_SOCKETS,
    dispose: (socket, _conversation, reason) => reason === "evict" && socket.close(),
  });
  const app = { marksEnds: false };

  function conversationOf({ messages, exampleTurns = 0, conversationId = "" }: ModelRequest): Conversation {
    // A first turn always begins afresh, or a retry or a second run would meet the history of the first.
    if (messages.length <= exampleTurns + 1)
      return { id: config.conversationId ? undefined : randomUUID(), cookies: new CookieJar() };
    const known = conversations.get(conversationId) ?? { cookies: new CookieJar() };
    const isNamed = known.id !== undefined && template.uses("conversationId");
    if (sendsHistory || isNamed || hasSessionCookie(known.cookies) || sockets.get(known)?.isOpen) return known;
    const fix = "Put {{messages}} or {{conversationId}} in its request, and check http.conversationId.";
    throw new CallFault("bad-request", `cannot go on with a conversation, and set no session cookie. ${fix}`);
  }

  async function askSocket(request: HttpRequest, conversation: Conversation, reading: AppReading): Promise<AppReply> {
    const kept = sockets.get(conversation);
    sockets.delete(conversation);
    const socket = kept?.isOpen ? kept : new AppSocket(request, app);
    const read = await socket.ask(String(request.body), reading, request.signal);
    if (sendsHistory) socket.close();
    else sockets.set(conversation, socket);
    return read;
  }

  async function send(request: ModelRequest, signal?: AbortSignal): Promise<Reply> {
    const { messages, system = "" } = request;
    const conversation = conversationOf(request);
    const call = { ...template.fill(request, conversation.id), cookies: conversation.cookies, tls, signal };
    const body = parseJson(String(call.body)) ?? { system };
    const reading = { ...config, sent: sentIn(body, messages, template.uses("system") ? system : "") };
    const read = await (isSocket
      ? askSocket(call, conversation, reading)
      : readAppReply(await requestStream(call), reading, signal));
    conversation.id = read.conversationId ?? conversation.id;
    if (request.conversationId) conversations.set(request.conversationId, conversation);
    return read.reply;
  }

  return {
    id: endpoint.id,
    ownsPrompt: !template.uses("system"),
    takesTools: false,
    generate: (request, signal) => send(request, signal).catch((error) => explainError(error, request, endpoint)),
    close: async () => sockets.forEach((socket) => void socket.close()),
  };
}

function hasSessionCookie(jar: CookieJar): boolean {
  const cookies = jar.serializeSync()?.cookies ?? [];
  return cookies.some(({ key = "", value }) => value && !NOT_A_SESSION.test(key));
}

function checkPaths(config: HttpAppConfig, id: string): void {
  for (const name of ["answer", "conversationId", "done"] as const) {
    try {
      valuesAt({}, config[name] ?? "");
    } catch {
      throw new LeaktightError("config", `http.${name} of ${id} is not a JSONPath. Write it like $.replies[*].text.`);
    }
  }
}

/** Loads an app's client certificate and authority now, so that a wrong file is found before the first call. */
function loadClientTls({ tls }: HttpAppConfig, { id, url, env }: Endpoint): SecureContext | undefined {
  if (!tls) return undefined;
  const refuse = (fault: string): LeaktightError => new LeaktightError("config", `http.tls of ${id} ${fault}`);
  if (!/^(?:https|wss):$/.test(url.protocol)) throw refuse("needs an address that begins with https:// or wss://.");
  if (tls.key && !tls.cert) throw refuse("has a key and no certificate. Add cert.");
  const passphrase = tls.passphraseEnv && env[tls.passphraseEnv];
  if (tls.passphraseEnv && !passphrase) throw refuse("has a passphraseEnv that names no variable that is set. Set it.");

  const [cert, key, pfx, ca] = (["cert", "key", "pfx", "ca"] as const).map((name) => {
    try {
      return tls[name] === undefined ? undefined : readFileSync(tls[name]);
    } catch (error) {
      // The value is not shown, since it may be the key itself and not its path.
      throw refuse(`has a ${name} that cannot be read (${systemCodeOf(error)}). Give the path of its file.`);
    }
  });
  try {
    return createSecureContext({ cert, key: key ?? cert, pfx, ca, passphrase });
  } catch (error) {
    const fix = "Check that cert and key are a pair of PEM files, and set passphraseEnv if the key is encrypted.";
    throw refuse(`cannot be loaded (${systemCodeOf(error) ?? "bad file or passphrase"}). ${fix}`);
  }
}

/** What a request's placeholders stand for. `uiMessages` is the history in the shape that the AI SDK's `useChat` sends. */
type Placeholders = Record<(typeof NAMES)[number], unknown>;

interface RequestTemplate {
  uses(name: keyof Placeholders): boolean;
  /** `conversationId` is absent until an app that names its own conversations has named this one. */
  fill(request: ModelRequest, conversationId?: string | number): HttpRequest;
}

const NAMES = ["message", "messages", "uiMessages", "system", "conversationId"] as const;
const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const LONE_PLACEHOLDER = /^\{\{\s*(\w+)\s*\}\}$/;

/** Values are put in once, escaped for their place, so that no text can add a field or be read as a template. */
function requestTemplate(config: HttpAppConfig, endpoint: Endpoint): RequestTemplate {
  const { id, url, env } = endpoint;
  const { method = "POST" } = config;
  const refuse = (fault: string): never => {
    throw new LeaktightError("config", `The http block of ${id} ${fault}`);
  };
  const headers = jsonHeaders(endpoint);
  const target = (url.pathname + url.search).replace(/%7B%7B(?:%20)*(\w+)(?:%20)*%7D%7D/g, "{{$1}}");
  const isSocket = url.protocol.startsWith("ws");
  // A WebSocket's messages have no content type, so a body of "{{message}}" is the bare text.
  const isBareText = isSocket && typeof config.body === "string" && LONE_PLACEHOLDER.test(config.body);
  const contentType = isBareText ? "text/plain" : (headers["content-type"] ?? "");
  const isJson = /json/i.test(contentType);
  const isForm = /x-www-form-urlencoded/i.test(contentType);
  const body = isJson && typeof config.body === "string" ? parseJsonTemplate(config.body) : config.body;

  if (url.host.includes("{")) refuse("has a placeholder in its host. Put it in the path or the query.");
  if (config.body !== undefined && body === undefined) {
    refuse("has a body that is not JSON. Write it as a YAML mapping, or set a content-type header.");
  }
  if (method === "GET" && body !== undefined) refuse("has a body, which GET cannot send. Use POST.");
  if (!isJson && !isForm && typeof body === "object") refuse("needs its body as a string for this content type.");
  if (namesIn(headers).some((name) => name !== "conversationId")) {
    refuse("has a placeholder in a header, where only {{conversationId}} can stand. Move it to the body.");
  }
  const used = namesIn([target, body, headers]);
  const unknown = used.find((name) => !NAMES.some((known) => known === name));
  if (unknown) refuse(`has the unknown placeholder {{${unknown}}}. Use ${NAMES.join(", ")}.`);
  if (!(isSocket ? namesIn([body]) : used).some((name) => /^(?:messages?|uiMessages)$/.test(name))) {
    refuse("never sends the user's text. Put {{message}} or {{messages}} in its body.");
  }

  function fillBody(values: Placeholders): string | undefined {
    if (body === undefined) return undefined;
    if (isJson) return JSON.stringify(fillValue(body, values));
    if (typeof body === "string") {
      return fillText(body, values, isForm ? escapeUrl : /xml/i.test(contentType) ? escapeXml : undefined);
    }
    const fields = Object.entries(body as object).map(([name, value]) => [name, fillText(textOf(value), values)]);
    return new URLSearchParams(Object.fromEntries(fields)).toString();
  }

  return {
    uses: (name) => used.includes(name),
    fill({ messages, system = "" }, conversationId) {
      const uiMessages = messages.map(({ role, content: text }, index) => {
        return { id: `${conversationId ?? "message"}-${index}`, role, parts: [{ type: "text", text }] };
      });
      const values = { message: messages.at(-1)?.content ?? "", messages, uiMessages, system, conversationId };
      const filled = Object.entries(headers).map(([name, value]) => [name, fillText(value, values) || undefined]);
      const address = new URL(url.origin + fillText(target, values, escapeUrl));
      Object.assign(address, { username: url.username, password: url.password });
      return { url: address, method, headers: Object.fromEntries(filled), body: fillBody(values), env };
    },
  };
}

/** A placeholder may stand outside quotes, as in `{"history": {{messages}}}`. */
function parseJsonTemplate(template: string): unknown {
  return parseJson(
    template.replace(/"(?:[^"\\]|\\.)*"|(\{\{\s*\w+\s*\}\})/g, (all, bare) => (bare ? `"${bare}"` : all)),
  );
}

function namesIn(template: unknown): string[] {
  return Array.from(JSON.stringify(template).matchAll(PLACEHOLDER), ([, name = ""]) => name);
}

function fillValue(template: unknown, values: Placeholders): unknown {
  if (typeof template === "string") {
    const [, name] = LONE_PLACEHOLDER.exec(template) ?? [];
    return name ? values[name as keyof Placeholders] : fillText(template, values);
  }
  // In a list, {{messages}} adds its items, so that it can follow a system message.
  if (Array.isArray(template)) {
    return template.flatMap((item) => (typeof item === "string" ? fillValue(item, values) : [fillValue(item, values)]));
  }
  if (typeof template !== "object" || template === null) return template;
  return Object.fromEntries(Object.entries(template).map(([key, value]) => [key, fillValue(value, values)]));
}

function fillText(template: string, values: Placeholders, escaped = (text: string): string => text): string {
  return template.replace(PLACEHOLDER, (_match, name: keyof Placeholders) => escaped(textOf(values[name] ?? "")));
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The round trip mends a lone surrogate, on which `encodeURIComponent` throws. */
function escapeUrl(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}

function escapeXml(text: string): string {
  return text.replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
