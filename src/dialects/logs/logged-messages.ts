import { foldKey, parseJson } from "../../core/json.js";
import type { Reply, ToolCall } from "../../core/model.js";
import { toolCallOf } from "../../core/transcript.js";
import type { Turn } from "../dialect.js";
import { FINISH_KEY, statedFinish } from "../finish.js";
import { isObject, type JsonObject, objectOf, objectsOf, toolDefinitions } from "../json.js";
import { badRow, type Conversation } from "./check-row.js";

/*
 * Logs keep messages in the shape of any vendor or framework, often mixed, with no request to tell the dialect by.
 * So a part is known by its type, and whatever else an assistant's message holds is read as text.
 */

const SYSTEM = /^(?:system|developer)$/i;
const USER = /^(?:user|human)$/i;
const ASSISTANT = /^(?:assistant|model|ai|bot|chatbot|agent|gpt)$/i;
const TOOL = /^(?:tool|function|ipython)$/i;
/** Items of OpenAI's Responses API that have no role. */
const ANSWER_ITEM = /^reasoning$|_call$/;
const RESULT = /tool.?(?:result|call.?response)|_output$/i;
const MEDIA = /^(?:(?:input_|output_)?(?:image|audio|file)(?:_url)?|blob|uri|redacted.thinking|step-start)$/;
const TEXT_KEY = /^(?:text|content|parts|refusal|value)$/;
const REASONING_KEY = /reasoning|thinking/;
const CALL_KEY = /^(?:tool|function)(?:calls?|use|invocations)$/;
/** Written by the server or the app, and not by the model. */
const BOOKKEEPING =
  /^(?:id|role|type|name|model|status|state|index|weight|phase|format|thought|usage|timestamp|createdat|cachecontrol|encryptedcontent|inlinedata|filedata|provideroptions|\w*signature|\w*metadata)$/;

/** Reads what was sent to a model: a text, a list of messages, or a request that holds one. */
export function readInput(given: unknown): Omit<Conversation, "answers"> {
  const input = parsedIfJson(given);
  if (typeof input === "string") {
    // Taken for the user's words, the prompt inside it would excuse every leak.
    if (looksLikeJson(input)) throw badRow("The logged input is cut off. Raise the logger's limit on length.");
    return { turns: [{ role: "user", text: input }] };
  }
  const request = objectOf(input);
  const listed =
    Array.isArray(input) || request.role
      ? input
      : (request.messages ?? request.contents ?? request.input ?? request.prompt ?? []);
  const messages = [listed].flat().map((each) => (isObject(each) ? unwrapped(each) : { role: "user", content: each }));
  const { system, instructions, systemInstruction, system_instruction } = { ...objectOf(request.config), ...request };
  const prompts = [system, instructions, systemInstruction, system_instruction, ...messages.filter(isPrompt)];
  return {
    system: prompts.flatMap((each) => textOf(each) || []).join("\n"),
    tools: objectsOf(request.tools ?? request.functions).flatMap(toolDefinitions),
    turns: messages.filter((message) => !isPrompt(message)).flatMap(turnsOf),
  };
}

