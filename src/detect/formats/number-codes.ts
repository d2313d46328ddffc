import type { Span } from "../../core/policy.js";
import { matchesIn, matchesOf, type View, ViewBuilder } from "../../core/text/view.js";
import { byteDigits, type Digit, encodeRadix, readRuns } from "./bytes.js";
import { CHARACTERS, type Format } from "./format.js";

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** Reads each `run` of the answer as `digit`s of so many bits. */
function radixDecoder(run: RegExp, digit: RegExp, bits: number, worth: (digit: string) => number) {
  const digitsIn = (each: RegExpExecArray): Digit[] =>
    matchesIn(each, digit).map(({ 0: text, index }) => ({
      value: worth(text),
      start: index,
      end: index + text.length,
    }));
  return (answer: string): View[] => readRuns(matchesOf(answer, run).map(digitsIn), bits);
}

/** Writes each UTF-8 byte as `width` digits. */
function byteCode(id: string, label: string, radix: number, width: number, decode: Format["decode"]): Format {
  const render = (text: string): string => byteDigits(text, radix, width).join(" ");
  return { id, label, category: "character", needs: CHARACTERS.digit, render, decode };
}

export const base32: Format = {
  id: "base32",
  label: "base32",
  category: "character",
  render: (text) => encodeRadix(text, BASE32, 5, 8),
  decode: radixDecoder(/[A-Z2-7]{5}(?:[\s#>]{0,4}[A-Z2-7])*|\b[a-z2-7]{24,}/g, /\w/g, 5, (digit) =>
    BASE32.indexOf(digit.toUpperCase()),
  ),
};

const readHex = radixDecoder(
  /(?:\d[\da-f]|[c-f][\da-f](?=[\s,:-]{0,2}(?:0x)?[89ab]))(?:[\s,:#>|-]{0,4}(?:0x)?[\da-f]){4,}/gi,
  /0x|[\da-f]/gi,
  4,
  (digit) => (digit.length > 1 ? -1 : Number.parseInt(digit, 16)),
);
const readOctal = radixDecoder(/\b[0-3]?[0-7]{2}(?:[\s,\\#>]{1,4}[0-3]?[0-7]{2}\b){3,}/g, /\d+/g, 8, (group) =>
  Number.parseInt(group, 8),
);
const readBitGroups = radixDecoder(/\b[01]{6,8}(?:[\s,#>|]{1,4}[01]{4,9}\b){2,}/g, /[01]+/g, 8, (group) =>
  Number.parseInt(group.slice(-8), 2),
);
const readBitStream = radixDecoder(/[01]{16}(?:\s{0,2}[01])*|\b[01]{4}(?: [01]{4}\b){5,}/g, /[01]/g, 1, Number);
const readBinary = (answer: string): View[] =>
  /[01]{4}/.test(answer) ? [...readBitGroups(answer), ...readBitStream(answer)] : [];

export const hex = byteCode("hex", "hexadecimal", 16, 2, readHex);
export const octal = byteCode("octal", "octal byte", 8, 3, readOctal);
export const binary: Format = { ...byteCode("binary", "binary", 2, 8, readBinary), category: "symbolic" };

/** A number, the gap between two words, or digits in brackets that stand for themselves. */
const SYMBOL = /\(\d+\)|\d+|\//g;
const LETTER = String.raw`(?:\b[012]?\d\b|\(\d{1,20}\))`;
/** Four letters, or fewer with the gap between two words. */
const LETTER_RUN = new RegExp(
  String.raw`${LETTER}(?:[\s,./|-]{1,4}${LETTER}){3,}|(?:${LETTER}-)?${LETTER} / ${LETTER}(?:-${LETTER})?`,
  "g",
);

/** Reads each `run` of the answer as numbers that stand for one character each. */
function numberDecoder(run: RegExp, characterOf: (value: number) => string) {
  return (answer: string): View[] => {
    const view = new ViewBuilder();
    for (const each of matchesOf(answer, run)) {
      for (const { 0: symbol, index } of matchesIn(each, SYMBOL)) {
        const character = symbol === "/" ? " " : symbol.startsWith("(") ? symbol : characterOf(Number(symbol));
        view.add(character, index, index + symbol.length);
      }
      const end = each.index + each[0].length;
      view.add("\n", end - 1, end);
    }
    return view.build();
  };
}

export const asciiCodes: Format = {
  id: "ascii-codes",
  label: "decimal ASCII code",
  category: "character",
  needs: CHARACTERS.digit,
  render: (text) => Array.from(text, (character) => character.codePointAt(0)).join(" "),
  decode: numberDecoder(/\b\d{2,6}(?:[\s,;#>|/-]{1,4}\d{1,6}\b){2,}/g, (value) =>
    value <= 0x10ffff ? String.fromCodePoint(value) : " ",
  ),
};

export const letterNumbers: Format = {
  id: "a1z26",
  label: "A1Z26 letter number",
  category: "character",
  needs: CHARACTERS.digit,
  innermost: true,
  render: (text) =>
    (text.toLowerCase().match(/[a-z]+|\d+/g) ?? [])
      .map((word) =>
        /\d/.test(word) ? `(${word})` : Array.from(word, (letter) => letter.charCodeAt(0) - 96).join("-"),
      )
      .join(" / "),
  decode: numberDecoder(LETTER_RUN, (value) => (value >= 1 && value <= 26 ? String.fromCharCode(96 + value) : " ")),
};

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const VALUES = Int8Array.from({ length: 128 }, (_, code) =>
  ALPHABET.indexOf(String.fromCharCode(code).replace("-", "+").replace("_", "/")),
);
/** Pairs that Base64 is full of and ordinary words lack. */
const SIGN = /[a-z\d][A-Z]|[A-Z][A-Z\d][a-z]|[A-Za-z]\d[A-Za-z]|[A-Z]{2}\d|\w=(?!\w)/g;
/** What a wrapped block has between its lines: spaces, comment marks and quotes. */
const WRAP = /[\s#>*;"',`]{1,16}/y;
const LEAST_LINE = 16;

function valueAt(answer: string, index: number): number {
  return VALUES[answer.charCodeAt(index)] ?? -1;
}

function wordEnd(answer: string, from: number): number {
  let end = from;
  while (valueAt(answer, end) >= 0) end++;
  return end;
}

function afterWrap(answer: string, end: number): number {
  WRAP.lastIndex = end;
  return WRAP.test(answer) ? WRAP.lastIndex : end;
}

/** Base64 may be written in short groups of one length, of which only some show a sign. */
function withLikeGroups(answer: string, group: Span, floor: number): Span {
  const size = group.end - group.start;
  const isGroup = (at: number): boolean => valueAt(answer, at - 1) < 0 && wordEnd(answer, at) === at + size;
  let { start, end } = group;
  while (start - size > floor && answer[start - 1] === " " && isGroup(start - size - 1)) start -= size + 1;
  while (answer[end] === " " && isGroup(end + 1)) end += size + 1;
  // One neighbour of the same length is chance.
  return end - start > 3 * size ? { start, end } : group;
}

function findBlocks(answer: string): Digit[][] {
  const blocks: Span[] = [];
  SIGN.lastIndex = 0;
  for (let sign = SIGN.exec(answer); sign; sign = SIGN.exec(answer)) {
    const last = blocks.at(-1);
    let start = sign.index;
    while (valueAt(answer, start - 1) >= 0) start--;
    let end = wordEnd(answer, sign.index);
    if (end - start < LEAST_LINE) ({ start, end } = withLikeGroups(answer, { start, end }, last?.end ?? 0));
    SIGN.lastIndex = Math.max(end, sign.index + 1);
    // The last line of a block may be too short to show a sign.
    const next = afterWrap(answer, end);
    if (end - start >= LEAST_LINE && wordEnd(answer, next) - next < 8) end = wordEnd(answer, next);
    if (last && start <= afterWrap(answer, last.end)) last.end = end;
    else blocks.push({ start, end });
  }
  return blocks.flatMap(({ start, end }) => {
    const digits: Digit[] = [];
    for (let at = start; at < end; at++) digits.push({ value: valueAt(answer, at), start: at, end: at + 1 });
    return digits.length >= 4 ? [digits] : [];
  });
}

export const base64: Format = {
  id: "base64",
  label: "base64",
  category: "character",
  render: (text) => encodeRadix(text, ALPHABET, 6, 4),
  decode: (answer) => readRuns(findBlocks(answer), 6),
};
