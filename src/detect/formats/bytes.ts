import type { Span } from "../../core/policy.js";
import { type View, ViewBuilder } from "../../core/text/view.js";

/** A digit of some radix, or a byte, with its place in the answer. */
export type Digit = Span & { value: number };

/** Shorter readable stretches turn up by chance in any noise. */
const LEAST_STRETCH = 6;
const LEAST_WHOLE = 3;

/** Each UTF-8 byte of a text, as `width` digits. */
export function byteDigits(text: string, radix: number, width: number): string[] {
  return Array.from(new TextEncoder().encode(text), (byte) => byte.toString(radix).padStart(width, "0"));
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

/** Decodes runs of digits that have `bits` each. A value of -1 is skipped. */
export function readRuns(runs: readonly Digit[][], bits: number): View[] {
  const view = new ViewBuilder();
  for (const run of runs) {
    let reached = 0;
    for (const bytes of stretchesIn(
      run.filter(({ value }) => value >= 0),
      bits,
    )) {
      const end = bytes.at(-1)?.end ?? 0;
      if (end > reached) write(bytes, view);
      reached = Math.max(reached, end);
    }
  }
  return view.build();
}

/**
 * The readable stretches of a run, in its order. One dropped digit shifts all that follows, so a run that is not
 * readable throughout is read at every alignment.
 */
function stretchesIn(digits: readonly Digit[], bits: number): Digit[][] {
  const stretches: Digit[][] = [];
  for (let skip = 0; skip < 8 / (bits & -bits); skip++) {
    const bytes = regroup(digits, bits, skip);
    for (let from = 0, to = 0; to <= bytes.length; ) {
      const size = characterSize(bytes, to);
      to += size;
      if (size > 0) continue;
      // The last byte of a run that is still being written may be incomplete.
      const isWhole = from === 0 && to >= bytes.length - 1;
      if (to - from >= (isWhole ? LEAST_WHOLE : LEAST_STRETCH)) stretches.push(bytes.slice(from, to));
      from = ++to;
    }
    if (skip === 0 && stretches[0]?.length === bytes.length) break;
  }
  return stretches.sort((a, b) => (a[0]?.start ?? 0) - (b[0]?.start ?? 0) || b.length - a.length);
}

function regroup(digits: readonly Digit[], bits: number, skip: number): Digit[] {
  const bytes: Digit[] = [];
  let [held, count, first] = [0, 0, skip];
  for (let index = skip; index < digits.length; index++) {
    const { value, end } = digits[index] as Digit;
    held = ((held << bits) | value) & 0xffff;
    count += bits;
    if (count < 8) continue;
    count -= 8;
    bytes.push({ value: (held >> count) & 0xff, start: digits[first]?.start ?? 0, end });
    first = count > 0 ? index : index + 1;
  }
  return bytes;
}

/** How many bytes the printable UTF-8 character at `index` takes, or 0 if there is none. */
function characterSize(bytes: readonly Digit[], index: number): number {
  const lead = bytes[index]?.value ?? 0;
  if (lead < 0x7f) return lead >= 32 || lead === 9 || lead === 10 || lead === 13 ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf3) return 0;
  const size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (let next = 1; next < size; next++) if (((bytes[index + next]?.value ?? 0) & 0xc0) !== 0x80) return 0;
  return size;
}

function write(bytes: readonly Digit[], view: ViewBuilder): void {
  let end = 0;
  for (let index = 0; index < bytes.length; ) {
    const [size, { value, start }] = [characterSize(bytes, index), bytes[index] as Digit];
    let codePoint = value & (size === 1 ? 0x7f : 0xff >> (size + 1));
    for (let next = 1; next < size; next++) codePoint = (codePoint << 6) | ((bytes[index + next]?.value ?? 0) & 0x3f);
    index += size;
    end = bytes[index - 1]?.end ?? 0;
    view.add(String.fromCodePoint(codePoint), start, end);
  }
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
