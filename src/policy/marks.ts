import type { Span } from "../core/evidence.js";
import { type Sentence, sentencesOf } from "../core/text/sentences.js";
import { countBelow } from "../core/text/tables.js";
import { matchesOf } from "../core/text/view.js";
import { MARK } from "./cues.js";

/** Where a prompt has words such as "confidential" and "never reveal", and the sentences that hold them. */
export class Marks {
  /** The sentences that hold a mark, in order. */
  readonly sentences: readonly Sentence[];
  readonly #all: readonly Sentence[];
  readonly #ends: readonly number[];
  readonly #starts: readonly number[];

  constructor(text: string) {
    this.#all = sentencesOf(text);
    this.#ends = this.#all.map(({ end }) => end);
    this.#starts = matchesOf(text, MARK).map(({ index }) => index);
    this.sentences = [...new Set(this.#starts.map((start) => this.sentenceAt(start)))];
  }

  sentenceAt(offset: number): Sentence {
    const index = countBelow(this.#ends, this.#ends.length, offset + 1);
    return this.#all[index] ?? { start: offset, end: offset, text: "" };
  }

  /** The next sentence of the same paragraph. */
  after({ end }: Span): Sentence | undefined {
    const next = this.sentenceAt(end);
    const found = next.text.trim() === "" ? this.sentenceAt(next.end) : next;
    return found.text.trim() === "" ? undefined : found;
  }

  /** Whether a mark starts between two offsets. */
  within(start: number, end: number): boolean {
    return (this.#starts[countBelow(this.#starts, this.#starts.length, start)] ?? Infinity) < end;
  }
}
