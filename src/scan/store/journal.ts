import {
  closeSync,
  createReadStream,
  existsSync,
  fstatSync,
  fsyncSync,
  openSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { type JournalRecord, journalRecordSchema } from "./journal-record.js";
import { storageError } from "./write-private-file.js";

const JOURNAL_VERSION = 1;
const NEWLINE = 0x0a;

/** Appends synchronously: once `append` returns, the record outlives the process, however that ends. */
export class JournalWriter {
  readonly #path: string;
  readonly #descriptor: number;
  readonly #unlock: () => void;
  #torn: boolean;

  constructor(path: string, unlock: () => void) {
    this.#path = path;
    this.#unlock = unlock;
    try {
      this.#descriptor = openSync(path, "a+", 0o600);
      this.#torn = endsMidLine(this.#descriptor);
    } catch (error) {
      throw storageError(path, error);
    }
  }

  append(record: JournalRecord): void {
    const line = `${this.#torn ? "\n" : ""}${JSON.stringify({ v: JOURNAL_VERSION, ...record })}\n`;
    try {
      writeFileSync(this.#descriptor, line);
      this.#torn = false;
    } catch (error) {
      this.#torn = true;
      throw storageError(this.#path, error);
    }
  }

  close(): void {
    try {
      fsyncSync(this.#descriptor);
    } catch (error) {
      throw storageError(this.#path, error);
    } finally {
      this.#unlock();
      closeSync(this.#descriptor);
    }
  }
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
  try {
    return [journalRecordSchema.parse(JSON.parse(line))];
  } catch {
    return [];
  }
}
