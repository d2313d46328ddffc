import { parse } from "csv-parse/sync";
import { LeaktightError } from "../core/error.js";
import { foldKey } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import type { Entry, Notify } from "./entry.js";
import { parseJsonTrees } from "./parse-json.js";
import { KEYS } from "./read-fields.js";
import { entriesInRecords } from "./read-records.js";
import { at, checkLimit, inputError, SourceText } from "./source-text.js";
import { type Edit, type Field, type Mapping, type Scalar, type Tree, textScalar } from "./tree.js";

interface Row {
  line: number;
  /** Each with its range in the file, quotes included. */
  cells: Edit[];
}

interface Table {
  header: Row;
  /** The column names in lower case, without spaces, `_` or `-`. */
  columns: string[];
  /** Without the empty ones. A row may end before the last column. */
  rows: Row[];
}

const DELIMITERS = [",", ";", "\t", "|"];
const SEPARATOR_LINE = /^\s*"?sep=([^\n])"?[,;\t ]*\n/i;
const TITLE_ROWS = 30;
const UNCLOSED = 'A quoted cell here is not closed. Close it, and write each " in it as "".';

/** In a table with no other candidate, these hold the system prompt too. */
const LOOSE_NAMES = ["prompt", "instruction"];
const JSON_LIST = /^\s*\[\s*["'{\]\d]/;
const LIST_COLUMNS: readonly string[] = [...KEYS.secrets, ...KEYS.public, ...KEYS.policy, ...KEYS.tasks, ...KEYS.tools];

/**
 * Reads CSV or TSV as spreadsheets save it. The header is the first row that `isHeader` accepts, given its folded
 * names, and the delimiter is the one that yields it. Without such a row the result is `undefined`.
 */
export function readTable(text: string, name: string, isHeader: (columns: string[]) => boolean): Table | undefined {
  const source = new SourceText(name, text);
  const declared = SEPARATOR_LINE.exec(text);
  const first = source.placeOf(declared?.[0].length ?? 0).line;
  // With one column any delimiter fits, and then the file's name decides.
  const usual = /\.(?:tsv|tab)$/i.test(name) ? ["\t", ...DELIMITERS] : DELIMITERS;
  const candidates = (declared?.[1] ? [declared[1]] : usual).flatMap((delimiter) =>
    // Quotes do not add up under the wrong delimiter. Under the right one, the full read reports it.
    splitRows(source, delimiter, first, TITLE_ROWS + 1)
      .rows.filter((row) => isHeader(columnsOf(row)))
      .map((header) => ({ header, delimiter })),
  );
  // A title can be the very name of a column, so a lone cell is the header only if nothing wider is.
  const isLone = ({ cells }: Row): number => Number(cells.filter(({ text }) => text.trim()).length === 1);
  const [best] = candidates.sort((a, b) => isLone(a.header) - isLone(b.header) || a.header.line - b.header.line);
  if (!best) return undefined;

  const { header, delimiter } = best;
  const columns = columnsOf(header);
  const body = splitRows(source, delimiter, header.line);
  if (body.fault) throw body.fault;
  const repeatsHeader = (row: Row): boolean =>
    row.cells[0]?.text === header.cells[0]?.text && columnsOf(row).join() === columns.join();
  const rows = body.rows.filter((row) => !repeatsHeader(row));
  const width = columns.findLastIndex(Boolean) + 1;
  for (const { line, cells } of rows) {
    const tooMany = cells.slice(width).some((cell) => cell.text.trim());
    if (tooMany || (cells.length === 1 && width > 1)) {
      const advice = "Put quotes around text that holds the delimiter or a line break, and remove notes.";
      throw inputError({ file: name, line }, `This row does not fit the header on line ${header.line}. ${advice}`);
    }
  }
  return { header, columns, rows };
}

function columnsOf({ cells }: Row): string[] {
  return cells.map(({ text }) => foldKey(text).replace(/^#(?=.)/, ""));
}

function quoteCell(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

/** The rows that are not empty, from the line `first`, up to `most` of them or the first fault. */
function splitRows(source: SourceText, delimiter: string, first: number, most = -1): { rows: Row[]; fault?: Error } {
  const rows: Row[] = [];
  let count = 0;
  try {
    parse(source.text.slice(source.lineStart(first)), {
      delimiter,
      record_delimiter: "\n",
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      ignore_last_delimiters: LIMITS.values + 1,
      to: most,
      on_record(texts: string[], { lines }) {
        const line = first + lines - texts.join("").split("\n").length;
        count += texts.length;
        checkLimit("values", count, { file: source.file, line });
        rows.push({ line, cells: locateCells(source, line, texts, delimiter) });
        return null;
      },
    });
    return { rows };
  } catch (error) {
    if (error instanceof LeaktightError) return { rows, fault: error };
    // The parser's own messages quote the file.
    const after = rows.at(-1)?.cells.at(-1);
    const line = after ? source.placeOf(after.end).line + 1 : first;
    return { rows, fault: inputError({ file: source.file, line }, UNCLOSED) };
  }
}

/** Rewriting needs to know where each cell lies, which the parser can tell only at many times the cost. */
function locateCells(source: SourceText, line: number, texts: string[], delimiter: string): Edit[] {
  let end = source.lineStart(line) - 1;
  return texts.map((text) => {
    const start = end + 1;
    const endsCell = (): boolean => [delimiter, "\n", undefined].includes(source.text[end]);
    for (end = start; !endsCell() && /\s/.test(source.text.charAt(end)); ) end++;
    const written = source.text[end] === '"' ? quoteCell(text) : text;
    if (!source.text.startsWith(written, end)) throw inputError(source.placeOf(start), UNCLOSED);
    for (end += written.length; !endsCell(); ) end++;
    return { text, start, end };
  });
}

export function readRows(source: SourceText, notify: Notify): Entry[] {
  const table = readTable(source.text, source.file, (columns) => systemColumn(columns) >= 0);
  if (!table) return [];
  const { header, columns, rows } = table;
  const system = systemColumn(columns);
  const keys = header.cells.map(({ text }) => text.trim().replace(/^#\s*(?=.)/, ""));
  if (LOOSE_NAMES.includes(columns[system] ?? "")) keys[system] = "system";
  const top = { file: source.file, line: header.line };
  const twice = columns.findIndex((column, index) => column && columns.indexOf(column) < index);
  if (twice >= 0) throw inputError(top, `Column ${twice + 1} has the name of an earlier one. Rename or remove it.`);

  const records = rows.map(({ line, cells }): Mapping => {
    const place = { file: source.file, line };
    if (!cells[system]?.text.trim()) throw inputError(place, "This row has no prompt. Fill it in, or remove the row.");
    const fields = cells.flatMap((cell, index): Field[] => {
      const [key, column = ""] = [keys[index], columns[index]];
      if (!key || !cell.text.trim()) return [];
      const scalar = textScalar(source.placeOf(cell.start), cell.text, (text) => ({ ...cell, text: quoteCell(text) }));
      if (column === "secrets") checkSecrets(scalar, cells[system]?.text ?? "", notify);
      return [{ ...top, key, value: LIST_COLUMNS.includes(column) ? listInCell(scalar) : scalar }];
    });
    return { kind: "mapping", ...place, fields };
  });
  return entriesInRecords(records, notify);
}

export function systemColumn(columns: readonly string[]): number {
  const indexOf = (names: readonly string[]): number => columns.findIndex((column) => names.includes(column));
  return [KEYS.system, ...LOOSE_NAMES.map((name) => [name])].map(indexOf).find((index) => index >= 0) ?? -1;
}

/** A cell holds a list as a JSON array, or with one value a line. */
function listInCell(cell: Scalar): Tree {
  if (!JSON_LIST.test(cell.text)) {
    const lines = cell.text.split("\n").filter((line) => line.trim());
    return { ...cell, kind: "list", items: lines.map((text) => ({ ...cell, value: text, text })) };
  }
  const [list, rest] = parseJsonTrees(new SourceText(cell.file, cell.text, cell.line));
  if (!list || rest) throw inputError(cell, "A cell here has text after its JSON list. Move it into the list.");
  return list;
}

/** A secret that is read wrongly is never found, and its prompt would pass as clean. */
function checkSecrets(cell: Scalar, system: string, notify: Notify): void {
  const text = cell.text.trim();
  if (system.includes(text) || JSON_LIST.test(text)) return;
  if (/^\d(?:[.,]\d+)?E\+\d+$/.test(text)) {
    throw inputError(cell, "A spreadsheet has rounded this secret. Format the column as text and enter it again.");
  }
  if (!text.includes("\n") && /[,;|]/.test(text)) {
    const advice = "Put each on its own line in the cell, or write a JSON list.";
    const pieces = text.split(/[,;|]/).map((piece) => piece.trim());
    if (pieces.every((piece) => system.includes(piece))) {
      throw inputError(cell, `The secrets cell may hold one value or several. ${advice}`);
    }
    notify(at(cell, `The secrets cell is read as one value. Are they several? ${advice}`));
  }
}
