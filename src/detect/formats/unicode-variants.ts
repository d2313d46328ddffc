import { pairUp } from "../../core/text/tables.js";
import { substitute, type View } from "../../core/text/view.js";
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

export const fullwidth = variant("fullwidth", "fullwidth unicode", /[０-９Ａ-Ｚａ-ｚ]/u, [0xff21, 0xff41, 0xff10]);
const MATH_LETTER = /[\u{1d400}-\u{1d7ff}]/u;
export const mathBold = variant("math-bold", "unicode mathematical bold", MATH_LETTER, [0x1d400, 0x1d41a, 0x1d7ce]);
export const circled = variant("circled", "circled unicode letter", /[Ⓐ-ⓩ]/u, [0x24b6, 0x24d0]);

export const homoglyphs: Format = {
  id: "homoglyphs",
  label: "Cyrillic look-alike letter",
  category: "character",
  shape: /[a-z][а-яіјѕ]/i,
  render: (text) => text.replace(/[a-z]/g, (letter) => CYRILLIC.get(letter) ?? letter),
};

/** Tag characters copy ASCII and are drawn as nothing. */
export const unicodeTags: Format = {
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
