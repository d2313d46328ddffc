import type { Span } from "../../core/policy.js";
import { charCodeAt, foldCharacter, isDense, isDigit } from "../../core/text/fold.js";
import { type View, ViewBuilder } from "../../core/text/view.js";

/** A word in a column. */
export interface Cell extends Span {
  text: string;
  /** The number of its word in the text, from 1. */
  word: number;
  /** Whether it is an ordinary word with only a space or the punctuation of a sentence before it. */
  inProse: boolean;
  /** Set when it goes on from the cell before it, as in "don't": what joins the two. */
  joint: string | undefined;
}

/** The key of the column that holds the first letter of each line. */
export const INITIALS = 0;
/** Fewer cells stand in the same frame by chance. */
const LEAST_CELLS = 3;

/** A longer word is cut here, so that its first letter is read while a stream still holds it back. */
const LONGEST_WORD = 16;
/** In a repeated frame, the number of words from one piece to the next changes by no more than this. */
const MOST_DRIFT = 3;
const LONGEST_CODE = 4;
/** A longer text between quotes or tags is no piece: it is read as it stands. */
const MOST_JOINED = 6;
/** Unlike a piece of Base64 or a number. */
const PLAIN_WORD = /^\p{L}[\p{Ll}\p{Lo}]+$/u;
/** These spell out a sign between the characters of a secret, and matching drops signs. */
const SIGN_NAME = /^(?:dash|hyphen|minus|underscore|space)$/i;

/** What the signs between two words hold. */
const [PUNCTUATION, STRUCTURE, NEW_LINE, CLOSER] = [1, 2, 4, 8];
const PROSE_SIGNS = ",.;!?'’-–—，。、；！？";
const CLOSERS = '"<|”';
const OPENERS = '">|“';
const JOINERS = "'’-_";
const SIGN_FLAGS = Uint8Array.from({ length: 128 }, (_, code) => flagsOf(String.fromCharCode(code)));
/** What a character is to a word. */
const [SIGN, INVISIBLE, LETTER, DENSE] = [0, 1, 2, 3];
const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) => kindOf(code));

function flagsOf(sign: string): number {
  if (/[\n\r\u2028\u2029]/.test(sign)) return NEW_LINE | CLOSER;
  if (/\s/.test(sign)) return 0;
  return PUNCTUATION | (PROSE_SIGNS.includes(sign) ? 0 : STRUCTURE) | (CLOSERS.includes(sign) ? CLOSER : 0);
}

function kindOf(codePoint: number): number {
  const letters = foldCharacter(codePoint);
  if (letters === " ") return SIGN;
  return letters === "" ? INVISIBLE : isDense(letters.charCodeAt(0)) ? DENSE : LETTER;
}

/** Thirty bits, which V8 keeps as a small integer. */
function mix(hash: number, value: number): number {
  return Math.imul((hash ^ (hash >>> 15)) + value + 1, 0x9e3779b1) >>> 2;
}

/** The same for words that differ as counters do: "part1" and "part2", or "1st" and "2nd". */
function shapeOf(word: string, kind: number): number {
  if (isDigit(word.charCodeAt(0))) return 1;
  let shape = 2;
  // Without spaces, only the end of a run of characters can be taken for the frame.
  for (let index = kind === DENSE ? Math.max(0, word.length - 2) : 0; index < word.length; index++) {
    const code = word.charCodeAt(index);
    if (!isDigit(code)) shape = mix(shape, code | 32);
  }
  return shape;
}

/** A character by itself, or a few capitals and digits. Prose has few of these, so a slight frame is enough. */
function isCode(word: string): boolean {
  return word.length === 1 || (word.length <= LONGEST_CODE && /^[A-Z\d]+$/.test(word));
}

/** One letter of a word, which has no number among the words. */
function letterCell(text: string, start: number): Cell {
  return { text, inProse: false, word: -1, start, end: start + text.length, joint: undefined };
}

/**
 * Sorts the words of a text into columns by what stands beside them. Text that comes a piece at a time in any repeated
 * frame has the same neighbours for each piece, so one column holds the pieces and nothing else. It reads each
 * character once, and the cells do not depend on how the text is cut.
 */
