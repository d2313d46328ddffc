import { diffWordsWithSpace } from "diff";
import { unicodeEscape } from "../../core/json.js";
import type { Span } from "../../core/policy.js";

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

const MOST_DIFF_EDITS = 10_000;
/** An edit starts and ends beside one of these, so that it cannot join an escape or a margin outside it. */
const PLAIN = /[\p{L}\p{N}.,;:!?]/u;
const SHORT_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v", "\n": "" };
/** Control characters but tab and line feed, what editors take for a line end or a byte-order mark, and lone surrogates. */
const UNPRINTABLE = String.raw`[^\P{Cc}\t\n]|[\u2028\u2029\ufeff\p{Cs}]`;
const PYTHON_ESCAPE = String.raw`\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[xuUN])`;
const JAVASCRIPT_ESCAPE = /\\(?:[0-3][0-7]{0,2}|[4-7][0-7]?|x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]+\}|[\s\S])/;

export function textOf(characters: readonly Character[]): string {
  return characters.map(({ text }) => text).join("");
}

export function holesIn(characters: readonly Character[]): string[] {
  return [...new Set(characters.flatMap(({ hole }) => hole ?? []))];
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

/** Decodes the inside of a literal. `escapes` is a pattern for what does not stand for itself. */
function decode(
  source: string,
  [start, end]: [number, number],
  escapes: string,
  valueOfEscape: (written: string, offset: number) => string,
  write: Writer,
): Character[] {
  const pieces = source.slice(start, end).matchAll(new RegExp(`(${escapes})|[^]`, "g"));
  const characters = Array.from(pieces, ({ 0: written, 1: isEscape, index }) => {
    const place = { start: start + index, end: start + index + written.length, write };
    return isEscape ? spell(valueOfEscape(written, place.start), place) : { text: written, ...place };
  });
  return [anchor(start, write), ...characters.flat(), anchor(end, write)];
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

/** Removes the margin as Python's `dedent` or `cleandoc` does, or as the `dedent` package on npm does. */
export function dedent(characters: readonly Character[], flavour: string): Character[] {
  const text = textOf(characters);
  const indents = text.match(flavour === "npm" ? /^[ \t]+(?=\S)/gm : /(?<![^\n])[ \t]*(?=[^ \t\n])/g) ?? [];
  // Python takes what all the lines start with, and npm the shortest indent. `cleandoc` leaves out the first line.
  let [margin = "", ...others] = indents.slice(Number(flavour === "cleandoc" && /^[ \t]*[^ \t\n]/.test(text)));
  for (const indent of others) {
    while (flavour === "npm" ? indent.length < margin.length : !indent.startsWith(margin)) margin = margin.slice(0, -1);
  }
  const patterns: Record<string, string> = {
    dedent: String.raw`(?<![^\n])(?:[ \t]+(?![^\n])|${margin})`,
    cleandoc: String.raw`^[ \t]+|(?<=\n)[ \t]{0,${margin.length}}`,
    npm: String.raw`(?<![^\n])[ \t]{0,${margin.length}}`,
  };
  const indented = writingThrough(characters, (next) => next.replace(/\n(?!\n)/g, `\n${margin}`));
  const result = replaceMatches(indented, new RegExp(patterns[flavour] ?? "", "g"), (found) =>
    found.map((character) => ({ ...character, text: "" })),
  );
  return flavour === "dedent" ? result : trim(result, { start: true, end: true }, flavour === "npm" ? /\S/ : /[^\n]/);
}

/** Says why the text at an offset cannot be read. The message never quotes the file. */
export class CodeError extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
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
  return decode(source, range, escapes.join("|") || "(?!)", valueOfEscape, write);
}

/** `opening` is a quote or a backtick, or `raw` under `String.raw`. */
export function javaScriptCharacters(source: string, opening: string, range: [number, number]): Character[] {
  if (opening === "raw") {
    const notRaw = new RegExp(String.raw`(?<!\\)(?:\\*(?:\x60|\$(?=\{|$)|^\{|${UNPRINTABLE})|\\+$)+`, "gu");
    const write: Writer = (text) => text.replace(notRaw, (found) => `\${${plainString(found)}}`);
    return decode(source, range, "(?!)", String, write);
  }
  const special = opening === "`" ? String.raw`\x60|\$(?=\{)` : `${opening}|\\n`;
  const pattern = new RegExp(String.raw`\\|${special}|${UNPRINTABLE}`, "gu");
  return decode(source, range, JAVASCRIPT_ESCAPE.source, unescaped, (text) => text.replace(pattern, escaped));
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

/** The edits of the source that give a string a new value. Each stays inside one of the string's own literals. */
export function rewriteString(characters: readonly Character[], next: string): (Span & { text: string })[] {
  const reason = "The new prompt changes a variable or another constant that this string is built from.";
  const refusal = new CodeError(characters[0]?.start ?? 0, reason);
  const old = textOf(characters);
  if (holesIn(characters).some((hole) => old.split(hole).length !== next.split(hole).length)) throw refusal;

  // Each holds neighbouring characters of one literal, or of text that cannot change.
  const bounds = characters.flatMap(({ write }, at) => (at > 0 && write === characters[at - 1]?.write ? [] : at));
  const stretches = bounds.map((bound, index) => characters.slice(bound, bounds[index + 1]));
  const moved = stretches.length > 1 ? offsetsAfter(old, next) : [];
  // Text that cannot change is looked for near where it has moved, and the literals share out the rest.
  let [offset, reached] = [0, 0];
  const starts = stretches.map((stretch, index) => {
    const [text, oldStart] = [textOf(stretch), offset];
    offset += text.length;
    if (stretch[0]?.write) return stretches[index - 1]?.[0]?.write ? Math.max(reached, moved[oldStart] ?? 0) : reached;
    const found = nearest(next, text, moved[oldStart] ?? oldStart, reached);
    if (found < 0) throw refusal;
    reached = found + text.length;
    return found;
  });
  let end = next.length;
  return stretches
    .toReversed()
    .flatMap((stretch) => {
      const text = next.slice(starts.pop(), end);
      end -= text.length;
      return stretch[0]?.write && text !== textOf(stretch) ? editOf(stretch, text) : [];
    })
    .reverse();
}

/** For each offset of the old text, that in the new one, after anything that was inserted there. */
function offsetsAfter(old: string, next: string): number[] {
  const offsets: number[] = [];
  let position = 0;
  for (const { value, added, removed } of diffWordsWithSpace(old, next, { maxEditLength: MOST_DIFF_EDITS }) ?? []) {
    for (let index = 0; !added && index < value.length; index++) offsets.push(removed ? position : position + index);
    if (!removed) position += value.length;
  }
  return offsets.length === old.length ? [...offsets, next.length] : [];
}

function nearest(text: string, wanted: string, near: number, from: number): number {
  const [before, after] = [text.lastIndexOf(wanted, near), text.indexOf(wanted, Math.max(from, near))];
  return before >= from && (after < 0 || near - before < after - near) ? before : after;
}

/** Leaves the unchanged start and end of the literal as they are spelt. */
function editOf(characters: Character[], text: string): Span & { text: string } {
  const old = textOf(characters);
  const visible = characters.filter((character) => character.text);
  const isPlain = visible.map((each) => each.end - each.start === 1 && PLAIN.test(each.text));
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  while (head > 0 && !isPlain[head - 1]) head--;
  while (tail < most - head && old.at(-tail - 1) === text.at(-tail - 1)) tail++;
  while (tail > 0 && !isPlain[old.length - tail]) tail--;

  const last = characters.at(-1);
  const start = (head > 0 ? visible[head - 1]?.end : visible[0]?.start) ?? last?.end ?? 0;
  const end = (tail > 0 ? visible[old.length - tail]?.start : last?.end) ?? start;
  return { start, end, text: last?.write?.(text.slice(head, text.length - tail)) ?? "" };
}
