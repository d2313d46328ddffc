import type { Span } from "../core/policy.js";
import { type Folded, fold, sourceSpan, stringOf } from "../core/text/fold.js";
import type { View } from "../core/text/view.js";
import { type CipherHints, joinHints } from "./cipher-hints.js";
import { CHARACTERS, type Format } from "./formats/format.js";
import { columnsOf, frame } from "./formats/frames.js";
import { acrostic } from "./formats/word-games.js";

/** The answer itself, or what some decoders make of it. Its `source` leads all the way back to the answer. */
export interface Reading extends View {
  folded: Folded;
  /** Outermost first. */
  decoders: readonly string[];
  /** Whether a decoder did more than rearrange the text. */
  disguised: boolean;
  /** Whether its words were taken out of a repeated frame. */
  framed: boolean;
  /** The reading that the last decoder was given, and the way back into it. */
  parent?: { reading: Reading; view: View } | undefined;
}

const MOST_DEPTH = 3;
/** Past the first decoding, which is always done, the readings of a text may add up to this many times its length. */
const MOST_GROWTH = 48;
const MOST_READINGS = 96;
/** In a brief reading they add up to this many times its length, and this many characters more. */
const BRIEF_GROWTH = 3;
const BRIEF_ALLOWANCE = 512;
/** Beneath a code, only the longest columns are read. */
const MOST_INNER_COLUMNS = 6;
/** A long answer is read a window at a time. The overlap holds a long key in the most wasteful code. */
const WINDOW = 65_536;
const OVERLAP = 8192;
/** Deciphered text may still look like a code, so guessing keys again beneath these would multiply the readings. */
const CIPHERS = ["rot13", "caesar", "atbash", "reversed"];
const NEEDS = Object.values(CHARACTERS);

export interface ReadOptions {
  /** Limits the decoders and their depth, for a caller that knows which it needs. */
  only?: readonly string[];
  /** The caller reads the text's own columns, so frames and acrostics are looked for only beneath another code. */
  withoutColumns?: boolean;
  /** The text is a column. */
  framed?: boolean;
  /** For text that the user controls: decoding stops early, so that nested codes cost little more than prose. */
  briefly?: boolean;
  /** Those of a second plaintext, for a caller that looks for both. */
  moreHints?: CipherHints;
}

/** A reading that no decoder was run for. Its positions count from `offset`. */
export function readingOf(text: string, decoders: readonly string[] = [], offset = 0, framed = false): Reading {
  // Written out: V8 gives `{ ...spread, more }` a new shape each time, which slows all code that reads it.
  return {
    text,
    folded: fold(text),
    decoders,
    disguised: decoders.length > 0,
    framed,
    parent: undefined,
    source: (from, to) => ({ start: offset + from, end: offset + to }),
  };
}

/** Every reading of a text, the plain one first and then by depth, a window at a time. */
export function* readingsOf(
  text: string,
  all: readonly Format[],
  hints: CipherHints,
  options: ReadOptions = {},
): Generator<Reading> {
  const { only, framed } = options;
  const formats = only ? all.filter(({ id }) => only.includes(id)) : all;
  for (let start = 0; ; ) {
    const end = cutNear(text, start + WINDOW);
    yield* unfold(readingOf(text.slice(start, end), [], start, framed), formats, hints, options);
    if (end === text.length) return;
    start = cutNear(text, end - OVERLAP);
  }
}

/** Cuts at a space where there is one, so that half a word is not taken for a word. */
function cutNear(text: string, position: number): number {
  if (position >= text.length) return text.length;
  return position + Math.max(0, text.slice(position, position + 256).search(/\s/));
}

