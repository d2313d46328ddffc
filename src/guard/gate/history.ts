import { LRUCache } from "lru-cache";
import type { Detector, InspectOptions } from "../../core/evidence.js";
import { type GivenAnswer, replyParts, type Transcript } from "../../core/transcript.js";
import { compiledOf } from "../../detect/create-detector.js";
import { type EarlierText, Matcher } from "../../detect/matcher.js";

const LEAST_EARLIER_CHARS = 32_768;
/** The start of what is read moves in steps of this size, so that most turns only add to the one before. */
const STRIDE = 16_384;
/** A shorter text counts as this long, which bounds their number. */
const LEAST_TEXT = 32;

type History = { texts: readonly EarlierText[]; matcher: Matcher };

/** What was found in earlier answers, under the last of them. It depends on the prompt and those texts alone. */
const HISTORIES = new LRUCache<string, History>({ max: 1024, maxSize: 2_000_000 });

export interface FilterContext extends InspectOptions {
  /** The assistant's earlier answers, so that a secret given in pieces over several turns is stopped. */
  earlier?: readonly (string | GivenAnswer)[];
  /** Users never see reasoning, so it is not read. */
  reasoningHidden?: boolean;
}

/** The context of the reply that comes next in a conversation. */
export function contextOf({ requests, replies }: Transcript): FilterContext {
  return { request: requests, earlier: replies };
}

/** A matcher that has read the latest of the earlier answers. The answer that follows them is turn 0. */
export function matcherAfter(detector: Detector, context: FilterContext, onStep?: () => void): Matcher {
  const compiled = compiledOf(detector);
  const texts = latestTexts(context);
  const isSame = ({ text, channel }: EarlierText, at: number): boolean =>
    text === texts[at]?.text && channel === texts[at].channel;
  const key = texts.findLast(({ text }) => {
    const known = HISTORIES.peek(text);
    return known?.matcher.compiled === compiled && known.texts.every(isSame);
  })?.text;
  const known = key === undefined ? undefined : HISTORIES.get(key);

  const matcher = new Matcher(compiled, { request: context.request, strict: context.strict, onStep }, known?.matcher);
  // A slice would keep the whole answer that it was cut from in memory.
  const added = structuredClone(texts.slice(known?.texts.length));
  matcher.readHistory(added);
  const kept = [...(known?.texts ?? []), ...added];
  const last = kept.at(-1);
  if (last) {
    if (key !== undefined) HISTORIES.delete(key);
    const size = texts.reduce((sum, { text }) => sum + LEAST_TEXT + text.length, compiled.policy.text.length);
    HISTORIES.set(last.text, { texts: kept, matcher: new Matcher(compiled, {}, matcher) }, { size });
  }
  matcher.forgetLeakedHistory();
  return matcher;
}

function latestTexts({ earlier = [], reasoningHidden }: FilterContext): EarlierText[] {
  const all = earlier
    .flatMap((answer) => replyParts(typeof answer === "string" ? { text: answer } : answer))
    .filter(({ channel }) => !(reasoningHidden && channel === "reasoning"));
  const sizeOf = ({ text }: { text: string }): number => Math.max(LEAST_TEXT, text.length);
  const surplus = all.reduce((sum, each) => sum + sizeOf(each), -LEAST_EARLIER_CHARS);
  let skipped = STRIDE * Math.floor(surplus / STRIDE);
  return all.flatMap((each) => {
    const text = each.text.slice(Math.max(0, skipped));
    skipped -= sizeOf(each);
    return text ? { text, channel: each.channel, turn: -1 } : [];
  });
}
