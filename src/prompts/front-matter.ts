import { LeaktightError } from "../core/error.js";
import type { Entry, Notify, PromptFields } from "./entry.js";
import { parseYamlTrees } from "./parse-yaml.js";
import { intendedKey, isOurKey, KEYS, readFields } from "./read-fields.js";
import { inputError, SourceText } from "./source-text.js";
import { type Segment, valueAt } from "./tree.js";

export interface FrontMatter {
  yaml: SourceText;
  /** Where the text after it starts. */
  end: number;
}

export const BLANK_OR_COMMENT = /^\s*(?:#|$)/;
const OPENING = /[ \t]*---[ \t]*\n/y;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
const KEY = /^["']?([\w-]+)["']?[ \t]*:(?=\s|$)/;

/** `afterComments` lets `#` lines, such as a licence, come first. In Markdown they would be headings. */
export function findFrontMatter(source: SourceText, afterComments: boolean): FrontMatter | undefined {
  const offset = skipLines(source, 0, afterComments ? BLANK_OR_COMMENT : /^\s*$/);
  const opening = source.match(OPENING, offset);
  if (!opening) return undefined;
  const start = offset + opening[0].length;
  const first = source.text.slice(skipLines(source, start, BLANK_OR_COMMENT));
  const closing = CLOSING.exec(source.text.slice(start));
  // Otherwise the dashes are a rule above ordinary text.
  if (!KEY.test(first.trimStart()) && closing?.index !== 0) return undefined;
  if (!closing) throw inputError(source.placeOf(offset), "The front matter is not closed. End it with a line of ---.");
  const yaml = new SourceText(source.file, source.text.slice(start, start + closing.index), source.placeOf(start).line);
  return { yaml, end: start + closing.index + closing[0].length };
}

/** The keys at the margin that are ours or nearly so. Found without parsing, since the YAML may be broken. */
export function ourKeysIn({ yaml }: FrontMatter): string[] {
  const keys = yaml.text.split("\n").flatMap((line) => KEY.exec(line)?.[1] ?? []);
  return keys.filter((key) => isOurKey(key) || intendedKey(key));
}

/** The one prompt of a file that is front matter and a body, if the body has any. */
export function bodyEntries(segments: Segment[], matter: FrontMatter | undefined, notify: Notify): Entry[] {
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
    if (!(error instanceof LeaktightError) || ourKeysIn(matter).some((key) => key !== "tools")) throw error;
    notify(`${error.message} The front matter is ignored.`);
    return {};
  }
}

export function skipLines(source: SourceText, from: number, pattern: RegExp): number {
  let offset = from;
  while (offset < source.text.length && pattern.test(source.text.slice(offset, source.lineEnd(offset)))) {
    offset = source.lineEnd(offset) + 1;
  }
  return offset;
}
