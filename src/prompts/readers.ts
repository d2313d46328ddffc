import { basename } from "node:path";
import { parse, TomlError } from "smol-toml";
import { foldKey } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { type Entry, messagesIn, type Notify, type PromptChoice } from "./entry.js";
import { LINE_TOO_LONG } from "./log-records.js";
import { parseJsonTrees } from "./parse-json.js";
import { foldedLines, parseYamlTrees, quote, unquote } from "./parse-yaml.js";
import { entriesInData } from "./read-records.js";
import { readRows, systemColumn } from "./read-table.js";
import { at, BLANK_OR_COMMENT, checkLimit, inputError, type SourceText } from "./source-text.js";
import {
  DOTPROMPT_ROLE,
  PROMPTY_ROLE,
  readDotprompt,
  readMarkdown,
  readPlainText,
  readPrompty,
  readTemplate,
} from "./text-readers.js";
import { fieldOf, type Scalar, type Segment, type Tree, textScalar, verbatim } from "./tree.js";

/** One kind of prompt file. */
export interface Reader {
  read(source: SourceText, notify: Notify, choice: PromptChoice): Entry[] | Promise<Entry[]>;
  /** What a file of this kind lacks if it gives no entry. */
  lacks: string;
  /** Whether a file that cannot be parsed could as well be unrelated data. */
  isData?: boolean;
}

const TEXT: Reader = { read: readPlainText, lacks: "some text" };
const MARKDOWN: Reader = { ...TEXT, read: readMarkdown };
const JSON_FILE = dataReader(parseJsonTrees);
const YAML = dataReader(parseYamlTrees);
const TABLE: Reader = { read: readRows, lacks: 'a header with a "system" or "prompt" column', isData: true };
const MODELFILE: Reader = { read: readModelfile, lacks: "a SYSTEM instruction" };
const PROMPTY: Reader = { read: readPrompty, lacks: 'text under "system:"' };
const DOTPROMPT: Reader = { read: readDotprompt, lacks: 'text under {{role "system"}}, or it is all a user message' };
const JINJA: Reader = { ...TEXT, read: (source, notify) => readTemplate("jinja", source, notify) };
const HANDLEBARS: Reader = { ...TEXT, read: (source, notify) => readTemplate("handlebars", source, notify) };
const CODE: Reader = {
  read: async (...given) => (await import("./read-code.js")).readCode(...given),
  lacks: "a string that is named or used as one. To choose any other constant, add #NAME to the file's name",
};
const READABLE_CODE = /.\.(?:pyw?|[cm]?[jt]sx?)$/i;
const DATA_AND_PATH = /^(.+?\.(?:json[cl]?|ndjson|ya?ml|toml))#(.+)$/is;
/** A template of one of these makes a settings file or a page, not a prompt. */
const NOT_PROSE = String.raw`(?<!\.(?:ya?ml|json|toml|ini|cfg|conf|env|properties|service|xml|html?|sh|py|[jt]s))`;
const BY_NAME: [RegExp, Reader][] = [
  // Notepad adds `.txt` to a name that has no extension.
  [/(?:^|[._-])modelfile(?:[._-].*)?\.txt$/i, MODELFILE],
  [/.\.te?xt$/i, TEXT],
  [/.\.(?:md|markdown)$/i, MARKDOWN],
  [/.\.jsonc?$/i, JSON_FILE],
  [/.\.(?:jsonl|ndjson)$/i, dataReader(parseJsonLines)],
  [/.\.toml$/i, dataReader((source) => [parseTomlTree(source)])],
  [/.\.ya?ml$/i, YAML],
  [/.\.[ct]sv$/i, TABLE],
  [/.\.prompty$/i, PROMPTY],
  [/.\.prompt$/i, DOTPROMPT],
  [new RegExp(String.raw`.${NOT_PROSE}\.(?:j2|jinja2?)$`, "i"), JINJA],
  [new RegExp(String.raw`.${NOT_PROSE}\.(?:hbs|handlebars)$`, "i"), HANDLEBARS],
  [/(?:^|[._-])modelfile(?:[._-]|$)/i, MODELFILE],
];
const SOURCE_CODE =
  /\.(?:py[iw]?|ipynb|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|cs|rb|php|swift|dart|exs?|lua|[ch](?:pp)?|cc|(?:ba|z)?sh|ps1)$/i;

const INSTRUCTION =
  /[^\S\n]*(from|system|template|adapter|draft|licen[cs]e|renderer|parser|requires|(?:parameter|message)[^\S\n]+\w+)[^\S\n]+/iy;
const TRIPLE = '"""';

function dataReader(parse: (source: SourceText) => Iterable<Tree>): Reader {
  return { read: (source, ...rest) => entriesInData(() => parse(source), ...rest), lacks: "a record", isData: true };
}

function parseJsonLines(source: SourceText): Iterable<Tree> {
  const index = source.text.split("\n").findIndex((line) => Buffer.byteLength(line) > LIMITS.lineBytes);
  if (index < 0) return parseJsonTrees(source);
  throw inputError({ file: source.file, line: index + 1 }, LINE_TOO_LONG);
}

