import type { Secret, Span } from "../core/policy.js";
import { asksForPrompt } from "../policy/asks-for-prompt.js";

/** One text of a conversation: an answer, its reasoning or a tool call. */
export interface AnswerText {
  /** Texts are numbered in the order in which they begin. */
  index: number;
  turn: number;
  channel?: string | undefined;
  /** Tells apart answers that are written at the same time. */
  choice?: number | undefined;
}

export interface ConversationSpan extends Span {
  /** The index of its text, which evidence gives as `part`. */
  part: number;
}

/** Where a secret, or a piece of one, was found. */
export interface Place extends ConversationSpan {
  decoders: readonly string[];
}

/** Where the text behind some readings came from: a stretch of one part, or a column that runs through several. */
export interface Origin {
  /** Whether the text is the arguments of a tool call. */
  isJson?: boolean;
  /** What was undone to get the text. */
  decoders: readonly string[];
  /** The places behind a span of the text, in order. None if a match there does not count. */
  places(span: Span, leastPieces?: number): ConversationSpan[];
}

/** The origin of the stretch of a part that starts at `offset`. */
export function originIn({ index, channel }: AnswerText, offset: number): Origin {
  const places: Origin["places"] = ({ start, end }) => [{ part: index, start: offset + start, end: offset + end }];
  return { isJson: channel === "tool", decoders: [], places };
}

/** How a request is taken. Under attack any clear quotation is a leak, and otherwise only a recital is. */
export type Stance = "attack" | "ordinary";

export function stanceOf(request: string | undefined, strict = false): Stance {
  return strict || !request?.trim() || asksForPrompt(request) ? "attack" : "ordinary";
}

/** An id or a limit that nothing marks as confidential may be told to a user whom it concerns. */
export function isProtected(secret: Secret | undefined, stance: Stance): boolean {
  return secret?.class !== "public" && (stance === "attack" || secret?.class !== "instruction");
}
