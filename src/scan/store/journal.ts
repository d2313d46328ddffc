import { createReadStream, existsSync, fstatSync, readSync, writeFileSync } from "node:fs";
import { parseJson } from "../../core/json.js";
import { type JournalRecord, journalRecordSchema } from "./journal-record.js";

const JOURNAL_VERSION = 1;
const NEWLINE = 0x0a;

/** Once it returns, the record outlives the process, however that ends. A torn line before it does not spoil it. */
export function appendRecord(descriptor: number, record: JournalRecord): void {
  const line = `${JSON.stringify({ v: JOURNAL_VERSION, ...record })}\n`;
  writeFileSync(descriptor, endsMidLine(descriptor) ? `\n${line}` : line);
}

function endsMidLine(descriptor: number): boolean {
  const { size } = fstatSync(descriptor);
  if (size === 0) return false;
  const last = Buffer.alloc(1);
  readSync(descriptor, last, 0, 1, size - 1);
  return last[0] !== NEWLINE;
}

/** Passes over torn and damaged lines. Their trials count as unanswered, so they are asked again and never as clean. */
export async function* readJournal(path: string): AsyncGenerator<JournalRecord> {
  if (!existsSync(path)) return;
  let pending = "";
  // Not readline: in some versions it also breaks at U+2028, which JSON leaves unescaped.
  for await (const chunk of createReadStream(path, "utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    yield* lines.flatMap(parseLine);
  }
  yield* parseLine(pending);
}

function parseLine(line: string): JournalRecord[] {
  const { data } = journalRecordSchema.safeParse(parseJson(line));
  return data ? [data] : [];
}