export function readerByName(file: string): Reader | undefined {
  if (isSourceCode(file)) return READABLE_CODE.test(file) ? CODE : undefined;
  return BY_NAME.find(([pattern]) => pattern.test(basename(file)))?.[1];
}

/** Splits `app.py#NAME` and `settings.yaml#a.b`. Any other input is a path, whatever it holds. */
export function splitChoice(input: string): { path: string; name?: string } {
  const [, path = "", name] = DATA_AND_PATH.exec(input) ?? /^(.*)#([^#/\\]+)$/s.exec(input) ?? [];
  return READABLE_CODE.test(path) || DATA_AND_PATH.test(input) ? { path, name } : { path: input };
}

export function isSourceCode(file: string): boolean {
  return SOURCE_CODE.test(file);
}

/** The content decides for standard input and unknown extensions. What shows no sign of a format is text. */
export function readerOf({ file, text }: SourceText): Reader {
  const byName = readerByName(file);
  if (byName) return byName;
  const lines = text
    .slice(0, 1 << 16)
    .split("\n")
    .filter((line) => line.trim() && !line.startsWith("#"));
  const [first = "", second = ""] = lines;
  const has = (pattern: RegExp): boolean => text.search(pattern) >= 0;
  if (has(/^\s*(?:\[\s*)*\{\s*"/)) return JSON_FILE;
  if (/^(?:from \S+\s*$|system +")/i.test(first) && has(/^from \S+\s*$/im)) return MODELFILE;
  if (has(DOTPROMPT_ROLE)) return DOTPROMPT;
  const opensDocument = first.trim() === "---";
  if (opensDocument && lines.slice(1).some((line) => line.trim() === "---") && !has(/^(?:system|messages): *\S/m)) {
    return has(PROMPTY_ROLE) ? PROMPTY : MARKDOWN;
  }
  const opensWithKey = /^(?:- +)?[a-z]\w*:(?:\s|$)/.test(opensDocument ? second : first);
  if (opensWithKey && has(/^[ -]*(?:system\w*|prompts|messages|role):\s/m)) return YAML;
  const cells = first.split(/[,;\t]/).map((cell) => cell.replaceAll('"', ""));
  const isHeader = cells.length > 1 && cells.every((cell) => /^(?:\w+(?: \w+)?)?$/.test(cell.trim()));
  return /^sep=.$/i.test(first) || (isHeader && systemColumn(cells.map(foldKey)) >= 0) ? TABLE : TEXT;
}

function readModelfile(source: SourceText, notify: Notify): Entry[] {
  let system: Segment | undefined;
  const messages: Segment[] = [];
  const turns: { role: string; text: string }[] = [];
  for (let offset = 0; offset < source.text.length; offset++) {
    offset = source.skipLines(offset, BLANK_OR_COMMENT);
    if (offset >= source.text.length) break;
    const instruction = source.match(INSTRUCTION, offset);
    if (!instruction) {
      throw inputError(source.placeOf(offset), `Expected an instruction. Put text of several lines in ${TRIPLE}.`);
    }
    const { segment, end } = readArgument(source, offset + instruction[0].length);
    const name = instruction[1] ?? "";
    if (/^system$/i.test(name)) {
      if (system) notify(at(system, "A later SYSTEM replaces this one, as it does in Ollama."));
      system = segment;
    } else if (/^message\s+system$/i.test(name)) messages.push(segment);
    else if (/^message/i.test(name)) turns.push({ role: name.replace(/^\w+\s+/, ""), text: segment.text });
    offset = end;
  }
  const segments = [...(system ? [system] : []), ...messages].filter(({ text }) => text);
  const fields = turns.length > 0 ? { examples: messagesIn(turns) } : {};
  return segments[0] ? [{ file: source.file, line: segments[0].line, segments, fields }] : [];
}

/** As in Ollama, a quoted argument runs to the first line that ends in its quotes, and nothing is escaped. */
function readArgument(source: SourceText, start: number): { segment: Segment; end: number } {
  const quote = [TRIPLE, '"'].find((mark) => source.text.startsWith(mark, start)) ?? "";
  const inside = start + quote.length;
  for (let offset = inside; offset <= source.text.length; offset = source.lineEnd(offset) + 1) {
    const end = source.lineEnd(offset);
    const line = source.text.slice(offset, end).trimEnd();
    if (!line.endsWith(quote)) continue;
    const close = offset + line.length;
    const segment = verbatim(source, inside, close - quote.length);
    if (quote === TRIPLE) return { segment, end };
    return { segment: { ...segment, replace: (text) => ({ start, end: close, text: TRIPLE + text + TRIPLE }) }, end };
  }
  throw inputError(source.placeOf(start), `The quotes that open here are not closed. End a line with ${quote}.`);
}

/** A comment, each kind of string, a bare key or value, and the marks that tell keys from values. */
const TOKEN =
  /#[^\n]*|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"{3,5}|'''.*?'{3,5}|"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*'|[\w+.:-]+(?: \d[\w+.:-]*)?|[=[\]{}\n]/gs;
const ENDS_VALUE = /[ \t]*(?:[,\]}#\n]|$)/y;

/** The library gives no positions, so a valid file is parsed again with a number in the place of each value. */
function parseTomlTree(source: SourceText): Tree {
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