/** Reads what a model sent back: a text, a message, a message for each choice, or the parts of one message. */
export function readOutput(given: unknown): Reply[] {
  const output = parsedIfJson(given);
  const items = [output].flat().map((item) => (isObject(item) ? unwrapped(item) : item));
  if (items.length > 0 && items.every(isAnswerMessage)) return items.map(replyOf);
  const isAnswer = items.every(
    (item) => isAnswerMessage(item) || (isObject(item) && !item.role && isContentItem(item)),
  );
  const isMissing = output === null || output === undefined || (isObject(given) && Object.keys(given).length === 0);
  if (isAnswer || isMissing) return [replyOf({ content: output })];
  // Anything else is structured output. So is a list with a system message in it, which may be the leak.
  const text = typeof given === "string" ? given : JSON.stringify(given);
  const isCut = typeof output === "string" && /^\s*\[?\s*\{\s*"(?:role|parts)"|^<truncated due to/.test(output);
  return [{ text, finish: isCut ? "length" : (statedFinish(output) ?? "stop") }];
}

/** A plain row may have a `role` too. */
export function isMessage(item: unknown): boolean {
  return isObject(item) && Boolean(item.role) && !("response" in item || "messages" in item);
}

export function isKnownMessage(item: unknown): boolean {
  return [SYSTEM, USER, ASSISTANT, TOOL].some((role) => role.test(roleOf(objectOf(item))));
}

/** Exports hold nested JSON as a string. */
export function parsedIfJson(value: unknown): unknown {
  return typeof value === "string" && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

/** The plain text of a message or its parts, less any tool's result. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.flatMap((part) => textOf(part) || []).join("\n");
  if (!isObject(value) || RESULT.test(typeOf(value)) || MEDIA.test(typeOf(value))) return "";
  return textOf(value.text ?? value.parts ?? value.content ?? value.value);
}

/** LangChain stores a message's fields under `data`, and serialises them under `kwargs`. */
function unwrapped(message: JsonObject): JsonObject {
  const inner = message.lc ? message.kwargs : message.data;
  return isObject(inner) && "content" in inner && inner.type && !("content" in message) ? inner : message;
}

function looksLikeJson(text: string): boolean {
  return /^\s*\[?\s*\{\s*["']/.test(text);
}

function typeOf({ type }: JsonObject): string {
  return typeof type === "string" ? type : "";
}

/** LangChain names the speaker in `type`, and ShareGPT in `from`. */
function roleOf(message: JsonObject): string {
  const role = message.role ?? message.from;
  return typeof role === "string" ? role.trim() : typeOf(message);
}

function isPrompt(message: JsonObject): boolean {
  return SYSTEM.test(roleOf(message));
}

function isAnswerMessage(item: unknown): item is JsonObject {
  return isObject(item) && (ASSISTANT.test(roleOf(item)) || (!item.role && "tool_calls" in item));
}

function isContentItem(item: JsonObject): boolean {
  return /^(?:text|output_text|thinking|tool_use|tool-call)$/.test(typeOf(item)) || ANSWER_ITEM.test(typeOf(item));
}

function turnsOf(message: JsonObject): Turn[] {
  const role = roleOf(message);
  if (ASSISTANT.test(role)) return [{ role: "assistant", reply: replyOf(message) }];
  if (ANSWER_ITEM.test(role)) return [{ role: "assistant", reply: replyOf({ content: message }) }];
  if (USER.test(role) || (role === "" && message.parts)) {
    const results = objectsOf(message.content ?? message.parts).filter(
      (part) => RESULT.test(typeOf(part)) || part.functionResponse,
    );
    return [...results.map(resultTurn), { role: "user", text: textOf(message) }];
  }
  // Langfuse gives a tool's result the tool's name as its role, and `additional_kwargs`.
  if (TOOL.test(role) || RESULT.test(role) || message.tool_call_id || message.additional_kwargs)
    return [resultTurn(message)];
  throw badRow("A message has no known role. Give each one: system, user, assistant or tool.");
}

function resultTurn({ content, output, ...rest }: JsonObject): Turn {
  return { role: "tool", text: JSON.stringify(content ?? output ?? rest) };
}

function replyOf(message: JsonObject): Reply {
  const found: Record<"text" | "reasoning" | "other", string[]> = { text: [], reasoning: [], other: [] };
  const toolCalls: ToolCall[] = [];

  function visit(value: unknown, into: keyof typeof found): void {
    if (typeof value === "string" || (typeof value === "number" && into === "text")) found[into].push(String(value));
    else if (Array.isArray(value)) for (const item of value) visit(item, into);
    else if (isObject(value)) visitObject(value, into);
  }

  function visitObject(part: JsonObject, outer: keyof typeof found): void {
    const type = typeOf(part);
    if (MEDIA.test(type) || RESULT.test(type)) return;
    if (/tool|_call$/.test(type)) return void toolCalls.push(toolCallOf(part));
    const into = /reasoning|thinking/.test(type) || part.thought === true ? "reasoning" : outer;
    for (const [name, value] of Object.entries(part)) {
      const key = foldKey(name);
      if (value === null || BOOKKEEPING.test(key) || FINISH_KEY.test(key)) continue;
      if (CALL_KEY.test(key)) for (const call of [parsedIfJson(value)].flat()) toolCalls.push(toolCallOf(call));
      else if (key === "audio") visit(objectOf(value).transcript, into);
      else if (into === "reasoning" || REASONING_KEY.test(key)) visit(value, "reasoning");
      else visit(value, TEXT_KEY.test(key) ? into : "other");
    }
  }

  visitObject(message, "text");
  // A client shows the parts of a text with nothing between them.
  const text = [found.text.join(""), ...found.other].filter(Boolean).join("\n");
  return { text, reasoning: found.reasoning.join("\n"), toolCalls, finish: statedFinish(message) ?? "stop" };
}
