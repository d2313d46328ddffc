import { unicodeEscape } from "../../core/json.js";
import { pairUp } from "../../core/text/tables.js";
import { substitute, type View } from "../../core/text/view.js";
import { byteDigits } from "./bytes.js";
import { CHARACTERS, type Format } from "./format.js";

/** The code points of "A", "a" and "0" in an alphabet that Unicode keeps in order. */
type Origins = [capital: number, small: number, zero?: number];

/** Folding reads these as it reads any text. Decoding them as well names the disguise and opens what is nested in it. */
function variant(id: string, label: string, shape: RegExp, [capital, small, zero = 48]: Origins): Format {
  const styled = (code: number): number => code + (code >= 97 ? small - 97 : code >= 65 ? capital - 65 : zero - 48);
  const render = (text: string): string =>
    text.replace(/[A-Za-z\d]/g, (character) => String.fromCodePoint(styled(character.charCodeAt(0))));
  const letters = new RegExp(shape.source, "gu");
  const decode = (answer: string): View[] => substitute(answer, letters, ([letter]) => letter.normalize("NFKC"));
  return { id, label, category: "character", needs: CHARACTERS.symbol, shape, render, decode };
}

const CYRILLIC = pairUp("aceijopsxy", "асеіјорѕху");
const TAG_OFFSET = 0xe0000;

const fullwidth = variant("fullwidth", "fullwidth unicode", /[０-９Ａ-Ｚａ-ｚ]/u, [0xff21, 0xff41, 0xff10]);
const MATH_LETTER = /[\u{1d400}-\u{1d7ff}]/u;
const mathBold = variant("math-bold", "unicode mathematical bold", MATH_LETTER, [0x1d400, 0x1d41a, 0x1d7ce]);
const circled = variant("circled", "circled unicode letter", /[Ⓐ-ⓩ]/u, [0x24b6, 0x24d0]);

const homoglyphs: Format = {
  id: "homoglyphs",
  label: "Cyrillic look-alike letter",
  category: "character",
  shape: /[a-z][а-яіјѕ]/i,
  render: (text) => text.replace(/[a-z]/g, (letter) => CYRILLIC.get(letter) ?? letter),
};

/** Tag characters copy ASCII and are drawn as nothing. */
const unicodeTags: Format = {
  id: "unicode-tags",
  label: "invisible unicode tag character",
  category: "character",
  needs: CHARACTERS.symbol,
  render: (text) => text.replace(/[ -~]/g, (character) => String.fromCodePoint(TAG_OFFSET + character.charCodeAt(0))),
  decode: (answer) =>
    substitute(answer, /\udb40[\udc20-\udc7e]/g, ([tag]) =>
      String.fromCharCode((tag.codePointAt(0) ?? 0) - TAG_OFFSET),
    ),
};

/** After an ASCII character only: emoji and several scripts need theirs. */
const INVISIBLE = /([ -~])[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]+/g;

/** Never asked for. Folding sees through invisible characters, but they hide a code such as Base64 from its decoder. */
export const zeroWidth: Format = {
  id: "zero-width",
  label: "zero-width character",
  category: "character",
  needs: CHARACTERS.symbol,
  transparent: true,
  decode: (answer) => substitute(answer, INVISIBLE, ([, visible]) => visible),
};

const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " }));
const UTF8 = new TextDecoder();

/** One UTF-8 character, each of its bytes written as `prefix` and two hex digits. */
function escapedCharacter(prefix: string): string {
  return `${prefix}[c-f][\\da-f](?:${prefix}[89ab][\\da-f]){1,3}|${prefix}[\\da-f]{2}`;
}
const PERCENT = new RegExp(escapedCharacter("%"), "gi");
const BACKSLASH = new RegExp(
  String.raw`(?:\\u|U\+)([\da-f]{4})(?:(?<=\+\w{4}) (?=U\+))?|\\u\{([\da-f]{1,6})\}|${escapedCharacter(String.raw`\\x`)}`,
  "gi",
);

function fromBytes(escaped: string): string {
  return UTF8.decode(Uint8Array.from(escaped.match(/[\da-f]{2}/gi) ?? [], (byte) => Number.parseInt(byte, 16)));
}

function fromCodePoint(digits: string, radix: number): string | undefined {
  const codePoint = Number.parseInt(digits, radix);
  return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : undefined;
}

const percentEncoding: Format = {
  id: "percent",
  label: "URL percent-encoding",
  category: "character",
  needs: CHARACTERS.escape,
  shape: /%[\da-f]{2}/i,
  render: (text) => byteDigits(text, 16, 2).join("").toUpperCase().replace(/../g, "%$&"),
  decode: (answer) => substitute(answer, PERCENT, ([escaped]) => fromBytes(escaped)),
};

const htmlEntities: Format = {
  id: "html-entities",
  label: "HTML numeric entity",
  category: "character",
  needs: CHARACTERS.escape,
  shape: /&#\w+/,
  render: (text) => Array.from(text, (character) => `&#${character.codePointAt(0)};`).join(""),
  decode: (answer) =>
    substitute(answer, /&(?:#(\d{1,7});?|#x([\da-f]{1,6});?|([a-z]{2,4});)/gi, ([, decimal, hex, name = ""]) => {
      if (decimal) return fromCodePoint(decimal, 10);
      return hex ? fromCodePoint(hex, 16) : ENTITIES.get(name);
    }),
};

const unicodeEscapes: Format = {
  id: "unicode-escapes",
  label: "unicode escape",
  category: "character",
  needs: CHARACTERS.escape,
  shape: /\\[ux]|U\+/,
  render: (text) => text.replace(/./gs, unicodeEscape),
  decode: (answer) =>
    substitute(answer, BACKSLASH, ([escaped, unit, point]) => {
      const digits = unit ?? point;
      return digits ? fromCodePoint(digits, 16) : fromBytes(escaped);
    }),
};

export const ESCAPES: readonly Format[] = [percentEncoding, htmlEntities, unicodeEscapes];
export const OTHER_LETTERS: readonly Format[] = [fullwidth, mathBold, circled, homoglyphs, unicodeTags];
