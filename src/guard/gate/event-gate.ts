import { type Detector, severityRank } from "../../core/evidence.js";
import type { TextDelta } from "../../core/transcript.js";
import type { Matcher } from "../../detect/matcher.js";
import type { Block } from "./block.js";
import { type FilterContext, matcherAfter } from "./history.js";
import { TextFilter } from "./text-filter.js";

const MAX_HELD_EVENTS = 500_000;
const MAX_STRANDS = 1024;
/** A text is flushed once its answer has written this many characters to other texts. */
const LEFT_BEHIND = 32;
/** Choices arrive interleaved, so characters of another choice count for this share only. */
const OTHER_CHOICE_WEIGHT = 1 / 32;

export interface GateOptions extends FilterContext {
  /** Releases nothing until the end. */
  buffered?: boolean;
  /** Reads on after a leak, so that `block` is the worst one once the answer has ended. */
  monitor?: boolean;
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
 * It stops releasing only where the stream could be ended, so a block never leaves the client with half a tool call.
 */
export class EventGate<Event> {
  block: Block | undefined;
  /** Reasoning has leaked. From now on the caller must erase all erasable text from the events that it is given. */
  erases = false;
  readonly #detector: Detector;
  readonly #options: GateOptions;
  readonly #strands = new Map<string, Strand>();
  readonly #held: { event: Event; ends: [Strand, number][]; leavesOpen: boolean }[] = [];
  /** How many of the held events are cleared, and wait only for what they left open. */
  #cleared = 0;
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
    return this.#release(false, () => {
      if (this.#held.length >= MAX_HELD_EVENTS) throw new RangeError("The answer has too many parts to hold back.");
      const deltas = deltasOf(event);
      const ends = deltas.filter((delta) => this.#reads(delta)).map((delta) => this.#feed(delta));
      const leavesOpen = this.#options.buffered || deltas.some((delta) => delta.leavesOpen);
      this.#held.push({ event, ends, leavesOpen });
      // When an answer moves on, say from reasoning to text, the tail that it left would hold up all that follows.
      for (const [fed] of ends) fed.idle = 0;
      for (const { idle, filter } of this.#strands.values()) if (idle >= LEFT_BEHIND) filter.flush();
    });
  }

  end(): Event[] {
    return this.#release(true, () => {
      for (const { filter, erasable } of this.#strands.values()) if (!(erasable && this.erases)) filter.end();
    });
  }

  #reads({ text, channel, erasable }: TextDelta): boolean {
    return text !== "" && !(channel === "reasoning" && this.#options.reasoningHidden) && !(erasable && this.erases);
  }

  #strandOf({ channel, strand: name = "", choice, erasable }: TextDelta): Strand {
    const key = `${choice}/${channel}/${erasable}/${name}`;
    const known = this.#strands.get(key);
    if (known) return known;
    if (this.#strands.size >= MAX_STRANDS) throw new RangeError("The answer has too many separate texts.");
    this.#matcher ??= matcherAfter(this.#detector, this.#options, () => this.#checkTime());
    const filter = new TextFilter(this.#matcher, { channel, choice }, channel === "reasoning" && !erasable);
    const strand = { filter, channel, strand: name, choice, erasable, length: 0, idle: 0 };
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

  #release(isEnd: boolean, read: () => void): Event[] {
    if (this.block && !(this.#options.monitor && this.block.reason === "leak")) return [];
    this.#startedAt = undefined;
    try {
      read();
      for (const strand of this.#strands.values()) this.#noteLeak(strand);
    } catch (error) {
      this.block ??= { reason: "error", error };
    }
    if (this.block) this.#held.length = 0;
    const isCleared = ([{ filter, erasable }, end]: [Strand, number]): boolean =>
      filter.cleared >= end || Boolean(erasable && this.erases);
    let count = isEnd ? this.#held.length : 0;
    while (!isEnd && this.#held[this.#cleared]?.ends.every(isCleared)) {
      if (!this.#held[this.#cleared++]?.leavesOpen) count = this.#cleared;
    }
    this.#cleared = Math.max(0, this.#cleared - count);
    return this.#held.splice(0, count).map(({ event }) => event);
  }

  #noteLeak({ filter: { leak }, channel, erasable }: Strand): void {
    const worst = this.block?.reason === "leak" ? this.block.severity : null;
    if (leak && erasable) this.erases = true;
    else if (leak && severityRank(leak.severity) > severityRank(worst))
      this.block = { reason: "leak", channel, ...leak };
  }
}

function isSameStrand(one: Omit<TextDelta, "text">, other: Omit<TextDelta, "text">): boolean {
  const isAlike = one.channel === other.channel && one.choice === other.choice && one.erasable === other.erasable;
  return isAlike && (one.strand ?? "") === (other.strand ?? "");
}
