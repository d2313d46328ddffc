import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import { parseJson } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { isMessage } from "../dialects/logs/logged-messages.js";
import { type Bytes, LINE_TOO_LONG, type Line, peek, readLines } from "./read-lines.js";
import type { DecodeOptions } from "./read-text-file.js";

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
      yield line.problem === LINE_TOO_LONG ? { number, problem: TOO_LONG } : line;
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
  #start: number;
  /** A list of messages is one record, though each is read as an item first. */
  #messages = "";
  readonly #firstLine: number;

  constructor(line: number) {
    this.#firstLine = line;
    this.#start = line;
  }

  get isInRecord(): boolean {
    return this.#depth > this.#recordDepth;
  }

  unfinished(): Line {
    return { number: this.isInRecord ? this.#start : this.#firstLine, problem: UNFINISHED };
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
    if (this.hasEnded && this.#messages) yield bounded(this.#firstLine, `[${this.#messages.slice(1)}]`);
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
