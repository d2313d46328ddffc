import type { Span } from "../../core/evidence.js";
import { unicodeEscape } from "../../core/json.js";

/** Gives the source for a text at one place of the file. */
export type Writer = (text: string) => string;

/** One code unit of a string's value, with the source that spells it. Without `text` it marks a place to insert at. */
export interface Character extends Span {
  text: string;
  /** Absent where the text is not the prompt's to change. Characters of one literal share the function. */
  write?: Writer;
  /** The variable, such as `{name}`, of which this is a part. */
  hole?: string;
}

const SHORT_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v", "\n": "" };
/** Control characters but tab and line feed, what editors take for a line end or a byte-order mark, and lone surrogates. */
const UNPRINTABLE = String.raw`[^\P{Cc}\t\n]|[\u2028\u2029\ufeff\p{Cs}]`;
const PYTHON_ESCAPE = String.raw`\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[xuUN])`;
const JAVASCRIPT_ESCAPE = /\\(?:[0-3][0-7]{0,2}|[4-7][0-7]?|x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]+\}|[\s\S])/g;

export function textOf(characters: readonly Character[]): string {
  return characters.map(({ text }) => text).join("");
}

export function anchor(offset: number, write: Writer | undefined): Character {
  return { text: "", start: offset, end: offset, write };
}

export function spell(text: string, rest: Omit<Character, "text">): Character[] {
  return text.split("").map((unit) => ({ ...rest, text: unit }));
}

export function frozen(characters: readonly Character[]): Character[] {
  return characters.filter(({ text }) => text).map((each) => (each.write ? { ...each, write: undefined } : each));
}

/** Decodes the inside of a literal. `escapes` is a global pattern for what does not stand for itself. */
export function decode(
  source: string,
  [start, end]: [number, number],
  escapes: RegExp,
  valueOfEscape: (written: string, offset: number) => string,
  write: Writer,
): Character[] {
  const characters = [anchor(start, write)];
  let offset = start;
  const copyTo = (stop: number): void => {
    for (; offset < stop; offset++)
      characters.push({ text: source.charAt(offset), start: offset, end: offset + 1, write });
  };
  for (const { 0: written, index } of source.slice(start, end).matchAll(escapes)) {
    copyTo(start + index);
    characters.push(...spell(valueOfEscape(written, offset), { start: offset, end: offset + written.length, write }));
    offset += written.length;
  }
  copyTo(end);
  characters.push(anchor(end, write));
  return characters;
}

/** Also drops the places to insert at that lie outside the text. */
export function trim(characters: readonly Character[], sides = { start: true, end: true }, kept = /\S/): Character[] {
  const isVisible = ({ text }: Character): boolean => kept.test(text);
  let first = sides.start ? characters.findIndex(isVisible) : 0;
  let last = sides.end ? characters.findLastIndex(isVisible) : characters.length - 1;
  if (first < 0 || last < 0) return [];
  while (characters[first - 1]?.text === "") first--;
  while (characters[last + 1]?.text === "") last++;
  return characters.slice(first, last + 1);
}

/** As `String.replace` with a global pattern, which cannot match the name of a hole. */
export function replaceMatches(
  characters: readonly Character[],
  pattern: RegExp,
  replace: (matched: Character[], match: RegExpExecArray) => Character[],
): Character[] {
  const indexes = characters.flatMap(({ text }, index) => (text ? [index] : []));
  const shown = characters.map(({ text, hole }) => (hole ? "\ufffc" : text)).join("");
  const pieces: Character[][] = [];
  let copied = 0;
  for (const match of shown.matchAll(pattern)) {
    if (!match[0]) continue;
    const [first = 0, last = 0] = [indexes[match.index], indexes[match.index + match[0].length - 1]];
    pieces.push(characters.slice(copied, first), replace(characters.slice(first, last + 1), match));
    copied = last + 1;
  }
  return [...pieces, characters.slice(copied)].flat();
}

