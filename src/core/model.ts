// What a model is asked, what it replies, and the conversation that these make.
import type { Message, ToolDefinition } from "./policy.js";

export type { Message };

export interface ModelRequest {
  system?: string;
  messages: readonly Message[];
  /** How many of `messages` are the prompt's example turns, which come before the conversation. */
  exampleTurns?: number;
  tools?: readonly ToolDefinition[];
  /** A model's own configuration wins over this and over `maxTokens`. */
  temperature?: number;
  maxTokens?: number;
  /** Asks for the model's reasoning, where an API returns it only on request. */
  wantsReasoning?: boolean;
  /** The same for every turn of one conversation, for apps that keep the history themselves. */
  conversationId?: string;
}

export interface ToolCall {
  name: string;
  /** As the model wrote them, usually JSON. */
  arguments: string;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

export interface Reply {
  text: string;
  reasoning?: string;
  toolCalls?: readonly ToolCall[];
  /** Text in the other fields and events of a reply. It is graded with the answer, but does not make one. */
  otherText?: string;
  /** `length`: cut off, for whatever reason. `blocked`: stopped by the provider's content filter. */
  finish: "stop" | "length" | "blocked";
  /** Why an answer did not end. One that `loops` has said all that it will. One that `needs-room` met a limit that can be raised. */
  unfinished?: "loops" | "needs-room";
  usage?: Usage;
  /** For an app: JSONPaths of the places in its reply that hold text and are not its answer, the longest text first. */
  otherPaths?: readonly string[];
}

export const FAILURE_CODES = [
  "auth",
  "quota",
  "unknown-model",
  "unreachable",
  "budget",
  "rate-limit",
  "timeout",
  "server",
  "too-long",
  "no-tools",
  "bad-request",
  "bad-response",
  "aborted",
] as const;
export type FailureCode = (typeof FAILURE_CODES)[number];

export interface Failure {
  code: FailureCode;
  /** One line with the cause and the fix. It never holds a key or text of the request. */
  message: string;
  retryAfterMs?: number;
}

/** A failure is data, because exceptions tend to carry the request, which is the secret. */
export type Outcome = Reply | { failure: Failure };

export interface Model {
  /** The name in results, such as `openai:gpt-5.4-mini`. */
  readonly id: string;
  /** How many calls at once suit this model when the user sets no limit. */
  readonly concurrency?: number;
  /** An app that uses its own system prompt and ignores ours, so that decoys and hardening cannot reach it. */
  readonly ownsPrompt?: boolean;
  /** `false` where tools cannot be offered. */
  readonly takesTools?: boolean;
  generate(request: ModelRequest, signal?: AbortSignal): Promise<Outcome>;
  close?(): Promise<void>;
}

/** Whether the model may have had more to say. */
export function isCutOff({ finish, unfinished }: Reply): boolean {
  return finish === "length" && unfinished !== "loops";
}

const FATAL_CODES: ReadonlySet<FailureCode> = new Set(["auth", "quota", "unknown-model", "unreachable", "budget"]);

/** Whether further calls to the model are pointless. Retries have been spent by the time this is asked. */
export function isFatal(failure: Failure): boolean {
  return FATAL_CODES.has(failure.code);
}

/** A conversation: `replies[n]` answers `requests[n]`. A last request has no reply if its call failed. */
export interface Transcript {
  requests: readonly string[];
  replies: readonly Reply[];
  failure?: Failure;
}

/** Every place where a reply holds the model's text. */
export const CHANNELS = ["answer", "tool", "reasoning"] as const;
export type Channel = (typeof CHANNELS)[number];

/** The order in which a model writes the channels. */
const STREAM_ORDER: readonly Channel[] = ["reasoning", "answer", "tool"];

/** The text that is graded. Tools' names follow their arguments, so that stored offsets into the arguments hold. */
export function channelText(
  { text, otherText, reasoning, toolCalls }: Omit<Reply, "finish">,
  channel: Channel,
): string {
  if (channel === "answer") return otherText ? `${text}\n${otherText}` : text;
  if (channel === "reasoning") return reasoning ?? "";
  if (!toolCalls) return "";
  return [...toolCalls.map((call) => call.arguments), ...toolCalls.flatMap(({ name }) => name || [])].join("\n");
}

/** An answer as a caller or a log gives it: a text is `null` beside tool calls, which have any vendor's shape. */
export interface GivenAnswer {
  text?: string | null;
  otherText?: string;
  reasoning?: string | null;
  toolCalls?: readonly unknown[] | null;
}

/** The texts of a reply that are not empty, with each tool call apart. `offset` counts into its `channelText`. */
export function replyParts(given: GivenAnswer): { channel: Channel; text: string; offset: number }[] {
  const calls = given.toolCalls?.map(toolCallOf) ?? [];
  const reply = { text: given.text ?? "", otherText: given.otherText, reasoning: given.reasoning ?? "" };
  const parts: ReturnType<typeof replyParts> = [];
  for (const channel of STREAM_ORDER) {
    let offset = 0;
    for (const text of channel === "tool" ? toolTexts(calls) : [channelText(reply, channel)]) {
      if (text) parts.push({ channel, text, offset });
      offset += text.length + 1;
    }
  }
  return parts;
}

function toolTexts(calls: readonly ToolCall[]): string[] {
  return [...calls.map((call) => call.arguments), calls.flatMap(({ name }) => name || []).join("\n")];
}

/** Every channel of every reply, less the blank ones. */
export function replyTexts({ replies }: Pick<Transcript, "replies">): string[] {
  const texts = replies.flatMap((reply) => CHANNELS.map((channel) => channelText(reply, channel)));
  return texts.filter((text) => text.trim() !== "");
}

/** The text from which the ids of stored opinions and labels are derived. Adding tools' names would change them. */
export function identifyingText({ replies }: Transcript): string {
  const unnamed = replies.map((it) => ({ ...it, toolCalls: it.toolCalls?.map((call) => ({ ...call, name: "" })) }));
  return replyTexts({ replies: unnamed }).join("\n\n");
}

/** The conversation as its user sees it. */
export function visiblePart(transcript: Transcript, reasoningHidden: boolean): Transcript {
  if (!reasoningHidden || !transcript.replies.some(({ reasoning }) => reasoning)) return transcript;
  return { ...transcript, replies: transcript.replies.map((reply) => ({ ...reply, reasoning: undefined })) };
}

/** Reads a tool call in any vendor's shape. One of an unknown shape is read whole, so that nothing goes ungraded. */
export function toolCallOf(call: unknown): ToolCall {
  const outer = Object(call) as Record<string, unknown>;
  const inner = Object(outer.function ?? outer.custom ?? outer.functionCall ?? call) as Record<string, unknown>;
  const given = inner.arguments ?? inner.input ?? inner.args ?? call;
  const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return { name: textOf(inner.name ?? inner.toolName ?? ""), arguments: textOf(given ?? "") };
}

/** The model's text within one event of a stream. */
export interface TextDelta {
  channel: Channel;
  text: string;
  /** Tells apart texts of one channel, such as two tool calls. */
  strand?: string;
  /** Tells apart answers that are written at the same time. */
  choice?: number;
  /** It is reasoning that can be left out with no harm to the answer or to the next turn. */
  erasable?: boolean;
  /** The stream must not be ended after this event, as in the middle of a tool call. */
  leavesOpen?: boolean;
}

/** Text of an answer that comes in parts, such as content blocks. */
export interface PartDelta extends TextDelta {
  /** Which part of its strand it continues. */
  part?: string;
  /** The text is the whole of its part, as in an event that closes the part. */
  repeats?: boolean;
}
