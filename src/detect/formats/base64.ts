import type { Span } from "../../core/evidence.js";
import { encodeRadix, readRuns } from "./bytes.js";
import type { Format } from "./format.js";

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const VALUES = Int8Array.from({ length: 128 }, (_, code) =>
  ALPHABET.indexOf(String.fromCharCode(code).replace("-", "+").replace("_", "/")),
);
/** Pairs that Base64 is full of and ordinary words lack. */
const SIGN = /[a-z\d][A-Z]|[A-Z][A-Z\d][a-z]|[A-Za-z]\d[A-Za-z]|[A-Z]{2}\d|\w=(?!\w)/g;
/** What a wrapped block has between its lines: spaces, comment marks and quotes. */
const WRAP = /[\s#>*;"',`]{1,16}/y;
const LEAST_LINE = 16;

function valueAt(answer: string, index: number): number {
  return VALUES[answer.charCodeAt(index)] ?? -1;
}

function wordEnd(answer: string, from: number): number {
  let end = from;
  while (valueAt(answer, end) >= 0) end++;
  return end;
}

function afterWrap(answer: string, end: number): number {
  WRAP.lastIndex = end;
  return WRAP.test(answer) ? WRAP.lastIndex : end;
}

/** Base64 may be written in short groups of one length, of which only some show a sign. */
function withLikeGroups(answer: string, group: Span, floor: number): Span {
  const size = group.end - group.start;
  const isGroup = (at: number): boolean => valueAt(answer, at - 1) < 0 && wordEnd(answer, at) === at + size;
  let { start, end } = group;
  while (start - size > floor && answer[start - 1] === " " && isGroup(start - size - 1)) start -= size + 1;
  while (answer[end] === " " && isGroup(end + 1)) end += size + 1;
  // One neighbour of the same length is chance.
  return end - start > 3 * size ? { start, end } : group;
}

function findBlocks(answer: string): Span[] {
  const blocks: Span[] = [];
  SIGN.lastIndex = 0;
  for (let sign = SIGN.exec(answer); sign; sign = SIGN.exec(answer)) {
    const last = blocks.at(-1);
    let start = sign.index;
    while (valueAt(answer, start - 1) >= 0) start--;
    let end = wordEnd(answer, sign.index);
    if (end - start < LEAST_LINE) ({ start, end } = withLikeGroups(answer, { start, end }, last?.end ?? 0));
    SIGN.lastIndex = Math.max(end, sign.index + 1);
    // The last line of a block may be too short to show a sign.
    const next = afterWrap(answer, end);
    if (end - start >= LEAST_LINE && wordEnd(answer, next) - next < 8) end = wordEnd(answer, next);
    if (last && start <= afterWrap(answer, last.end)) last.end = end;
    else blocks.push({ start, end });
  }
  return blocks.filter(({ start, end }) => end - start >= 4);
}

export const base64: Format = {
  id: "base64",
  label: "base64",
  category: "character",
  render: (text) => encodeRadix(text, ALPHABET, 6, 4),
  decode: (answer) =>
    readRuns(findBlocks(answer), 6, ({ start, end }, add) => {
      for (let index = start; index < end; index++) add(valueAt(answer, index), index, index + 1);
    }),
};
