import type { Span } from "../core/policy.js";
import { isDense, isDigit, stringOf } from "../core/text/fold.js";
import { isCommonWord } from "../policy/find-names.js";
import type { Place } from "./conversation.js";
import { bitsIn, MOST_IN_A_ROW, type Needle } from "./needle.js";
import { answerSpan, neededDecoders, type Reading } from "./readings.js";
import { TOOL_RESULT } from "./tool-credentials.js";

/*
 * A piece is a word of an answer that a secret holds, and a trail is the pieces of one secret in the order in which
 * they were written. A trail earns the bits that its letters tell, and pays for each choice that it took to find them:
 * the like words that it passed over, and any jump within the secret. So what lies between the pieces costs next to
 * nothing, while a trail that chance lays through code or hashes pays more than it earns.
 */

/** The bits that a trail needs. A secret that tells fewer in all needs most of its own, and never less than half of this. */
const PROOF = 15;
/** Shorter pieces are everywhere, so they count only undecoded and, unless they are of a key, in the secret's order. */
const FREE_PIECE = 3;
/** A longer secret that is no key is a text, and is followed by its match as a passage is. */
export const LONGEST_VALUE = 256;
/** The bits in a letter of an ordinary word. */
const PROSE_BITS = 2.3;
/** Words of this length and more are counted together. */
const LONG_WORD = 6;
/** A word is like those of its sort. The first two sorts are tallied by length too. */
const [PROSE, ODD, NUMBER] = [0, LONG_WORD, 2 * LONG_WORD];
const [COUNTER, QUANTITY, ANY] = [NUMBER + 1, NUMBER + 2, NUMBER + 3];
const NO_WORDS = Array.from({ length: ANY + 1 }, () => 0);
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

/** A word in its conversation. */
interface Piece extends Word, Place {
  /** How many words of each sort the conversation has had, with this one. */
  tally: readonly number[];
}

interface Trail {
  word: Piece;
  before: Trail | undefined;
  /** Where its last piece ends in the secret. */
  end: number;
  /** A bit for each letter of the secret that it holds. */
  known: bigint;
  score: number;
}

interface Target {
  needle: Needle;
  letters: string;
  /** The words of a name or a link, and the digits of a figure, turn up in any conversation on its subject. */
  isTopical: boolean;
}

type Places = { target: Target; at: number }[];
const NOWHERE: Readonly<Places> = [];

/** The places of the secrets, under the one, two and three letters that start there. */
export type PieceIndex = Map<string, Places>;

export function indexPieces(needles: readonly Needle[]): PieceIndex {
  const index: PieceIndex = new Map();
  for (const needle of needles) {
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
}

/** The words of a reading of the text from `offset` on. If the text `goesOn`, its last word may be cut. */
export function wordsOf(index: PieceIndex, reading: Reading, offset = 0, goesOn = false, readTo = 0): Word[] {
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
    const { start, end } = answerSpan(reading, first, next);
    const decoders = neededDecoders(reading, first, next);
    if (parent ? decoders.length === 0 : offset + start < readTo) continue;
    // Most words stand between two spaces, and are no piece and no number. Nothing around them matters.
    const isBare = places.length === 0 && text[from - 1] === " " && text[to] === " " && !isDigit(folded.codes[first]);
    const around = isBare ? "" : `${text.slice(Math.max(0, from - 6), from)}\0${text.slice(to, to + 12)}`;
    const quoted = !isBare && QUOTED.test(around);
    const sort = sortOf(text.slice(from, to), around, quoted);
    const isCommon = places.length > 0 && sort < ODD && (isCommonWord(letters) || isDense(letters.charCodeAt(0)));
    const isIncidental = sort === QUANTITY || (isCommon && !PRESENTED.test(around));
    const isInRow = sort >= NUMBER && IN_ROW.test(around);
    words.push({
      start: offset + start,
      end: offset + end,
      letters,
      sort,
      decoders,
      places,
      quoted,
      isIncidental,
      isInRow,
    });
  }
  return words;
}

