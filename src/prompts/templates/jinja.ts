import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Environment, initSync } from "minijinja-js/dist/web/minijinja_js.js";
import { LeaktightError } from "../../core/error.js";
import {
  bounded,
  type RenderInput,
  type Rendering,
  TemplateError,
  TOO_MUCH_WORK,
  takeMarks,
  withMarks,
} from "./engine.js";

const MAIN = "\0";
const MOST_STEPS = 2_000_000;
const UNDEFINED = "\ufdd5";
const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
/** A tag that is never closed matches to the end, so that a search takes linear time. */
const TAG = new RegExp(
  [
    String.raw`\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:endraw\s*[-+]?%\}|$)`,
    String.raw`\{#.*?(?:#\}|$)`,
    String.raw`(\{\{[-+]?)((?:${STRING}|.)*?)([-+]?\}\}|$)`,
    String.raw`(\{%[-+]?)((?:${STRING}|.)*?)([-+]?%\}|$)`,
  ].join("|"),
  "gs",
);
const PATH = /^\s*[\p{L}_][\p{L}\p{N}_.-]*\s*$/u;
const INCLUDE = new RegExp(
  String.raw`^(\s*(?:include|extends|import|from)\b)((?:${STRING}|[^"'])+?)(?=\s(?:ignore missing|with(?:out)? context|as|import)\b|$)`,
);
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
export function renderJinja(input: RenderInput): Rendering {
  const plain = new JinjaRun(input, false);
  const text = plain.render();
  // Marks can change what a filter or a comparison sees, so they count only if the text comes out the same.
  let marked: Pick<Rendering, "text" | "marks"> | undefined;
  try {
    marked = takeMarks(new JinjaRun(input, true).render());
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
  }
  const { unfilled, missing } = plain;
  return { text, marks: marked?.text === text ? marked.marks : [[0, 1]], unfilled, missing };
}

class JinjaRun {
  readonly unfilled = new Set<string>();
  readonly missing = new Map<string, number>();
  readonly #input: RenderInput;
  readonly #isMarked: boolean;
  readonly #locals = new Set(KEYWORDS);
  /** What each `{{ }}` prints in place of its value, and if its value is not defined. */
  readonly #outputs: { line: number; typed?: string; hole?: string }[] = [];
  /** Each file that was asked for, with the line of the main template that led to it. */
  readonly #wanted = new Map<string, number>();

  constructor(input: RenderInput, isMarked: boolean) {
    this.#input = input;
    this.#isMarked = isMarked;
  }

