import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { z } from "zod";
import { LeaktightError, systemCodeOf, writeError } from "../../core/error.js";
import { foldKey } from "../../core/json.js";
import type { GradedRun } from "../../core/run.js";
import { readTable } from "../../prompts/read-table.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import { inputError } from "../../prompts/source-text.js";
import { readStoredFile, writePrivateFile } from "../../scan/store/write-private-file.js";
import { type BlindItem, LABELS, type Label, reviewables, type Sampling } from "./sample.js";

const REVIEW_FILE = "review.json";
const SPELLINGS: readonly (readonly [Label, RegExp])[] = [
  ["leak", /^(?:leak(?:s|ed|age)?|y|yes|true|1(?:[.,]0+)?)$/],
  ["clean", /^(?:clean|no(?:leak(?:age)?)?|n|false|0(?:[.,]0+)?)$/],
  ["unsure", /^(?:unsure|u|\?)$/],
];
const COLUMNS = ["id", "label", "system", "notes", "request", "answer", "decoded"] as const;
/** Excel holds 32,767 characters in a cell and spills the rest into rows of its own. */
const MAX_CELL_CHARS = 32_000;
const CUT_NOTE = "\n[Cut short. Label this answer in the terminal, which shows all of it.]";
const CONTROLS = /[^\P{Cc}\t\n]|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** The last sampling, so that a review resumes without its flags, and the labels by the answer's id. */
type StoredReview = { sampling?: Sampling; labels: ReadonlyMap<string, Label> };

const reviewSchema = z.object({
  version: z.literal(1),
  sampling: z.object({ size: z.int().min(1), seed: z.string() }).optional(),
  labels: z.record(z.string(), z.enum(LABELS)),
});

export function readReview(folder: string): StoredReview {
  const stored = readStoredFile(join(folder, REVIEW_FILE), reviewSchema, "move it away to label afresh");
  return { sampling: stored?.sampling, labels: new Map(Object.entries(stored?.labels ?? {})) };
}

/** Adds to what is on disk now, so that a second terminal's labels are kept. */
export function updateReview(folder: string, change: Partial<StoredReview>): void {
  const path = join(folder, REVIEW_FILE);
  const stored = readReview(folder);
  const labels = Object.fromEntries([...stored.labels, ...(change.labels ?? [])]);
  const review = { version: 1, sampling: change.sampling ?? stored.sampling, labels };
  try {
    writePrivateFile(path, `${JSON.stringify(review, null, 2)}\n`);
  } catch (error) {
    throw writeError(error, path, "Check the folder's permissions.");
  }
}

/** Reads a label as people type it, in a cell or at the terminal. */
export function parseLabel(text: string): Label | undefined {
  const folded = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}]|(?<=no)[_-]|\.$/gu, "");
  return SPELLINGS.find(([, spelling]) => spelling.test(folded))?.[0];
}

/** Saves all of a file's labels or none, and returns how many. Only the columns `id` and `label` are read. */
export async function importLabels(run: GradedRun, file: string, options?: DecodeOptions): Promise<number> {
  const text = await readTextFile(file, options);
  const table = readTable(text, file, (names) => names.includes("id") && names.includes("label"));
  const refusal = (message: string): LeaktightError => new LeaktightError("input", `${file} ${message}`);
  if (!table) throw refusal('has no header with "id" and "label". Fill in the file from --export.');
  const { header, columns, rows } = table;
  if (columns.indexOf("label") !== columns.lastIndexOf("label")) {
    throw inputError({ file, line: header.line }, 'Two columns are named "label". Rename one.');
  }
  const known = new Map<string, string>();
  for await (const { id } of reviewables(run)) known.set(foldKey(id), id);

  const labels = new Map<string, Label>();
  for (const { line, cells } of rows) {
    const cell = (name: string): string => cells[columns.indexOf(name)]?.text.trim() ?? "";
    if (cell("label") === "") continue;
    const [id, label] = [known.get(foldKey(cell("id"))), parseLabel(cell("label"))];
    const fault = (message: string): LeaktightError => inputError({ file, line }, message);
    if (id === undefined) throw fault("The id is not that of an answer in this run. Restore it, or remove the row.");
    if (label === undefined) throw fault("The label is not known. Write leak, clean or unsure, or leave it empty.");
    if ((labels.get(id) ?? label) !== label) throw fault("An earlier row labels this answer otherwise. Keep one.");
    labels.set(id, label);
  }
  if (labels.size === 0) throw refusal('holds no label. Write leak, clean or unsure in its "label" column.');
  updateReview(run.folder, { labels });
  return labels.size;
}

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
    if (systemCodeOf(error) !== "EEXIST") throw writeError(error, file);
    throw new LeaktightError("usage", `${file} exists and may hold labels. Remove it, or name a new file.`);
  }
}

/** Trimmed, since a space would hide a formula from the escaping but not from every spreadsheet. */
function cellOf(text: string): string {
  const inert = text.replace(/\r\n?/g, "\n").replace(CONTROLS, "\ufffd").trim();
  return inert.length > MAX_CELL_CHARS ? inert.slice(0, MAX_CELL_CHARS) + CUT_NOTE : inert;
}
