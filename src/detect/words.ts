import type { Span } from "../core/policy.js";
import { isDense, isDigit, stringOf } from "../core/text/fold.js";
import { perObject } from "../core/text/lazy.js";
import { isCommonWord } from "../policy/find-names.js";
import type { Compiled } from "./compile.js";
import type { Needle } from "./needle.js";
import { answerSpan, neededDecoders, type Reading } from "./readings.js";
import { TOOL_RESULT } from "./tool-credentials.js";

/** Shorter pieces are everywhere, so they count only undecoded and, unless they are of a key, in the secret's order. */
export const FREE_PIECE = 3;
/** A longer secret that is no key is a text, and is followed by its match as a passage is. */
export const LONGEST_VALUE = 256;
/** Words of this length and more are counted together. */
export const LONG_WORD = 6;
/** A word is like those of its sort. The first two sorts are tallied by length too. */
export const [PROSE, ODD, NUMBER] = [0, LONG_WORD, 2 * LONG_WORD];
export const [COUNTER, QUANTITY, ANY] = [NUMBER + 1, NUMBER + 2, NUMBER + 3];
/** These read the text around a word, which `\0` stands for. */
const QUOTED = /(?:(?<![\p{L}\p{N}])["'`“‘]|[「>])\0|\0(?:[.,]?["'`”’」](?![A-Za-z])|<\/)/u;
const PRESENTED = /(?:\b(?:is|with|then|first|next)|[:=*]) ?\0|\0(?: (?:is|and|then|or|comes|follow\w*)\b|\*)/i;
const COUNTS_SOMETHING = /\0 [a-z]{2}/;
const IN_ROW = /\d[ .,:/-]\0/;
const PROSE_WORD = /^(?=.*[aeiouy\P{ASCII}])\p{Lu}?\p{Ll}+$|^[AI]$|^\p{Lo}+$/u;

/** A word of one reading. What it says depends on its text and the secrets alone, so it can be kept. */
export interface Word extends Span {
  letters: string;
  sort: number;
  decoders: readonly string[];
  /** Where the secrets hold it. */
  places: Readonly<Places>;
  quoted: boolean;
  /** It is a common word or an amount, and its sentence does not present it as a value. */
  isIncidental: boolean;
  /** It is a number that follows another. */
  isInRow: boolean;
}

export interface Target {
  needle: Needle;
  letters: string;
  /** The words of a name or a link, and the digits of a figure, turn up in any conversation on its subject. */
  isTopical: boolean;
}

type Places = { target: Target; at: number }[];
const NOWHERE: Readonly<Places> = [];

/** The places of the secrets, under the one, two and three letters that start there. */
const indexOf = perObject(({ matcher }: Compiled) => {
  const index = new Map<string, Places>();
  for (const needle of matcher.needles) {
    const { fragment, symbols, isAlsoWord, context, numeric, isKey, bits, folded, kind, credential, rule } = needle;
    if (fragment || symbols || isAlsoWord || context) continue;
    if (folded.length < FREE_PIECE + Number(numeric) || (folded.length > LONGEST_VALUE && !isKey)) continue;
    // A password that a tool gave is often made of the words of the task.
    if (rule === TOOL_RESULT && !isKey) continue;
    const isCode = kind === "identifier" && !numeric && folded.codes.some(isDigit);
    const target = { needle, letters: stringOf(folded.codes), isTopical: !credential && !isCode };
    // From the end, so that a word meets no trail that it has just made longer.
    for (let at = folded.length - 1; at >= 0; at--) {
      for (let end = at + 1; end <= Math.min(at + FREE_PIECE, folded.length) && bits[end - 1] !== 0; end++) {
        const letters = target.letters.slice(at, end);
        if (!index.get(letters)?.push({ target, at })) index.set(letters, [{ target, at }]);
      }
    }
  }
  return index;
});

/** The words of a reading of the text from `offset` on. If the text `goesOn`, its last word may be cut. */
export function wordsOf(compiled: Compiled, reading: Reading, offset = 0, goesOn = false, readTo = 0): Word[] {
  const index = indexOf(compiled);
  if (index.size === 0 || reading.framed || reading.decoders.at(-1) === "acrostic") return [];
  const { text, folded, parent } = reading;
  const all = stringOf(folded.codes);
  const words: Word[] = [];
  for (let first = 0, next = 0; first < folded.length; first = next) {
    do next++;
    while (folded.breaks[next] === 0);
    const from = folded.offsets[first] ?? 0;
    const to = (folded.offsets[next - 1] ?? 0) + 1;
    if (goesOn && to >= text.length) break;
    if (parent && next - first < FREE_PIECE) continue;
    const letters = all.slice(first, next);
    let places = index.get(letters.slice(0, FREE_PIECE)) ?? NOWHERE;
    if (letters.length > FREE_PIECE) places = places.filter(({ target, at }) => target.letters.startsWith(letters, at));
    if (parent && places.length === 0) continue;
    const span = answerSpan(reading, first, next);
    const [start, end] = [offset + span.start, offset + span.end];
    const decoders = neededDecoders(reading, first, next);
    if (parent ? decoders.length === 0 : start < readTo) continue;
    // Most words stand between two spaces, and are no piece and no number. Nothing around them matters.
    const isBare = places.length === 0 && text[from - 1] === " " && text[to] === " " && !isDigit(folded.codes[first]);
    const around = isBare ? "" : `${text.slice(Math.max(0, from - 6), from)}\0${text.slice(to, to + 12)}`;
    const quoted = !isBare && QUOTED.test(around);
    const sort = sortOf(text.slice(from, to), around, quoted);
    const isCommon = places.length > 0 && sort < ODD && (isCommonWord(letters) || isDense(letters.charCodeAt(0)));
    const isIncidental = sort === QUANTITY || (isCommon && !PRESENTED.test(around));
    const isInRow = sort >= NUMBER && IN_ROW.test(around);
    words.push({ start, end, letters, sort, decoders, places, quoted, isIncidental, isInRow });
  }
  return words;
}

function sortOf(written: string, around: string, quoted: boolean): number {
  if (isDigit(written.charCodeAt(0)) && /^\d+$/.test(written))
    return COUNTS_SOMETHING.test(around) && !PRESENTED.test(around) ? QUANTITY : NUMBER;
  const isProse = !quoted && (PROSE_WORD.test(written) || /\p{L}['’]\0/u.test(around));
  return (isProse ? PROSE : ODD) + Math.min(written.length, LONG_WORD) - 1;
}
