import type { Span } from "../core/evidence.js";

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

/** Where the text behind some readings came from: a stretch of one part, or a column that runs through several. */
export interface Origin {
  /** Whether the text is the arguments of a tool call. */
  isJson?: boolean;
  /** What was undone to get the text. */
  decoders: readonly string[];
  /** The places behind a span of the text, in order. None if a match there does not count. */
  places(span: Span, leastPieces?: number): ConversationSpan[];
}