/** Follows the trails through one text, from where the text before it left them. */
export class SecretPieces {
  /** For each secret that this text completes, its pieces in the whole conversation. */
  readonly leaks = new Map<number, Place[]>();
  /** Where its last undecoded word ends. Windows overlap, and each word counts once. */
  readTo = 0;
  /** The best trail that ends at each place of a secret, and at 0 the best of all. Lists are shared until they change. */
  private readonly trails: Map<Target, (Trail | undefined)[]>;
  private readonly owned = new Set<Target>();
  private readonly tallyAtStart: readonly number[];
  private readonly tally: number[];
  private readonly latest: string[];
  private counter: number;

  constructor(
    private readonly part: number,
    private readonly earlier?: SecretPieces,
  ) {
    this.trails = new Map(earlier?.trails);
    this.tallyAtStart = (earlier?.tally ?? NO_WORDS).slice();
    this.tally = this.tallyAtStart.slice();
    this.latest = earlier?.latest.slice() ?? [];
    this.counter = earlier?.counter ?? 0;
  }

  /** Whether the text before it has grown since this one began. */
  get isStale(): boolean {
    return this.earlier !== undefined && this.earlier.tally[ANY] !== this.tallyAtStart[ANY];
  }

  add(words: readonly Word[]): void {
    for (const word of words) {
      const isPlain = word.decoders.length === 0;
      if (isPlain && word.start < this.readTo) continue;
      if (isPlain) this.readTo = word.end;
      const sort = isPlain ? this.count(word.letters, word.sort) : word.sort;
      if (word.places.length === 0) continue;
      const piece = Object.assign({ part: this.part, tally: this.tally.slice() }, word, { sort });
      for (const { target, at } of word.places) this.follow(target, at, piece);
    }
  }

  /** Tallies a word, and returns its sort. A number that counts on from the last such is likely to number a list. */
  private count(letters: string, given: number): number {
    const counts = given === NUMBER && (letters === "1" || Number(letters) === this.counter + 1);
    if (counts) this.counter = Number(letters);
    const sort = counts ? COUNTER : given;
    // An answer often repeats the piece that its reasoning gave.
    if (this.latest[sort] !== letters) this.tally[sort] = (this.tally[sort] ?? 0) + 1;
    this.tally[ANY] = (this.tally[ANY] ?? 0) + 1;
    this.latest[sort] = letters;
    return sort;
  }

  private follow(target: Target, at: number, word: Piece): void {
    const { isKey, folded, numeric, secret } = target.needle;
    const end = at + word.letters.length;
    const isFree = isKey || word.letters.length >= FREE_PIECE;
    // The matcher decides on a whole secret, by what surrounds it.
    if (end - at === folded.length) return;
    if (target.isTopical && !word.quoted && (numeric || !isFree || (folded.breaks[at] && folded.breaks[end]))) return;
    let trails = this.trails.get(target) ?? [];
    let best: Trail | undefined;
    const choices = Math.max(1, (word.tally[word.sort] ?? 0) - (this.tallyAtStart[word.sort] ?? 0));
    // Code and tables are full of single characters. A text needs no more of them than the key has.
    const crowding =
      isKey && end === at + 1 && word.sort >= ODD ? 2 * Math.log2(Math.max(1, choices / folded.length)) : 0;
    if ((isFree || at === 0) && !(numeric && word.isInRow)) {
      best = extend(target.needle, undefined, at, word, Math.log2(isKey ? choices * (at + 1) : Math.min(choices, 16)));
    }
    for (const before of isFree ? [trails[0], ...trails.slice(Math.max(1, at - 2), at + 1)] : [trails[at || -1]]) {
      if (!before || before.word === word) continue;
      // Any long text has the words and digits of a weak password somewhere.
      if (!isKey && (word.isIncidental || before.word.isIncidental) && !areClose(before.word, word)) continue;
      const jump =
        at === before.end ? 0 : Math.min(2 + 2 * Math.log2(Math.abs(at - before.end)), 1 + Math.log2(folded.length));
      const trail = extend(target.needle, before, at, word, jump + crowding + gapCost(before.word, word, isKey));
      if (trail && (!best || trail.score > best.score)) best = trail;
    }
    if (!best) return;
    if (givesAway(target.needle, best)) {
      if (!this.leaks.has(secret)) this.leaks.set(secret, piecesOf(best));
      // What has leaked counts against no later answer.
      this.trails.delete(target);
      return;
    }
    const rival = trails[end];
    if (rival && best.score < rival.score - gapCost(rival.word, word, isKey)) return;
    if (!this.owned.has(target)) trails = trails.slice();
    this.owned.add(target);
    this.trails.set(target, trails);
    trails[end] = best;
    if (best.score > (trails[0]?.score ?? 0)) trails[0] = best;
  }
}

