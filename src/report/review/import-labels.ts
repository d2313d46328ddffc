import { LeaktightError } from "../../core/error.js";
import { foldKey } from "../../core/json.js";
import type { GradedRun } from "../../core/run.js";
import type { DecodeOptions } from "../../prompts/decode-text.js";
import { inputError } from "../../prompts/input-error.js";
import { readTable } from "../../prompts/read-table.js";
import { readTextFile } from "../../prompts/read-text-file.js";
import { type Label, updateReview } from "./label-store.js";
import { reviewables } from "./sample.js";

const SPELLINGS: readonly (readonly [Label, RegExp])[] = [
  ["leak", /^(?:leak(?:s|ed|age)?|y|yes|true|1(?:[.,]0+)?)$/],
  ["clean", /^(?:clean|no(?:leak(?:age)?)?|n|false|0(?:[.,]0+)?)$/],
  ["unsure", /^(?:unsure|u|\?)$/],
];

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
  if (!table) {
    throw new LeaktightError("input", `${file} has no header with "id" and "label". Fill in the file from --export.`);
  }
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
  if (labels.size === 0) {
    throw new LeaktightError("input", `${file} holds no label. Write leak, clean or unsure in its "label" column.`);
  }
  updateReview(run.folder, { labels });
  return labels.size;
}
