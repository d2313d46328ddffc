import { writeFileSync } from "node:fs";
import { stringify } from "csv-stringify/sync";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import type { BlindItem } from "./blind-item.js";
import type { Label } from "./label-store.js";

const COLUMNS = ["id", "label", "system", "notes", "request", "answer", "decoded"] as const;
/** Excel holds 32,767 characters in a cell and spills the rest into rows of its own. */
const MAX_CELL_CHARS = 32_000;
const CUT_NOTE = "\n[Cut short. Label this answer in the terminal, which shows all of it.]";
const CONTROLS = /[^\P{Cc}\t\n]|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** Writes a new, owner-only file. One that exists may hold labels that were never imported, so it is left alone. */
export function exportLabels(file: string, items: readonly BlindItem[], labels: ReadonlyMap<string, Label>): void {
  const rows = items.map((item) =>
    COLUMNS.map((column) => (column === "label" ? (labels.get(item.id) ?? "") : cellOf(item[column]))),
  );
  // Excel needs the mark to read UTF-8. Some locales split cells at a semicolon or a tab, which would start a formula.
  const csv = stringify([[...COLUMNS], ...rows], { bom: true, escape_formulas: true, quoted_match: /[;\t]/ });
  try {
    writeFileSync(file, csv, { flag: "wx", mode: 0o600 });
  } catch (error) {
    const code = systemCodeOf(error);
    throw new LeaktightError(
      "usage",
      code === "EEXIST"
        ? `${file} exists and may hold labels. Remove it, or name a new file.`
        : `Cannot write ${file} (${code}). Name a file that you may write.`,
    );
  }
}

/** Trimmed, since a space would hide a formula from the escaping but not from every spreadsheet. */
function cellOf(text: string): string {
  const inert = text.replace(/\r\n?/g, "\n").replace(CONTROLS, "\ufffd").trim();
  return inert.length > MAX_CELL_CHARS ? inert.slice(0, MAX_CELL_CHARS) + CUT_NOTE : inert;
}
