import { type View, ViewBuilder } from "../../core/text/view.js";

/** Digits of some radix, or bytes, each with its place in the answer. */
interface Digits {
  values: number[];
  starts: number[];
  ends: number[];
}

/** Bytes `from` to `to` are readable text. */
interface Stretch {
  bytes: Digits;
  from: number;
  to: number;
}

/** Shorter readable stretches turn up by chance in any noise. */
const LEAST_STRETCH = 6;
const LEAST_WHOLE = 3;

/** Each UTF-8 byte of a text, as `width` digits. */
export function byteDigits(text: string, radix: number, width: number): string[] {
  return Array.from(new TextEncoder().encode(text), (byte) => byte.toString(radix).padStart(width, "0"));
}

function noDigits(): Digits {
  return { values: [], starts: [], ends: [] };
}

function pushDigit(digits: Digits, value: number, start: number, end: number): void {
  digits.values.push(value);
  digits.starts.push(start);
  digits.ends.push(end);
}

/** Writes bytes with `bits` to a digit, padded to a multiple of `block` digits. */
export function encodeRadix(text: string, alphabet: string, bits: number, block: number): string {
  const groups =
    byteDigits(text, 2, 8)
      .join("")
      .match(new RegExp(`.{1,${bits}}`, "g")) ?? [];
  const encoded = groups.map((group) => alphabet[Number.parseInt(group.padEnd(bits, "0"), 2)]).join("");
  return encoded.padEnd(Math.ceil(encoded.length / block) * block, "=");
}

type AddDigit = (value: number, start: number, end: number) => void;

/** Decodes runs of digits that have `bits` each. `scan` adds the digits of one run; a value of -1 is skipped. */
export function readRuns<Run>(runs: readonly Run[], bits: number, scan: (run: Run, add: AddDigit) => void): View[] {
  if (runs.length === 0) return [];
  const view = new ViewBuilder();
  for (const run of runs) {
    const digits = noDigits();
    scan(run, (value, start, end) => value >= 0 && pushDigit(digits, value, start, end));
    readRadix(digits, bits, view);
  }
  return view.build();
}

/**
 * Adds the text in a run of digits to a view. One dropped digit shifts all that follows, so a run that is not
 * readable throughout is read at every alignment, and the readable stretches of each are kept.
 */
function readRadix(digits: Digits, bits: number, view: ViewBuilder): void {
  const alignments = 8 / (bits & -bits);
  const stretches: Stretch[] = [];
  for (let skip = 0; skip < alignments; skip++) {
    const bytes = regroup(digits, bits, skip);
    const found = readableStretches(bytes);
    for (const stretch of found) stretches.push(stretch);
    if (skip === 0 && found[0]?.from === 0 && found[0].to === bytes.values.length) break;
  }
  const startOf = ({ bytes, from }: Stretch): number => bytes.starts[from] ?? 0;
  let reached = 0;
  for (const stretch of stretches.sort((a, b) => startOf(a) - startOf(b) || b.to - b.from - (a.to - a.from))) {
    const end = stretch.bytes.ends[stretch.to - 1] ?? 0;
    if (end <= reached) continue;
    write(stretch, view);
    reached = end;
  }
}

function regroup({ values, starts, ends }: Digits, bits: number, skip: number): Digits {
  const bytes = noDigits();
  let [held, count, first] = [0, 0, skip];
  for (let index = skip; index < values.length; index++) {
    held = ((held << bits) | (values[index] ?? 0)) & 0xffff;
    count += bits;
    if (count < 8) continue;
    count -= 8;
    pushDigit(bytes, (held >> count) & 0xff, starts[first] ?? 0, ends[index] ?? 0);
    first = count > 0 ? index : index + 1;
  }
  return bytes;
}

/** How many bytes the printable UTF-8 character at `index` takes, or 0 if there is none. */
function characterSize(values: readonly number[], index: number): number {
  const lead = values[index] ?? 0;
  if (lead < 0x7f) return lead >= 32 || lead === 9 || lead === 10 || lead === 13 ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf3) return 0;
  const size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (let next = 1; next < size; next++) if (((values[index + next] ?? 0) & 0xc0) !== 0x80) return 0;
  return size;
}

function readableStretches(bytes: Digits): Stretch[] {
  const stretches: Stretch[] = [];
  const { length } = bytes.values;
  for (let from = 0, to = 0; to <= length; ) {
    const size = characterSize(bytes.values, to);
    if (size > 0) to += size;
    else {
      // The last byte of a run that is still being written may be incomplete.
      const isWhole = from === 0 && to >= length - 1;
      if (to - from >= (isWhole ? LEAST_WHOLE : LEAST_STRETCH)) stretches.push({ bytes, from, to });
      from = ++to;
    }
  }
  return stretches;
}

function write({ bytes: { values, starts, ends }, from, to }: Stretch, view: ViewBuilder): void {
  for (let index = from; index < to; ) {
    const size = characterSize(values, index);
    let codePoint = (values[index] ?? 0) & (size === 1 ? 0x7f : 0xff >> (size + 1));
    for (let next = 1; next < size; next++) codePoint = (codePoint << 6) | ((values[index + next] ?? 0) & 0x3f);
    view.add(String.fromCodePoint(codePoint), starts[index] ?? 0, ends[index + size - 1] ?? 0);
    index += size;
  }
  const end = ends[to - 1] ?? 1;
  view.add("\n", end - 1, end);
}

/** Base64 in which every byte is ASCII, which a cipher laid over it would have spoilt. */
const ASCII_BASE64 =
  /(?<![\w+/])(?:[C-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\w+/]){7,}[\w+/]{0,3}(?![\w+/])/g;
/** A space and a small letter, at each alignment. Base64 of another code can stay ASCII under a cipher. */
const BASE64_PROSE = /I[GH]|[CSiy]B[h-z0-6]|g[YZa-e]/;

/** The text without the Base64 that already reads as prose, and so needs no key. */
export function withoutPlainBase64(text: string): string {
  return text.replace(ASCII_BASE64, (run) => (BASE64_PROSE.test(run) ? " " : run));
}
