import { countWhile } from "./count-while.js";
import type { LineMark, Prompt, PromptSource } from "./prompt.js";

type Located = Pick<Prompt, "system" | "source">;

/** Maps an offset in `system` to a line of the prompt's file or, if it has no file, to a line of `system` itself. */
export function lineFinder(prompt: Located): (offset: number) => number {
  const marks = marksOf(prompt);
  return (offset) => lineAt(marks, offset);
}

/** Such as `app.py:12`. Where that line of the file holds several of the prompt, the prompt's own line follows. */
export function describePlace({ system, source }: Located, offset: number): string {
  if (offset > system.length) return "tool definitions";
  const index = system.slice(0, offset).split("\n").length - 1;
  if (!source) return `line ${index + 1}`;
  const line = lineFinder({ system, source })(offset);
  const isShared = system.split("\n").filter((text, row) => text.trim() && source.lines[row] === line).length > 1;
  return `${source.file}:${line}${isShared ? ` (line ${index + 1} of the prompt)` : ""}`;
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
