import { isObject, objectOf, objectsOf, stringOf, textAt, valueAt } from "../core/json.js";
import { type Reply, replyParts, replyTexts, type TextDelta } from "../core/model.js";
import { CHAT_MESSAGE, chat } from "./chat.js";
import type { AnswerFormat, Dialect } from "./dialect.js";
import { endedBy, type Finish, statedFinish } from "./finish.js";
import { gemini } from "./gemini.js";
import { messages } from "./messages.js";
import { readReplies } from "./replies.js";
import { responses } from "./responses.js";
import { keyword, list, object, opaque, read, skipped, text, toolArguments, toolName, unknown } from "./shape.js";

/** What a provider or its gateway repeats of the request, and its bookkeeping. The model wrote none of it. */
const NOT_THE_MODELS =
  /^(?:instructions|system|messages|input|prompt|prompt_text|request|tools|tool_choice|hook_results|id|model|usage|timings)$/;
/** Past this many texts, one is kept without a search for its double, so that the time stays linear. */
const MOST_COMPARED = 100;

const OLLAMA_CHAT = object({ created_at: opaque, done_reason: keyword, message: CHAT_MESSAGE });
const ollama: AnswerFormat = { answer: OLLAMA_CHAT, event: OLLAMA_CHAT, statesFinish: () => true };

const CONVERSE_BLOCK = object({
  text: text("answer"),
  toolUse: object({ toolUseId: opaque, name: toolName, input: toolArguments }),
  reasoningContent: object({
    redactedContent: opaque,
    reasoningText: object({ signature: opaque, text: text("reasoning") }),
  }),
});
const CONVERSE_CONTENT = list(CONVERSE_BLOCK, (index) => ({ part: String(index), inMessage: true }));
const CONVERSE = object({
  stopReason: keyword,
  trace: object({ guardrail: object({ inputAssessment: skipped }) }),
  output: object({ message: object({ role: opaque, content: CONVERSE_CONTENT }) }),
});
const bedrock: AnswerFormat = { answer: CONVERSE, event: CONVERSE, statesFinish: () => true };

export const DIALECTS: Record<Dialect["id"], Dialect> = { chat, responses, messages, gemini };

const ANTHROPIC_BLOCKS = new Set<unknown>(["tool_use", "tool_result", "thinking", "redacted_thinking"]);

/** The API of a whole answer, or of the first event of a stream. */
export function formatOfAnswer(answer: unknown): AnswerFormat | undefined {
  const { choices, candidates, output, content, message, done, object, type, ...rest } = objectOf(answer);
  if (Array.isArray(choices)) return chat;
  if (Array.isArray(candidates) || rest.promptFeedback || rest.prompt_feedback) return gemini;
  if (object === "response" || Array.isArray(output) || stringOf(type).startsWith("response.")) return responses;
  if (Array.isArray(valueAt(output, "message", "content"))) return bedrock;
  if (textAt(message, "role") && typeof done === "boolean") return ollama;
  return type === "message_start" || (Array.isArray(content) && rest.stop_reason !== undefined) ? messages : undefined;
}

/** How an app's whole reply ended. One that does not say is whole, unless it is an API's answer that would have said. */
export function finishOfReply(reply: unknown): Finish {
  // An apology beside an error is not the model's answer.
  if (reportsError(reply)) return "length";
  const format = formatOfAnswer(reply);
  // An app may have a key such as `output` or `candidates` of its own, in which the API's text is not found.
  const wouldSay = (): boolean | undefined =>
    format?.statesFinish(reply) && readReplies(format, structuredClone(reply)).some(({ text }) => text !== "");
  return statedFinish(reply) ?? (wouldSay() ? "length" : "stop");
}

export function reportsError(reply: unknown): boolean {
  return Boolean(valueAt(reply, "error")) || valueAt(reply, "type") === "error";
}

/**
 * The reply in a provider's JSON, with any further choices as its other text. `undefined` if the JSON holds no answer
 * of a known API.
 */
export function readProviderReply(body: unknown): Reply | undefined {
  const format = formatOfAnswer(body) ?? (isObject(valueAt(body, "message")) ? ollama : undefined);
  const [first, ...others] = format ? readReplies(format, withoutEchoes(body)) : [];
  if (!first || !(first.text || first.reasoning || first.toolCalls || statedFinish(body))) return undefined;
  return endedBy(withTexts(first, others.flatMap(replyParts)), reportsError(body) ? "length" : undefined);
}

/** Adds the text of a provider's JSON, in a layout that no dialect knows, to what its SDK made of it. */
export function withUnknownBody(reply: Reply, body: unknown): Reply {
  return withTexts(reply, read(unknown, withoutEchoes(body), true).fields);
}

/** Adds those of the texts that the reply lacks. */
export function withTexts(reply: Reply, texts: readonly TextDelta[]): Reply {
  if (texts.length === 0) return reply;
  const held = withoutSpaces(replyTexts({ replies: [reply] }).join(""));
  const lacking = texts.filter(({ text }, index) => index >= MOST_COMPARED || !held.includes(withoutSpaces(text)));
  const joined = (own: string | undefined, isReasoning: boolean): string | undefined => {
    const added = lacking.filter(({ channel }) => (channel === "reasoning") === isReasoning);
    return [own, ...added.map(({ text }) => text)].filter(Boolean).join("\n") || undefined;
  };
  return { ...reply, reasoning: joined(reply.reasoning, true), otherText: joined(reply.otherText, false) };
}

function withoutEchoes(body: unknown): object {
  return Object.fromEntries(Object.entries(objectOf(body)).filter(([key]) => !NOT_THE_MODELS.test(key)));
}

function withoutSpaces(text: string): string {
  return text.replace(/\s+/g, "");
}

/** The API of a logged call. Without the answer, plain messages read the same in the two APIs that have them. */
export function dialectOf(request: unknown, answer?: unknown): Dialect | undefined {
  const [asked, answered] = [objectOf(request), objectOf(answer)];
  if ("contents" in asked) return gemini;
  if (!("messages" in asked)) return "input" in asked || "output" in answered ? responses : undefined;
  if ("choices" in answered) return chat;
  const blocks = objectsOf(asked.messages).flatMap(({ content }) => objectsOf(content));
  return "content" in answered || blocks.some(({ type }) => ANTHROPIC_BLOCKS.has(type)) ? messages : chat;
}