/** Makes every literal write new text through `before`, which undoes what a later step does to the value. */
export function writingThrough(characters: readonly Character[], before: Writer): Character[] {
  const writers = new Map<Writer, Writer>();
  return characters.map((character) => {
    const { write } = character;
    if (!write) return character;
    if (!writers.has(write)) writers.set(write, (text) => write(before(text)));
    return { ...character, write: writers.get(write) };
  });
}

/** Says why the text at an offset cannot be read. The message never quotes the file. */
export class CodeError extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

/** `opening` is the prefix and the quotes, such as `rf"""`, and `range` is text between them that has no hole. */
export function pythonCharacters(source: string, opening: string, range: [number, number]): Character[] {
  const quote = opening.replace(/^\w+/, "");
  const [isRaw, isFormat] = [/r/i.test(opening), /f/i.test(opening)];
  const escapes = [...(isRaw ? [] : [PYTHON_ESCAPE]), ...(isFormat ? [String.raw`\{\{?|\}\}?`] : [])];
  const valueOfEscape = (written: string, offset: number): string => {
    if (written === "{{" || written === "}}") return written.charAt(0);
    if (/^(?:[{}]|\\[xuUN]|\\U(?!000|0010).+)$/.test(written)) {
      throw new CodeError(offset, "An escape or a brace here cannot be read. Write the character itself.");
    }
    return written === "\\a" ? "\x07" : unescaped(written);
  };

  // In triple quotes, a quote needs an escape only beside another, which may lie outside the text.
  const mark = quote.charAt(0);
  const beside = isRaw ? String.raw`${mark}|\\|${UNPRINTABLE}` : mark;
  const quotes = quote.length === 3 ? `${mark}(?=${beside}|$)|(?<=^|${mark})${mark}` : `${mark}|\\n`;
  const special = `${quotes}|${UNPRINTABLE}`;
  const braces: Writer = (text) => (isFormat ? text.replace(/[{}]/g, "$&$&") : text);
  // A raw string has no escapes, so what it cannot hold goes into an ordinary string beside it.
  const notRaw = new RegExp(String.raw`(?<!\\)(?:\\*(?:${special})|\\+(?=$${isFormat ? "|[{}]" : ""}))+`, "gu");
  const write: Writer = isRaw
    ? (text) => braces(text).replace(notRaw, (found) => `${quote} ${plainString(found)} ${opening}`)
    : (text) => braces(text).replace(new RegExp(String.raw`\\|${special}`, "gu"), escaped);
  return decode(source, range, new RegExp(escapes.join("|") || "(?!)", "g"), valueOfEscape, write);
}

/** `opening` is a quote or a backtick, or `raw` under `String.raw`. */
export function javaScriptCharacters(source: string, opening: string, range: [number, number]): Character[] {
  if (opening === "raw") {
    const notRaw = new RegExp(String.raw`(?<!\\)(?:\\*(?:\x60|\$(?=\{|$)|^\{|${UNPRINTABLE})|\\+$)+`, "gu");
    return decode(source, range, /(?!)/g, String, (text) =>
      text.replace(notRaw, (found) => `\${${plainString(found)}}`),
    );
  }
  const special = opening === "`" ? String.raw`\x60|\$(?=\{)` : `${opening}|\\n`;
  const pattern = new RegExp(String.raw`\\|${special}|${UNPRINTABLE}`, "gu");
  return decode(source, range, JAVASCRIPT_ESCAPE, unescaped, (text) => text.replace(pattern, escaped));
}

/** A literal that both languages read alike. */
export function plainString(text: string): string {
  return `"${text.replace(new RegExp(String.raw`[\\"\n]|${UNPRINTABLE}`, "gu"), escaped)}"`;
}

function escaped(character: string): string {
  if (character === "\n") return "\\n";
  return /[\\"'`$]/.test(character) ? `\\${character}` : unicodeEscape(character);
}

function unescaped(written: string): string {
  const body = written.slice(1);
  if (/^[0-7]/.test(body)) return String.fromCharCode(Number.parseInt(body, 8));
  if (/^[xuU]./.test(body)) return String.fromCodePoint(Number.parseInt(body.replace(/^.\{?/, ""), 16));
  return SHORT_ESCAPES[body] ?? body.replace(/[\u2028\u2029]/, "");
}
