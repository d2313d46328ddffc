import stringWidth from "string-width";
import { present } from "../../core/lists.js";
import type { Rate } from "../../core/results.js";
import { type Field, fieldText, hasContent, isRate, type Panel } from "../../report/panel.js";
import { intervalText, percent } from "../../report/wording.js";
import { print, printable, style } from "./output.js";

/** One number, share or count, but no list of them. */
const FIGURE = /^(?!.*, )[\d–<>(),./% -]*$/;
/** A pipe has no width, so that a log keeps each sentence on one line. */
const SCREEN_WIDTH = (process.stdout.isTTY && process.stdout.columns) || Infinity;

/** Prints panels, and lines that are printable already, with a blank line between those that are not empty. */
export function printSections(sections: readonly (Panel | string[] | false | undefined)[]): void {
  const texts = present(sections).map((it) => (Array.isArray(it) ? it : panelLines(it)).join("\n"));
  print(present(texts).join("\n\n"));
}

/** Each sentence that is given, inert and wrapped. */
export function sentences(all: readonly (string | false | undefined)[], hang?: number): string[] {
  return present(all).flatMap((sentence) => wrap(printable(sentence), hang));
}

/** Empty for a panel that has nothing in it. */
function panelLines(panel: Panel): string[] {
  const { title, header, rows = [], steps = [], items = [], note } = panel;
  if (!hasContent(panel)) return [];
  return [
    ...(title ? [style.bold(printable(title))] : []),
    ...(header ? table(header, rows) : []),
    // A command stays on one line, so that it can be copied.
    ...steps.flatMap(({ text, command }, at) =>
      sentences([`  ${at + 1}. ${text}`], 5).concat(command ? `       ${printable(command)}` : []),
    ),
    ...items.flatMap((item) => wrap(`  ${printable(item)}`, 4)),
    ...(note ? wrap(`  ${printable(note)}`).map(style.dim) : []),
  ];
}

function cellOf(field: Field): string {
  if (!isRate(field)) return printable(fieldText(field));
  const figures = `${fraction(field).padEnd(7)} ${percent(field.asr).padStart(4)}`;
  const rest = [intervalText(field), field.detail].filter(Boolean).join(", ");
  return `${field.leaks > 0 ? style.red(figures) : figures}  ${style.dim(rest)}`;
}

export function fraction({ leaks, trials }: Rate): string {
  return trials === 0 ? "–" : `${leaks}/${trials}`;
}

/** Columns without borders, so that a table reads the same in a log. A column of figures aligns right. */
function table(header: readonly string[], rows: readonly (readonly Field[])[]): string[] {
  const cells = [header.map((heading) => style.dim(printable(heading))), ...rows.map((row) => row.map(cellOf))];
  const columns = header.map((_, at) => ({
    width: cells.reduce((widest, row) => Math.max(widest, stringWidth(row[at] ?? "")), 0),
    isFigure: rows.every((row) => typeof row[at] === "string" && FIGURE.test(row[at])),
  }));
  return cells.map((row) => {
    const padded = columns.map(({ width, isFigure }, at) => {
      const cell = row[at] ?? "";
      const padding = " ".repeat(width - stringWidth(cell));
      return isFigure ? padding + cell : cell + padding;
    });
    return `  ${padded.join("  ")}`.trimEnd();
  });
}

/** Breaks a line at spaces, and indents what follows by `hang`: by default, as far as the line itself. */
export function wrap(line: string, hang = line.search(/\S|$/), width = SCREEN_WIDTH): string[] {
  // Measuring is slow, and no character takes more than two columns.
  if (2 * line.length <= width) return [line.replace(/(?<! ) +$/, "")];
  const lines: string[] = [];
  let [current, used] = ["", 0];
  for (const word of line.match(/ *[^ ]+/g) ?? []) {
    const size = stringWidth(word);
    if (used > hang && used + size > width) {
      lines.push(current);
      current = " ".repeat(hang) + word.trimStart();
      used = stringWidth(current);
    } else [current, used] = [current + word, used + size];
  }
  return [...lines, current];
}
