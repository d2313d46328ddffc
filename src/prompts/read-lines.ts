import iconv from "iconv-lite";
import { LeaktightError } from "../core/error.js";
import { LIMITS } from "../core/limits.js";
import { onceEach } from "./entry.js";
import { type DecodeOptions, decodeFile, statedEncoding } from "./read-text-file.js";

export type Bytes = AsyncIterable<Uint8Array>;
export type Line = { number: number; text: string } | { number: number; problem: string };

export const LINE_TOO_LONG = `The line is over the limit of ${LIMITS.lineBytes / 2 ** 20} MiB. Shorten it.`;
const LONGEST_BOM = 3;
/** Beyond ten for each line with text. A small gzip file can hold enough of them to take hours. */
const MOST_BLANK_LINES = 100_000;

/** Streams the lines that are not blank, holding one at a time. A line that cannot be read does not stop the rest. */
export async function* readLines(input: Bytes, options: DecodeOptions = {}): AsyncIterable<Line> {
  const onNotice = onceEach(options.onNotice);
  const { head, whole } = await peek(input, LONGEST_BOM);
  const encoding = statedEncoding(head, options.encoding);
  // UTF-16 must be decoded before it is split. Other bytes pass as they are, so that a bad one spoils only its line.
  const isWide = iconv.encode("\n", encoding ?? "utf-8").length > 1;
  let [number, blanks] = [0, 0];
  for await (const raw of splitLines(whole, (isWide && encoding) || "binary")) {
    number++;
    try {
      if (raw.length > LIMITS.lineBytes) throw new LeaktightError("input", LINE_TOO_LONG);
      // Files joined with `cat` have a byte-order mark at each seam.
      const text = isWide
        ? raw.replace(/^\ufeff+/, "")
        : decodeFile(Buffer.from(raw, "latin1"), "A line of the log", { encoding, onNotice }).text;
      blanks += text.trim() ? -10 : 1;
      if (blanks > MOST_BLANK_LINES)
        return yield { number, problem: "Too many lines are blank, so the rest was not read." };
      if (text.trim()) yield { number, text };
    } catch (error) {
      if (!(error instanceof LeaktightError) || error.code !== "input") throw error;
      yield { number, problem: error.message };
    }
  }
}

/** Splits at LF, CRLF and CR. A line stops growing once it is over the limit. */
async function* splitLines(input: Bytes, encoding: string): AsyncIterable<string> {
  const decoder = iconv.getDecoder(encoding);
  let line = "";
  let afterCr = false;
  for await (const bytes of input) {
    const chunk = decoder.write(Buffer.from(bytes));
    const pieces = (afterCr ? chunk.replace(/^\n/, "") : chunk).split(/\r\n?|\n/);
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        yield line;
        line = "";
      }
      if (line.length <= LIMITS.lineBytes) line += piece;
    }
    if (chunk) afterCr = chunk.endsWith("\r");
  }
  if (line) yield line;
}

/** At least `length` bytes from the start of a stream, if it has so many, and the stream with them still in it. */
export async function peek(input: Bytes, length: number): Promise<{ head: Buffer; whole: Bytes }> {
  const rest = (async function* () {
    yield* input;
  })();
  let head = Buffer.alloc(0);
  while (head.length < length) {
    const { done, value } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* whole(): Bytes {
    yield head;
    yield* rest;
  }
  return { head, whole: whole() };
}
