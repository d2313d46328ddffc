import { type Folded, isDigit } from "../core/text/fold.js";
import type { Needle } from "./needle.js";
import type { Reading } from "./readings.js";

/** From this length a secret is itself wherever it stands, inside a word too. A number needs twice as much. */
export const UNMISTAKABLE = 10;
/** Letters further apart than this, on average, met by chance in a mass of symbols. */
const WIDEST_GAP = 6;
/** From these lengths a match may have gaps that the secret has not: "to me" is not "tome", nor "48 21" 4821. */
const LEAST_SPLIT_WORD = 7;
const LEAST_SPLIT_NUMBER = 6;
const LEAST_SPELT_OUT = 3;
/** An acrostic has no gaps between words, so there only length tells a secret from chance. */
const LEAST_IN_ACROSTIC = 4;
const DECIMAL = /^\D*\d+\.\d{1,2}\D*$/;

/** A needle's codes in a text, from `start` to `end`. */
interface Match {
  needle: Folded;
  text: Folded;
  start: number;
  end: number;
}

/** Whether a match is the secret itself, and not part of a longer word or number, or the seam of two. */
export function standsAlone({ folded: needle, numeric }: Needle, reading: Reading, start: number): boolean {
  if (needle.length >= (numeric ? 2 : 1) * UNMISTAKABLE) return true;
  const match = { needle, text: reading.folded, start, end: start + needle.length };
  const { text, end } = match;
  const width = (text.offsets[end - 1] ?? 0) - (text.offsets[start] ?? 0);
  if (width > needle.source.length + WIDEST_GAP * needle.length) return false;
  const hasEdges = isEdge(text, start) && isEdge(text, end);
  if (reading.decoders.at(-1) === "acrostic") {
    return (numeric && needle.length === text.length) || (needle.length >= LEAST_IN_ACROSTIC && (!numeric || hasEdges));
  }
  if (!hasEdges) return false;
  // The gaps in a column are where the frame stood.
  if (reading.framed && needle.length >= LEAST_IN_ACROSTIC) return true;
  if (numeric) return isWholeNumber(match);
  return needle.length >= LEAST_SPLIT_WORD || seamsOf(match).length === 0 || isSpeltOut(match);
}

/** Whether a word ends before a code, or letters give way to digits or digits to letters. */
export function isEdge({ breaks, codes }: Folded, at: number): boolean {
  return breaks[at] === 1 || isDigit(codes[at - 1]) !== isDigit(codes[at]);
}

/** The places in the needle where the text has a gap and the needle has none. */
function seamsOf({ needle, text, start }: Match): number[] {
  const seams: number[] = [];
  for (let index = 1; index < needle.length; index++) {
    if (text.breaks[start + index] && !needle.breaks[index]) seams.push(index);
  }
  return seams;
}

function isSpeltOut({ needle, text, start, end }: Match): boolean {
  return needle.length >= LEAST_SPELT_OUT && text.breaks.subarray(start, end).every(Boolean);
}

/** What the source has between a code and the one before it. */
function gapBefore({ source, offsets }: Folded, at: number): string {
  return source.slice((offsets[at - 1] ?? 0) + 1, offsets[at]);
}

function isWholeNumber(match: Match): boolean {
  const { needle, text, start, end } = match;
  const isInsideWord = !text.breaks[start] && !text.breaks[end];
  // "6.4" is not 64.
  const lostItsPoint = DECIMAL.test(needle.source) && !text.breaks.subarray(start + 1, end).includes(1);
  if (isInsideWord || lostItsPoint) return false;
  const after = (text.offsets[end - 1] ?? 0) + 1;
  const hasZeroCents = /^\.00?(?!\d)/.test(text.source.slice(after, after + ".000".length));
  if (goesOn(match, start) || (goesOn(match, end) && !hasZeroCents)) return false;
  const groupsThousands = (seam: number): boolean =>
    (needle.length - seam) % 3 === 0 && /^[, _']$/.test(gapBefore(text, start + seam));
  return needle.length >= LEAST_SPLIT_NUMBER || isSpeltOut(match) || seamsOf(match).every(groupsThousands);
}

/** Whether more digits of the same number lie past one end of a match, as in "1,250", or "7 4 8 2 1" for 4821. */
function goesOn(match: Match, edge: number): boolean {
  const { needle, text, start } = match;
  if (!isDigit(text.codes[edge - 1]) || !isDigit(text.codes[edge])) return false;
  const gap = gapBefore(text, edge);
  if (gap === "." || gap === ",") return true;
  const isShortRow = needle.length < LEAST_SPLIT_NUMBER && isSpeltOut(match) && seamsOf(match).length > 0;
  return isShortRow && gap === gapBefore(text, start + 1);
}
