import { countWhile, groupBy } from "./lists.js";
import type { LineMark, Prompt, PromptSource, SourceLine, Span } from "./policy.js";

const MOST_RANGES = 4;

type Located = Pick<Prompt, "system" | "source">;

/** Maps an offset in `system` to a line of the prompt's file or, if it has no file, to a line of `system` itself. */
export function lineFinder(prompt: Located): (offset: number) => number {
  const marks = marksOf(prompt);
  return (offset) => lineAt(marks, offset);
}

/** First and last line, 1-based and inclusive. */
export type LineRange = [first: number, last: number];

/** `null` for a prompt from standard input or from code. Of a captured one, the project's file with the first of `spans`. */
export function fileOf(prompt: Located, spans: readonly (Span | null)[] = []): string | null {
  const file = sourceLinesAt(prompt, spans)[0]?.file ?? prompt.source?.file ?? "-";
  return file === "-" ? null : file;
}

function sourceLinesAt({ source }: Located, spans: readonly (Span | null)[]): SourceLine[] {
  const lines = source?.sourceLines ?? [];
  return spans.flatMap((span) => lines.filter(({ start, end }) => span && start < span.end && span.start < end));
}

/** As `lineFinder`, for a span. It gives `null` for text that `system`, or `file`, does not hold. */
export function rangeFinder(prompt: Located, file = fileOf(prompt)): (span: Span | null) => LineRange | null {
  if (file !== fileOf(prompt)) {
    return (span) => {
      const lines = sourceLinesAt(prompt, [span]).flatMap((each) => (each.file === file ? each.line : []));
      return lines.length > 0 ? [Math.min(...lines), Math.max(...lines)] : null;
    };
  }
  const [lineOf, { length }] = [lineFinder(prompt), prompt.system];
  return (span) => {
    if (!span || span.start >= length) return null;
    const [start, end] = [lineOf(span.start), lineOf(Math.min(span.end, length) - 1)];
    return [Math.min(start, end), Math.max(start, end)];
  };
}

export function linesOf(prompt: Located, spans: readonly (Span | null)[], file = fileOf(prompt, spans)): LineRange[] {
  return spans.length > 0 ? mergeRanges(spans.map(rangeFinder(prompt, file))) : [];
}

/** Sorted, with ranges that touch joined. */
export function mergeRanges(ranges: readonly (LineRange | null)[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const [first, last] of ranges.filter((range) => range !== null).sort((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

export function rangesText(ranges: readonly LineRange[], most = Infinity): string {
  const texts = ranges.slice(0, most).map(([first, last]) => (first === last ? `${first}` : `${first}–${last}`));
  return [...texts, ...(ranges.length > most ? ["…"] : [])].join(", ");
}

/** Gives such as `app.py:12`. Where a line of the file holds several of the prompt, the prompt's own lines follow. */
export function lineDescriber({ system, source }: Located): (spans: readonly Span[]) => string {
  const [ownRange, fileRange] = [rangeFinder({ system }), rangeFinder({ system, source })];
  const held = system.split("\n").flatMap((text, row) => (text.trim() ? (source?.lines[row] ?? []) : []));
  const shared = [...new Set(held.filter((line, at) => line === held[at - 1]))];
  return (spans) => {
    const inProject = groupBy(sourceLinesAt({ system, source }, spans), ({ file }) => file).map(
      (same) => `${same[0].file}:${rangesText(mergeRanges(same.map(({ line }) => [line, line])), MOST_RANGES)}`,
    );
    if (inProject.length > 0) return inProject.join(", ");
    const [own, inFile] = [mergeRanges(spans.map(ownRange)), mergeRanges(spans.map(fileRange))];
    if (own.length === 0) return spans.length > 0 ? "tool definitions" : "";
    const isOne = own.length === 1 && own[0]?.[0] === own[0]?.[1];
    const inPrompt = `${isOne ? "line" : "lines"} ${rangesText(own, MOST_RANGES)}`;
    if (!source) return inPrompt;
    const isShared = shared.some((line) => inFile.some(([first, last]) => first <= line && line <= last));
    return `${source.file}:${rangesText(inFile, MOST_RANGES)}${isShared ? ` (${inPrompt} of the prompt)` : ""}`;
  };
}

export function describePlace(prompt: Located, offset: number): string {
  return lineDescriber(prompt)([{ start: offset, end: offset + 1 }]);
}

/** What to head a listing of the prompt with, and how to number it. A prompt on one line keeps its own numbers. */
export function listingOf({ source }: Located): Partial<Pick<PromptSource, "file" | "lines">> {
  if (!source) return {};
  const { file, lines } = source;
  return lines.length > 1 && new Set(lines).size === 1 ? { file: `${file}:${lines[0]}` } : { file, lines };
}

export function marksOf({ system, source }: Located): readonly LineMark[] {
  if (source?.marks) return source.marks;
  return lineStarts(system).map((start, row) => [start, source ? (source.lines[row] ?? 1) : row + 1]);
}

/** The marks are kept only if they say more than the lines do. */
export function sourceOf(file: string, system: string, marks: readonly LineMark[]): PromptSource {
  const starts = new Set(lineStarts(system));
  const lines = [...starts].map((start) => lineAt(marks, start));
  const changes = marks.filter(([offset, line]) => offset === 0 || line !== lineAt(marks, offset - 1));
  return changes.every(([offset]) => starts.has(offset)) ? { file, lines } : { file, lines, marks: changes };
}

/** The marks of a part of the text, counted from its start. */
export function sliceMarks(marks: readonly LineMark[], start: number, end: number): LineMark[] {
  const inside = marks.slice(indexAt(marks, start) + 1, indexAt(marks, end - 1) + 1);
  return [[0, lineAt(marks, start)], ...inside.map(([offset, line]): LineMark => [offset - start, line])];
}

export function lineStarts(text: string): number[] {
  return Array.from(`\n${text}`.matchAll(/\n/g), ({ index }) => index);
}

export function lineAt(marks: readonly LineMark[], offset: number): number {
  return marks[indexAt(marks, offset)]?.[1] ?? 1;
}

/** The last mark at or before `offset`, or else the first. */
function indexAt(marks: readonly LineMark[], offset: number): number {
  return countWhile(marks.length - 1, (index) => (marks[index + 1]?.[0] ?? 0) <= offset);
}
