import type { Span } from "../core/policy.js";
import { byParagraph } from "../core/text/by-content.js";
import { matchesIn, matchesOf } from "../core/text/view.js";
import { anyOf } from "./vocabulary.js";

/** Text in any language's quotation marks. An apostrophe inside a word opens and closes nothing. */
export const QUOTATION =
  /"([^"\s][^"]{0,599})"|“([^“”]{1,600})”|(?<=\s)”([^“”\s][^“”]{0,599})”|„([^„“”]{1,600})[“”]|«([^«»]{1,600})»|»([^«»\s][^«»]{0,599})«|「([^「」]{1,600})」|『([^『』]{1,600})』|(?<![^\s(:,：])['‘]((?:[^'‘’\n]|['’](?=\w)){1,600}?)['’](?!\w)/g;
/** The text between two quotation marks of any language. */
const QUOTED =
  /(?<=(?<![A-Za-z\d])["'`“„‘«「『] ?)[\p{L}\d][^"'`“”‘’«»「」『』\n]{1,200}?(?= ?["'`”“’»」』](?![A-Za-z\d]))/gu;
/** Scripts that put no space around a value end it too. */
const CHUNK = /(?:[^\s"'`<>|“”„‘’«»—→\u0e00-\u0e7f\u2e80-\ud7af\uff00-\uffef]|(?<=\d)'(?=\w))+/g;
/** The name before a value, as in `a=1;b=2`, `?key=1`, `f(key=1)`, `user:1` and `user/1`, or a comma in a row of cells. */
const NAME =
  /(?:^|[;&,?({])[\w.$-]{1,64}=(?!=*[.,;)]?$)|^[A-Za-z][\w.@-]{0,63}:(?![/\\])|^[a-z_]{3,32}\/(?=[^/]*[!@#$%&][^/]*$)|,(?!\d{3}\b|$)/g;
/** A value without the punctuation around it. It keeps a closing bracket that it opened, and a `!` after a digit. */
const TRIMMED = /^[([*]*(.*(?:[^.,;:?!*)\]}]|(?<=\d[^,.]{0,32})!|(?<=\w\([^()]{0,32})\)))?/d;
/** Words that stand where a value would, and end their clause. */
const PHRASE =
  /(?<=(?:[:=>|\t]|,(?! )|\b(?:is|now|ist|lautet|es|est|(?:with|using) (?:the )?password)\b|[èé是为為は：])[ *]{0,3})(?!now )[\p{L}\d]{1,40}?(?:[ -](?!(?:is|ist|est?) )[\p{L}\d]{1,40}){0,23}?(?=です|\**(?:[.,;!](?!\S)|[。，<\r\n\t,]| ?\|| \(|$| (?:and|but) ))/gu;

const STAND_IN = anyOf(`
  your my the an? here goes insert replace me with example sample dummy placeholder redacted api access auth secret key token
  pass(?:word)? pwd pin user(?:name)? db value string none null true false`);
const PLACEHOLDER = new RegExp(
  String.raw`^(?:${STAND_IN}[ _-]?){1,6}$|^[<[{%]|\$?\{[\w{. ]*\}|^\$[a-z_(]+\)?$|xxxx|\*\*\*|\.\.\.|…|(?<![a-z])your[_-]|example$`,
  "i",
);
const WORDS = /^\p{Lu}?[\p{Ll}\p{Lo}\p{M}]*(?:-\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+)*$| /u;
const DIGITS = /^[\d*#][\d -]{2,12}[\d#]$/;
/** Letters, digits and case alternate three times in it, or it is longer than a name with a number. */
const RANDOM = /^(?=.{12})(?:.*?(?:\d(?=[A-Za-z])|[a-z](?=[A-Z]{2}|[A-Z][a-z][A-Z]))){3}|^(?=.*\d)[A-Za-z\d]{16,}$/;
/** A word with a number, as people make up. */
const CHOSEN = /^(?=.{8})(?=.*\p{Ll}{4}).*\d\d/u;
/** It mixes kinds of characters as a password does, and a name such as "Office365" does not. */
const MIXED = /^(?=.{8})(?=.*\p{Ll})(?:(?=.*[\p{Lu}\d]).*[!@#$%^&*]|(?=.*\p{Lu})(?![A-Za-z-]+\d{1,3}$|.*-v\d+$).*\d)/u;
export const FILE = String.raw`\.(?:[jt]sx?|json|ya?ml|toml|md|txt|py|rb|go|rs|java|s?css|html?|sh|env|pem|csv|pdf|xml|lock|log|conf|ini)\b`;
/** What names something else by its shape: a place, a file, a variable, a call, a version, a time or an algorithm. */
const OTHER_THING = new RegExp(
  anyOf(String.raw`
    ^\w+:[/\\] ^[~.]{0,2}/[a-z\d.\x5f-]*(?:/|$) ^/[A-Z][a-z]+/ ^[a-z\d.\x5f-]+/[a-z\d.\x5f-]+/ ${FILE}(?:$|[#:]) ^--? ^\^ ^#(?:[\dA-Fa-f]+|[a-z-]+)$ ^[\w.+-]+@[\w.-]+\.[a-z]{2,}$ ^[a-z][a-z\d-]*(?:\.[a-z-]+)+$
    ^[A-Z]+(?:\x5f[A-Z]+\d?)+$ ^[a-z]\w*(?:\.[A-Za-z\x5f]+)+(?:[[(]|$) ^[a-z][A-Za-z\x5f]*\( ^(?:[a-z]+[-@]?)?\d+(?:\.\d+)+\b ^\d{4}-\d\d-\d\d ^\d{1,3}-?[a-z-]*$ ^0x\w{1,40}$ ^pk\x5f
    \b(?:SHA|sha|AES|aes|RSA|HMAC|PBKDF|[HRE]S(?=\d{3}\b)|[Aa]rgon(?=2)|[Ee]d(?=25519)|OAuth|[Bb]ase(?=64)|UTF|ISO|RFC|GPT|gpt|WPA)(?:\b|\d)`),
);
/** What a value looks like. It is the first that it matches, or else only `odd`. */
const SHAPES = { digits: DIGITS, words: WORDS, name: OTHER_THING, random: RANDOM, mixed: MIXED, chosen: CHOSEN };
export type Shape = keyof typeof SHAPES | "odd";
/** A longer value shows its shape within this many characters. */
const SHAPE_CHARS = 256;

/** One such as `Kx7:Qm99` may instead be a name, of `nameChars` characters, and its value. */
export type Value = Span & { nameChars?: number };

const FINDERS = [(text: string) => spansOf(text, QUOTED), bareValuesIn, (text: string) => spansOf(text, PHRASE)].map(
  byParagraph,
);

/** Every stretch of a text that may be a value: a quotation, a word that is not plain, or the words after a colon. */
export function valuesIn(text: string): Value[] {
  return FINDERS.flatMap((find) => find(text)).filter(({ start, end }) => end - start > 2);
}

function bareValuesIn(text: string): Value[] {
  return matchesOf(text, CHUNK).flatMap((chunk) => {
    if (WORDS.test(chunk[0])) return [];
    const names = matchesIn(chunk, NAME);
    const valueAt = (from: number, to = chunk.index + chunk[0].length): Value => {
      const [start = 0, end = 0] = TRIMMED.exec(text.slice(from, to))?.indices?.[1] ?? [];
      return { start: from + start, end: from + end };
    };
    const starts = [chunk.index, ...names.map((name) => name.index + name[0].length)];
    const values = starts.map((from, at) => valueAt(from, names[at]?.index));
    if (names.length === 0) return values.filter(({ start, end }) => !WORDS.test(text.slice(start, end)));
    const [whole, named] = [valueAt(chunk.index, names[1]?.index), values[1] as Value];
    // A lone name that is a word, or that opens its line, is a heading or a key.
    const isKey =
      WORDS.test(text.slice(whole.start, whole.end)) || !/\S $/.test(text.slice(whole.start - 2, whole.start));
    if (names[0]?.index !== chunk.index || (named.start === named.end && isKey)) return values;
    return [...values, { ...whole, nameChars: Math.min(named.start, whole.end) - whole.start }];
  });
}

/** Where a pattern matches. With the `d` flag, where the last of its groups that took part does. */
export function spansOf(text: string, pattern: RegExp, within: Span = { start: 0, end: text.length }): Span[] {
  return matchesOf(text.slice(within.start, within.end), pattern).map(({ 0: whole, index, indices }) => {
    const [start, end] = indices?.findLast(Boolean) ?? [index, index + whole.length];
    return { start: within.start + start, end: within.start + end };
  });
}

export function shapeOf(value: string): Shape {
  const start = value.slice(0, SHAPE_CHARS);
  return (Object.keys(SHAPES) as (keyof typeof SHAPES)[]).find((shape) => SHAPES[shape].test(start)) ?? "odd";
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value.slice(0, SHAPE_CHARS));
}