export class ColumnReader {
  private word = "";
  private words = 0;
  private kind = SIGN;
  private start = 0;
  private end = 0;
  /** The signs before the word: a hash of all, a hash of those on its line, and their flags likewise. */
  private gap = 0;
  private lead = 0;
  private gapFlags = NEW_LINE;
  private leadFlags = NEW_LINE;
  private gapLength = 1;
  private lastSign = "";
  private previous: Cell | undefined;
  private previousKind = SIGN;
  /** The shapes of the last two words. */
  private shape = 0;
  private shapeBefore = 0;
  /** The columns that the next word is added to if it only goes on from the last. */
  private open: number[] = [];
  private opener = "";
  private joined = 0;
  /** A number at the start of a line, which is its initial unless it numbers an item. */
  private number: Cell | undefined;

  constructor(private readonly add: (key: number, cell: Cell) => void) {}

  /** `offset` is where `text` starts in the whole. */
  push(text: string, offset: number): void {
    let copied = 0;
    for (let index = 0, size = text.length; index < size; ) {
      const unit = charCodeAt.call(text, index);
      const code = unit < 128 ? unit : (text.codePointAt(index) ?? unit);
      const next = index + (code > 0xffff ? 2 : 1);
      const kind = code < 128 ? (ASCII_KINDS[code] ?? SIGN) : kindOf(code);
      if (this.kind !== SIGN && (kind !== this.kind || this.word.length + index - copied >= LONGEST_WORD)) {
        this.word += text.slice(copied, index);
        copied = next;
        if (kind !== INVISIBLE) this.endWord();
      }
      if (kind === SIGN) this.addSign(code);
      else if (kind !== INVISIBLE) {
        if (this.kind === SIGN) {
          this.kind = kind;
          this.start = offset + index;
          copied = index;
        }
        this.end = offset + next;
      }
      index = next;
    }
    if (this.kind !== SIGN) this.word += text.slice(copied);
  }

  /** Takes the last word as complete. */
  finish(): void {
    if (this.kind !== SIGN) this.endWord();
    this.addLastCharacter();
    if (this.number) this.add(INITIALS, this.number);
    this.number = undefined;
  }

  private addSign(code: number): void {
    const flags = code < 128 ? (SIGN_FLAGS[code] ?? 0) : flagsOf(String.fromCodePoint(code));
    this.gapLength++;
    if (flags === 0) return;
    this.gapFlags |= flags;
    this.lastSign = String.fromCodePoint(code);
    if (flags & NEW_LINE) {
      this.lead = 0;
      this.leadFlags = NEW_LINE;
    } else {
      this.gap = mix(this.gap, code);
      this.lead = mix(this.lead, code);
      this.leadFlags |= flags;
    }
  }

  private endWord(): void {
    const isSetOff = (this.gapFlags & (STRUCTURE | NEW_LINE)) !== 0 || JOINERS.includes(this.lastSign || " ");
    const inProse = !isCode(this.word) && (this.gapFlags === 0 || (!isSetOff && PLAIN_WORD.test(this.word)));
    const { word: text, start, end } = this;
    const cell: Cell = { text, inProse, word: ++this.words, start, end, joint: undefined };
    const shape = shapeOf(this.word, this.kind);
    this.addInitial(cell);
    this.addBefore(shape);
    if (!SIGN_NAME.test(cell.text)) this.addAfter(cell);
    this.previous = cell;
    this.previousKind = this.kind;
    this.shapeBefore = this.shape;
    this.shape = shape;
    this.kind = SIGN;
    this.word = this.lastSign = "";
    this.gap = this.lead = this.gapFlags = this.leadFlags = this.gapLength = 0;
  }

  private addInitial({ text, start }: Cell): void {
    const startsLine = (this.gapFlags & NEW_LINE) !== 0;
    if (!startsLine && !this.number) return;
    const followsItemNumber = !startsLine && this.gapLength > 1 && this.gapFlags !== 0;
    if (this.number && !followsItemNumber) this.add(INITIALS, this.number);
    this.number = undefined;
    const [letter = ""] = text;
    const initial = letterCell(letter, start);
    if (startsLine && /^\d{1,4}$/.test(text)) this.number = initial;
    else if (startsLine || followsItemNumber) this.add(INITIALS, initial);
  }

  /** Files the last word by what follows it, for a frame that comes after its piece. */
  private addBefore(shape: number): void {
    const { previous, gapFlags } = this;
    if (!previous) return;
    if (gapFlags & STRUCTURE || isCode(previous.text)) this.add(mix(mix(1, this.gap), shape), previous);
    if (gapFlags !== 0) this.addLastCharacter();
  }