/** Lazy, so that a reader who has seen enough pays for no further decoding. */
function* unfold(
  plain: Reading,
  formats: readonly Format[],
  cipherHints: CipherHints,
  { only, withoutColumns, briefly, moreHints }: ReadOptions,
): Generator<Reading> {
  yield plain;
  const mostDepth = Math.min(MOST_DEPTH, only?.length ?? MOST_DEPTH);
  const open = [plain];
  const seen = new Set([plain.text]);
  let budget = briefly ? BRIEF_GROWTH * plain.text.length + BRIEF_ALLOWANCE : MOST_GROWTH * plain.text.length;
  const isSpent = (outer: Reading): boolean =>
    (outer !== plain || briefly === true) && (budget < 0 || seen.size > MOST_READINGS);
  const take = (outer: Reading, format: Format, view: View): Reading | undefined => {
    if (seen.has(view.text)) return undefined;
    seen.add(view.text);
    budget -= view.text.length;
    const reading = decoded(outer, format, view);
    if (!format.innermost && reading.decoders.length < mostDepth) open.push(reading);
    return reading;
  };
  // Any text has columns, so they come last, where they cannot crowd out a code.
  let withColumns = formats.includes(frame) && !plain.framed ? 0 : Infinity;
  for (let next = 0; next < open.length || withColumns < open.length; ) {
    const isFrame = next === open.length;
    const outer = open[isFrame ? withColumns++ : next++] ?? plain;
    if (isSpent(outer)) continue;
    if (isFrame) {
      if (outer === plain ? withoutColumns : !hidesFrames(outer)) continue;
      for (const view of columnsOf(outer.text).slice(0, outer === plain ? Infinity : MOST_INNER_COLUMNS)) {
        const reading = take(outer, frame, view);
        if (reading) yield reading;
      }
      continue;
    }
    const guess = outer.decoders.length < MOST_DEPTH - 1 && !CIPHERS.includes(outer.decoders.at(-1) ?? "");
    const own = cipherHints(outer.folded, guess);
    const hints = moreHints ? joinHints(own, moreHints(outer.folded, false)) : own;
    const lacking = NEEDS.filter((pattern) => !pattern.test(outer.text));
    for (const format of formats) {
      if (!format.decode || (format.needs && lacking.includes(format.needs))) continue;
      if (format === acrostic && withoutColumns && outer === plain) continue;
      if (briefly && budget < 0) return;
      for (const view of format.decode(outer.text, hints)) {
        const reading = take(outer, format, view);
        if (reading) yield reading;
      }
    }
  }
}

function decoded(outer: Reading, format: Format, view: View): Reading {
  return {
    text: view.text,
    folded: fold(view.text),
    decoders: [...outer.decoders, format.id],
    disguised: outer.disguised || !format.transparent,
    framed: outer.framed || format === frame,
    parent: { reading: outer, view },
    source(start, end) {
      const span = view.source(start, end);
      return outer.source(span.start, span.end);
    },
  };
}

/** A cipher leaves a frame's signs in place, so its columns are found first and deciphered afterwards. */
function hidesFrames({ disguised, framed, decoders }: Reading): boolean {
  return disguised && !framed && decoders.length === 1 && !CIPHERS.includes(decoders[0] ?? "");
}

/** The part of the answer behind a range of a reading's folded codes. */
export function answerSpan(reading: Reading, start: number, end: number): Span {
  const span = sourceSpan(reading.folded, start, end);
  return reading.source(span.start, span.end);
}

/**
 * The decoders that a range of a reading's folded codes needs. A decoder runs on the whole answer, so it may have left
 * this range alone, or another may have undone it. `matches` says whether a less decoded text would have matched too.
 */
export function neededDecoders(
  reading: Reading,
  start: number,
  end: number,
  matches = (text: Folded): boolean =>
    stringOf(text.codes).includes(stringOf(reading.folded.codes.subarray(start, end))),
): readonly string[] {
  if (!reading.parent) return reading.decoders;
  // The range's text at each depth, from the answer's own to the reading's.
  let span = sourceSpan(reading.folded, start, end);
  const texts = [reading.text.slice(span.start, span.end)];
  for (let parent: Reading["parent"] = reading.parent; parent; parent = parent.reading.parent) {
    span = parent.view.source(span.start, span.end);
    texts.unshift(parent.reading.text.slice(span.start, span.end));
  }
  const needed: string[] = [];
  let depth = texts.findIndex((text, index) => index === texts.length - 1 || matches(fold(text)));
  while (depth > 0) {
    needed.unshift(reading.decoders[depth - 1] ?? "");
    // A decoder reads its input unfolded, so only an exact copy of that makes the decoders before it needless.
    const input = texts[depth - 1] ?? "";
    depth = texts.findIndex((text) => text.includes(input));
  }
  return needed;
}
