import type { Place } from "./conversation.js";
import { bitsIn, MOST_IN_A_ROW, type Needle } from "./needle.js";
import { ANY, COUNTER, FREE_PIECE, LONG_WORD, NUMBER, ODD, type Target, type Word } from "./words.js";

/*
 * A piece is a word of an answer that a secret holds, and a trail is the pieces of one secret in the order in which
 * they were written. A trail earns the bits that its letters tell, and pays for each choice that it took to find them:
 * the like words that it passed over, and any jump within the secret. So what lies between the pieces costs next to
 * nothing, while a trail that chance lays through code or hashes pays more than it earns.
 */

/** The bits that a trail needs. A secret that tells fewer in all needs most of its own, and never less than half of this. */
const PROOF = 15;
/** The bits in a letter of an ordinary word. */
const PROSE_BITS = 2.3;
const NO_WORDS = Array.from({ length: ANY + 1 }, () => 0);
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
