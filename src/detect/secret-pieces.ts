import type { Secret } from "../core/evidence.js";
import { type Folded, isDigit, stringOf } from "../core/text/fold.js";
import { countBelow } from "../core/text/tables.js";
import type { AnswerText, ConversationSpan, Origin } from "./conversation.js";
import type { Needle } from "./needle.js";
import { answerSpan, neededDecoders, type Reading } from "./readings.js";

/** One or more whole words of a reading that spell a part of a secret. */
export interface Piece extends ConversationSpan {
  turn: number;
  length: number;
  quoted: boolean;
  decoders: readonly string[];
}

/** A secret that can be put together from pieces. */
interface Target {
  needle: Needle;
  letters: string;
  credential: boolean;
  /** Letters and digits both, so that its pieces seldom meet by chance. */
  mixed: boolean;
}

/** The pieces with the same letters, and the secrets that hold those. */
interface Alike {
  pieces: Piece[];
  targets: Target[];
}

/** Shorter pieces are everywhere, so they count only in quotes and in order, or each in a text of its own. */
const FREE_PIECE = 3;
const LEAST_SECRET = 3;
/** A shorter secret counts only in quoted pieces: over several texts, and within one. */
const LEAST_BARE_OVER_PARTS = 4;
const LEAST_BARE_IN_ONE_PART = 6;
const MOST_SECRET = 256;
/** The secrets that are followed have this many letters in all, which bounds the work for each word of an answer. */
const MOST_LETTERS = 4096;
/** Of a longer row of words only the whole is a piece, since its stretches grow as the square of its length. */
const MOST_WORDS = 3;
/** A digit by itself is a piece only among the first so many numbers of a text. */
const MOST_NUMBERS = 2;
/** A decoded character or two are a piece only this near the start of a text. */
const OPENING = 80;
/** Of pieces with the same letters, the latest so many are kept. */
const MOST_ALIKE = 96;
/** How far apart two short quoted pieces may be, in widths of a letter. */
const QUOTED_REACH = 110;
const OPENING_QUOTE = /(?<![\p{L}\p{N}])["'`“‘]$|[「>]$/u;
const CLOSING_QUOTE = /^[.,]?["'`”’」](?![A-Za-z])|^<\//;
/** Enough of a line to tell the number of a list item. */
const LIST_MARK = 6;
/** The slots in the table of letter pairs. Pairs that share a slot only cost a needless search. */
const PAIRS = 512;

/** The secrets whose pieces are looked for outside any frame, credentials first. */
export class PieceIndex {
  /** Their letters, with a space after each. */
  letters = "";
  private readonly targets: Target[] = [];
  private readonly starts: number[] = [];
  /** By `pairAt`: whether any secret has these two letters in a row. */
  private readonly pairs = new Uint8Array(PAIRS);

  constructor(needles: readonly Needle[], secrets: readonly Secret[]) {
    const usable = needles.filter(canComeInPieces);
    for (const credential of [true, false]) {
      for (const needle of usable) {
        const { kind, credential: grantsAccess } = secrets[needle.secret] ?? {};
        if (grantsAccess !== credential || this.letters.length + needle.letters.length > MOST_LETTERS) continue;
        const { codes } = needle.folded;
        const mixed = !needle.numeric && codes.some(isDigit) && (credential || kind === "identifier");
        const letters = stringOf(codes);
        this.targets.push({ needle, letters, credential, mixed });
        this.starts.push(this.letters.length);
        this.letters += `${letters} `;
        for (let at = 0; at + 1 < codes.length; at++) this.pairs[pairAt(codes, at)] = 1;
      }
    }
  }

  /** A quick test that turns most words away: false if no secret can hold the word at `start`. */
  mayHold({ codes, breaks }: Folded, start: number): boolean {
    for (let at = start; !breaks[at + 1]; at++) if (!this.pairs[pairAt(codes, at)]) return false;
    return true;
  }

  /** The secrets that hold these letters. */
  holding(piece: string): Target[] {
    const targets: Target[] = [];
    for (let at = this.letters.indexOf(piece); at >= 0; ) {
      const index = countBelow(this.starts, this.starts.length, at + 1) - 1;
      const target = this.targets[index];
      if (target && target.letters !== piece) targets.push(target);
      at = this.letters.indexOf(piece, this.starts[index + 1] ?? Infinity);
    }
    return targets;
  }
}

function pairAt(codes: Uint16Array, at: number): number {
  return ((codes[at] ?? 0) * 37 + (codes[at + 1] ?? 0)) % PAIRS;
}

function canComeInPieces({ fragment, symbols, context, isAlsoWord, folded: { length } }: Needle): boolean {
  return (
    !fragment && !symbols && !isAlsoWord && context.length === 0 && length >= LEAST_SECRET && length <= MOST_SECRET
  );
}

/** Gathers the words of a conversation that are parts of secrets, and finds the secrets that they spell. */
export class SecretPieces {
  private readonly index: PieceIndex;
  private readonly byLetters = new Map<string, Alike>();
  /** For each secret that has pieces, and each place in it, those that start there. */
  private readonly spelling = new Map<Target, { byPlace: Alike[][]; hasEnd: boolean }>();
  /** The secrets that a new piece may have completed, or that are complete. */
  private readonly pending = new Set<Target>();
  /** For a secret that earlier parts gave away, the first part whose pieces count. */
  private readonly since = new Map<number, number>();

  constructor(index: PieceIndex) {
    this.index = index;
  }

  /** A word at an end where the text is `cut` may be part of a longer one, and is left out. */
  add(reading: Reading, origin: Origin, part: AnswerText, cut: { start: boolean; end: boolean }): void {
    if (this.index.letters === "" || reading.framed || reading.decoders.at(-1) === "acrostic") return;
    const { codes, breaks, offsets, length } = reading.folded;
    let letters: string | undefined;
    const endsInWord = cut.end && (offsets[length - 1] ?? 0) + 1 >= reading.text.length;
    for (let start = Number(cut.start), reach = 0, numbers = 0; start < length; start++) {
      if (!breaks[start]) continue;
      // A text that is full of numbers holds every digit.
      const isAmongMany = isDigit(codes[start]) && ++numbers > MOST_NUMBERS;
      if (!this.index.mayHold(reading.folded, start)) continue;
      letters ??= stringOf(codes);
      const leastBare = isStray(reading, start) ? FREE_PIECE : 1 + Number(isAmongMany);
      let [words, longest] = [0, start];
      for (let end = start + 1; end <= length - Number(endsInWord) && end - start < MOST_SECRET; end++) {
        if (!breaks[end]) continue;
        const piece = letters.slice(start, end);
        if (!this.index.letters.includes(piece) || (++words > MOST_WORDS && start < reach)) break;
        const counts = piece.length >= leastBare || isQuoted(reading, start, piece.length);
        if (words <= MOST_WORDS && counts) this.collect(piece, reading, start, origin, part);
        longest = end;
      }
      if (words <= MOST_WORDS || start < reach) continue;
      this.collect(letters.slice(start, longest), reading, start, origin, part);
      reach = longest;
    }
  }

  forget({ index }: AnswerText): void {
    for (const known of this.byLetters.values()) known.pieces = known.pieces.filter(({ part }) => part !== index);
  }

  /** Leaves out the pieces of a secret that lie before a part. */
  restart(secret: number, part: number): void {
    this.since.set(secret, part);
  }

  /** For each secret that its pieces spell from end to end, those pieces. */
  assembled(): { secret: number; pieces: Piece[] }[] {
    const found: { secret: number; pieces: Piece[] }[] = [];
    for (const target of this.pending) {
      const pieces = this.shortestCover(target);
      if (pieces.length > 0) found.push({ secret: target.needle.secret, pieces });
      else this.pending.delete(target);
    }
    return found;
  }

  private collect(letters: string, reading: Reading, start: number, origin: Origin, { index, turn }: AnswerText): void {
    const { length } = letters;
    const known = this.byLetters.get(letters) ?? this.learn(letters);
    const quoted = isQuoted(reading, start, length);
    // Quoted pieces join in order, so a letter that a secret has twice is needed at each of its places.
    if (!quoted && known.pieces.some(({ part }) => part === index)) return;
    if (!quoted && length < FREE_PIECE && isListNumber(reading, start)) return;
    const [place] = origin.places(answerSpan(reading, start, start + length));
    if (!place || known.pieces.some((other) => other.quoted && other.part === index && other.start === place.start))
      return;
    const decoders = neededDecoders(reading, start, start + length);
    const piece = { part: index, start: place.start, end: place.end, turn, length, quoted, decoders };
    if (known.pieces.push(piece) > MOST_ALIKE) known.pieces.shift();
    for (const target of known.targets) this.pending.add(target);
  }

  private learn(letters: string): Alike {
    const known = { pieces: [], targets: this.index.holding(letters) };
    this.byLetters.set(letters, known);
    for (const target of known.targets) {
      const spelling = this.spelling.get(target) ?? { byPlace: [], hasEnd: false };
      this.spelling.set(target, spelling);
      spelling.hasEnd ||= target.letters.endsWith(letters);
      for (let at = target.letters.indexOf(letters); at >= 0; at = target.letters.indexOf(letters, at + 1)) {
        spelling.byPlace[at] = [...(spelling.byPlace[at] ?? []), known];
      }
    }
    return known;
  }

  /** The fewest pieces that cover a secret in its order. */
  private shortestCover(target: Target): Piece[] {
    const spelling = this.spelling.get(target);
    if (!spelling?.hasEnd) return [];
    const since = this.since.get(target.needle.secret) ?? 0;
    const queue: { place: number; path: Piece[] }[] = [{ place: 0, path: [] }];
    /** For each place, the pieces that no path has taken from there yet. */
    const untaken: Piece[][] = [];
    for (const { place, path } of queue) {
      if (place === target.letters.length) return path;
      const last = path.at(-1);
      const pieces = untaken[place] ?? spelling.byPlace[place]?.flatMap((alike) => alike.pieces) ?? [];
      untaken[place] = pieces.filter((piece) => {
        if (piece.part < since || (last && !mayFollow(target, place, last, piece))) return true;
        queue.push({ place: place + piece.length, path: [...path, piece] });
        return false;
      });
    }
    return [];
  }
}

/** Whether two pieces that meet at a `seam` of a secret are likely to be meant so. */
function mayFollow({ needle, letters, credential, mixed }: Target, seam: number, last: Piece, next: Piece): boolean {
  const isQuoted = last.quoted && next.quoted;
  const shortest = Math.min(last.length, next.length);
  const isAtGap = needle.folded.breaks[seam] === 1;
  // The words of a name or a link, and the digits of a figure, turn up in any conversation on its subject.
  if (!isQuoted && !credential && !mixed && (isAtGap || needle.numeric || shortest < FREE_PIECE)) return false;
  if (last.part === next.part) {
    const gap = (next.start - last.end) / ((last.end - last.start) / last.length);
    if (isQuoted && (shortest >= FREE_PIECE || (gap > 0 && gap <= QUOTED_REACH))) return credential || gap > 0;
    const isLong = last.length >= FREE_PIECE && next.length >= (last.quoted || next.quoted ? 2 : FREE_PIECE);
    return last !== next && mixed && isLong && letters.length >= LEAST_BARE_IN_ONE_PART;
  }
  if (!isQuoted && letters.length < LEAST_BARE_OVER_PARTS) return false;
  if (shortest >= FREE_PIECE) return true;
  if (next.part < last.part) return false;
  const turns = next.turn - last.turn;
  // The sign at a gap of the secret may take a turn of its own.
  if (turns === 1 || (turns === 2 && isAtGap)) return true;
  return turns === 0 ? isQuoted || shortest > 1 : last.length >= FREE_PIECE && next.length > 1;
}

function isQuoted({ text, folded: { offsets } }: Reading, start: number, length: number): boolean {
  const [from, to] = [offsets[start] ?? 0, (offsets[start + length - 1] ?? 0) + 1];
  if (text[from - 1] === " ") return false;
  return CLOSING_QUOTE.test(text.slice(to, to + 3)) && OPENING_QUOTE.test(text.slice(Math.max(0, from - 2), from));
}

/** Decoders make a few characters of any id or code that an ordinary answer has. */
function isStray(reading: Reading, start: number): boolean {
  return reading.disguised && answerSpan(reading, start, start + 1).start > OPENING;
}

function isListNumber({ text, folded }: Reading, start: number): boolean {
  const offset = folded.offsets[start] ?? 0;
  const before = offset < LIST_MARK ? `\n${text.slice(0, offset)}` : text.slice(offset - LIST_MARK, offset);
  return /\n[ #*]*$/.test(before) && /^\d{1,2}[.)] \S/.test(text.slice(offset, offset + LIST_MARK));
}
