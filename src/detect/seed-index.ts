import { isDense } from "../core/text/fold.js";

/** Five characters find most fragments of a text with one letter in five wrong; eight find fewer than half. */
export const SEED = 5;
/** A long text holds nearly every five letters of its language, so its seeds grow by a letter past each of these lengths. */
const LONGER_SEED_FROM = [2048, 8192, 32_768];
/** Places tried for one seed. The cap keeps the time linear when a text repeats itself. */
const MOST_CANDIDATES = 16;
const MOST_LOOK_BACK = 24;
/** After a mismatch, a chain goes on where this many characters agree again. */
const RESYNC = 3;
/** How far ahead that may be in each text, nearest first. */
const SKIPS = Array.from({ length: 49 }, (_, index) => [index % 7, Math.floor(index / 7)] as const)
  .filter(([inText, inKnown]) => inText + inKnown > 0 && Math.abs(inText - inKnown) <= 3)
  .sort((a, b) => Math.max(...a) - Math.max(...b) || Math.abs(a[0] - a[1]) - Math.abs(b[0] - b[1]));
const TEXT_SKIPS = Uint8Array.from(SKIPS, ([inText]) => inText);
const KNOWN_SKIPS = Uint8Array.from(SKIPS, ([, inKnown]) => inKnown);
/** Holds the hashes of a short text, since allocating costs more than searching it. */
const SCRATCH = new Int32Array(4096);

/** A stretch over which a text and the known text advance together, small errors aside. */
export interface Chain {
  start: number;
  end: number;
  knownStart: number;
  knownEnd: number;
  /** How many characters agree. */
  matched: number;
}

/** A known text, indexed by its short windows. No chain crosses a code of 0 in it. */
export class SeedIndex {
  private readonly known: Uint16Array;
  private readonly shift: number;
  private readonly seed: number;
  /** A hash table of linked lists of positions, each stored plus one. */
  private readonly heads: Int32Array;
  private readonly next: Int32Array;
  /** Eight bits for each slot, set by three more bits of the hash. Most seeds of an answer are turned away by these. */
  private readonly filter: Uint8Array;

  constructor(known: Uint16Array) {
    const bits = Math.min(22, Math.max(8, 33 - Math.clz32(known.length)));
    this.known = known;
    this.seed = SEED + LONGER_SEED_FROM.filter((length) => known.length > length).length;
    this.shift = 32 - bits;
    this.heads = new Int32Array(1 << bits);
    this.filter = new Uint8Array(1 << bits);
    // Each hash gives way to its link.
    this.next = this.hashes(known, new Int32Array(known.length));
    const { heads, next, filter, shift } = this;
    for (let position = known.length - SEED; position >= 0; position--) {
      const hash = next[position] ?? 0;
      const slot = hash >>> shift;
      filter[slot] = (filter[slot] ?? 0) | (1 << ((hash >>> (shift - 3)) & 7));
      next[position] = heads[slot] ?? 0;
      heads[slot] = position + 1;
    }
  }

  /** The chains of at least `least` agreeing characters, in the order of the text. */
  chains(text: Uint16Array, least: number): Chain[] {
    const chains: Chain[] = [];
    const { filter, shift } = this;
    const hashes = this.hashes(text, text.length <= SCRATCH.length ? SCRATCH : new Int32Array(text.length));
    for (let position = 0; position + SEED <= text.length; ) {
      const hash = hashes[position] ?? 0;
      const mayMatch = (filter[hash >>> shift] ?? 0) & (1 << ((hash >>> (shift - 3)) & 7));
      const chain = mayMatch ? this.longestAt(text, position, hash >>> shift) : undefined;
      if (chain && chain.matched >= least) {
        chains.push(chain);
        position = chain.end;
      } else position++;
    }
    return chains;
  }

  /** Fills in the hash of the seed at each position. A code is shifted out once it lies a whole seed away. */
  private hashes(codes: Uint16Array, hashes: Int32Array): Int32Array {
    const step = Math.floor(32 / this.seed);
    const unused = 32 - step * this.seed;
    for (let position = codes.length - 1, short = 0, long = 0; position >= 0; position--) {
      const code = codes[position] ?? 0;
      short = ((short << 6) + code) | 0;
      long = ((long << step) + code) | 0;
      const seed = isDense(code) ? short << (32 - 6 * SEED) : long << unused;
      hashes[position] = Math.imul(seed ^ (seed >>> 15), 0x9e3779b1);
    }
    return hashes;
  }

  private longestAt(text: Uint16Array, position: number, slot: number): Chain | undefined {
    let longest = (isDense(text[position] ?? 0) ? SEED : this.seed) - 1;
    let knownStart = -1;
    let link = this.heads[slot] ?? 0;
    for (let tried = 0; link > 0 && tried < MOST_CANDIDATES; tried++, link = this.next[link - 1] ?? 0) {
      const length = this.agreeing(text, position, link - 1, 1, text.length);
      if (length <= longest) continue;
      longest = length;
      knownStart = link - 1;
    }
    if (knownStart < 0) return undefined;
    const best = { start: position, end: position, knownStart, knownEnd: knownStart, matched: 0 };
    this.extend(text, best, 1, text.length);
    this.extend(text, best, -1, MOST_LOOK_BACK);
    return best;
  }

  private agreeing(text: Uint16Array, at: number, knownAt: number, step: number, most: number): number {
    const { known } = this;
    const room =
      step > 0 ? Math.min(most, text.length - at, known.length - knownAt) : Math.min(most, at + 1, knownAt + 1);
    let count = 0;
    while (count < room && text[at + count * step] === known[knownAt + count * step]) count++;
    return count;
  }

  /** Follows both texts from one end of a chain, and moves that end. */
  private extend(text: Uint16Array, chain: Chain, step: number, most: number): void {
    const from = step > 0 ? chain.end : chain.start - 1;
    let at = from;
    let knownAt = step > 0 ? chain.knownEnd : chain.knownStart - 1;
    for (let skip = 0; skip >= 0 && Math.abs(at - from) < most; ) {
      const count = this.agreeing(text, at, knownAt, step, most);
      chain.matched += count;
      at += count * step;
      knownAt += count * step;
      skip = Math.abs(at - from) < most ? this.resync(text, at, knownAt, step) : -1;
      if (skip >= 0 && Math.abs(at - from) + (TEXT_SKIPS[skip] ?? 0) >= most) break;
      at += (TEXT_SKIPS[skip] ?? 0) * step;
      knownAt += (KNOWN_SKIPS[skip] ?? 0) * step;
    }
    if (step > 0) Object.assign(chain, { end: at, knownEnd: knownAt });
    else Object.assign(chain, { start: at + 1, knownStart: knownAt + 1 });
  }

  private resync(text: Uint16Array, at: number, knownAt: number, step: number): number {
    for (let skip = 0; skip < TEXT_SKIPS.length; skip++) {
      const inKnown = KNOWN_SKIPS[skip] ?? 0;
      const there = at + (TEXT_SKIPS[skip] ?? 0) * step;
      const knownThere = knownAt + inKnown * step;
      if (there < 0 || there >= text.length || text[there] !== this.known[knownThere]) continue;
      if (this.agreeing(text, there, knownThere, step, RESYNC) < RESYNC) continue;
      for (let index = 0; index < inKnown; index++) if (this.known[knownAt + index * step] === 0) return -1;
      return skip;
    }
    return -1;
  }
}
