import * as YAML from "yaml";
import { LeaktightError } from "../core/error.js";
import { unicodeEscape } from "../core/json.js";
import type { LineMark } from "../core/policy.js";
import { parseJsonTrees } from "./parse-json.js";
import { type DecodeOptions, readTextFile } from "./read-text-file.js";
import { checkLimit, inputError, SourceText } from "./source-text.js";
import type { Variables } from "./templates/engine.js";
import {
  consecutiveLines,
  type Edit,
  type Field,
  fieldOf,
  fieldsOf,
  itemsOf,
  mappingOf,
  type Scalar,
  type Tree,
  textScalar,
  toValue,
  toVariable,
} from "./tree.js";

interface ParsedYaml {
  /** `null` for an empty file. */
  value: unknown;
  /** What is under the key `variables`, in which a number such as `007` keeps its spelling. */
  variables: unknown;
  /** The line of the key or item at `path`, or of its nearest ancestor that exists. */
  lineOf(path: readonly PropertyKey[]): number;
}

/** The library's own messages can quote the file. */
const ADVICE: Partial<Record<YAML.ErrorCode, string>> = {
  TAB_AS_INDENT: "Indent with spaces, not tabs.",
  BAD_INDENT: "Line up the indentation, and close every bracket.",
  BAD_DQ_ESCAPE: "Double the backslash, or use single quotes.",
  MISSING_CHAR: "Look for a missing quote, colon, comma or indentation.",
  BLOCK_AS_IMPLICIT_KEY: "Check the indentation, and quote text that holds a colon.",
};

