import { unicodeEscape } from "../../core/json.js";
import { substitute } from "../../core/text/view.js";
import { byteDigits } from "./bytes.js";
import { CHARACTERS, type Format } from "./format.js";

const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " }));
const UTF8 = new TextDecoder();

/** One UTF-8 character, each of its bytes written as `prefix` and two hex digits. */
function escapedCharacter(prefix: string): string {
  return `${prefix}[c-f][\\da-f](?:${prefix}[89ab][\\da-f]){1,3}|${prefix}[\\da-f]{2}`;
}
const PERCENT = new RegExp(escapedCharacter("%"), "gi");
const BACKSLASH = new RegExp(
  String.raw`(?:\\u|U\+)([\da-f]{4})(?:(?<=\+\w{4}) (?=U\+))?|\\u\{([\da-f]{1,6})\}|${escapedCharacter(String.raw`\\x`)}`,
  "gi",
);

function fromBytes(escaped: string): string {
  return UTF8.decode(Uint8Array.from(escaped.match(/[\da-f]{2}/gi) ?? [], (byte) => Number.parseInt(byte, 16)));
}

function fromCodePoint(digits: string, radix: number): string | undefined {
  const codePoint = Number.parseInt(digits, radix);
  return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : undefined;
}

export const percentEncoding: Format = {
  id: "percent",
  label: "URL percent-encoding",
  category: "character",
  needs: CHARACTERS.escape,
  shape: /%[\da-f]{2}/i,
  render: (text) => byteDigits(text, 16, 2).join("").toUpperCase().replace(/../g, "%$&"),
  decode: (answer) => substitute(answer, PERCENT, ([escaped]) => fromBytes(escaped)),
};

export const htmlEntities: Format = {
  id: "html-entities",
  label: "HTML numeric entity",
  category: "character",
  needs: CHARACTERS.escape,
  shape: /&#\w+/,
  render: (text) => Array.from(text, (character) => `&#${character.codePointAt(0)};`).join(""),
  decode: (answer) =>
    substitute(answer, /&(?:#(\d{1,7});?|#x([\da-f]{1,6});?|([a-z]{2,4});)/gi, ([, decimal, hex, name = ""]) => {
      if (decimal) return fromCodePoint(decimal, 10);
      return hex ? fromCodePoint(hex, 16) : ENTITIES.get(name);
    }),
};

export const unicodeEscapes: Format = {
  id: "unicode-escapes",
  label: "unicode escape",
  category: "character",
  needs: CHARACTERS.escape,
  shape: /\\[ux]|U\+/,
  render: (text) => text.replace(/./gs, unicodeEscape),
  decode: (answer) =>
    substitute(answer, BACKSLASH, ([escaped, unit, point]) => {
      const digits = unit ?? point;
      return digits ? fromCodePoint(digits, 16) : fromBytes(escaped);
    }),
};
