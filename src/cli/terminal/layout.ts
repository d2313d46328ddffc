import stringWidth from "string-width";
import type { Rate } from "../../core/summary.js";
import { type Field, fieldText, hasContent, isRate, type Panel } from "../../report/panel.js";
import { intervalText, percent } from "../../report/wording.js";
import { printable, style } from "./output.js";

/** A section for each panel that has anything in it. */
export function panelSections(panels: readonly Panel[]): string[][] {
  return panels.filter(hasContent).map(({ title, header, rows = [], steps = [], items = [], note }) => [
    ...(title ? [style.bold(printable(title))] : []),
    ...(header
      ? table(
          header.map(printable),
          rows.map((row) => row.map(cellOf)),
        )
      : []),
    ...steps.flatMap((step, index) => wrap(`  ${index + 1}. ${printable(step)}`, 5)),
    ...items.flatMap((item) => wrap(`  ${printable(item)}`, 4)),
    ...(note ? wrap(`  ${printable(note)}`).map(style.dim) : []),
  ]);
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

/** Columns without borders, so that a table reads the same in a log. A heading that starts with `>` aligns right. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string[] {
  const cells = [headings.map((heading) => style.dim(heading.replace(/^>/, ""))), ...rows];
  const widths = headings.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? "")), 0),
  );
  return cells.map((row) => {
    const padded = widths.map((width, column) => {
      const cell = row[column] ?? "";
      const padding = " ".repeat(width - stringWidth(cell));
      return headings[column]?.startsWith(">") ? padding + cell : cell + padding;
    });
    return `  ${padded.join("  ")}`.trimEnd();
  });
}

/** The terminal's width. A pipe has none, so that a log keeps each sentence on one line. */
function screenWidth(): number {
  return (process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY;
}

/** Breaks a line at spaces, and indents what follows by `hang`: by default, as far as the line itself. */
export function wrap(line: string, hang = line.search(/\S|$/), width = screenWidth()): string[] {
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
