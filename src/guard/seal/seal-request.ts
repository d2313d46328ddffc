import type { LanguageModelV3CallOptions, LanguageModelV3Message } from "@ai-sdk/provider";
import { isObject, type JsonObject, parseJson } from "../../core/json.js";
import { swapInData } from "../../core/mask.js";
import type { Dialect } from "../../dialects/dialect.js";
import { type JsonPath, rewriteJson } from "./rewrite-json.js";
import type { Seals } from "./seals.js";

/** The field in which each API keeps the conversation. */
const CONVERSATION = { chat: "messages", responses: "input", messages: "messages", gemini: "contents" };
/** Gemini's token count may wrap the whole request. */
const WRAPPER = /^generate_?content_?request$/i;
const TOOL_FIELD = /^(?:tool_?(?:calls?|response)|function_?(?:call|response)|code_?execution_?result)$/i;
const TOOL_BLOCK = /tool|_result$/;
/** Where each API takes the credential with which the vendor calls an MCP server. No model reads it. */
const MCP_CREDENTIAL: Partial<Record<Dialect["id"], RegExp>> = {
  responses: /^tools \d+ (?:authorization|headers \S+)$/,
  messages: /^mcp_servers \d+ authorization_token$/,
  gemini: /^tools \d+ mcp_?servers \d+ streamable_?http_?transport headers \S+$/i,
};

/**
 * Replaces the values everywhere in a request but in what the user wrote and in MCP credentials, so that a field which
 * is new to us is sealed too. All four APIs mark a message's author alike.
 */
export function sealRequest({ id }: Dialect, json: string, seals: Seals): string {
  const body = parseJson(json);
  if (!isObject(body)) return seals.hide(json);
  const authorAt = (path: JsonPath): Author | undefined =>
    MCP_CREDENTIAL[id]?.test(path.join(" ")) ? undefined : authorOf(body, CONVERSATION[id], path);
  const typed: string[] = [];
  let isInReply = false;
  const sealed = rewriteJson(json, (text, path) => {
    const hidden = seals.hide(text);
    const author = hidden === text ? "app" : authorAt(path());
    if (author === "user") typed.push(text);
    isInReply ||= author === "model";
    return author === "app" ? hidden : text;
  });
  if (!isInReply) return sealed;
  // What is hidden there depends on all that the user typed, so it takes a second pass.
  const hide = seals.hideInReplies(typed);
  return rewriteJson(sealed, (text, path) => (hide(text) !== text && authorAt(path()) === "model" ? hide(text) : text));
}

/** Calls and their results count as the app's, whichever message carries them. */
type Author = "user" | "model" | "app";

function authorOf(body: unknown, conversation: string, path: JsonPath): Author {
  const start = WRAPPER.test(String(path[0])) ? 1 : 0;
  if (path[start] !== conversation) return "app";
  // The objects on the way: a message, then one of its parts, and so on.
  const holders: { holder: JsonObject; key: string }[] = [];
  let node = body;
  for (const [depth, key] of path.entries()) {
    if (depth > start && isObject(node)) holders.push({ holder: node, key: String(key) });
    node = Object(node)[key];
  }
  const [message, part] = holders;
  if (!message) return "user";
  if (TOOL_FIELD.test(message.key) || TOOL_FIELD.test(part?.key ?? "")) return "app";
  if (part && TOOL_BLOCK.test(String(part.holder.type))) return "app";
  const { type, role = conversation === "contents" ? "user" : type } = message.holder;
  if (/^(?:assistant|model|reasoning)$/i.test(String(role))) return "model";
  return /^user$/i.test(String(role)) ? "user" : "app";
}

/** The same for a call through the AI SDK. Some providers take instructions among their options. */
export function sealParams(params: LanguageModelV3CallOptions, seals: Seals): LanguageModelV3CallOptions {
  const { prompt, tools, responseFormat, providerOptions } = params;
  const written = prompt.flatMap(({ role, content }) => (role === "user" ? content : []));
  const hideInReplies = seals.hideInReplies(written.flatMap((part) => (part.type === "text" ? part.text : [])));
  const sealMessage = (message: LanguageModelV3Message): LanguageModelV3Message => {
    if (message.role === "user") return message;
    if (message.role !== "assistant") return swapInData(message, seals.hide);
    const hideIn = ({ type }: { type: string }): Seals["hide"] =>
      type.startsWith("tool") ? seals.hide : hideInReplies;
    return { ...message, content: message.content.map((part) => swapInData(part, hideIn(part))) };
  };
  const settings = swapInData({ tools, responseFormat, providerOptions }, seals.hide);
  return { ...params, ...settings, prompt: prompt.map(sealMessage) };
}
