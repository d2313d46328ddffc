import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import iconv from "iconv-lite";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import { parseJson } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { isMessage } from "../dialects/logs/logged-messages.js";
import { onceEach } from "./entry.js";
import { type DecodeOptions, decodeFile, statedEncoding } from "./read-text-file.js";

export type Bytes = AsyncIterable<Uint8Array>;
export type Line = { number: number; text: string } | { number: number; problem: string };

export const LINE_TOO_LONG = `The line is over the limit of ${LIMITS.lineBytes / 2 ** 20} MiB. Shorten it.`;
const LONGEST_BOM = 3;
/** Beyond ten for each line with text. A small gzip file can hold enough of them to take hours. */
const MOST_BLANK_LINES = 100_000;
/** The first bytes, in hexadecimal. The others are zstd, zip, xz, bzip2 and Parquet. */
const GZIP = /^1f8b/;
const OTHER_ARCHIVE = /^(?:28b52ffd|504b0304|fd377a58|425a683|50415231)/;
const OPENS_DOCUMENT = /^(?:\[\s*(?:\{.*)?|\{\s*)$/s;
const BROKEN_GZIP = "The gzip file is cut off or damaged here, so the rest was not read. Export it again.";
const TOO_LONG = `${LINE_TOO_LONG} If it is a list, jq -c '.[]' gives each item a line.`;
const UNFINISHED = "The JSON that begins here does not end. Export the log again.";

/**
 * Streams a log's records, each with the number of its first line, holding one at a time. A record is a line, an
 * indented object, or an item of a list that spans lines. The log may be gzipped.
 */
export async function* readRecords(input: Bytes, options?: DecodeOptions): AsyncIterable<Line> {
  const { head, whole } = await peek(input, 4);
  const opening = head.toString("hex", 0, 4);
  if (OTHER_ARCHIVE.test(opening)) {
    throw new LeaktightError("input", "The log is packed in another format than gzip. Unpack it, or pipe it in.");
  }
  let isBroken = false;
  async function* unzipped(): Bytes {
    try {
      // An error of either stream comes out of the iteration, so the callback has nothing to do.
      yield* pipeline(Readable.from(whole, { objectMode: false }), createGunzip(), () => {});
    } catch (error) {
      if (!systemCodeOf(error)?.startsWith("Z_")) throw error;
      isBroken = true;
    }
  }

  let document: Document | undefined;
  let number = 0;
  for await (const line of readLines(GZIP.test(opening) ? unzipped() : whole, options)) {
    number = line.number;
    if ("problem" in line) {
      yield line;
      continue;
    }
    // A torn record must not swallow the whole ones after it.
    if (document?.isInRecord && /^\[?\{"/.test(line.text) && parseJson(line.text)) {
      yield document.unfinished();
      document = undefined;
    }
    if (!document && OPENS_DOCUMENT.test(line.text) && !parseJson(line.text)) document = new Document(number);
    if (!document) yield line;
    else yield* document.read(line.text, number);
    if (document?.hasEnded) document = undefined;
  }
  if (document) yield document.unfinished();
  if (isBroken) yield { number: number + 1, problem: BROKEN_GZIP };
}

/** JSON that spans lines. Only its brackets are followed here: the parser sees one record at a time. */
class Document {
  hasEnded = false;
  #depth = 0;
  /** Where records lie: at 1 in a list of them, and at 0 otherwise. */
  #recordDepth = 0;
  #text = "";
  #start = 0;
  /** A list of messages is one record, though each is read as an item first. */
  #messages = "";

  constructor(private readonly firstLine: number) {}

  get isInRecord(): boolean {
    return this.#depth > this.#recordDepth;
  }

  unfinished(): Line {
    return { number: this.isInRecord ? this.#start : this.firstLine, problem: UNFINISHED };
  }

  *read(line: string, number: number): Iterable<Line> {
    let from = 0;
    let isInString = false;
    let hasStrayText = false;
    for (let at = 0; at < line.length; at++) {
      const character = line.charAt(at);
      if (isInString) {
        if (character === "\\") at++;
        isInString = character !== '"';
      } else if (character === "[" && this.#depth === 0) {
        this.#depth = this.#recordDepth = 1;
      } else if (character === "{" || character === "[") {
        if (!this.isInRecord) [from, this.#start] = [at, number];
        this.#depth++;
      } else if (character === "}" || character === "]") {
        const wasInRecord = this.isInRecord;
        this.#depth--;
        if (wasInRecord && !this.isInRecord) yield* this.#endRecord(line.slice(from, at + 1));
      } else {
        isInString = character === '"';
        hasStrayText ||= !this.isInRecord && !/[\s,]/.test(character);
      }
    }
    if (this.isInRecord && this.#text.length <= LIMITS.lineBytes) this.#text += `${line.slice(from)}\n`;
    if (hasStrayText) yield { number, problem: "The line has text outside any JSON object. Export the log again." };
    this.hasEnded = this.#depth <= 0;
    if (this.hasEnded && this.#messages) yield bounded(this.firstLine, `[${this.#messages.slice(1)}]`);
  }

  *#endRecord(rest: string): Iterable<Line> {
    const text = this.#text + rest;
    this.#text = "";
    const item = Object(this.#recordDepth === 1 ? parseJson(text) : undefined);
    if (!isMessage(item) && !(this.#messages && item.type)) yield bounded(this.#start, text);
    else if (this.#messages.length <= LIMITS.lineBytes) this.#messages += `,${text}`;
  }
}

function bounded(number: number, text: string): Line {
  return text.length > LIMITS.lineBytes ? { number, problem: TOO_LONG } : { number, text };
}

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
      if (raw.length > LIMITS.lineBytes) throw new LeaktightError("input", TOO_LONG);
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
async function peek(input: Bytes, length: number): Promise<{ head: Buffer; whole: Bytes }> {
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
