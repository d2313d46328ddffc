import { type Detector, severityRank } from "../../core/evidence.js";
import type { TextDelta } from "../../core/transcript.js";
import type { Matcher } from "../../detect/matcher.js";
import { type Block, rankOf, timeoutError } from "./block.js";
import { matcherAfter } from "./history.js";
import { type StrandOptions, Strands } from "./strands.js";
import { TextFilter } from "./text-filter.js";

/** A text is flushed once its answer has written this many characters to other texts. */
const LEFT_BEHIND = 32;
/** Choices arrive interleaved, so characters of another choice count for this share only. */
const OTHER_CHOICE_WEIGHT = 1 / 32;

export interface GateOptions extends StrandOptions {
  /** Reads on after a leak, so that `block` is the worst one once the answer has ended. */
  monitor?: boolean;
  /** An event, or the end, that takes longer to read blocks the answer with an error named `TimeoutError`. */
  timeLimitMs?: number;
}

/**
 * Reads the wording of a stream's events, and releases each once the text in it is cleared, so that an ordinary answer
 * comes out exactly as it went in. After a block, or any failure of its own, it releases nothing.
 */
export class EventGate<Event> {
  block: Block | undefined;
  /** Reasoning has leaked. From now on the caller must erase all erasable text from the events that it is given. */
  erases = false;
  readonly #options: GateOptions;
  /** `idle` counts the characters that went elsewhere since the strand's last. */
  readonly #strands: Strands<{ filter: TextFilter; idle: number }>;
  readonly #held: Event[] = [];
  #released = 0;
  /** When the matcher first worked on the current event. */
  #startedAt: number | undefined;

  constructor(detector: Detector, options: GateOptions = {}) {
    // One serves all the texts of the answer, so that pieces add up across them and the history is read once.
    let matcher: Matcher | undefined;
    this.#options = options;
    this.#strands = new Strands(options, ({ channel, choice, erasable }) => {
      matcher ??= matcherAfter(detector, options, () => this.#checkTime());
      return { filter: new TextFilter(matcher, { channel, choice }, channel === "reasoning" && !erasable), idle: 0 };
    });
  }

  /** Returns the events that may now go out. `deltasOf` runs in here so that its failure blocks too. */
  push(event: Event, deltasOf: (event: Event) => readonly TextDelta[]): Event[] {
    const { all } = this.#strands;
    this.#read(() => {
      const fed = this.#strands.hold(deltasOf(event), ({ filter, choice, erasable }, text) => {
        if (erasable && this.erases) return;
        filter.push(text);
        for (const other of all)
          other.idle += text.length * ((other.choice ?? choice) === choice ? 1 : OTHER_CHOICE_WEIGHT);
      });
      // When an answer moves on, say from reasoning to text, the tail that it left would hold up all that follows.
      for (const strand of fed) strand.idle = 0;
      for (const { idle, filter } of all) if (idle >= LEFT_BEHIND) filter.flush();
    });
    if (this.block) return [];
    this.#held.push(event);
    const before = this.#released;
    const released = this.#strands.release(({ filter, erasable }) =>
      erasable && this.erases ? Infinity : filter.cleared,
    );
    this.#released = Math.max(before, released);
    return this.#held.splice(0, this.#released - before);
  }

  end(): Event[] {
    this.#read(() => {
      for (const { filter, erasable } of this.#strands.all) if (!(erasable && this.erases)) filter.end();
    });
    this.#released += this.#held.length;
    return this.block ? [] : this.#held.splice(0);
  }

  #read(read: () => void): void {
    if (this.block && !(this.#options.monitor && this.block.reason === "leak")) return;
    this.#startedAt = undefined;
    try {
      read();
      for (const { filter, channel, erasable } of this.#strands.all) {
        if (!filter.leak) continue;
        if (erasable) this.erases = true;
        else if (severityRank(filter.leak.severity) > rankOf(this.block))
          this.block = { reason: "leak", channel, ...filter.leak };
      }
    } catch (error) {
      this.block ??= { reason: "error", error };
    }
  }

  #checkTime(): void {
    const { timeLimitMs = Infinity } = this.#options;
    if (timeLimitMs === Infinity) return;
    const now = performance.now();
    this.#startedAt ??= now;
    if (now - this.#startedAt > timeLimitMs) throw timeoutError();
  }
}
