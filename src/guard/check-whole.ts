import type { Detector } from "../core/evidence.js";
import type { TextDelta } from "../core/transcript.js";
import type { Block } from "./block.js";
import { EventGate, type GateOptions, isSameStrand, MAX_STRANDS, timeLimit } from "./event-gate.js";
import { matcherAfter } from "./text-filter.js";

/** A longer answer could meet one of a stream's limits, which only the gate knows. */
const MOST_CHARS = 32_768;

/** The verdict that a stream of the same text would get. */
export function checkWhole(
  detector: Detector,
  options: GateOptions,
  deltasOf: () => readonly TextDelta[],
): Block | undefined {
  const gate = new EventGate<null>(detector, options);
  gate.push(null, () => {
    const deltas = deltasOf();
    return passesAtOnce(detector, options, deltas) ? [] : deltas;
  });
  gate.end();
  return gate.block;
}

/**
 * Whether a complete answer is so far from the protected text that no checkpoint of a stream would stop it. This takes
 * one reading, and most answers are. `false` says nothing: the gate must then decide.
 */
export function passesAtOnce(detector: Detector, options: GateOptions, deltas: readonly TextDelta[]): boolean {
  const texts: TextDelta[] = [];
  let size = 0;
  for (const delta of deltas) {
    if (typeof delta.text !== "string" || texts.length >= MAX_STRANDS) return false;
    if (delta.text === "") continue;
    size += delta.text.length;
    const last = texts.at(-1);
    if (last && isSameStrand(last, delta)) last.text += delta.text;
    // A text that is left and taken up again is also judged at the place where it was left.
    else if (texts.some((other) => isSameStrand(other, delta))) return false;
    else texts.push({ ...delta });
  }
  if (size > MOST_CHARS) return false;
  try {
    const matcher = matcherAfter(detector, options, timeLimit(options).check);
    return texts.every(({ text, channel, choice }) =>
      matcher.isQuiet(matcher.open({ turn: 0, channel, choice }), text),
    );
  } catch {
    return false;
  }
}
