import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Environment, initSync } from "minijinja-js/dist/web/minijinja_js.js";
import { LeaktightError, messageOf } from "../../core/error.js";
import { lineFinder } from "../../core/source-lines.js";
import { type Rendering, type RenderJob, TOO_MUCH_WORK, takeMarks, withMarks } from "./engine.js";

const MAIN = "\0";
const MOST_STEPS = 2_000_000;
const UNDEFINED = "\ufdd5";
const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
/** A tag or the text between two. A tag that is never closed matches to the end, so that a search takes linear time. */
const PIECE = new RegExp(
  [
    String.raw`\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:endraw\s*[-+]?%\}|$)`,
    String.raw`\{#.*?(?:#\}|$)`,
    String.raw`(\{\{[-+]?)((?:${STRING}|.)*?)([-+]?\}\}|$)`,
    String.raw`(\{%[-+]?)((?:${STRING}|.)*?)([-+]?%\}|$)`,
    String.raw`(.+?(?=\{[{%#]|$))`,
  ].join("|"),
  "gs",
);
const PATH = /^\s*[\p{L}_][\p{L}\p{N}_.-]*\s*$/u;
const INCLUDE = new RegExp(
  String.raw`^(\s*(?:include|extends|import|from)\b)((?:${STRING}|[^"'])+?)(?=\s(?:ignore missing|with(?:out)? context|as|import)\b|$)`,
);
const INCLUDE_OPTIONS = /\b(?:ignore missing|with(?:out)? context)\b/g;
/** The names that a statement brings in. */
const BINDS = /^\s*(?:for\b(.*?)\bin\b|set\b([^=|]*)|(?:macro|call)\b(.*)|(?:from|import)\b.*?\b(?:import|as)\b(.*))/s;
/** A name that is no attribute, filter, test, function or keyword argument. */
const VARIABLE =
  /(?<![\p{L}\p{N}_]|[.|]\s{0,9}|\bis\s{1,9}(?:not\s{1,9})?)[\p{L}_][\p{L}\p{N}_]*(?![\p{L}\p{N}_]|\s*(?:\(|=(?!=)))/gu;
const KEYWORDS = "and or not in is if else true false none True False None loop self recursive".split(" ");
const HAS_DEFAULT = /\|\s*(?:default|d)\b/;
const TAKES_VALUES = /^\s*(?:if|elif|for|set|with|include|extends|call)\b/;

/**
 * Fuel counts steps, but one step can fill the memory, and WebAssembly has no setting against that. So the module's
 * memory section, which names only a first size, is given a maximum of 2,048 pages (128 MiB).
 */
function withMemoryLimit(module: Buffer): Buffer {
  const at = module.indexOf(Buffer.of(5, 3, 1, 0));
  const section = Buffer.of(5, 5, 1, 1, module.readUInt8(at + 4), 0x80, 0x10);
  return Buffer.concat([module.subarray(0, at), section, module.subarray(at + 5)]);
}

const WASM_FILE = createRequire(import.meta.url).resolve("minijinja-js/dist/web/minijinja_js_bg.wasm");
initSync({ module: withMemoryLimit(readFileSync(WASM_FILE)) });

/** Renders Jinja with MiniJinja, which runs in WebAssembly and can reach no file, module or object of the host. */
export function renderJinja(template: string, job: RenderJob): Rendering {
  const plain: Rendering = { ...takeMarks(render(template, job, String), job), marks: [[0, 1]] };
  // Marks can change what a filter or a comparison sees, so they count only if the text comes out the same.
  try {
    const marked = takeMarks(render(template, { ...job, unfilled: new Set(), missing: new Map() }, withMarks), job);
    return marked.text === plain.text ? marked : plain;
  } catch {
    return plain;
  }
}

function render(main: string, job: RenderJob, mark: typeof withMarks): string {
  const locals = new Set(KEYWORDS);
  /** Each stands between a tag and the value that it prints or includes. */
  const hooks: ((value: unknown) => unknown)[] = [];
  /** Each file that was asked for, with the line of the main template that led to it. */
  const wanted = new Map<string, number>();
  const isAbsent = (name: string): boolean => !Object.hasOwn(job.variables, name);
  const withoutStrings = (code: string): string => code.replace(new RegExp(STRING, "gs"), "0");
  const namesIn = (code: string): string[] =>
    withoutStrings(code)
      .match(VARIABLE)
      ?.filter((it) => !locals.has(it)) ?? [];
  const hooked = (code: string, hook: (typeof hooks)[number]): string => `(${code})|leaktight(${hooks.push(hook) - 1})`;

  /** Gives each tag its hook. No line is added or lost. */
  function instrument(template: string, includedAt?: number): string {
    const [pieces, lineOf] = [[...template.matchAll(PIECE)], lineFinder({ system: template })];
    for (const { 5: code = "" } of pieces) {
      const bound = /^\s*with\b/.test(code) ? code.match(/\w+(?=\s*=(?!=))/g) : BINDS.exec(code)?.slice(1);
      for (const name of bound?.join(" ").match(/[\p{L}\p{N}_]+/gu) ?? []) locals.add(name);
    }
    const rewritten = pieces.map((match) => {
      const [piece, opening, expression = "", closing, start, code = "", end, text] = match;
      const line = includedAt ?? lineOf(match.index);
      if (text) return mark(text, (row) => includedAt ?? line + row);
      if (opening && closing) return `${opening} ${output(piece, expression, line)} ${closing}`;
      return start && end ? start + statement(code, line) + end : piece;
    });
    return rewritten.join("");
  }

  function output(tag: string, expression: string, line: number): string {
    const names = namesIn(expression);
    const typed = PATH.test(expression) && names.length > 0 ? job.typed.get(expression.trim()) : undefined;
    const chooses = /\b(?:if|or|and|is)\b/.test(withoutStrings(expression));
    if (chooses) noteMissing(expression, line);
    const isSettled = typed !== undefined || (names.some(isAbsent) && !HAS_DEFAULT.test(expression) && !chooses);
    const hole = names.length > 0 && !chooses ? tag : "";
    const code = isSettled ? `"${UNDEFINED}"${expression.replace(/[^\n]/g, "")}` : expression;
    const printed = hooked(`(${code})|default("${UNDEFINED}")`, (value) => {
      if (value === UNDEFINED && typed === undefined && hole) job.unfilled.add(hole);
      const text = typed ?? (value === UNDEFINED ? hole : typeof value === "string" ? value : asPython(value));
      return text.includes("\ufdd0") ? text : mark(text, () => line);
    });
    // Without `safe`, a file named like HTML or JSON would have its values escaped.
    return `${printed}|safe`;
  }

  function statement(code: string, line: number): string {
    if (TAKES_VALUES.test(code)) noteMissing(code.replace(TAKES_VALUES, "").replace(INCLUDE_OPTIONS, ""), line);
    const want = (names: unknown): unknown => {
      for (const name of [names].flat()) if (typeof name === "string" && !wanted.has(name)) wanted.set(name, line);
      return names;
    };
    return code.replace(INCLUDE, (_, keyword, names) => `${keyword} ${hooked(names, want)} `);
  }

  function noteMissing(code: string, line: number): void {
    const absent = HAS_DEFAULT.test(code) ? [] : namesIn(code).filter(isAbsent);
    for (const name of absent) if (!job.missing.has(name)) job.missing.set(name, line);
  }

  const environment = Object.assign(new Environment(), { undefinedBehavior: "chainable", fuel: MOST_STEPS });
  environment.enablePyCompat();
  environment.addFilter("leaktight", (value: unknown, index: number) => hooks[index]?.(value));
  try {
    environment.addTemplate(MAIN, instrument(main));
    // The engine has no loader, so it renders again whenever it has asked for a new file.
    for (let loaded = 0; ; loaded = wanted.size) {
      try {
        const text = environment.renderTemplate(MAIN, job.variables);
        if (wanted.size === loaded) return text;
      } catch (error) {
        if (wanted.size === loaded) throw error;
      }
      for (const [name, line] of [...wanted].slice(loaded)) {
        const text = job.load(name);
        if (text !== undefined) environment.addTemplate(name, instrument(text, line));
      }
    }
  } catch (error) {
    if (error instanceof LeaktightError) throw error;
    const [message = ""] = messageOf(error).split("\n", 1);
    const [, file = MAIN, line = "1"] = / \(in (.*):(\d+)\)$/.exec(message) ?? [];
    if (file === MAIN) throw job.fault(Number(line), reasonOf(message, ""));
    throw job.fault(wanted.get(file) ?? 1, reasonOf(message, ` in line ${line} of ${file}`));
  } finally {
    // After a trap the environment is still in use, and cannot be freed.
    try {
      environment.free();
    } catch {}
  }
}

/** The engine's messages can quote the template and its values, so only their kind and names are passed on. */
function reasonOf(message: string, where: string): string {
  const kind = /^(?:unknown \w+: \w+ \w+ is unknown|[a-z ]+(?=:| \(in ))/.exec(message)?.[0];
  if (!kind || /fuel/.test(kind)) return TOO_MUCH_WORK;
  return kind === "template not found"
    ? `A file that it includes${where} is not beside it or in a folder above. Check the name.`
    : `Jinja reports "${kind}"${where}. Correct it, or scan the rendered text.`;
}

/** Jinja prints values as Python does. */
function asPython(value: unknown): string {
  if (value === undefined || value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(asPython).join(", ")}]`;
  if (value instanceof Map) return `{${[...value].map((pair) => pair.map(asPython).join(": ")).join(", ")}}`;
  if (typeof value !== "string") return String(value);
  const quoted = JSON.stringify(value);
  return /^[^"]*'[^"]*$/.test(value)
    ? quoted
    : `'${quoted.slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}
