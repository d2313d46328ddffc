import type { TextDelta } from "../../core/model.js";
import type { Detector } from "../../core/policy.js";
import { compiledOf } from "../../detect/create-detector.js";
import type { Matcher } from "../../detect/matcher.js";
import { promptSpans } from "../../detect/meaning/prompt-meaning.js";
import { type Block, rankOf, timeoutError } from "./block.js";
import { failed, type GateInput, type GateOptions, type GateState } from "./gate.js";
import { matcherAfter } from "./history.js";
import { Strands } from "./strands.js";
import { TextFilter } from "./text-filter.js";

/** A text is flushed once its answer has written this many characters to other texts. */
const LEFT_BEHIND = 32;
/** Choices arrive interleaved, so characters of another choice count for this share only. */
const OTHER_CHOICE_WEIGHT = 1 / 32;

/**
 * Returns the function that reads the wording of one answer. It releases each event once the text in it is cleared, so
 * that an ordinary answer comes out exactly as it went in. After a block, or any failure of its own, it releases no more.
 */
export function wordingGate(detector: Detector, options: GateOptions = {}): (input: GateInput) => GateState {
  const { monitor, timeLimitMs = Infinity } = options;
  let state: GateState = { released: 0 };
  /** One for all the texts of the answer, so that pieces add up across them and the history is read once. */
  let matcher: Matcher | undefined;
  /** When the matcher first worked on the current input. */
  let startedAt: number | undefined;
  const strands = new Strands(options, ({ channel, choice, erasable }) => {
    matcher ??= matcherAfter(detector, options, timeLimitMs === Infinity ? undefined : checkTime);
    // `idle` counts the characters that went elsewhere since the strand's last.
    return { filter: new TextFilter(matcher, { channel, choice }, channel === "reasoning" && !erasable), idle: 0 };
  });
  const isErased = ({ erasable }: { erasable?: boolean }): boolean => Boolean(erasable && state.erases);

  function checkTime(): void {
    startedAt ??= performance.now();
    if (performance.now() - startedAt > timeLimitMs) throw timeoutError();
  }

  function read(deltas: readonly TextDelta[]): void {
    const fed = strands.hold(deltas, (strand, text) => {
      if (isErased(strand)) return;
      strand.filter.push(text);
      for (const other of strands.all) {
        other.idle += text.length * ((other.choice ?? strand.choice) === strand.choice ? 1 : OTHER_CHOICE_WEIGHT);
      }
    });
    // When an answer moves on, say from reasoning to text, the tail that it left would hold up all that follows.
    for (const strand of fed) strand.idle = 0;
    for (const { idle, filter } of strands.all) if (idle >= LEFT_BEHIND) filter.flush();
  }

  return (input) => {
    if (input === "prompt") return { ...state, prompt: promptSpans(compiledOf(detector).policy) };
    if (state.block && !(monitor && state.block.reason === "leak")) return state;
    startedAt = undefined;
    try {
      if (input !== "end") read(input);
      else for (const strand of strands.all) if (!isErased(strand)) strand.filter.end();
    } catch (error) {
      if (!state.block) state = { ...state, ...failed(error), released: state.released };
    }
    for (const { filter, channel, erasable } of state.cause ? [] : strands.all) {
      const leak: Block | undefined = filter.leak && { reason: "leak", channel, ...filter.leak };
      if (leak && erasable) state.erases = true;
      else if (rankOf(leak) > rankOf(state.block)) state.block = leak;
    }
    if (state.block) return state;
    state.released = strands.release(
      (strand) => (isErased(strand) ? Infinity : strand.filter.cleared),
      input === "end",
    );
    return state;
  };
}
