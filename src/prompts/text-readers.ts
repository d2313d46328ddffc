import { LeaktightError } from "../core/error.js";
import type { Span } from "../core/policy.js";
import { type Entry, examplesIn, type Notify, type PromptFields, systemOf, type Template } from "./entry.js";
import { parseYamlTrees } from "./parse-yaml.js";
import { intendedKey, isOurKey, KEYS, readFields } from "./read-fields.js";
import { BLANK_OR_COMMENT, inputError, SourceText } from "./source-text.js";
import { RENDERED_ROLE, type Variables } from "./templates/engine.js";
import { fieldsOf, type Segment, type Tree, textAt, toVariable, valueAt, verbatim } from "./tree.js";

interface FrontMatter {
  yaml: SourceText;
  /** Where the text after it starts. */
  end: number;
  /** The keys at the margin that are ours or nearly so. Found without parsing, since the YAML may be broken. */
  ourKeys: string[];
}

/** A template that holds a whole chat. */
interface Chat extends Pick<Template, "syntax" | "defaults"> {
  /** The text after the front matter, with its comments blanked. */
  body: string;
  /** What starts a message in the file, and in the rendered text. */
  marker: RegExp;
  renderedMarker: RegExp;
  /** The role of the text before any marker. */
  first: string;
}

const OPENING = /[ \t]*---[ \t]*\n/y;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
const KEY = /^["']?([\w-]+)["']?[ \t]*:(?=\s|$)/;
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

export function readMarkdown(source: SourceText, notify: Notify): Entry[] {
  const matter = findFrontMatter(source, false);
  return bodyEntries([verbatim(source, matter?.end ?? 0, source.text.length)], matter, notify);
}

/** Plain text has no front matter of its own, so only ours is taken for it. */
export function readPlainText(source: SourceText, notify: Notify): Entry[] {
  const hasOurs = source.text.match(/^---\s*$/gm)?.[1] && findFrontMatter(source, false)?.ourKeys.length;
  return hasOurs
    ? readMarkdown(source, notify)
    : bodyEntries([verbatim(source, 0, source.text.length)], undefined, notify);
}

/** For a file that is one template from top to bottom. It may turn out to hold only macros for others. */
export function readTemplate(syntax: Template["syntax"], source: SourceText, notify: Notify): Entry[] {
  const template = { syntax, isDoubtful: true };
  return readPlainText(source, notify).map((entry) => (LOGIC.test(systemOf(entry)) ? { ...entry, template } : entry));
}

/** The template that a prompt of any other format shows itself to be. */
export function templateIn(text: string): Template | undefined {
  const syntax = SIGNS.find(([, sign]) => sign.test(text))?.[0];
  return syntax && { syntax };
}

export function readPrompty(source: SourceText, notify: Notify): Entry[] {
  const matter = findFrontMatter(source, true);
  const settings = settingsOf(matter);
  const [format, inputs] = [valueAt(settings, "template"), valueAt(settings, "inputs")];
  // Inputs are a mapping by name or a list. A default such as `${env:KEY}` points elsewhere, and is not followed.
  const defaults = fieldsOf(inputs).flatMap(({ key, value }) => {
    const [name, given] = [inputs?.kind === "list" ? textAt(value, "name") : key, valueAt(value, "default")];
    return given && !/^\$\{\w+:/.test(textAt(value, "default") ?? "") ? [[name, toVariable(given)]] : [];
  });
  return readChat(source, matter, notify, {
    syntax: format && /mustache/i.test(JSON.stringify(toVariable(format))) ? "handlebars" : "jinja",
    defaults: Object.fromEntries(defaults),
    body: withoutComments(source.text.slice(matter?.end), JINJA_COMMENT),
    marker: PROMPTY_ROLE,
    renderedMarker: PROMPTY_ROLE,
    first: "system",
  });
}

export function readDotprompt(source: SourceText, notify: Notify): Entry[] {
  const matter = findFrontMatter(source, true);
  const body = withoutComments(source.text.slice(matter?.end), HANDLEBARS_COMMENT);
  // With neither settings nor roles, all of it is the prompt.
  const first = !matter && body.search(DOTPROMPT_ROLE) < 0 ? "system" : "user";
  if (first === "system" && !/\{\{~?[#>!]/.test(source.text)) return readMarkdown(source, notify);
  const given = valueAt(valueAt(settingsOf(matter), "input"), "default");
  const defaults = given?.kind === "mapping" ? (toVariable(given) as Variables) : {};
  const markers = { marker: DOTPROMPT_ROLE, renderedMarker: RENDERED_ROLE };
  return readChat(source, matter, notify, { syntax: "handlebars", defaults, body, first, ...markers });
}

function readChat(source: SourceText, matter: FrontMatter | undefined, notify: Notify, chat: Chat): Entry[] {
  const { syntax, defaults = {}, body, first } = chat;
  const start = matter?.end ?? 0;
  const turns = turnsOf(body, chat.marker, first);
  // A partial or a variable may name the role.
  const isDoubtful = !turns.some(isSystem) && /\{\{~?\s*(?:#?>|#?role\s+[^"'\s])/.test(body);
  let end = start;
  const segments = (isDoubtful ? [{ start: 0, end: body.length }] : turns.filter(isSystem)).map((turn) => {
    const lines = source.text.slice(start + turn.start, start + turn.end).split("\n");
    // A block that opens just before the next role wraps that message, not this one.
    const last = lines.findLastIndex((line) => line.trim() && (turn.end === body.length || !BLOCK_OPENING.test(line)));
    end = start + turn.start + lines.slice(0, last + 1).join("\n").length;
    return verbatim(source, start + turn.start, end);
  });
  const afterSystem = source.text.slice(end).replace(/^\s*\{\{~?\s*\/role\s*~?\}\}/, "").length;
  const systemRanges = (text: string): Span[] => turnsOf(text, chat.renderedMarker, first).filter(isSystem);
  const needsEngine = LOGIC.test(source.text.slice(start)) || Object.keys(defaults).length > 0;
  const template = { syntax, defaults, isDoubtful, body: { source, start, afterSystem, systemRanges } };
  // Turns with logic in them replay the app's history, and are no examples.
  const examples = examplesIn(turns.slice(1).filter(({ role, text }) => /^\w+$/.test(role) && !LOGIC.test(text)));
  return bodyEntries(segments, matter, notify).map((entry) => {
    return { ...entry, fields: { ...entry.fields, ...examples }, template: needsEngine ? template : undefined };
  });
}

function isSystem({ role }: { role: string }): boolean {
  return role === "system" || role === "developer";
}

function turnsOf(whole: string, marker: RegExp, first: string): (Span & { role: string; text: string })[] {
  const markers = [...whole.matchAll(marker)];
  return [undefined, ...markers].map((match, index) => {
    const [start, end] = [match ? match.index + match[0].length : 0, markers[index]?.index ?? whole.length];
    return { role: match ? (match[1]?.toLowerCase() ?? "") : first, start, end, text: whole.slice(start, end) };
  });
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

/** `afterComments` lets `#` lines, such as a licence, come first. In Markdown they would be headings. */
function findFrontMatter(source: SourceText, afterComments: boolean): FrontMatter | undefined {
  const offset = source.skipLines(0, afterComments ? BLANK_OR_COMMENT : /^\s*$/);
  const opening = source.match(OPENING, offset);
  if (!opening) return undefined;
  const start = offset + opening[0].length;
  const first = source.text.slice(source.skipLines(start, BLANK_OR_COMMENT));
  const closing = CLOSING.exec(source.text.slice(start));
  // Otherwise the dashes are a rule above ordinary text.
  if (!KEY.test(first.trimStart()) && closing?.index !== 0) return undefined;
  if (!closing) throw inputError(source.placeOf(offset), "The front matter is not closed. End it with a line of ---.");
  const yaml = new SourceText(source.file, source.text.slice(start, start + closing.index), source.placeOf(start).line);
  const keys = yaml.text.split("\n").flatMap((line) => KEY.exec(line)?.[1] ?? []);
  const ourKeys = keys.filter((key) => isOurKey(key) || intendedKey(key));
  return { yaml, end: start + closing.index + closing[0].length, ourKeys };
}

/** The one prompt of a file that is front matter and a body, if the body has any. */
function bodyEntries(segments: Segment[], matter: FrontMatter | undefined, notify: Notify): Entry[] {
  const filled = segments.filter(({ text }) => text);
  const [first] = filled;
  if (!first && !matter?.yaml.text.match(/^(?:secrets|system)/im)) return [];
  const fields = matter ? readFrontMatter(matter, notify) : {};
  if (first) return [{ file: first.file, line: first.line, segments: filled, fields }];
  if (!matter || !fields.secrets) return [];
  throw inputError(matter.yaml.placeOf(0), "There are secrets here but no system prompt. Write it below them.");
}

function readFrontMatter(matter: FrontMatter, notify: Notify): PromptFields {
  try {
    const [tree] = parseYamlTrees(matter.yaml);
    if (tree?.kind !== "mapping") return {};
    const system = valueAt(tree, ...KEYS.system);
    if (system) throw inputError(system, "The system prompt belongs below the front matter. Move it there.");
    return readFields(tree, notify);
  } catch (error) {
    // Other tools put up with settings that are not quite YAML, or that list tools in their own way.
    if (!(error instanceof LeaktightError) || matter.ourKeys.some((key) => key !== "tools")) throw error;
    notify(`${error.message} The front matter is ignored.`);
    return {};
  }
}
