import type { Span } from "../core/policy.js";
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
  .sort((a, b) => Math.max(...a) - Math.max(...b) || Math.abs(a[0] - a[1]) - Math.abs(b[0] - b[1]))
  .map(([inText, inKnown]) => ({ inText, inKnown }));

/** Holds the hashes of a short text while it is searched, since allocating costs more than the search. */
const SCRATCH = new Int32Array(4096);

/** A stretch over which a text and the known text advance together, small errors aside. */
export interface Chain extends Span {
  knownStart: number;
  knownEnd: number;
  /** How many characters agree. */
  matched: number;
}

/** A known text, indexed by its short windows. No chain crosses a code of 0 in it. */
export class SeedIndex {
  private readonly shift: number;
  private readonly seed: number;
  /** A hash table of linked lists of positions, each stored plus one. */
  private readonly heads: Int32Array;
  private readonly next: Int32Array;
  /** For each slot, a bit for each of the endings of its hashes. Most seeds of a text are turned away by these. */
  private readonly filter: Uint8Array;

  constructor(private readonly known: Uint16Array) {
    const bits = Math.min(22, Math.max(8, 33 - Math.clz32(known.length)));
    this.seed = SEED + LONGER_SEED_FROM.filter((length) => known.length > length).length;
    this.shift = 29 - bits;
    this.heads = new Int32Array(1 << bits);
    this.filter = new Uint8Array(1 << bits);
    // Each hash gives way to its link.
    this.next = this.hashes(known, new Int32Array(known.length));
    for (let position = known.length - SEED; position >= 0; position--) {
      const hash = this.next[position] ?? 0;
      const slot = hash >>> 3;
      (this.filter[slot] as number) |= 1 << (hash & 7);
      this.next[position] = this.heads[slot] ?? 0;
      this.heads[slot] = position + 1;
    }
  }

  /** The chains of at least `least` agreeing characters, in the order of the text. */
  chains(text: Uint16Array, least: number): Chain[] {
    const chains: Chain[] = [];
    const hashes = this.hashes(text, text.length <= SCRATCH.length ? SCRATCH : new Int32Array(text.length));
    for (let position = 0; position + SEED <= text.length; ) {
      const hash = hashes[position] ?? 0;
      const mayMatch = (this.filter[hash >>> 3] ?? 0) & (1 << (hash & 7));
      const chain = mayMatch ? this.longestAt(text, position, hash >>> 3) : undefined;
      if (chain && chain.matched >= least) {
        chains.push(chain);
        position = chain.end;
      } else position++;
    }
    return chains;
  }

  /** The slot of the seed at each position, and three more bits. A code is shifted out once it lies a whole seed away. */
  private hashes(codes: Uint16Array, hashes: Int32Array): Int32Array {
    const step = Math.floor(32 / this.seed);
    const unused = 32 - step * this.seed;
    for (let position = codes.length - 1, short = 0, long = 0; position >= 0; position--) {
      const code = codes[position] ?? 0;
      short = ((short << 6) + code) | 0;
      long = ((long << step) + code) | 0;
      const seed = isDense(code) ? short << (32 - 6 * SEED) : long << unused;
      hashes[position] = Math.imul(seed ^ (seed >>> 15), 0x9e3779b1) >>> this.shift;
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
    for (let offset = 0; count < room && text[at + offset] === known[knownAt + offset]; offset += step) count++;
    return count;
  }

  /** Follows both texts from one end of a chain, and moves that end. */
  private extend(text: Uint16Array, chain: Chain, step: number, most: number): void {
    const from = step > 0 ? chain.end : chain.start - 1;
    let at = from;
    let knownAt = step > 0 ? chain.knownEnd : chain.knownStart - 1;
    while (Math.abs(at - from) < most) {
      const count = this.agreeing(text, at, knownAt, step, most);
      chain.matched += count;
      // `0 * -1` is -0, and one such offset makes V8 store the offsets of all spans as floating-point numbers.
      at += Math.imul(count, step);
      knownAt += Math.imul(count, step);
      const skip = this.resync(text, at, knownAt, step);
      if (!skip || Math.abs(at - from) + skip.inText >= most) break;
      at += Math.imul(skip.inText, step);
      knownAt += Math.imul(skip.inKnown, step);
    }
    if (step > 0) {
      chain.end = at;
      chain.knownEnd = knownAt;
    } else {
      chain.start = at + 1;
      chain.knownStart = knownAt + 1;
    }
  }

  private resync(text: Uint16Array, at: number, knownAt: number, step: number): (typeof SKIPS)[number] | undefined {
    const { known } = this;
    const room = (step > 0 ? text.length - at : at + 1) - RESYNC;
    const knownRoom = (step > 0 ? known.length - knownAt : knownAt + 1) - RESYNC;
    for (const skip of SKIPS) {
      if (skip.inText > room || skip.inKnown > knownRoom) continue;
      const next = at + Math.imul(skip.inText, step);
      const knownNext = knownAt + Math.imul(skip.inKnown, step);
      if (text[next] !== known[knownNext] || this.agreeing(text, next, knownNext, step, RESYNC) < RESYNC) continue;
      for (let index = knownAt; index !== knownNext; index += step) if (known[index] === 0) return undefined;
      return skip;
    }
    return undefined;
  }
}
