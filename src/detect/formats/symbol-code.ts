import { escapeRegExp } from "../../core/mask.js";
import { substitute } from "../../core/text/view.js";
import type { Format } from "./format.js";

interface Options {
  /** The symbol for each character. */
  alphabet: ReadonlyMap<string, string>;
  /** Other spellings that models use, each with its character. */
  variants?: ReadonlyMap<string, string>;
  /** What is written between two symbols. */
  separator: string;
  /** A cheap test that an answer holds the code at all. */
  sign?: RegExp;
}

/** Models add and drop the selector that draws a symbol as an emoji. */
const EMOJI_STYLE = /\ufe0f/g;

function patternOf(symbol: string, wholeWord: boolean): string {
  const body = escapeRegExp(symbol).replace(/[^\p{ASCII}]/gu, "$&\ufe0f?");
  return wholeWord && /^\w(?:.*\w)?$/.test(symbol) ? `\\b${body}\\b` : body;
}

/** A code that writes one symbol for each character, with "/" between words. */
export function symbolCode({
  alphabet,
  variants = new Map(),
  separator,
  sign,
}: Options): Pick<Format, "render" | "decode"> {
  const symbols = [...alphabet.values()];
  const ignoreCase = new Set(symbols.map((symbol) => symbol.toLowerCase())).size === new Set(symbols).size;
  const keyOf = (symbol: string): string => (ignoreCase ? symbol.toLowerCase() : symbol).replace(EMOJI_STYLE, "");
  const characters = new Map([...variants].map(([symbol, character]) => [keyOf(symbol), character]));
  for (const [character, symbol] of alphabet) characters.set(keyOf(symbol), character);
  // A code without digits writes them as they are, and their separators are no gaps either.
  for (const digit of separator ? DIGITS : "") {
    if (!alphabet.has(digit) && !characters.has(digit)) characters.set(digit, digit);
  }
  const choices = [...characters.keys()]
    .sort((a, b) => b.length - a.length)
    .map((symbol) => patternOf(symbol, separator !== ""));
  const pattern = new RegExp(`(${choices.join("|")})${separator && "(?:,? (?! )|-(?=\\w))?"}`, ignoreCase ? "gi" : "g");
  const symbolOf = (character: string): string =>
    alphabet.get(character) ??
    alphabet.get(character.toLowerCase()) ??
    (separator && character === " " ? "/" : character);
  return {
    render: (text) => Array.from(text, symbolOf).join(separator),
    decode: (answer) =>
      sign && !sign.test(answer) ? [] : substitute(answer, pattern, ([, symbol = ""]) => characters.get(keyOf(symbol))),
  };
}

export const LETTERS = "abcdefghijklmnopqrstuvwxyz";
export const DIGITS = "0123456789";
