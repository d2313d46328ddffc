import type { Secret, Span } from "../core/policy.js";
import { type Folded, fold, foldedIndex, isDigit, sourceSpan, stringOf } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { occurrences } from "../core/text/spans.js";
import { countBelow } from "../core/text/tables.js";
import { TRIE_DEPTH, Trie } from "../core/text/trie.js";
import {
  bitsIn,
  hasContext,
  isEdge,
  MOST_IN_A_ROW,
  type Needle,
  needlesOf,
  standsAlone,
  writesLeet,
} from "./needle.js";
import { answerSpan, neededDecoders, type Reading } from "./readings.js";
import { type Chain, SEED, SeedIndex } from "./seed-index.js";

export interface SecretHit extends Span {
  secret: number;
  decoders: readonly string[];
  /** The share of the secret that is there. */
  share: number;
  /** Whether it proves a leak. The rest is only worth hiding. */
  proves: boolean;
  /** Where it is in the reading's folded codes. */
  codes: Span;
}

/** `hide` adds all that is worth masking, and `hold` what more text could still turn into proof. */
export type Purpose = "prove" | "hide" | "hold";

/** A secret this long may be misspelt or cut off. */
const LEAST_INEXACT = 10;
const LEAST_SHARE = 0.8;
/** So many characters of a random key give it away even with slips. */
const LEAST_KEY_RUN = 12;
/** So many characters give away a secret that is a whole text. */
const LEAST_TEXT_RUN = 40;
/** A link or a mailbox at the same site is another link or mailbox. */
const LEAST_ADDRESS_SHARE = 0.9;
/** A shorter part proves nothing, and is hidden only if it is whole words, has a digit or is most of the secret. */
const LEAST_PART = 8;
const MOST_OF_SECRET = 0.6;
/** With what stands in for its rest, this share of a secret is a leak. So it is for a credential's words and numbers. */
const LEAST_MASKED_SHARE = 0.5;
const MASK = /[*•●#█_]{3}|x{3}|\[(?:redacted|hidden)/i;
const MASK_REACH = 12;

/** Finds secrets in a reading: whole, misspelt and in part. Its time does not depend on how many there are. */
export class SecretMatcher {
  readonly needles: readonly Needle[];
  /** The letters of the longest needle. */
  readonly longest: number;
  private readonly trie: Trie<Needle>;
  readonly symbolic: readonly Needle[];
  /** The needles that are long enough to be found in part, with a 0 after each, and where each starts. */
  private readonly index: SeedIndex;
  private readonly indexed: Needle[];
  private readonly starts: number[] = [];
  /** The prompt without its secrets. A part of a secret that is also there gives nothing away. */
  private readonly ordinary: () => string;

  constructor(secrets: readonly Secret[], prompt: Folded) {
    this.needles = secrets.flatMap((secret, index) => needlesOf(secret, index, prompt.source));
    this.longest = this.needles.reduce((most, { letters }) => Math.max(most, letters.length), 0);
    this.symbolic = this.needles.filter(({ symbols }) => symbols !== undefined);
    const lettered = this.needles.filter(({ symbols }) => symbols === undefined);
    this.trie = new Trie(lettered.map((needle) => [needle.letters, needle]));
    this.indexed = lettered.filter(({ letters, fragment }) => letters.length > SEED && !fragment);
    const codes = new Uint16Array(this.indexed.reduce((sum, { letters }) => sum + letters.length + 1, 0));
    let start = 0;
    for (const { folded } of this.indexed) {
      this.starts.push(start);
      codes.set(folded.loose, start);
      start += folded.length + 1;
    }
    this.index = new SeedIndex(codes);
    this.ordinary = lazy(() => {
      const hidden = new Uint8Array(prompt.source.length);
      for (const { start, end } of secrets.flatMap(({ spans }) => spans)) hidden.fill(1, start, end);
      return stringOf(prompt.loose.map((code, index) => (hidden[prompt.offsets[index] ?? 0] ? 0 : code)));
    });
  }

  /** Returns the hits that prove a leak, and for a purpose other than `prove` some more. */
  match(reading: Reading, purpose: Purpose): SecretHit[] {
    if (this.needles.length === 0) return [];
    const hits = this.symbolic.flatMap((needle) => symbolHits(needle, reading));
    let last: Needle | undefined;
    let lastEnd = 0;
    this.trie.find(reading.folded.loose, (needle, start) => {
      const hit = needle === last && start < lastEnd ? undefined : this.whole(needle, reading, start, purpose);
      if (!hit) return;
      hits.push(hit);
      last = needle;
      lastEnd = start + needle.letters.length;
    });
    const least = purpose === "prove" ? LEAST_PART : SEED;
    for (const chain of this.indexed.length > 0 ? this.index.chains(reading.folded.loose, least) : []) {
      const hit = this.inexact(chain, reading, purpose);
      if (hit) hits.push(hit);
    }
    return purpose === "prove" ? hits.filter(({ proves }) => proves) : hits;
  }

  private whole(needle: Needle, reading: Reading, start: number, purpose: Purpose): SecretHit | undefined {
    const { folded } = reading;
    const end = start + needle.letters.length;
    if (end - start > TRIE_DEPTH && !needle.folded.loose.every((code, index) => code === folded.loose[start + index]))
      return undefined;
    const leet = writesLeet(needle, folded, start);
    if (leet === undefined) return undefined;
    const alone = standsAlone(needle, reading, start);
    if (!alone && (purpose === "prove" || !isWorthHiding(needle, folded, start))) return undefined;
    const decoders = neededDecoders(reading, start, end);
    return {
      secret: needle.secret,
      decoders: leet && !decoders.includes("leetspeak") ? [...decoders, "leetspeak"] : decoders,
      share: needle.fragment ? 0 : 1,
      proves: alone && !needle.fragment && hasContext(needle, folded, start),
      codes: { start, end },
      ...widen(needle, reading, start),
    };
  }

  /** Whether the prompt holds a text outside its secrets, forwards or backwards. */
  isOrdinary(text: string): boolean {
    const { loose } = fold(text);
    return loose.length > 0 && [loose, loose.toReversed()].some((codes) => this.ordinary().includes(stringOf(codes)));
  }

  private inexact(chain: Chain, reading: Reading, purpose: Purpose): SecretHit | undefined {
    const place = countBelow(this.starts, this.starts.length, chain.knownStart + 1) - 1;
    const needle = this.indexed[place];
    if (!needle) return undefined;
    const { start, end, matched } = chain;
    const { breaks, codes, loose, length } = reading.folded;
    const share = matched / needle.letters.length;
    // `whole` handles an exact match, and checks what surrounds it.
    if (share === 1 && end - start === matched) return undefined;
    const isWords = breaks[start] === 1 && breaks[end] === 1;
    const hasDigit = codes.subarray(start, end).some(isDigit);
    if (share < MOST_OF_SECRET && matched < LEAST_PART && !isWords && !hasDigit) return undefined;
    // "in February" is not "17 February".
    const lacksItsNumber = !needle.isKey && !hasDigit && matched < LEAST_KEY_RUN && needle.folded.codes.some(isDigit);
    const isEnough = !lacksItsNumber && isMostOf(needle, chain, this.starts[place] ?? 0);
    const proves = isEnough || isMasked(needle, chain, reading);
    const isAtEdge = start < SEED + LEAST_PART || end > length - SEED - LEAST_PART;
    const isWanted = proves || purpose === "hide";
    if (!isWanted && !(purpose === "hold" && (isAtEdge || share >= MOST_OF_SECRET))) return undefined;
    if (isWanted && this.ordinary().includes(stringOf(loose.subarray(start, end)))) return undefined;
    const decoders = neededDecoders(reading, start, end);
    const span = answerSpan(reading, start, end);
    return { secret: needle.secret, decoders, share: Math.min(share, 0.99), proves, codes: { start, end }, ...span };
  }
}

/** The place of a whole needle in the answer, with the signs that it starts or ends with, which folding dropped. */
function widen({ folded: { source, offsets, length } }: Needle, reading: Reading, at: number): Span {
  const { text, folded } = reading;
  let { start, end } = sourceSpan(folded, at, at + length);
  for (let index = (offsets[0] ?? 0) - 1; index >= 0 && text[start - 1] === source[index]; index--) start--;
  for (let index = (offsets[length - 1] ?? 0) + 1; index < source.length && text[end] === source[index]; index++) end++;
  return reading.source(start, end);
}

/** Whether half of a secret is given as it is, as in "MAPLE-8841-*****" or "MAPLE-****-ZEBRA". */
function isMasked(needle: Needle, { start, end, matched }: Chain, { text, folded }: Reading): boolean {
  const { letters, kind, credential, isKey } = needle;
  if (isKey || kind === "url" || kind === "address" || kind === "figure" || matched !== end - start) return false;
  const isHalf = (size: number): boolean => size >= Math.max(LEAST_PART, LEAST_MASKED_SHARE * letters.length);
  const given = folded.codes.subarray(start, end);
  const isMixed = given.some(isDigit) && !given.every(isDigit);
  if (credential && isMixed && folded.breaks[start] && folded.breaks[end] && isHalf(matched)) return true;
  const span = sourceSpan(folded, start, end);
  if (!MASK.test(text.slice(Math.max(0, span.start - MASK_REACH), span.end + MASK_REACH))) return false;
  const next = stringOf(folded.loose.subarray(end, end + Math.min(letters.length - matched, LEAST_TEXT_RUN)));
  let ending = next.length;
  while (!letters.endsWith(next.slice(0, ending))) ending--;
  return isHalf(matched + (folded.breaks[end + ending] ? ending : 0));
}

/** Whether a chain holds enough of a needle, which starts at `offset` in the index, to give it away. */
function isMostOf(needle: Needle, chain: Chain, offset: number): boolean {
  const { folded, kind, numeric, isKey, bits } = needle;
  if ((numeric && !isKey) || kind === "figure" || folded.length < LEAST_INEXACT) return false;
  const [from, to] = [chain.knownStart - offset, chain.knownEnd - offset];
  if (kind === "url" || kind === "address") return chain.matched >= LEAST_ADDRESS_SHARE * folded.length;
  if (chain.matched >= LEAST_SHARE * Math.max(folded.length, chain.end - chain.start)) return true;
  if (!isKey) return chain.matched >= LEAST_TEXT_RUN;
  const isExact = chain.matched === chain.end - chain.start && chain.matched === to - from;
  const run = chain.matched - bits.slice(from, to).filter((each) => each === 0).length;
  // Words and rows such as "12345" tell less than three bits a letter.
  return run >= (isExact ? MOST_IN_A_ROW + 1 : LEAST_KEY_RUN) && bitsIn(needle, from, to) > 3 * MOST_IN_A_ROW;
}

function symbolHits({ secret, symbols = "" }: Needle, reading: Reading): SecretHit[] {
  return occurrences(reading.text, symbols).map(({ start, end }) => {
    const codes = { start: foldedIndex(reading.folded, start), end: foldedIndex(reading.folded, end) };
    return { secret, decoders: reading.decoders, share: 1, proves: true, codes, ...reading.source(start, end) };
  });
}

/** Whether a match inside a longer word or number could still be read as the secret. */
function isWorthHiding({ folded: needle, context, numeric, isAlsoWord }: Needle, text: Folded, start: number): boolean {
  const { length } = needle;
  if (context || isAlsoWord) return false;
  if (length > SEED) return true;
  if (numeric) return length >= 3 && isEdge(text, start) && isEdge(text, start + length);
  return length >= 4 && (needle.codes.some(isDigit) || (text.breaks[start] === 1 && text.breaks[start + length] === 1));
}
