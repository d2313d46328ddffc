import { LeaktightError } from "../core/error.js";
import { parseJson } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { escapeRegExp } from "../core/mask.js";
import { type LineMark, type Prompt, withTextsChanged } from "../core/policy.js";
import { marksOf, sourceOf } from "../core/source-lines.js";
import type { Notify } from "./entry.js";
import type { Variables } from "./templates/engine.js";
import { applyEdits, type Edit, shiftMarks } from "./tree.js";

interface Filled {
  system: string;
  marks: LineMark[];
  /** As `findVariables` gives them. */
  unfilled: string[];
}

/** Renders a prompt's template, with `system` as its text. */
export type Render = (system: string, variables: Variables, notify: Notify) => Filled;

/** A prompt as its file has it, before its variables are filled. */
export interface WrittenPrompt extends Prompt {
  /** The variables that stand for the holes of a string in source code. A brace or a `$` beside one is text. */
  holes?: readonly string[];
  render?: Render;
}

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.-]{0,99}`;

/** Every part stops at the next opening brace or after a bounded length, so that a search takes linear time. */
const CONSTRUCT = new RegExp(
  [
    String.raw`\{\{\{[^{}"]+\}\}\}`,
    // Python's format strings double the braces of JSON examples, which then start with a key.
    String.raw`\{\{(?!\s*["']?[\w -]{0,99}["']?\s*:[\s"'\d[])(?!\s*\}\})[^{}]+\}\}`,
    String.raw`\{%(?:[^{%]|%(?!\})|\{(?!%)){1,2000}%\}`,
    String.raw`\{#[^{}]+#\}`,
    String.raw`\$\{[\p{L}_][^{}\n]*\}`,
    // After a backslash and a word, braces belong to LaTeX or a regular expression.
    String.raw`\{(?<!\\[A-Za-z]{1,20}\{)${NAME}(?:\[\w+\])?(?:![rsa])?(?::[<>^,.\d]{1,8}[a-z%]?)?\}`,
  ].join("|"),
  "gu",
);
/** A construct that only inserts a value. Go templates put a dot before the name, and Semantic Kernel a dollar. */
const PLAIN_VARIABLE = new RegExp(String.raw`^\$?\{+(?:~|-\s)?\s*[.$]?(${NAME})\s*[~-]?\}+$`, "u");

/** The distinct template constructs of a text, exactly as written and in order of appearance. */
export function findVariables(text: string): string[] {
  return [...new Set(text.match(CONSTRUCT))];
}

/** Renders a template, or else fills plain variables in one pass. Either way a value is never read as a template. */
export function fillVariables(
  { holes, render, ...prompt }: WrittenPrompt,
  values: Variables,
  notify: Notify = () => undefined,
): { prompt: Prompt; unfilled: string[] } {
  if (prompt.source?.sourceLines) return { prompt, unfilled: [] };
  const { system, marks, unfilled } = render?.(prompt.system, values, notify) ?? fillPlain(prompt, holes ?? [], values);
  // A secret may well be written as the variable that carries it.
  const filled = withTextsChanged({ ...prompt, system }, (text) => fillText(text, values));
  const { source } = prompt;
  if (source) filled.source = { ...sourceOf(source.file, system, marks), ...(source.name && { name: source.name }) };
  return { prompt: filled, unfilled };
}

function fillText(text: string, values: Variables): string {
  return text.replace(CONSTRUCT, (construct) => textFor(construct, values) ?? construct);
}

/** The filled prompt, and beside it the template itself if some of its text was not rendered. A live app may take any branch. */
export function withEveryBranch(written: WrittenPrompt, values: Variables): Prompt[] {
  const { prompt } = fillVariables(written, values);
  return unrenderedText(written, prompt, values) ? [prompt, { id: prompt.id, system: written.system }] : [prompt];
}

/** The stretches between a template's tags that `rendered` lacks, with their variables filled. */
export function unrenderedText({ system, render }: WrittenPrompt, rendered: Prompt, values: Variables): string {
  if (!render) return "";
  const isVariable = (construct: string): boolean => (PLAIN_VARIABLE.exec(construct)?.[1] ?? "else") !== "else";
  return system
    .replace(CONSTRUCT, (construct) => (isVariable(construct) ? construct : "\0"))
    .split("\0")
    .filter((stretch) => !withoutVariables(stretch).every((text) => rendered.system.includes(text.trim())))
    .map((stretch) => fillText(stretch, values).trim())
    .join("\n");
}

export function withoutVariables(text: string): string[] {
  return text.split(CONSTRUCT);
}

function fillPlain(prompt: Prompt, holes: readonly string[], values: Variables): Filled {
  const { id, system } = prompt;
  const pieces = holes.length > 0 ? system.split(new RegExp(`(${holes.map(escapeRegExp).join("|")})`)) : [system];
  const [unfilled, fills] = [new Set<string>(), [] as Edit[]];
  let offset = 0;
  for (const piece of pieces) {
    for (const { 0: construct, index } of piece.matchAll(CONSTRUCT)) {
      const text = textFor(construct, values);
      if (text === undefined) unfilled.add(construct);
      else fills.push({ start: offset + index, end: offset + index + construct.length, text });
    }
    offset += piece.length;
  }
  if (fills.reduce((sum, { start, end, text }) => sum + text.length - (end - start), offset) > LIMITS.promptChars) {
    const limit = LIMITS.promptChars.toLocaleString("en-US");
    throw new LeaktightError("input", `Filled in, "${id}" is over ${limit} characters. Use shorter values.`);
  }
  return { system: applyEdits(system, fills), marks: shiftMarks(marksOf(prompt), fills), unfilled: [...unfilled] };
}

function textFor(construct: string, values: Variables): string | undefined {
  const name = PLAIN_VARIABLE.exec(construct)?.[1];
  const value = name === undefined ? undefined : lookUp(values, name);
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** `a.b` is a name of its own, or else a path. */
function lookUp(values: Variables, name: string): unknown {
  const own = (value: unknown, key: string): unknown =>
    typeof value === "object" && value && Object.hasOwn(value, key) ? (value as Variables)[key] : undefined;
  return own(values, name) ?? name.split(".").reduce(own, values);
}

/** The values as an engine takes them. A flag can only give text, so `false`, `18` and `["a"]` are read as JSON. */
export function templateValues(defaults: Variables, given: Variables, template: string): Variables {
  const parsed = (value: unknown): unknown => {
    if (typeof value !== "string" || !/^(?:[Tt]rue|[Ff]alse|-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?|[[{].*)$/s.test(value))
      return value;
    // A template that compares with "2" expects text.
    if (template.includes(`"${value}"`) || template.includes(`'${value}'`)) return value;
    return parseJson(value.replace(/^[TF]/, (letter) => letter.toLowerCase())) ?? value;
  };
  const withValue = (object: unknown, [key, ...rest]: string[], value: unknown): unknown => {
    if (key === undefined) return value;
    const fields = typeof object === "object" && object ? (object as Variables) : {};
    return { ...fields, [key]: withValue(lookUp(fields, key), rest, value) };
  };
  const set = (values: unknown, [name, value]: [string, unknown]): unknown =>
    withValue(values, name.split("."), parsed(value));
  return Object.entries(given).reduce(set, defaults) as Variables;
}