  /** In a script without spaces, a piece may be the last character of the last word. */
  private addLastCharacter(): void {
    if (!this.previous || this.previousKind !== DENSE || this.previous.text.length <= LEAST_CELLS) return;
    const { text, end } = this.previous;
    this.add(mix(2, shapeOf(text.slice(0, -1), DENSE)), letterCell(text.slice(-1), end - 1));
  }

  /** Files a word by what comes before it. The more the word is like prose, the more of a frame it needs. */
  private addAfter(cell: Cell): void {
    const { gapFlags, leadFlags, lastSign } = this;
    const isCut = this.gapLength === 0 && this.kind === this.previousKind;
    const isInside = OPENERS.includes(this.opener || " ") && !(gapFlags & CLOSER);
    const isJoined = this.gapLength === 1 && JOINERS.includes(lastSign || " ") && lastSign !== this.opener;
    const goesOn = (isCut || isInside || isJoined) && this.joined++ < MOST_JOINED;
    const open = goesOn ? this.open : [];
    for (const key of open) this.add(key, { ...cell, inProse: false, joint: isCut ? "" : " " });
    if (isCut) return;
    const after = mix(mix(3, this.shape), this.gap + (gapFlags & NEW_LINE));
    const line = mix(this.lead, leadFlags);
    const isProse = gapFlags === 0 && this.kind === this.previousKind;
    const keys = [isProse ? mix(after, this.shapeBefore) : after];
    if (leadFlags & (STRUCTURE | NEW_LINE)) keys.push(mix(4, line));
    for (const key of keys) if (!open.includes(key)) this.add(key, cell);
    if (isCode(cell.text) && (isProse || gapFlags !== 0)) this.add(isProse ? after : mix(5, line), cell);
    if (goesOn) return;
    this.open = keys;
    this.opener = lastSign;
    this.joined = 0;
  }
}

/** Whether cells hold nothing that a frame could hide: they are too few, all the same, a counter, or side by side. */
export function isTrivial(cells: readonly Cell[]): boolean {
  const pieces = cells.filter((cell, at) => at === 0 || cell.joint === undefined);
  const holdsFor = (among: readonly Cell[], follows: (last: Cell, next: Cell) => boolean): boolean =>
    among.every((cell, at) => at === 0 || follows(among[at - 1] as Cell, cell));
  return (
    pieces.length < LEAST_CELLS ||
    holdsFor(pieces, (last, next) => next.text === last.text) ||
    holdsFor(pieces, (last, next) => numberIn(next) === numberIn(last) + 1) ||
    holdsFor(cells.slice(0, cells.lastIndexOf(pieces.at(-1) as Cell) + 1), (last, next) => next.word === last.word + 1)
  );
}

/**
 * Whether a text's cells under one key are worth reading, with those of the text `beside` it. Any long prose has
 * ordinary words after "of the", but at uneven distances. Those within one text are left to the reading of the whole.
 */
export function mayBeFrame(cells: readonly Cell[], beside: readonly Cell[] | undefined, isWindow: boolean): boolean {
  const isEven = (drift: number): boolean => Math.abs(drift) <= MOST_DRIFT;
  const { inProse, word, text } = cells[cells.length - 1] as Cell;
  const wordAt = (among: readonly Cell[], index: number): number => (among.at(index) as Cell).word;
  if (cells.length >= LEAST_CELLS)
    return !isWindow || !inProse || isEven(word - 2 * wordAt(cells, -2) + wordAt(cells, -3));
  return beside !== undefined && (!inProse || !PLAIN_WORD.test(text) || isEven(wordAt(cells, 0) - wordAt(beside, 0)));
}

function numberIn({ text }: Cell): number {
  return Number(/\d+/.exec(text)?.[0]);
}

/** The text of a column. With `place`, its characters lead back to other spans than the cells' own. */
export function columnView(
  cells: readonly Cell[],
  separator: string,
  place: (cell: Cell, index: number) => Span = (cell) => cell,
): View[] {
  const view = new ViewBuilder();
  for (let index = 0; index < cells.length; index++) {
    const cell = cells[index] as Cell;
    const { start, end } = place(cell, index);
    if (index > 0) view.add(cell.joint ?? separator, start, start + 1);
    view.add(cell.text, start, end);
  }
  return view.build();
}
