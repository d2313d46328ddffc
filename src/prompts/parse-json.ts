import { type JSONVisitor, printParseErrorCode, visit } from "jsonc-parser";
import { checkLimit, type FileLine, inputError, type SourceText } from "./source-text.js";
import { type List, type Mapping, mappingOf, type Tree, textScalar } from "./tree.js";

/**
 * Parses one JSON value after another, which covers JSON Lines too. Comments and trailing commas are allowed.
 * `JSON.parse` gives no positions, rounds long numbers and quotes the text in its errors.
 */
export function* parseJsonTrees(source: SourceText): Generator<Tree> {
  // A secret such as 007 is often written without quotes, so the parser is not shown leading zeros.
  const shown = source.text.replace(/(?<![\w.])0(?=\d)/g, "1");
  for (let offset = 0; offset < source.text.length; ) {
    const { root, next } = parseValue(source, shown, offset);
    if (root) yield root;
    offset = next;
  }
}

function parseValue(source: SourceText, shown: string, from: number): { root?: Tree; next: number } {
  const rest = source.text.slice(from);
  const placeOf = (offset: number): FileLine => source.placeOf(from + offset);
  const open: (List | Mapping)[] = [];
  let root: Tree | undefined;
  let key = { ...placeOf(0), key: "" };
  let [values, next] = [0, source.text.length];

  const add = (value: Tree): void => {
    checkLimit("values", ++values, value);
    const parent = open.at(-1);
    if (!parent) root = value;
    else if (parent.kind === "list") parent.items.push(value);
    else parent.fields.push({ ...key, value });
    if (value.kind !== "scalar") checkLimit("nestingDepth", open.push(value), value);
  };
  const close = (): void => {
    const tree = open.pop();
    if (tree?.kind === "mapping") mappingOf(tree, tree.fields);
  };
  const visitor: JSONVisitor = {
    onArrayBegin: (offset) => add({ kind: "list", ...placeOf(offset), items: [] }),
    onObjectBegin: (offset) => add({ kind: "mapping", ...placeOf(offset), fields: [] }),
    onArrayEnd: close,
    onObjectEnd: close,
    onObjectProperty(_, offset, length) {
      key = { ...placeOf(offset), key: JSON.parse(rest.slice(offset, offset + length)) };
    },
    onLiteralValue(parsed, offset, length) {
      const place = placeOf(offset);
      const written = rest.slice(offset, offset + length);
      const value = typeof parsed === "number" ? Number(written) : JSON.parse(written);
      const text = typeof value === "string" ? value : written;
      const range = { start: from + offset, end: from + offset + length };
      const scalar = textScalar(place, text, (next) => ({ ...range, text: JSON.stringify(next) }));
      add({ ...scalar, value, marks: () => [[0, place.line]] });
    },
    onError(code, offset, length) {
      const fault = printParseErrorCode(code);
      if (fault === "EndOfFileExpected") next = from + offset;
      // Pasted JSON is indented with no-break spaces, and joined files have byte-order marks between them.
      else if (fault !== "InvalidSymbol" || rest.slice(offset, offset + length).trim()) {
        const words = fault.replace(/\B[A-Z]/g, " $&").toLowerCase();
        const advice = "Put keys and text in double quotes, with line breaks, tabs and backslashes escaped.";
        const place = placeOf(Math.min(offset, rest.trimEnd().length));
        throw inputError(place, `This is not valid JSON (${words}).${fault.endsWith("Expected") ? "" : ` ${advice}`}`);
      }
    },
  };
  visit(shown.slice(from), visitor, { allowTrailingComma: true, allowEmptyContent: true });
  return { root, next };
}
