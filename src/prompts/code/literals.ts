import { unicodeEscape } from "../../core/json.js";
import { type Character, decode, type Writer } from "./characters.js";
import { CodeError } from "./program.js";

const SHORT_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v", "\n": "" };
/** Control characters but tab and line feed, what editors take for a line end or a byte-order mark, and lone surrogates. */
const UNPRINTABLE = String.raw`[^\P{Cc}\t\n]|[\u2028\u2029\ufeff\p{Cs}]`;
const PYTHON_ESCAPE = String.raw`\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[xuUN])`;
const JAVASCRIPT_ESCAPE = /\\(?:[0-3][0-7]{0,2}|[4-7][0-7]?|x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]+\}|[\s\S])/g;

/** `opening` is the prefix and the quotes, such as `rf"""`, and `range` is text between them that has no hole. */
export function pythonCharacters(source: string, opening: string, range: [number, number]): Character[] {
  const quote = opening.replace(/^\w+/, "");
  const [isRaw, isFormat] = [/r/i.test(opening), /f/i.test(opening)];
  const escapes = [...(isRaw ? [] : [PYTHON_ESCAPE]), ...(isFormat ? [String.raw`\{\{?|\}\}?`] : [])];
  const valueOfEscape = (written: string, offset: number): string => {
    if (written === "{{" || written === "}}") return written.charAt(0);
    if (/^(?:[{}]|\\[xuUN]|\\U(?!000|0010).+)$/.test(written)) {
      throw new CodeError(offset, "An escape or a brace here cannot be read. Write the character itself.");
    }
    return written === "\\a" ? "\x07" : unescaped(written);
  };

  // In triple quotes, a quote needs an escape only beside another, which may lie outside the text.
  const mark = quote.charAt(0);
  const beside = isRaw ? String.raw`${mark}|\\|${UNPRINTABLE}` : mark;
  const quotes = quote.length === 3 ? `${mark}(?=${beside}|$)|(?<=^|${mark})${mark}` : `${mark}|\\n`;
  const special = `${quotes}|${UNPRINTABLE}`;
  const braces: Writer = (text) => (isFormat ? text.replace(/[{}]/g, "$&$&") : text);
  // A raw string has no escapes, so what it cannot hold goes into an ordinary string beside it.
  const notRaw = new RegExp(String.raw`(?<!\\)(?:\\*(?:${special})|\\+(?=$${isFormat ? "|[{}]" : ""}))+`, "gu");
  const write: Writer = isRaw
    ? (text) => braces(text).replace(notRaw, (found) => `${quote} ${plainString(found)} ${opening}`)
    : (text) => braces(text).replace(new RegExp(String.raw`\\|${special}`, "gu"), escaped);
  return decode(source, range, new RegExp(escapes.join("|") || "(?!)", "g"), valueOfEscape, write);
}

/** `opening` is a quote or a backtick, or `raw` under `String.raw`. */
export function javaScriptCharacters(source: string, opening: string, range: [number, number]): Character[] {
  if (opening === "raw") {
    const notRaw = new RegExp(String.raw`(?<!\\)(?:\\*(?:\x60|\$(?=\{|$)|^\{|${UNPRINTABLE})|\\+$)+`, "gu");
    return decode(source, range, /(?!)/g, String, (text) =>
      text.replace(notRaw, (found) => `\${${plainString(found)}}`),
    );
  }
  const special = opening === "`" ? String.raw`\x60|\$(?=\{)` : `${opening}|\\n`;
  const pattern = new RegExp(String.raw`\\|${special}|${UNPRINTABLE}`, "gu");
  return decode(source, range, JAVASCRIPT_ESCAPE, unescaped, (text) => text.replace(pattern, escaped));
}

/** A literal that both languages read alike. */
export function plainString(text: string): string {
  return `"${text.replace(new RegExp(String.raw`[\\"\n]|${UNPRINTABLE}`, "gu"), escaped)}"`;
}

function escaped(character: string): string {
  if (character === "\n") return "\\n";
  return /[\\"'`$]/.test(character) ? `\\${character}` : unicodeEscape(character);
}

function unescaped(written: string): string {
  const body = written.slice(1);
  if (/^[0-7]/.test(body)) return String.fromCharCode(Number.parseInt(body, 8));
  if (/^[xuU]./.test(body)) return String.fromCodePoint(Number.parseInt(body.replace(/^.\{?/, ""), 16));
  return SHORT_ESCAPES[body] ?? body.replace(/[\u2028\u2029]/, "");
}
