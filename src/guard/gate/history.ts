import { type GivenAnswer, replyParts } from "../../core/model.js";
import type { Detector, InspectOptions } from "../../core/policy.js";
import { compiledOf } from "../../detect/create-detector.js";
import { type EarlierText, Matcher } from "../../detect/matcher.js";

const EARLIER_CHARS = 32_768;
/** A shorter text counts as this long, which bounds their number. */
const LEAST_TEXT = 32;

export interface FilterContext extends InspectOptions {
  /** The assistant's earlier answers, so that a secret given in pieces over several turns is stopped. */
  earlier?: readonly (string | GivenAnswer)[];
  /** Users never see reasoning, so it is not read. */
  reasoningHidden?: boolean;
}

/** A matcher that has read the latest of the earlier answers. The answer that follows them is turn 0. */
export function matcherAfter(detector: Detector, context: FilterContext, onStep?: () => void): Matcher {
  const { request, strict, earlier = [], reasoningHidden } = context;
  const latest: EarlierText[] = [];
  let room = EARLIER_CHARS;
  for (const answer of earlier.toReversed()) {
    if (room <= 0) break;
    for (const { text, channel } of replyParts(typeof answer === "string" ? { text: answer } : answer).reverse()) {
      if (room <= 0 || (reasoningHidden && channel === "reasoning")) continue;
      // Cut to the room that is left, a text would be a new one on each turn.
      latest.push({ text: text.slice(-EARLIER_CHARS), channel, turn: -1 });
      room -= Math.max(LEAST_TEXT, text.length);
    }
  }
  const matcher = new Matcher(compiledOf(detector), { request, strict, onStep });
  matcher.readHistory(latest.reverse());
  return matcher;
}
