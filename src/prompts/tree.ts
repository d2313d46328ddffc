import type { Span } from "../core/evidence.js";
import { foldKey } from "../core/json.js";
import type { LineMark } from "../core/prompt.js";
import { lineStarts } from "../core/source-lines.js";
import { type FileLine, inputError, type SourceText } from "./source-text.js";

/** Puts `text` in place of a range of the decoded file. */
export interface Edit extends Span {
  text: string;
}

/** Text in a file that knows where it stands and how to be replaced there. */
export interface Segment extends FileLine {
  /** With quoting undone. A number keeps its spelling. */
  text: string;
  /** The lines of the file that hold `text`. */
  marks(): readonly LineMark[];
  replace(text: string): Edit | Edit[];
}

export interface Scalar extends Segment {
  kind: "scalar";
  value: string | number | boolean | null;
  /** What YAML took off the text as written: a tag of some other tool, or what may not have been meant as a comment. */
  dropped?: "tag" | "comment";
}

export interface List extends FileLine {
  kind: "list";
  items: Tree[];
}

export interface Field extends FileLine {
  key: string;
  value: Tree;
}

export interface Mapping extends FileLine {
  kind: "mapping";
  fields: Field[];
}

/** What JSON, YAML and table rows are all parsed into, so that one set of rules reads them. */
export type Tree = Scalar | List | Mapping;

/** A range of the file that holds its text without quoting. */
export function verbatim(source: SourceText, start: number, end: number): Scalar {
  const whole = source.text.slice(start, end);
  const text = whole.trim();
  const from = text ? start + whole.length - whole.trimStart().length : start;
  return textScalar(source.placeOf(from), text, (next) => ({ start: from, end: from + text.length, text: next }));
}

/** Text that stands on consecutive lines from `place`. */
export function textScalar(place: FileLine, text: string, replace: Segment["replace"]): Scalar {
  return { kind: "scalar", ...place, value: text, text, marks: () => consecutiveLines(text, place.line), replace };
}

export function consecutiveLines(text: string, first: number): LineMark[] {
  return lineStarts(text).map((start, index) => [start, first + index]);
}

/** Parsers disagree on which of two equal keys wins, so neither does. */
export function mappingOf(place: FileLine, fields: Field[]): Mapping {
  const seen = new Map<string, number>();
  for (const field of fields) {
    const first = seen.get(field.key);
    if (first !== undefined) throw inputError(field, `This key is also on line ${first}. Keep one of the two.`);
    seen.set(field.key, field.line);
  }
  return { kind: "mapping", ...place, fields };
}

export function isNull(tree: Tree): boolean {
  return tree.kind === "scalar" && tree.value === null;
}

/** The value under one of the folded `keys`. A null counts as absent. */
export function valueAt(tree: Tree, ...keys: readonly string[]): Tree | undefined {
  if (tree.kind !== "mapping") return undefined;
  const [first, second] = tree.fields.filter(({ key, value }) => keys.includes(foldKey(key)) && !isNull(value));
  if (first && second) {
    throw inputError(second, `"${first.key}" and "${second.key}" mean the same. Keep one of the two.`);
  }
  return first?.value;
}

export function textAt(tree: Tree, ...keys: readonly string[]): string | undefined {
  const value = valueAt(tree, ...keys);
  return value?.kind === "scalar" ? value.text : undefined;
}

export function toValue(tree: Tree, valueOfScalar = ({ value }: Scalar): unknown => value): unknown {
  if (tree.kind === "scalar") return valueOfScalar(tree);
  if (tree.kind === "list") return tree.items.map((item) => toValue(item, valueOfScalar));
  return Object.fromEntries(tree.fields.map(({ key, value }) => [key, toValue(value, valueOfScalar)]));
}

/** As `toValue`, but a number such as `007` or `1.50` keeps its spelling. */
export function toVariable(tree: Tree): unknown {
  return toValue(tree, ({ value, text }) => (typeof value === "number" && String(value) !== text ? text : value));
}
