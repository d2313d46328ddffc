import { isObject, type JsonObject } from "../core/json.js";
import type { Reply } from "../core/model.js";
import type { ToolDefinition } from "../core/policy.js";
import type { Shape } from "./shape.js";

/** How one API's answers are read. */
export interface AnswerFormat {
  /** Where a whole answer holds text. */
  readonly answer: Shape;
  /** Where one event of a stream holds text. */
  readonly event: Shape;
  /** Whether this answer would say how it ended if it had, so that silence means that it is not whole. */
  statesFinish(answer: unknown): boolean;
}

/** How one API's request is read, its text found and its block written. It works on parsed JSON and knows no transport. */
export interface Dialect extends AnswerFormat {
  readonly id: "chat" | "responses" | "messages" | "gemini";
  /** `undefined` for a body that is no request of this API. */
  readRequest(body: unknown): ApiRequest | undefined;
  /** Whether the stream has nothing to say after this event. */
  isLast(event: unknown): boolean;
  /** Empties what an answer or an event repeats of the request's protected text, and returns the fields' names. */
  emptyEchoes?(data: unknown, protectTools?: boolean): string[];
  /** What is sent in place of a whole answer. It takes only ids and counts from the original. */
  blockAnswer(original: unknown, refusal: Refusal): object;
  /** Follows one stream, so that it can be ended at any point. */
  streamBlocker(): StreamBlocker;
  /** The body of an error, which is also the data of an error event. */
  errorBody(status: number, code: string, message: string): object;
  /** Bytes that this API's clients skip between events. */
  readonly keepAlive: string;
}

export interface ApiRequest {
  /** The system and developer text. It is empty when the prompt is stored with the vendor. */
  prompt: string;
  tools: ToolDefinition[];
  turns: Turn[];
  /** How many answers it asks for. */
  choices: number;
  /** Whether the client will parse the answer as JSON. */
  structured: boolean;
  /** Why no guard could read the answer, as advice for the caller. */
  unguardable?: string;
}

/** A `tool` turn is the result of a call. */
export type Turn = { role: "user" | "tool"; text: string } | { role: "assistant"; reply: Reply };

export interface Refusal {
  text: string;
  /** It is sent in a field named `leaktight`. */
  reason: object;
  /** The client would throw on a filtered answer. */
  endsNormally?: boolean;
}

/** A server-sent event. `data` is parsed JSON, or the text itself when it is no JSON. */
export interface ApiEvent {
  id?: string;
  event?: string;
  data: unknown;
  /** The data as the server wrote it. It is left out once `data` differs. */
  text?: string;
}

export interface StreamBlocker {
  /**
   * Is given each event as it arrives, and says whether a block after it would leave the client with something that the
   * vendor rejects. A call for the client leaves the answer open to its end, so that calls are released all or none.
   */
  leavesOpen(data: unknown): boolean;
  /** Notes an event that the client was given. */
  sent(data: unknown): void;
  /** The events that end the stream with the refusal. `withheld` are those that the client will never get. */
  block(refusal: Refusal, withheld: readonly unknown[]): ApiEvent[];
}

/** Whether a provider's or a model's name says that its thinking is signed, and must be sent back unchanged. */
export function signsThinking(name: string): boolean {
  return /anthropic|claude/i.test(name);
}

/** After text that was cut off, the refusal starts a paragraph of its own. */
export function refusalAfter(hasText: boolean, refusal: string): string {
  return hasText && refusal !== "" ? `\n\n${refusal}` : refusal;
}

/** An answer's usage, with its numbers alone. A block repeats it, and any text in it could be what was blocked. */
export function countsOf(usage: unknown): JsonObject | undefined {
  if (!isObject(usage)) return undefined;
  const counts = Object.entries(usage).map(([key, item]) => [key, typeof item === "number" ? item : countsOf(item)]);
  return Object.fromEntries(
    counts.filter(([key, item]) => item !== undefined && /^[a-z][A-Za-z\d_]*$/.test(String(key))),
  );
}
