import { parseJson, stringOf, valueAt } from "../../core/json.js";
import { maskSpans } from "../../core/mask.js";
import type { Span } from "../../core/policy.js";

export type JsonPath = readonly (string | number)[];

/** Gets a string, a key or the digits of a number, and returns the text to put there. */
type Rewrite = (text: string, path: () => JsonPath, kind: "string" | "key" | "number") => string;

/**
 * Edits a JSON text in place. Parsing and writing it again would round large integers, such as the ids in a tool's
 * arguments. A text that is no JSON comes back as it was.
 */
export function rewriteJson(json: string, rewrite: Rewrite): string {
  if (parseJson(json) === undefined) return json;
  const edits: (Span & { text: string })[] = [];
  const path: (string | number)[] = [];
  const pathNow = (): JsonPath => [...path];
  let previous = "";
  for (const { start, end } of jsonTokens(json)) {
    const token = json.slice(start, end);
    const place = path.at(-1);
    if (token === "{" || token === "[") path.push(token === "{" ? "" : 0);
    else if (token === "}" || token === "]") path.pop();
    else if (token === "," && typeof place === "number") path[path.length - 1] = place + 1;
    else if (token !== ",") {
      const isKey = typeof place === "string" && (previous === "{" || previous === ",");
      const kind = isKey ? "key" : token.startsWith('"') ? "string" : "number";
      const given: string = kind === "number" ? token : JSON.parse(token);
      if (isKey) path[path.length - 1] = given;
      const text = rewrite(given, pathNow, kind);
      if (text !== given) edits.push({ start, end, text });
    }
    previous = token;
  }
  return maskSpans(json, edits, (_old, { text }) => JSON.stringify(text));
}

/** The text that `data` was parsed from, with the strings that `data` has now. */
export function withStringsOf(data: unknown, json: string): string {
  return rewriteJson(json, (text, path, kind) => (kind === "string" ? stringOf(valueAt(data, ...path()), text) : text));
}

/**
 * The strings, numbers, brackets and commas of a JSON text. `jsonc-parser` recurses, and builds each string a character
 * at a time, which takes hundreds of megabytes for a request of fifteen.
 */
export function* jsonTokens(json: string): Generator<Span> {
  const opening = /["{}[\],]|-?\d[\d.eE+-]*/g;
  for (let match = opening.exec(json); match; match = opening.exec(json)) {
    if (match[0] === '"') opening.lastIndex = stringEnd(json, match.index);
    yield { start: match.index, end: opening.lastIndex };
  }
}

function stringEnd(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - backslashes - 1] === "\\") backslashes += 1;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}