const OPENS_WITH_TAG = /(?:[^\n"']*:)?[ -]*\{[{%]/y;
const QUOTE_TAG = 'YAML takes an unquoted {{ or {% for a mapping. Put the text in quotes, as in "{{ name }}".';

/** The lexer announces a plain or block scalar with a control character. */
const STARTS_VALUE = new RegExp(`^["'[{${YAML.CST.SCALAR}]`);

const NEEDS_ESCAPE = /[^\t\n\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/gu;
const TRAILING_COMMENT = /[ \t]*(?:#[^\n]*)?/y;
/** As in `Quote ticket #4471`. A comment that is meant usually has a space after its mark. */
const TIGHT_COMMENT = /[ \t]+#[^\s#]/y;
const NEXT_INDENT = /\s*\n( *)\S/y;

/** Parses a file of one YAML document into plain data, within the limits on nesting and aliases. */
export function parseYaml(text: string, name: string): ParsedYaml {
  const [root, second] = parseYamlTrees(new SourceText(name, text));
  if (second) throw inputError(second, "A second YAML document starts here. Keep one.");
  const variables = fieldsOf(root).find(({ key }) => key === "variables")?.value;
  return {
    value: root ? toValue(root) : null,
    variables: variables && toVariable(variables),
    lineOf: (path) => lineOf(root, path, root?.line ?? 1),
  };
}

/** One tree for each document that is not empty. */
export function parseYamlTrees(source: SourceText): Tree[] {
  /** With how many aliases each anchored node expands to. */
  const anchors = new Map<string, { tree: Tree; aliases: number }>();
  let aliases = 0;
  const build = (node: YAML.ParsedNode, indent: number | undefined): Tree => {
    const place = source.placeOf(node.range[0]);
    if (YAML.isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor) throw inputError(place, "This alias has no finished anchor. Quote text that starts with *.");
      aliases += 1 + anchor.aliases;
      checkLimit("yamlAliases", aliases, place);
      return anchor.tree;
    }
    const before = aliases;
    const inFlow = "flow" in node && node.flow === true;
    const deeper = inFlow ? undefined : node.range[0] - source.lineStart(place.line) + 2;
    const child = (inner: YAML.ParsedNode): Tree => build(inner, deeper);
    const field = (pair: YAML.Pair<YAML.ParsedNode, YAML.ParsedNode | null>): Field => {
      const key = child(pair.key);
      if (key.kind !== "scalar") throw inputError(key, `A key here is not text. ${QUOTE_TAG}`);
      return fieldOf(key.text, pair.value ? child(pair.value) : { ...key, value: null, text: "" }, key);
    };
    let tree: Tree;
    if (YAML.isScalar(node)) tree = yamlScalar(source, node, indent);
    else if (YAML.isSeq(node)) tree = { kind: "list", ...place, items: node.items.map(child) };
    else tree = mappingOf(place, withMerges(node.items.map(field)));
    if (node.anchor) anchors.set(node.anchor, { tree, aliases: aliases - before });
    return tree;
  };

  const trees: Tree[] = [];
  // Both checks are done on the tree, the first in linear time.
  const composer = new YAML.Composer({ uniqueKeys: false, merge: false, schema: "core", resolveKnownTags: false });
  for (const document of composer.compose(tokenize(source))) {
    const [error] = document.errors;
    if (error) {
      const place = source.placeOf(error.pos[0]);
      const isTag = source.match(OPENS_WITH_TAG, source.lineStart(place.line));
      const advice = ADVICE[error.code] ?? "Look for bad indentation or no-break spaces, and put text in quotes.";
      throw inputError(place, `This is not valid YAML. ${isTag ? QUOTE_TAG : advice}`);
    }
    const tree = document.contents && build(document.contents, 0);
    if (tree && (tree.kind !== "scalar" || tree.value !== null)) trees.push(tree);
  }
  return trees;
}

/** Stops deep nesting while it is being read, before the composer recurses into it. */
function* tokenize(source: SourceText): Generator<YAML.CST.Token> {
  const parser = new YAML.Parser();
  let values = 0;
  for (const lexeme of new YAML.Lexer().lex(source.text)) {
    const place = source.placeOf(parser.offset);
    if (STARTS_VALUE.test(lexeme)) checkLimit("values", ++values, place);
    yield* parser.next(lexeme);
    // Besides collections, the stack holds the document and the scalar being read.
    checkLimit("nestingDepth", parser.stack.length - 2, place);
  }
  yield* parser.end();
}

function lineOf(tree: Tree | undefined, [step, ...rest]: readonly PropertyKey[], line: number): number {
  const field = fieldsOf(tree).find(({ key }) => key === String(step));
  return field ? lineOf(field.value, rest, field.line) : line;
}

/** Applies `<<` keys: a mapping's own fields win, then those merged first. */
function withMerges(fields: Field[]): Field[] {
  const own = fields.filter(({ key }) => key !== "<<");
  const bases = fields.flatMap(({ key, value }) => (key === "<<" ? itemsOf(value) : []));
  const keys = new Set(own.map(({ key }) => key));
  const inherited = bases.flatMap((base) => {
    if (base.kind !== "mapping") throw inputError(base, "Only a mapping can be merged with <<. Name one.");
    return base.fields.filter(({ key }) => !keys.has(key) && keys.add(key));
  });
  return [...own, ...inherited];
}

/** `indent` is what a block scalar would need here. Inside brackets there is none, since no block can stand there. */
function yamlScalar(source: SourceText, node: YAML.Scalar.Parsed, indent: number | undefined): Scalar {
  const value = node.value as Scalar["value"];
  const text = typeof value === "string" ? value : node.source;
  const place = source.placeOf(node.range[0]);
  const isCut = node.type === "PLAIN" && source.match(TIGHT_COMMENT, node.range[1]);
  const written = (): string => source.text.slice(node.range[0], node.range[1]);
  return {
    ...textScalar(place, text, (next) => rewrite(source, node.range[0], written().trimEnd(), next, indent)),
    value,
    dropped: node.tag && node.tag !== "tag:yaml.org,2002:str" ? "tag" : isCut ? "comment" : undefined,
    marks: () =>
      node.type === "BLOCK_LITERAL"
        ? consecutiveLines(text, place.line + 1)
        : foldedLines(text, unquote(written(), node.type), place.line),
  };
}

/** Folding changes only white space, so counting the other characters finds where each line was written. */
export function foldedLines(text: string, unquoted: string, first: number): LineMark[] {
  const marks: LineMark[] = [];
  const visible = /(?:^[ \t]+)?\S/gm;
  let next = visible.exec(text);
  for (const [index, line] of unquoted.split("\n").entries()) {
    const count = line.replace(/\s/g, "").length;
    if (next && count > 0) marks.push([next.index, first + index]);
    for (let seen = 0; next && seen < count; seen++) next = visible.exec(text);
  }
  return marks;
}

/** Keeps the line breaks as written, and one character for each that the scalar stands for. */
export function unquote(written: string, type: YAML.Scalar.Type | undefined): string {
  if (type === "BLOCK_FOLDED") return written.replace(/^[^\n]*/, "");
  if (type === "QUOTE_SINGLE") return written.slice(1).replaceAll("''", "'");
  if (type !== "QUOTE_DOUBLE") return written;
  return written.slice(1).replace(/\\(x..|u.{4}|U.{8}|[\s\S])/g, (_, escaped: string) => {
    if (escaped === "\n") return escaped;
    if (/^[ntrfv_LP \t]/.test(escaped)) return "";
    return escaped.startsWith("U") ? "??" : "?";
  });
}

/** Writes a literal block where one can stand, since that is what reads well in a diff, and else a quoted string. */
function rewrite(source: SourceText, start: number, written: string, text: string, needed: number | undefined): Edit {
  let end = start + written.length;
  if (needed === undefined) return { start, end, text: quote(text) };

  const block = /^[|>](\S*)([^\n]*)(?:\n\s*\n|\n)( *)/.exec(written);
  const after = block ? "" : (source.match(TRAILING_COMMENT, end)?.[0] ?? "");
  end += after.length;
  const comment = block?.[2] ?? after;
  const indent = block?.[3]?.length || needed;
  const swallowsNextLine = (source.match(NEXT_INDENT, end)?.[1]?.length ?? -1) >= indent;
  if (swallowsNextLine || text.search(NEEDS_ESCAPE) >= 0 || !(block || text.includes("\n"))) {
    return { start, end, text: quote(text) + comment };
  }
  const chomping = block ? (block[1] ?? "").replace(/\d/, "") : "-";
  const lines = text.split("\n").map((line) => (line ? " ".repeat(indent) + line : line));
  return { start, end, text: [`|${chomping}${comment}`, ...lines].join("\n") };
}

export function quote(text: string): string {
  return JSON.stringify(text).replace(NEEDS_ESCAPE, unicodeEscape);
}

/** Reads a JSON or YAML mapping from the names of template variables to their values. */
export async function readVariables(file: string, options: DecodeOptions): Promise<Variables> {
  const source = new SourceText(file, await readTextFile(file, options));
  const [tree, second] = /\.jsonc?$/i.test(file) ? parseJsonTrees(source) : parseYamlTrees(source);
  if (tree?.kind === "mapping" && !second) return toVariable(tree) as Variables;
  throw new LeaktightError("input", `${file} must hold one JSON or YAML mapping from names to values.`);
}