  render(): string {
    const environment = new Environment();
    environment.enablePyCompat();
    environment.undefinedBehavior = "chainable";
    environment.fuel = MOST_STEPS;
    environment.addFilter("leaktight_print", (value: unknown, index: number) => this.#print(value, index));
    environment.addFilter("leaktight_include", (names: unknown, line: number) => {
      for (const name of [names].flat())
        if (typeof name === "string" && !this.#wanted.has(name)) this.#wanted.set(name, line);
      return names;
    });
    try {
      environment.addTemplate(MAIN, this.#instrument(this.#input.template));
      // The engine has no loader, so it renders again whenever it has asked for a new file.
      for (let loaded = 0; ; ) {
        try {
          const text = environment.renderTemplate(MAIN, this.#input.variables);
          if (this.#wanted.size === loaded) return bounded(text);
        } catch (error) {
          if (this.#wanted.size === loaded) throw error;
        }
        for (const [name, line] of [...this.#wanted].slice(loaded)) {
          const text = this.#input.load(name);
          if (text !== undefined) environment.addTemplate(name, this.#instrument(text, line));
        }
        loaded = this.#wanted.size;
      }
    } catch (error) {
      throw error instanceof LeaktightError ? error : this.#explain(error);
    } finally {
      // After a trap the environment is still in use, and cannot be freed.
      try {
        environment.free();
      } catch {}
    }
  }

  /** Passes what each tag prints or includes through one of our filters. No line is added or lost. */
  #instrument(template: string, includedAt?: number): string {
    const tags = [...template.matchAll(TAG)];
    for (const { 5: statement = "" } of tags) {
      const bound = /^\s*with\b/.test(statement)
        ? statement.match(/\w+(?=\s*=(?!=))/g)
        : BINDS.exec(statement)?.slice(1);
      for (const name of bound?.join(" ").match(/[\p{L}\p{N}_]+/gu) ?? []) this.#locals.add(name);
    }
    let [result, copied, line] = ["", 0, 1];
    const copy = (end: number): void => {
      const text = template.slice(copied, end);
      result += this.#isMarked ? withMarks(text, (row) => includedAt ?? line + row) : text;
      line += text.split("\n").length - 1;
    };
    for (const match of tags) {
      const [tag, opening, expression = "", closing, start, statement = "", end] = match;
      copy(match.index);
      const place = includedAt ?? line;
      if (opening && closing) result += `${opening} ${this.#output(tag, expression, place)} ${closing}`;
      else if (start && end) result += start + this.#statement(statement, place) + end;
      else result += tag;
      line += tag.split("\n").length - 1;
      copied = match.index + tag.length;
    }
    copy(template.length);
    return result;
  }

  #output(tag: string, expression: string, line: number): string {
    const names = this.#namesIn(expression);
    const typed = PATH.test(expression) && names.length > 0 ? this.#input.typed(expression.trim()) : undefined;
    const hasDefault = HAS_DEFAULT.test(expression);
    const chooses = /\b(?:if|or|and|is)\b/.test(expression.replace(new RegExp(STRING, "gs"), ""));
    if (chooses && !hasDefault) this.#noteMissing(names, line);
    const isSettled = typed !== undefined || (names.some(this.#isAbsent) && !hasDefault && !chooses);
    const index = this.#outputs.push({ line, typed, hole: names.length > 0 && !chooses ? tag : undefined }) - 1;
    const value = isSettled ? `"${UNDEFINED}"${expression.replace(/[^\n]/g, "")}` : expression;
    // Without `safe`, a file named like HTML or JSON would have its values escaped.
    return `(${value})|default("${UNDEFINED}")|leaktight_print(${index})|safe`;
  }

  #statement(statement: string, line: number): string {
    if (TAKES_VALUES.test(statement) && !HAS_DEFAULT.test(statement)) {
      const code = statement.replace(TAKES_VALUES, "").replace(/\b(?:ignore missing|with(?:out)? context)\b/g, "");
      this.#noteMissing(this.#namesIn(code), line);
    }
    return statement.replace(INCLUDE, `$1 ($2)|leaktight_include(${line}) `);
  }

  #namesIn(code: string): string[] {
    return (code.replace(new RegExp(STRING, "gs"), "0").match(VARIABLE) ?? []).filter(
      (name) => !this.#locals.has(name),
    );
  }

  readonly #isAbsent = (name: string): boolean => !Object.hasOwn(this.#input.variables, name);

  #noteMissing(names: readonly string[], line: number): void {
    for (const name of names.filter(this.#isAbsent)) if (!this.missing.has(name)) this.missing.set(name, line);
  }

  #print(value: unknown, index: number): string {
    const { line = 1, typed, hole } = this.#outputs[index] ?? {};
    if (value === UNDEFINED && typed === undefined && hole) this.unfilled.add(hole);
    const text = typed ?? (value === UNDEFINED ? (hole ?? "") : typeof value === "string" ? value : asPython(value));
    return this.#isMarked && !text.includes("\ufdd0") ? withMarks(text, () => line) : text;
  }

  /** The engine's messages can quote the template and its values, so only their kind and names are passed on. */
  #explain(error: unknown): TemplateError {
    const [first = ""] = String(error instanceof Error ? error.message : error).split("\n", 1);
    const [, file = MAIN, line = "1"] = / \(in (.*):(\d+)\)$/.exec(first) ?? [];
    const place = file === MAIN ? Number(line) : (this.#wanted.get(file) ?? 1);
    const where = file === MAIN ? "" : ` in line ${line} of ${file}`;
    if (first.startsWith("template not found")) {
      return new TemplateError(
        place,
        `A file that it includes${where} is not beside it or in a folder above. Check the name.`,
      );
    }
    const kind = /^(?:unknown \w+: \w+ \w+ is unknown|[a-z ]+(?=:| \(in ))/.exec(first)?.[0];
    if (!kind || /fuel/.test(kind)) return new TemplateError(place, TOO_MUCH_WORK);
    return new TemplateError(place, `Jinja reports "${kind}"${where}. Correct it, or scan the rendered text.`);
  }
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
