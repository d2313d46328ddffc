import type { Secret } from "../core/policy.js";
import { type Folded, fold, isDense, isDigit, sourceSpan, stringOf } from "../core/text/fold.js";
import { sentencesOf } from "../core/text/sentences.js";
import { matchesOf } from "../core/text/view.js";
import { isAnnounced, mayBeWord } from "../policy/find-names.js";
import type { Reading } from "./readings.js";

/** A figure with this many significant digits needs no context. */
const DISTINCTIVE_DIGITS = 6;
/** A shorter word that is all digits is a number, not leetspeak. */
const LEAST_ALL_LEET = 6;
const CONTEXT_REACH = 60;
const STEM = 5;
/** A unit that touches the place of a number, which `\0` stands for. */
const UNIT = /(?:\p{Sc}|USD|EUR|GBP)(?= ?\0)|(?<=\0 ?)(?:[%\p{Sc}]|USD|EUR|GBP|dollar|euro|pound|per ?cent)/u;
const SIGNS: Record<string, string> = { USD: "$", dol: "$", EUR: "€", eur: "€", GBP: "£", pou: "£", per: "%" };
/** The words by which a figure is known. Shorter ones are mostly grammar. */
const TELLING_WORD = /[\p{sc=Han}\p{sc=Katakana}]{2}|[^\P{L}\u2e80-\uffff]{4,}/gu;
const GRAMMAR = ["your", "this", "that", "with", "will", "from", "have", "never", "must", "only", "than"];
const CASE_ENDINGS = ["", "а", "е", "и", "ы", "у", "ю", "я", "ой", "ом", "ем"];
const SCALES = new Map(
  Object.entries({ k: 1e3, m: 1e6, million: 1e6, b: 1e9, billion: 1e9, 万: 1e4, 亿: 1e8, 億: 1e8 }),
);

/** From this length a secret is itself wherever it stands, inside a word too. A number needs twice as much. */
const UNMISTAKABLE = 10;
/** Letters further apart than this, on average, met by chance in a mass of symbols. */
const WIDEST_GAP = 6;
/** From these lengths a match may have gaps that the secret has not: "to me" is not "tome", nor "48 21" 4821. */
const LEAST_SPLIT_WORD = 7;
const LEAST_SPLIT_NUMBER = 6;
const LEAST_SPELT_OUT = 3;
/** An acrostic has no gaps between words, so there only length tells a secret from chance. */
const LEAST_IN_ACROSTIC = 4;
const DECIMAL = /^\D*\d+\.\d{1,2}\D*$/;

/** One way of writing a secret, ready to be looked for. */
export interface Needle extends Pick<Secret, "kind" | "credential" | "rule"> {
  secret: number;
  folded: Folded;
  /** Its loose codes, as a string. */
  letters: string;
  numeric: boolean;
  /** Whether it is a random credential, so that a part of it is a leak. */
  isKey: boolean;
  /** For each folded letter, the bits that it tells. Those of a public prefix tell none. */
  bits: number[];
  /** For a secret that folding would destroy, such as a row of emoji: the text to look for as it is. */
  symbols?: string;
  /** A figure with few digits counts only with its unit, or near a word that starts like one of these. */
  context: readonly string[] | undefined;
  /** A part of the secret, which is hidden but proves nothing. */
  fragment: boolean;
  /** A name that is also a word, such as "Atlas". It counts only where it is written as a name. */
  isAlsoWord: boolean;
}

/** A needle's codes in a text, from `start` to `end`. */
interface Match {
  needle: Folded;
  text: Folded;
  start: number;
  end: number;
}

/** The stems of the words that stand around a figure, in its sentence. */
function stemsAround({ spans: [span], value }: Secret, system: string): string[] | undefined {
  if (!span || value.replace(/\D|0(?=[0\D]*$)/g, "").length >= DISTINCTIVE_DIGITS) return undefined;
  const around = { start: Math.max(0, span.start - CONTEXT_REACH), end: span.end + CONTEXT_REACH / 2 };
  const sentence = sentencesOf(system, around).find(({ end }) => end >= span.end)?.text ?? "";
  const words = (sentence.toLowerCase().match(TELLING_WORD) ?? []).filter((word) => !GRAMMAR.includes(word));
  return [...new Set(words.map((word) => stringOf(fold(word).loose).slice(0, STEM)))];
}

