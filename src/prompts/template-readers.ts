import { LeaktightError } from "../core/error.js";
import type { Span } from "../core/evidence.js";
import { type Entry, examplesIn, type Notify, systemOf, type Template } from "./entry.js";
import { bodyEntries, type FrontMatter, findFrontMatter } from "./front-matter.js";
import { parseYamlTrees } from "./parse-yaml.js";
import type { SourceText } from "./source-text.js";
import { RENDERED_ROLE, type Variables } from "./templates/engine.js";
import { type Tree, textAt, toVariable, valueAt, verbatim } from "./tree.js";

/** A role alone on its line, perhaps with attributes. A loop over the history has a variable in its place. */
export const PROMPTY_ROLE =
  /^[ \t]*(?:#[ \t]*)?(system|developer|user|assistant|\{\{[\w. ]*role *\}\})(?:\[[^\]\n]*\])?[ \t]*:[ \t]*$/gim;
/** A role helper, or what ends a message without naming the next role. */
export const DOTPROMPT_ROLE = /(?<!\\)\{\{~?\s*(?:#?role\s+["']?([\w.]+)["']?|\/role|history)\s*~?\}\}/g;
/** One that is never closed matches to the end, so that a search takes linear time. */
const JINJA_COMMENT = /\{#[\s\S]*?(?:(#\})|$)/g;
const HANDLEBARS_COMMENT = /\{\{~?!(?:--[\s\S]*?(?:--~?(?=\}\})|$)|[\s\S]*?)(?:(\}\})|$)/g;
const BLOCK_OPENING = /^\s*(?:\{%-?\s*(?:for|if)\b[^%]*%\}|\{\{~?#(?:each|if|unless)\b[^}]*\}\})\s*$/;
/** Anything that takes an engine: all but plain variables and fixed roles. */
const LOGIC = /\{%|#\}|\\\{\{|\{\{(?!\s*(?:[\p{L}_][\p{L}\p{N}_.-]*|#?role\s+["']\w+["']|\/role)\s*\}\})/u;
/** Tags that ordinary text does not hold. A block must also be closed, or it is more likely being talked about. */
const SIGNS = [
  [
    "jinja",
    /\{%[-+]?\s*(?:end(?:if|for|macro|block|raw|set|with|filter)\s*[-+]?%\}|(?:include|extends|import|from)\s+["']|set\s+\w+\s*=)/,
  ],
  ["handlebars", /\{\{~?\s*(?:\/(?:if|unless|each|with)\s*~?\}\}|>\s*[\w"'])/],
] as const;

export function readPrompty(source: SourceText, notify: Notify): Entry[] {
  const matter = findFrontMatter(source, true);
  const settings = settingsOf(matter);
  const format = settings && valueAt(settings, "template");
  const syntax = format && /mustache/i.test(JSON.stringify(toVariable(format))) ? "handlebars" : "jinja";
  // Prompty gives text before the first role to the system.
  const systemRanges = (text: string): Span[] => rangesOf(text, PROMPTY_ROLE, "system");
  const start = matter?.end ?? 0;
  const body = withoutComments(source.text.slice(start), JINJA_COMMENT);
  const template = { syntax, defaults: promptyDefaults(settings), systemRanges } as const;
  return withExamples(chatEntries(source, matter, systemRanges(body), notify, template), body, PROMPTY_ROLE);
}

export function readDotprompt(source: SourceText, notify: Notify): Entry[] {
  const matter = findFrontMatter(source, true);
  const body = withoutComments(source.text.slice(matter?.end ?? 0), HANDLEBARS_COMMENT);
  // With neither settings nor roles, all of it is the prompt.
  const first = !matter && body.search(DOTPROMPT_ROLE) < 0 ? "system" : "user";
  if (first === "system" && !/\{\{~?[#>!]/.test(source.text)) {
    return bodyEntries([verbatim(source, 0, source.text.length)], undefined, notify);
  }
  const settings = settingsOf(matter);
  const input = settings && valueAt(settings, "input");
  const given = input && valueAt(input, "default");
  const defaults = given?.kind === "mapping" ? (toVariable(given) as Variables) : {};
  const written: Span[] = rangesOf(body, DOTPROMPT_ROLE, first);
  // A partial or a variable may name the role.
  const isDoubtful = written.length === 0 && /\{\{~?\s*(?:#?>|#?role\s+[^"'\s])/.test(body);
  if (isDoubtful) written.push({ start: 0, end: body.length });
  const systemRanges = (text: string): Span[] => rangesOf(text, RENDERED_ROLE, first);
  const template = { syntax: "handlebars", defaults, isDoubtful, systemRanges } as const;
  return withExamples(chatEntries(source, matter, written, notify, template), body, DOTPROMPT_ROLE);
}

/** Turns with logic in them replay the app's history, and are no examples. */
function withExamples(entries: Entry[], body: string, marker: RegExp): Entry[] {
  const turns = turnsOf(body, marker, "").map(({ role, start, end }) => ({ role, text: body.slice(start, end) }));
  const examples = examplesIn(turns.filter(({ role, text }) => /^\w+$/.test(role) && !LOGIC.test(text)));
  return entries.map((entry) => ({ ...entry, fields: { ...entry.fields, ...examples } }));
}

/** For a file that is one template from top to bottom. It may turn out to hold only macros for others. */
export function asTemplate(entries: Entry[], syntax: Template["syntax"]): Entry[] {
  return entries.map((entry) =>
    LOGIC.test(systemOf(entry)) ? { ...entry, template: { syntax, isDoubtful: true } } : entry,
  );
}

/** The template that a prompt of any other format shows itself to be. */
export function templateIn(text: string): Template | undefined {
  const syntax = SIGNS.find(([, sign]) => sign.test(text))?.[0];
  return syntax && { syntax };
}

function chatEntries(
  source: SourceText,
  matter: FrontMatter | undefined,
  written: Span[],
  notify: Notify,
  { systemRanges, ...template }: Template & { systemRanges(text: string): Span[] },
): Entry[] {
  const start = matter?.end ?? 0;
  const ranges = written.map(({ start: from, end: to }): Span => {
    const lines = source.text.slice(start + from, start + to).split("\n");
    // A block that opens just before the next role wraps that message, not this one.
    const isLast = start + to === source.text.length;
    const last = lines.findLastIndex((line) => line.trim() && (isLast || !BLOCK_OPENING.test(line)));
    return { start: start + from, end: start + from + lines.slice(0, last + 1).join("\n").length };
  });
  const segments = ranges.map((range) => verbatim(source, range.start, range.end));
  const entries = bodyEntries(segments, matter, notify);
  if (!LOGIC.test(source.text.slice(start)) && Object.keys(template.defaults ?? {}).length === 0) return entries;
  const end = ranges.at(-1)?.end ?? start;
  const lastSystemEnd = end + (source.match(/\s*\{\{~?\s*\/role\s*~?\}\}/y, end)?.[0].length ?? 0);
  return entries.map((entry) => ({
    ...entry,
    template: { ...template, body: { source, start, lastSystemEnd, systemRanges } },
  }));
}

/** Where the system messages lie. `first` is the role of the text before any marker. */
function rangesOf(text: string, marker: RegExp, first: string): Span[] {
  return turnsOf(text, marker, first).filter(({ role }) => role === "system" || role === "developer");
}

function turnsOf(text: string, marker: RegExp, first: string): (Span & { role: string })[] {
  const turns: (Span & { role: string })[] = [];
  let [start, role] = [0, first];
  for (const match of [...text.matchAll(marker), undefined]) {
    const end = match?.index ?? text.length;
    turns.push({ role, start, end });
    [start, role] = [end + (match?.[0].length ?? 0), match?.[1]?.toLowerCase() ?? ""];
  }
  return turns;
}

/** A role inside a comment is not one. Offsets are kept. */
function withoutComments(text: string, comment: RegExp): string {
  return text.replace(comment, (found, closed) => (closed ? "_".repeat(found.length) : found));
}

/** Front matter that is not YAML is reported where its fields are read. */
function settingsOf(matter: FrontMatter | undefined): Tree | undefined {
  try {
    return matter && parseYamlTrees(matter.yaml)[0];
  } catch (error) {
    if (error instanceof LeaktightError) return undefined;
    throw error;
  }
}

/** Inputs are a mapping by name or a list. A default such as `${env:KEY}` points elsewhere, and is not followed. */
function promptyDefaults(settings: Tree | undefined): Variables {
  const inputs = settings && valueAt(settings, "inputs");
  const listed =
    inputs?.kind === "list" ? inputs.items.map((value) => ({ key: textAt(value, "name") ?? "", value })) : [];
  const pairs = (inputs?.kind === "mapping" ? inputs.fields : listed).flatMap(({ key, value }) => {
    const given = valueAt(value, "default");
    return given && !(given.kind === "scalar" && /^\$\{\w+:/.test(given.text)) ? [[key, toVariable(given)]] : [];
  });
  return Object.fromEntries(pairs);
}
