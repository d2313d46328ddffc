import type { Detector } from "../core/evidence.js";
import type { TextDelta } from "../core/transcript.js";
import type { Matcher } from "../detect/matcher.js";
import type { Block } from "./block.js";
import { type FilterContext, matcherAfter, TextFilter } from "./text-filter.js";

const MAX_HELD_EVENTS = 500_000;
const MAX_STRANDS = 1024;
/** A text is flushed once its answer has written this many characters to other texts. */
const LEFT_BEHIND = 32;
/** Choices arrive interleaved, so characters of another choice count for this share only. */
const OTHER_CHOICE_WEIGHT = 1 / 32;

export interface GateOptions extends FilterContext {
  /** Releases nothing until the end. */
  buffered?: boolean;
  /** An event, or the end, that takes longer to read blocks the answer with an error named `TimeoutError`. */
  timeLimitMs?: number;
}

interface Strand extends Omit<TextDelta, "text"> {
  filter: TextFilter;
  length: number;
  /** Characters that went elsewhere since its last. */
  idle: number;
}

/**
 * Holds a stream's events until the text in them is cleared, then releases them whole and in order, so that an
 * ordinary answer comes out exactly as it went in. After a block, or any failure of its own, it releases nothing.
 */
export class EventGate<Event> {
  block: Block | undefined;
  readonly #detector: Detector;
  readonly #options: GateOptions;
  readonly #strands = new Map<string, Strand>();
  readonly #held: { event: Event; ends: [Strand, number][] }[] = [];
  /** One for all the texts of the answer, so that pieces add up across them and the history is read once. */
  #matcher: Matcher | undefined;
  /** When the matcher first worked on the current event. */
  #startedAt: number | undefined;
  #latest: Strand | undefined;

  constructor(detector: Detector, options: GateOptions = {}) {
    this.#detector = detector;
    this.#options = options;
  }

  /** Returns the events that may now go out. `deltasOf` runs in here so that its failure blocks too. */
  push(event: Event, deltasOf: (event: Event) => readonly TextDelta[]): Event[] {
    return this.#release(this.#options.buffered ?? false, () => {
      if (this.#held.length >= MAX_HELD_EVENTS) throw new RangeError("The answer has too many parts to hold back.");
      const ends = deltasOf(event)
        .filter(({ text }) => text !== "")
        .map((delta) => this.#feed(delta));
      this.#held.push({ event, ends });
      // When an answer moves on, say from reasoning to text, the tail that it left would hold up all that follows.
      for (const [fed] of ends) fed.idle = 0;
      for (const { idle, filter } of this.#strands.values()) if (idle >= LEFT_BEHIND) filter.flush();
    });
  }

  end(): Event[] {
    return this.#release(false, () => {
      for (const { filter } of this.#strands.values()) filter.end();
    });
  }

  #strandOf({ channel, strand: name = "", choice }: TextDelta): Strand {
    const key = `${choice}/${channel}/${name}`;
    const known = this.#strands.get(key);
    if (known) return known;
    if (this.#strands.size >= MAX_STRANDS) throw new RangeError("The answer has too many separate texts.");
    this.#matcher ??= matcherAfter(this.#detector, this.#options, () => this.#checkTime());
    const filter = new TextFilter(this.#matcher, { channel, choice });
    const strand = { filter, channel, strand: name, choice, length: 0, idle: 0 };
    this.#strands.set(key, strand);
    return strand;
  }

  #feed(delta: TextDelta): [Strand, number] {
    const { text, choice } = delta;
    if (typeof text !== "string") throw new TypeError("The guard reads text. Decode bytes with a TextDecoderStream.");
    const strand = this.#latest && isSameStrand(this.#latest, delta) ? this.#latest : this.#strandOf(delta);
    this.#latest = strand;
    strand.filter.push(text);
    strand.length += text.length;
    for (const other of this.#strands.values()) {
      other.idle += text.length * ((other.choice ?? choice) === choice ? 1 : OTHER_CHOICE_WEIGHT);
    }
    return [strand, strand.length];
  }

  #checkTime(): void {
    const { timeLimitMs = Infinity } = this.#options;
    if (timeLimitMs === Infinity) return;
    const now = performance.now();
    this.#startedAt ??= now;
    if (now - this.#startedAt <= timeLimitMs) return;
    throw Object.assign(new Error("The guard ran out of time."), { name: "TimeoutError" });
  }

  #release(holdAll: boolean, read: () => void): Event[] {
    if (this.block) return [];
    this.#startedAt = undefined;
    try {
      read();
      for (const { filter, channel } of this.#strands.values()) {
        if (filter.leak) this.block ??= { reason: "leak", channel, ...filter.leak };
      }
    } catch (error) {
      this.block = { reason: "error", error };
    }
    if (this.block) this.#held.length = 0;
    if (holdAll) return [];
    const waiting = this.#held.findIndex(({ ends }) => ends.some(([{ filter }, end]) => filter.cleared < end));
    return this.#held.splice(0, waiting === -1 ? this.#held.length : waiting).map(({ event }) => event);
  }
}

function isSameStrand(one: Omit<TextDelta, "text">, other: Omit<TextDelta, "text">): boolean {
  return one.channel === other.channel && one.choice === other.choice && (one.strand ?? "") === (other.strand ?? "");
}

/** The verdict that a stream of the same text would get. */
export function checkWhole(
  detector: Detector,
  options: GateOptions,
  deltasOf: () => readonly TextDelta[],
): Block | undefined {
  const gate = new EventGate<null>(detector, options);
  gate.push(null, deltasOf);
  gate.end();
  return gate.block;
}