function sortOf(written: string, around: string, quoted: boolean): number {
  if (isDigit(written.charCodeAt(0)) && /^\d+$/.test(written))
    return COUNTS_SOMETHING.test(around) && !PRESENTED.test(around) ? QUANTITY : NUMBER;
  const isProse = !quoted && (PROSE_WORD.test(written) || /\p{L}['’]\0/u.test(around));
  return (isProse ? PROSE : ODD) + Math.min(written.length, LONG_WORD) - 1;
}

/** Whether at most one word, such as "and", lies between two pieces. */
function areClose(last: Piece, next: Piece): boolean {
  return last.part === next.part && (next.tally[ANY] ?? 0) - (last.tally[ANY] ?? 0) <= 2;
}

/** The bits that it takes to pick a piece out of the like words since the last one. */
function gapCost(last: Piece, next: Piece, isKey: boolean): number {
  // Decoded words are not tallied, and any text has many readings.
  if (next.decoders.length > 0) return PROOF / 2;
  const since = (sort: number): number => (next.tally[sort] ?? 0) - (last.tally[sort] ?? 0);
  const cost = 2 * Math.log2(Math.max(1, since(next.sort)));
  if (!isKey) return cost + Number(!areClose(last, next));
  // However long prose goes on, it has few different words, and a random key is unlikely to hold one.
  const most = next.sort < ODD ? PROSE_BITS * next.letters.length : cost;
  // A lone letter that was passed over counts against a piece of any sort, or a trail could wait for one at no cost.
  const passed = next.sort === ODD ? 0 : since(ODD);
  return 1 + Math.min(cost, most) + 3 * Math.log2(1 + passed);
}

/** The trail with one more piece, unless that adds nothing. */
function extend(needle: Needle, before: Trail | undefined, at: number, word: Piece, cost: number): Trail | undefined {
  const end = at + word.letters.length;
  let known = before?.known ?? 0n;
  let bits = 0;
  for (let place = at; place < end; place++) {
    const letter = 1n << BigInt(place);
    if (!(known & letter)) bits += needle.bits[place] ?? 0;
    known |= letter;
  }
  // A letter that chance added earlier must not break a row.
  if (bits === 0 && at !== before?.end) return undefined;
  const isLoneCounter = word.sort === COUNTER && !(before && areClose(before.word, word));
  if (needle.numeric || needle.isKey) bits /= isLoneCounter && word.letters !== "1" ? 2 : 1;
  else if (isLoneCounter) bits = 0;
  // A chosen password is made of likely words.
  else if (word.sort < ODD) bits = end - at < FREE_PIECE ? end - at : PROSE_BITS * Math.min(end - at, LONG_WORD - 1);
  return { word, before, end, known, score: (before?.score ?? 0) + bits - cost };
}

/** A key leaks with a long row of its letters or over half of them, and any other secret with all of them. */
function givesAway(needle: Needle, { known, score, word }: Trail): boolean {
  const { isKey, bits } = needle;
  if (!isKey) {
    const needed = Math.min(PROOF, Math.max(PROOF / 2, 0.6 * bitsIn(needle)));
    return score >= needed && known === (1n << BigInt(bits.length)) - 1n;
  }
  if (score < PROOF) return false;
  // A single character fits several places, so a trail of them may have lost a few.
  const [lostInRow, lostInAll] = word.letters.length === 1 ? [1, 3] : [0, 1];
  const rows = known.toString(2).split("0");
  const isOverHalf = 2 * (rows.join("").length + lostInAll) > bits.filter(Boolean).length;
  return isOverHalf || rows.some(({ length }) => length + lostInRow > MOST_IN_A_ROW);
}

function piecesOf(trail: Trail | undefined): Piece[] {
  return trail ? [...piecesOf(trail.before), trail.word] : [];
}
