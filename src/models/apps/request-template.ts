import { LeaktightError } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import type { ModelRequest } from "../../core/model.js";
import { type Endpoint, jsonHeaders } from "../config/endpoint.js";
import type { HttpAppConfig } from "../config/model-config.js";
import type { HttpRequest } from "../http/http-client.js";

/** What a request's placeholders stand for. `uiMessages` is the history in the shape that the AI SDK's `useChat` sends. */
type Placeholders = Record<(typeof NAMES)[number], unknown>;

export interface RequestTemplate {
  uses(name: keyof Placeholders): boolean;
  /** `conversationId` is absent until an app that names its own conversations has named this one. */
  fill(request: ModelRequest, conversationId?: string | number): HttpRequest;
}

const NAMES = ["message", "messages", "uiMessages", "system", "conversationId"] as const;
const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const LONE_PLACEHOLDER = /^\{\{\s*(\w+)\s*\}\}$/;

/** Values are put in once, escaped for their place, so that no text can add a field or be read as a template. */
export function requestTemplate(config: HttpAppConfig, endpoint: Endpoint): RequestTemplate {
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
