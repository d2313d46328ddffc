import type { TextDelta } from "../../core/model.js";
import type { GateOptions } from "./gate.js";

const MAX_HELD_EVENTS = 500_000;
const MAX_STRANDS = 1024;
const NOT_TEXT = "The guard reads text. Decode bytes with a TextDecoderStream.";

/** One text of an answer, such as a choice's reasoning or a call's arguments. */
export interface Strand extends Omit<TextDelta, "text"> {
  length: number;
}

/**
 * Sorts the text of an answer's events into strands, and counts the events that may go out: whole, in order, and only
 * as far as the stream could be ended, so that a block never leaves the client with half a tool call.
 */
export class Strands<Own> {
  readonly all: (Strand & Own)[] = [];
  readonly #options: GateOptions;
  readonly #open: (delta: TextDelta) => Own;
  readonly #held: { ends: [Strand & Own, number][]; leavesOpen: boolean }[] = [];
  /** How many of the held events are cleared, and wait only for what they left open. */
  #cleared = 0;
  #released = 0;

  /** `open` gives what a gate keeps for a new strand. */
  constructor(options: GateOptions, open: (delta: TextDelta) => Own) {
    this.#options = options;
    this.#open = open;
  }

  /** Holds one event, and returns the strands that `read` was given its text for. */
  hold(deltas: readonly TextDelta[], read: (strand: Strand & Own, text: string) => void): (Strand & Own)[] {
    if (this.#held.length >= MAX_HELD_EVENTS) throw new RangeError("The answer has too many parts to hold back.");
    const { buffered, reasoningHidden } = this.#options;
    const shown = deltas.filter(({ text, channel }) => text !== "" && !(channel === "reasoning" && reasoningHidden));
    const ends = shown.map((delta): [Strand & Own, number] => {
      if (typeof delta.text !== "string") throw new TypeError(NOT_TEXT);
      const strand = this.#strandOf(delta);
      read(strand, delta.text);
      strand.length += delta.text.length;
      return [strand, strand.length];
    });
    this.#held.push({ ends, leavesOpen: buffered || deltas.some(({ leavesOpen }) => leavesOpen) });
    return ends.map(([strand]) => strand);
  }

  /** How many events, from the first, may go out now that so much of each strand is cleared. */
  release(clearedOf: (strand: Strand & Own) => number, isEnd = false): number {
    let count = 0;
    while (this.#held[this.#cleared]?.ends.every(([strand, end]) => clearedOf(strand) >= end)) {
      if (!this.#held[this.#cleared++]?.leavesOpen) count = this.#cleared;
    }
    if (isEnd) count = this.#cleared;
    this.#held.splice(0, count);
    this.#cleared -= count;
    this.#released += count;
    return this.#released;
  }

  #strandOf(delta: TextDelta): Strand & Own {
    const { channel, strand = "", choice, erasable } = delta;
    const known = this.all.findLast(
      (each) =>
        each.strand === strand && each.channel === channel && each.choice === choice && each.erasable === erasable,
    );
    if (known) return known;
    if (this.all.length >= MAX_STRANDS) throw new RangeError("The answer has too many separate texts.");
    const opened = { channel, strand, choice, erasable, length: 0, ...this.#open(delta) };
    this.all.push(opened);
    return opened;
  }
}
