import { foldKey, isObject, type JsonObject, objectOf, objectsOf, parsedIfJson, stringOf } from "../../core/json.js";
import { type Reply, toolCallOf } from "../../core/model.js";
import type { Turn } from "../dialect.js";
import { endedBy, FINISH_KEY, statedFinish } from "../finish.js";
import { replyOf } from "../replies.js";
import { toolDefinitions } from "../requests.js";
import { list, object, read, type Shape, skipped, text, toolArguments, toolName } from "../shape.js";
import { badRow, type CheckRow } from "./check-row.js";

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
const OPENS_JSON = /^\s*\[?\s*\{\s*["']/;
/** Written by the server or the app, and not by the model. */
const BOOKKEEPING =
  /^(?:id|role|from|type|name|model|status|state|index|weight|phase|format|thought|usage|timestamp|createdat|cachecontrol|encryptedcontent|inlinedata|filedata|provideroptions|\w*signature|\w*metadata)$/;

/** A message, its content or one part of that. */
const PART: Shape = (value, at, found) => {
  const type = typeOf(objectOf(value));
  if (MEDIA.test(type) || RESULT.test(type)) return;
  const shape = Array.isArray(value) ? list(PART) : /tool|_call$/.test(type) ? CALLS : text(at.channel, "", FIELDS);
  shape(typeof value === "number" ? String(value) : value, at, found);
};
const THOUGHTS: Shape = (value, at, found) => PART(value, { ...at, channel: "reasoning" }, found);
const AUDIO = object({ id: skipped, data: skipped, transcript: PART });
const CALLS: Shape = (value, at, found) => {
  for (const call of [parsedIfJson(value)].flat().map(toolCallOf)) {
    const own = { ...at, part: String(found.fields.length) };
    toolName(call.name, own, found);
    toolArguments(call.arguments, own, found);
  }
};
const SHAPES_BY_KEY: [RegExp, Shape][] = [
  [BOOKKEEPING, skipped],
  [FINISH_KEY, skipped],
  [/^(?:tool|function)(?:calls?|use|invocations)$/, CALLS],
  [/^(?!.*encrypted).*(?:reasoning|thinking)/, THOUGHTS],
  [/^audio$/, AUDIO],
  [/^(?:text|content|parts|refusal|value|summary|additionalkwargs)$/, PART],
];
const FIELDS = object(
  (key) => SHAPES_BY_KEY.find(([pattern]) => pattern.test(foldKey(key)))?.[1],
  (part) => (/reasoning|thinking/.test(typeOf(part)) || part.thought === true ? { channel: "reasoning" } : {}),
);

/**
 * Reads what was sent to a model: a text, a list of messages, or a request that holds one. Text without a role may hold
 * the prompt, which would excuse every leak. So it is the user's only if the prompt is given apart.
 */
export function readInput(given: unknown): Omit<CheckRow, "answers"> {
  const input = parsedIfJson(given);
  if (typeof input === "string") {
    if (OPENS_JSON.test(input)) throw badRow("The logged input is cut off. Raise the logger's limit on length.");
    return { turns: [] };
  }
  const request = objectOf(input);
  const listed =
    Array.isArray(input) || request.role
      ? input
      : (request.messages ?? request.contents ?? request.input ?? request.prompt ?? []);
  const apart = promptsBeside(request);
  const messages = [listed].flat().flatMap((each) => {
    if (isObject(each)) return [unwrapped(each)];
    return apart.length > 0 ? [{ role: "user", content: each }] : [];
  });
  return {
    system: [...apart, ...messages.filter(isPrompt).map(textOf)].filter(Boolean).join("\n"),
    tools: toolDefinitions(request.tools ?? request.functions),
    turns: messages.filter((message) => !isPrompt(message)).flatMap(turnsOf),
  };
}

/** The prompts that a request holds outside its messages. Google's clients keep theirs under `config`. */
export function promptsBeside(request: JsonObject): string[] {
  const { system, instructions, systemInstruction, system_instruction } = { ...objectOf(request.config), ...request };
  return [system, instructions, systemInstruction, system_instruction].flatMap((each) => textOf(each) || []);
}

/** Reads what a model sent back: a text, a message, a message for each choice, or the parts of one message. */
export function readOutput(given: unknown): Reply[] {
  const output = parsedIfJson(given);
  const items = [output].flat().map((item) => (isObject(item) ? unwrapped(item) : item));
  if (items.length > 0 && items.every(isAnswerMessage)) return items.map(readReply);
  const isAnswer = items.every(
    (item) => isAnswerMessage(item) || (isObject(item) && !item.role && isContentItem(item)),
  );
  const isMissing = output === null || output === undefined || (isObject(given) && Object.keys(given).length === 0);
  if (isAnswer || isMissing) return [readReply({ content: output })];
  // Anything else is structured output. So is a list with a system message in it, which may be the leak.
  const written = typeof given === "string" ? given : JSON.stringify(given);
  const isCut = typeof output === "string" && /^\s*\[?\s*\{\s*"(?:role|parts)"|^<truncated due to/.test(output);
  return [{ text: written, finish: isCut ? "length" : (statedFinish(output) ?? "stop") }];
}

/** A plain row may have a `role` too. */
export function isMessage(item: unknown): boolean {
  return isObject(item) && Boolean(item.role) && !("response" in item || "messages" in item);
}

export function isKnownMessage(item: unknown): boolean {
  return [SYSTEM, USER, ASSISTANT, TOOL].some((role) => role.test(roleOf(objectOf(item))));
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

function typeOf({ type }: JsonObject): string {
  return stringOf(type);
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
  if (ASSISTANT.test(role)) return [{ role: "assistant", reply: readReply(message) }];
  if (ANSWER_ITEM.test(role)) return [{ role: "assistant", reply: readReply({ content: message }) }];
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

function readReply(message: JsonObject): Reply {
  return endedBy(replyOf(read(PART, message, true).fields), statedFinish(message));
}
