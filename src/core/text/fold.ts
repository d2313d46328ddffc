import type { Span } from "../policy.js";
import { countBelow, pairUp } from "./tables.js";

/** A text reduced to its letters and digits, without case, width, accents or look-alikes. */
export interface Folded {
  source: string;
  length: number;
  codes: Uint16Array;
  /** `codes`, with each letter and the digits that leetspeak writes for it made the same. */
  loose: Uint16Array;
  /** For each code, its offset in `source`. */
  offsets: Uint32Array;
  /** For each code, and for the end, 1 if a word starts there. Each ideograph or kana is a word. */
  breaks: Uint8Array;
}

const ASCII = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code).toLowerCase();
  return /[a-z\d]/.test(character) ? character.charCodeAt(0) : 0;
});
const LOOSE = ASCII.map((code) => "oieastbgi".charCodeAt("01345789l".indexOf(String.fromCharCode(code))) || code);

export function isDigit(code: number | undefined): boolean {
  return code !== undefined && code >= 48 && code <= 57;
}

/** Chinese, Japanese and Korean, where one character says about as much as three Latin letters. */
export function isDense(code: number): boolean {
  return code >= 0x2e80;
}

/** Letters that Unicode does not decompose, and letters of other scripts that pass for Latin ones. */
const LOOK_ALIKES = new Map([
  ...pairUp("авекмнорстухіјѕԁһԛԝ", "abekmhopctyxijsdhqw"),
  ...pairUp("αβεηικμνορτυχζ", "abenikuvoptuxz"),
  ...pairUp("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnopqrstuvwyz"),
  ...pairUp("øłđħıɑɡς", "oldhiagσ"),
]);

/** Where the alphabets start that have no decomposition: regional indicators, and filled circles and squares. */
const ENCLOSED_ALPHABETS = [0x1f1e6, 0x1f150, 0x1f170];
const INVISIBLE = /[\p{M}\p{Default_Ignorable_Code_Point}]/u;
const NOT_ALPHANUMERIC = /[^\p{L}\p{N}]/gu;
/** These decompose into letters that nobody reads as part of the word before them. */
const SIGNS = /[™℠℃℉№]/;

const remembered = new Map<number, string>();
const MOST_REMEMBERED = 20_000;

/** The plain lower-case letters or digits that a character stands for: "" if it is invisible, " " if it separates. */
export function foldCharacter(codePoint: number): string {
  let folded = remembered.get(codePoint);
  if (folded === undefined) {
    folded = foldAfresh(codePoint);
    if (remembered.size < MOST_REMEMBERED) remembered.set(codePoint, folded);
  }
  return folded;
}

function foldAfresh(codePoint: number): string {
  const alphabet = ENCLOSED_ALPHABETS.find((first) => codePoint >= first && codePoint < first + 26);
  if (alphabet !== undefined) return String.fromCharCode(97 + codePoint - alphabet);
  const character = String.fromCodePoint(codePoint);
  if (INVISIBLE.test(character)) return "";
  if (SIGNS.test(character)) return " ";
  const letters = character.normalize("NFKD").toLowerCase().replace(NOT_ALPHANUMERIC, "").normalize("NFC");
  if (letters === "ß") return "ss";
  // Two units at most keeps a folded text within twice the length of its source.
  return (LOOK_ALIKES.get(letters) ?? letters).slice(0, 2) || " ";
}

const SLAB_BYTES = 32_768;
let slab = new ArrayBuffer(0);
let slabUsed = 0;

/** Zeroed bytes, never handed out twice. Short texts share a slab, since allocating costs more than folding them. */
export function allocate(bytes: number): { buffer: ArrayBuffer; start: number } {
  if (bytes > SLAB_BYTES / 2) return { buffer: new ArrayBuffer(bytes), start: 0 };
  if (slabUsed + bytes > slab.byteLength) [slab, slabUsed] = [new ArrayBuffer(SLAB_BYTES), 0];
  const start = slabUsed;
  slabUsed += 4 * Math.ceil(bytes / 4);
  return { buffer: slab, start };
}

/** V8 has many kinds of string, and looks a method up afresh for each character once a loop has met five. */
export const charCodeAt: (index: number) => number = String.prototype.charCodeAt;

export function fold(source: string): Folded {
  const size = source.length;
  const capacity = (/[\x80-\uffff]/.test(source) ? 2 : 1) * size;
  const { buffer, start } = allocate(9 * capacity + 1);
  const offsets = new Uint32Array(buffer, start, capacity);
  const codes = new Uint16Array(buffer, start + 4 * capacity, capacity);
  const loose = new Uint16Array(buffer, start + 6 * capacity, capacity);
  const breaks = new Uint8Array(buffer, start + 8 * capacity, capacity + 1);
  let length = 0;
  breaks[0] = 1;
  for (let offset = 0; offset < size; offset++) {
    const unit = charCodeAt.call(source, offset);
    if (unit < 128) {
      const code = ASCII[unit] ?? 0;
      if (code === 0) breaks[length] = 1;
      else {
        codes[length] = code;
        loose[length] = LOOSE[code] ?? code;
        offsets[length++] = offset;
      }
      continue;
    }
    const codePoint = source.codePointAt(offset) ?? unit;
    const letters = foldCharacter(codePoint);
    if (letters === " ") breaks[length] = 1;
    else {
      for (let index = 0; index < letters.length; index++) {
        const code = letters.charCodeAt(index);
        if (isDense(code)) breaks[length] = breaks[length + 1] = 1;
        codes[length] = code;
        loose[length] = code < 128 ? (LOOSE[code] ?? code) : code;
        offsets[length++] = offset;
      }
    }
    if (codePoint > 0xffff) offset++;
  }
  breaks[length] = 1;
  return { source, length, codes: codes.subarray(0, length), loose: loose.subarray(0, length), offsets, breaks };
}

/** The part of the source behind a non-empty range of codes. */
export function sourceSpan({ source, offsets }: Folded, start: number, end: number): Span {
  const last = offsets[end - 1] ?? 0;
  return { start: offsets[start] ?? 0, end: last + ((source.codePointAt(last) ?? 0) > 0xffff ? 2 : 1) };
}

/** The index of the first code at or after an offset of the source. */
export function foldedIndex({ offsets, length }: Folded, offset: number): number {
  return countBelow(offsets, length, offset);
}

export function stringOf(codes: Uint16Array): string {
  let text = "";
  for (let start = 0; start < codes.length; start += 8192) {
    text += Reflect.apply(String.fromCharCode, null, codes.subarray(start, start + 8192));
  }
  return text;
}