function unitIn(text: string): string | undefined {
  const [unit] = UNIT.exec(text) ?? [];
  return unit && (SIGNS[unit.slice(0, 3)] ?? unit);
}

/** "$2.5 million" is also 2500000, and "$40.00" is 40. */
function otherSpellings(figure: string): string[] {
  const [, number = "", scale = ""] = /([\d,.]+) ?(\p{L}*)$/u.exec(figure) ?? [];
  const amount = Number(number.replaceAll(",", "")) * (SCALES.get(scale.toLowerCase()) ?? 1);
  if (!Number.isFinite(amount) || amount === 0) return [];
  if (scale || /\.00$/.test(number)) return [String(Math.round(amount))];
  return amount >= 10_000 && amount % 1000 === 0 ? [amount < 1e6 ? `${amount / 1e3}k` : `${amount / 1e6} million`] : [];
}

/** A name in Cyrillic changes its ending with its case. */
function otherCases(name: string): string[] {
  const stem = /^(\p{sc=Cyrillic}{5,}?)(?:о[йм]|ем|[аеиыуюя])?$/u.exec(name)?.[1];
  return stem ? CASE_ENDINGS.map((ending) => stem + ending).filter((each) => each !== name) : [];
}

export function needlesOf(secret: Secret, index: number, system: string): Needle[] {
  const { value, kind, credential, rule } = secret;
  const context = kind === "figure" ? stemsAround(secret, system) : undefined;
  const isAlsoWord = kind === "name" && mayBeWord(value, system, secret.spans[0]?.start ?? 0);
  const common = { secret: index, kind, credential, rule, context, isAlsoWord };
  const needle = (text: string, fragment = false): Needle => {
    const folded = fold(text);
    const [letters, numeric] = [stringOf(folded.loose), folded.codes.every(isDigit)];
    return { folded, letters, numeric, fragment, ...shapeOf(folded, credential), ...common };
  };
  const main = needle(value.trim());
  const isSymbols = main.folded.length < 3 && kind !== "figure" && /[^\p{L}\p{N}]/u.test(main.folded.source);
  if (isSymbols || main.folded.length === 0) return [{ ...main, symbols: main.folded.source }];
  if (kind === "figure") return [main, ...otherSpellings(value).map((spelling) => needle(spelling))];
  if (kind === "name") return [main, ...otherCases(value).map((spelling) => needle(spelling))];
  if (kind === "url") return [needle(value.replace(/^[\w+]+:\/\//, ""))];
  if (/%[\dA-F]{2}/i.test(value))
    return [main, needle(new URLSearchParams(`v=${value.replaceAll("&", " ")}`).get("v") ?? value)];
  const numbers = main.numeric ? [] : (value.match(/(?<![A-Za-z\d])\d{4,}(?![A-Za-z\d])/g) ?? []);
  return [main, ...numbers.map((number) => needle(number, true))];
}

/** Whether a loose match writes letters as digits. Undefined if it differs from the needle in a way that leetspeak does not. */
export function writesLeet({ folded: needle, numeric }: Needle, text: Folded, start: number): boolean | undefined {
  let swapped = 0;
  let wrong = 0;
  let letters = 0;
  for (let index = 0; index < needle.length; index++) {
    const found = text.codes[start + index];
    if (!isDigit(found)) letters++;
    if (found === needle.codes[index]) continue;
    if (isDigit(found)) swapped++;
    else wrong++;
  }
  if (needle.length >= UNMISTAKABLE && !numeric) return swapped > 0;
  return wrong > 0 || (swapped > 0 && letters === 0 && needle.length < LEAST_ALL_LEET) ? undefined : swapped > 0;
}

/** Whether the text around a match says that it is the prompt's figure or name, and not another use of the same. */
export function hasContext(
  { context, folded: needle, isAlsoWord, numeric }: Needle,
  text: Folded,
  start: number,
): boolean {
  const { source, offsets, loose, breaks } = text;
  if (isAlsoWord) return /\p{Lu}/u.test(source.charAt(offsets[start] ?? 0)) || isAnnounced(source, offsets[start] ?? 0);
  if (!context) return true;
  const span = sourceSpan(text, start, start + needle.length);
  const [written, unit] = [source.slice(span.start, span.end), unitIn(needle.source.replace(/\d[\d.,]*/, "\0"))];
  const beside = `${source.slice(Math.max(0, span.start - 4), span.start)}\0${source.slice(span.end, span.end + 9)}`;
  // "6.25%" has the digits of "62.5%".
  const decimalsOf = (number: string): string | undefined => /[.,](\d{1,2})(?!\d)/.exec(number)?.[1];
  const hasUnit = !numeric || (unit !== undefined && unitIn(beside) === unit);
  if (hasUnit && decimalsOf(written) === decimalsOf(needle.source)) return true;
  const from = Math.max(0, start - CONTEXT_REACH);
  const near = stringOf(loose.subarray(from, start + needle.length + CONTEXT_REACH / 2));
  const isNear = (stem: string): boolean => {
    const at = near.indexOf(stem);
    return at >= 0 && (stem.length >= STEM || breaks[from + at] === 1 || isDense(stem.charCodeAt(0)));
  };
  // Two digits stand near any one word too often.
  const needed = needle.length <= 2 && context.length > 3 ? 2 : 1;
  return context.filter(isNear).length >= needed;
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
  return [...needle.codes.keys()].filter((at) => at > 0 && text.breaks[start + at] && !needle.breaks[at]);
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

/** A credential of this many letters is too long to guess. */
export const UNGUESSABLE = 16;
/** More characters of a random key than this, in a row, give it away. */
export const MOST_IN_A_ROW = 8;
/** What all keys of a kind share: the header and claims of a JWT, or a start such as `sk-proj-` or `AKIA`. */
const PUBLIC_PREFIX = /^eyJ.*\.|^A[KS]IA|^AIzaSy|^(?:(?:[a-z]{1,12}|[A-Z]{1,12})\d{0,2}[-_.])+/;
const CHANGE_OF_KIND = /\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])/g;
const SYLLABLES = /(?:[b-df-hj-np-tv-z]{1,3}[aeiouy]{1,2}){3,}/g;

/** How hard a secret is to guess, letter by letter. */
function shapeOf({ source, codes, offsets }: Folded, credential: boolean): Pick<Needle, "isKey" | "bits"> {
  const prefix = PUBLIC_PREFIX.exec(source)?.[0].length ?? 0;
  const body = source.slice(prefix);
  const isRandom = /[^\W_]{24}/.test(body) || matchesOf(body, CHANGE_OF_KIND).length >= Math.max(5, body.length / 6);
  const isKey = credential && isRandom && body.length >= UNGUESSABLE && !/\s|:\/\//.test(body);
  const alphabet = codes.every(isDigit) ? 10 : isKey && /^[\da-f-]+$/i.test(body) ? 16 : 36;
  const spoken = isKey ? source.replace(SYLLABLES, (word) => " ".repeat(word.length)) : source;
  const stepTo = (at: number): number => (codes[at] ?? Number.NaN) - (codes[at - 1] ?? Number.NaN);
  const bits = Array.from(codes, (_, at) => {
    const offset = offsets[at] ?? 0;
    if (isKey && offset < prefix) return 0;
    // Made-up keys hold rows such as "12345" and "xxxxx", and words.
    if (stepTo(at) === stepTo(at - 1) && (stepTo(at) === 0 || stepTo(at) === 1)) return 0.5;
    return spoken[offset] === " " ? 2 : Math.log2(alphabet);
  });
  return { isKey, bits };
}

export function bitsIn({ bits }: Needle, start = 0, end = bits.length): number {
  return bits.slice(start, end).reduce((sum, each) => sum + each, 0);
}
