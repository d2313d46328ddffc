import type { Message, ToolDefinition } from "./prompt.js";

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
