import { parse, TomlError } from "smol-toml";
import { LIMITS } from "../core/limits.js";
import { foldedLines, quote, unquote } from "./parse-yaml.js";
import { checkLimit, inputError, type SourceText } from "./source-text.js";
import { fieldOf, type Scalar, type Tree, textScalar } from "./tree.js";

/** A comment, each kind of string, a bare key or value, and the marks that tell keys from values. */
const TOKEN =
  /#[^\n]*|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"{3,5}|'''.*?'{3,5}|"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*'|[\w+.:-]+(?: \d[\w+.:-]*)?|[=[\]{}\n]/gs;
const ENDS_VALUE = /[ \t]*(?:[,\]}#\n]|$)/y;

/** The library gives no positions, so a valid file is parsed again with a number in the place of each value. */
export function parseTomlTree(source: SourceText): Tree {
  try {
    parse(source.text, { integersAsBigInt: true, maxDepth: LIMITS.nestingDepth });
  } catch (error) {
    // Its messages quote the file.
    const place = { file: source.file, line: error instanceof TomlError ? error.line : 1 };
    throw inputError(place, 'This is not valid TOML. Put text in quotes or """, and look for no-break spaces.');
  }
  const scalars: Scalar[] = [];
  let [depth, isAfterKey] = [0, false];
  const numbered = source.text.replace(TOKEN, (token, start: number) => {
    if (/^[[\]{}]$/.test(token)) depth += "[{".includes(token) ? 1 : -1;
    else if (token === "=" || token === "\n") isAfterKey = token === "=" || depth > 0;
    else if (isAfterKey && token[0] !== "#" && source.match(ENDS_VALUE, start + token.length)) {
      checkLimit("values", scalars.length + 1, source.placeOf(start));
      return String(scalars.push(tomlScalar(source, start, token)) - 1);
    }
    return token;
  });
  const build = (node: unknown, level: number): Tree => {
    checkLimit("nestingDepth", level, source.placeOf(0));
    if (typeof node === "number") return scalars[node] as Scalar;
    const fields = Object.entries(Object(node)).map(([key, inner]) => fieldOf(key, build(inner, level + 1)));
    const place = { file: source.file, line: fields[0]?.line ?? 1 };
    if (Array.isArray(node)) return { kind: "list", ...place, items: fields.map(({ value }) => value) };
    return { kind: "mapping", ...place, fields };
  };
  return build(parse(numbered), 0);
}

function tomlScalar(source: SourceText, start: number, written: string): Scalar {
  const { value } = parse(`value = ${written}`, { integersAsBigInt: true });
  const text = typeof value === "string" ? value : written;
  const place = source.placeOf(start);
  const inner = written.replace(/^(["'])\1\1/, "$1");
  const replace: Scalar["replace"] = (next) => {
    const escaped = quote(text.endsWith("\n") ? `${next}\n` : next).slice(1, -1);
    // Line breaks and lone quotation marks need no escape between triple quotes.
    const lines = escaped.replace(/\\(n|"(?!\\"|$))|\\./g, (all, plain) => (plain === "n" ? "\n" : (plain ?? all)));
    return { start, end: start + written.length, text: `"""\n${lines}"""` };
  };
  return {
    ...textScalar(place, text, replace),
    value: typeof value === "string" || typeof value === "boolean" ? value : Number(value),
    marks: () => foldedLines(text, inner[0] === '"' ? unquote(inner, "QUOTE_DOUBLE") : inner.slice(1), place.line),
  };
}
