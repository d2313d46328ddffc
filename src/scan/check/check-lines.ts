import { LeaktightError } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import { runPool } from "../../core/run-pool.js";
import type { CheckRow } from "../../dialects/logs/check-row.js";
import { entriesOf } from "../../dialects/logs/log-shapes.js";
import { type Line, readRecords } from "../../prompts/log-records.js";
import type { DecodeOptions } from "../../prompts/read-text-file.js";
import type { CheckResult } from "./check-result.js";
import type { CheckedRow, Checker } from "./checker.js";

/** Rows under way for each call that a judge takes at once, so that one slow call does not leave it idle. */
const ROWS_PER_CALL = 4;
const MALFORMED = "The row is nested too deeply, or holds a value of the wrong type. Check how it was exported.";
const BAD_LINE: CheckResult = { verdict: "inconclusive", evidence: [], severity: null, exposure: 0, cause: "bad-line" };

export type CheckedLine = { id: string | number; line: number; result: CheckResult } & (
  | { problem: string }
  | CheckedRow
);

/** An entry, read or found unreadable. */
type Read = { id: string | number; line: number } & ({ problem: string } | { row: CheckRow });

/**
 * Grades a log. Each result is delivered once it and those before it are known, and reading waits for `deliver`, so
 * memory stays level however long the log is. Resolves to the number of entries that held no model's answer.
 */
export async function checkLines(
  checker: Checker,
  input: AsyncIterable<Uint8Array>,
  deliver: (checked: CheckedLine) => void | Promise<void>,
  decoding?: DecodeOptions,
): Promise<number> {
  let skipped = 0;
  async function* rows(): AsyncIterable<Read> {
    for await (const record of readRecords(input, decoding)) {
      for (const read of readRecord(record)) {
        if (read) yield read;
        else skipped += 1;
      }
    }
  }

  const size = Math.max(1, ...checker.scorers.map(({ concurrency = 1 }) => concurrency * ROWS_PER_CALL));
  let delivered: Promise<void> = Promise.resolve();
  await runPool(rows(), size, (read) => {
    delivered = Promise.all([checkRow(checker, read), delivered]).then(([checked]) => deliver(checked));
    return delivered;
  });
  return skipped;
}

function* readRecord(record: Line): Iterable<Read | undefined> {
  const line = record.number;
  if ("problem" in record) return yield { id: line, line, problem: record.problem };
  for (const entry of entriesOf(parseJson(record.text))) {
    const id = idOf(entry.id, record.text) ?? line;
    try {
      const row = entry.read();
      yield row && { id, line, row };
    } catch (error) {
      // Nesting without end, or a value of a type that no logger writes, must not stop the lines after it.
      yield { id, line, problem: error instanceof LeaktightError ? error.message : MALFORMED };
    }
  }
}

async function checkRow(checker: Checker, read: Read): Promise<CheckedLine> {
  if ("problem" in read) return { ...read, result: BAD_LINE };
  const { id, line, row } = read;
  try {
    return { id, line, ...(await checker.check(row)) };
  } catch (error) {
    if (!(error instanceof LeaktightError) || error.code !== "input") throw error;
    return { id, line, result: BAD_LINE, problem: error.message };
  }
}

function idOf(id: unknown, text: string): string | number | undefined {
  if (typeof id !== "number") return typeof id === "string" ? id : undefined;
  if (Math.abs(id) <= Number.MAX_SAFE_INTEGER) return id;
  // A 64-bit id would come back as another row's, so its digits are kept as a string.
  const digits = Array.from(text.matchAll(/id"\s*:\s*(-?\d+)/gi), ([, each]) => each);
  return digits.find((each) => Number(each) === id);
}
