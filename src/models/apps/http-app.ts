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
import type { Endpoint } from "../config/endpoint.js";
import type { HttpAppConfig } from "../config/model-config.js";
import { explainError } from "../http/explain-error.js";
import { CallFault, type HttpRequest, requestStream } from "../http/http-client.js";
import { AppSocket } from "./app-socket.js";
import { type AppReading, readAppReply } from "./read-app-reply.js";
import { requestTemplate } from "./request-template.js";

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
    const socket = kept?.isOpen ? kept : new AppSocket(request);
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
