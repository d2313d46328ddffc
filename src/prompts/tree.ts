import { foldKey } from "../core/json.js";
import { groupBy } from "../core/lists.js";
import type { LineMark, Span } from "../core/policy.js";
import { lineStarts } from "../core/source-lines.js";
import { type FileLine, inputError, type SourceText } from "./source-text.js";

/** Puts `text` in place of a range of the decoded file. */
export interface Edit extends Span {
  text: string;
}

/** `edits` are in the order of the text. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  const pieces = edits.map((edit, index) => text.slice(edits[index - 1]?.end, edit.start) + edit.text);
  return pieces.join("") + text.slice(edits.at(-1)?.end);
}

/** The marks of a text after those edits. All of an edit's text stands on the line where the edit starts. */
export function shiftMarks(marks: readonly LineMark[], edits: readonly Edit[]): LineMark[] {
  let [next, growth] = [0, 0];
  return marks.map(([offset, line]) => {
    let edit = edits[next];
    for (; edit && edit.end <= offset; edit = edits[++next]) growth += edit.text.length - (edit.end - edit.start);
    return [(edit && edit.start < offset ? edit.start + edit.text.length : offset) + growth, line];
  });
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
  const [first, second] = groupBy(fields, ({ key }) => key).find((same) => same[1]) ?? [];
  if (second) throw inputError(second, `This key is also on line ${first?.line}. Keep one of the two.`);
  return { kind: "mapping", ...place, fields };
}

export function isNull(tree: Tree): boolean {
  return tree.kind === "scalar" && tree.value === null;
}

/** A list's items, or else the value alone. */
export function itemsOf(tree: Tree): Tree[] {
  return tree.kind === "list" ? tree.items : [tree];
}

/** A list's items have their numbers as keys. */
export function fieldsOf(tree: Tree | undefined): Field[] {
  if (tree?.kind === "list") return tree.items.map((value, index) => fieldOf(String(index), value));
  return tree?.kind === "mapping" ? tree.fields : [];
}

export function fieldOf(key: string, value: Tree, { file, line }: FileLine = value): Field {
  return { file, line, key, value };
}

/** The value under one of the folded `keys`. A null counts as absent. */
export function valueAt(tree: Tree | undefined, ...keys: readonly string[]): Tree | undefined {
  if (tree?.kind !== "mapping") return undefined;
  const [first, second] = tree.fields.filter(({ key, value }) => keys.includes(foldKey(key)) && !isNull(value));
  if (second) throw inputError(second, `"${first?.key}" and "${second.key}" mean the same. Keep one of the two.`);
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
