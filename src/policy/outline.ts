import type { Span } from "../core/policy.js";
import { lineStarts } from "../core/source-lines.js";
import { matchesOf } from "../core/text/view.js";

/** A heading with all that stands under it, or a tag with all that it holds. */
export interface Region extends Span {
  kind: "section" | "tag";
  /** The heading's text without its marks, or the tag's name. */
  title: string;
  /** A `label` ends in a colon and has its line to itself. An `inline` one starts its line. */
  rank?: "heading" | "label" | "inline";
  /** What an opening tag says besides its name. */
  attributes?: string;
  /** The region without its heading or tags. */
  body: Span;
  /** Where the tag that encloses it ends, or else the text. */
  limit: number;
}

/** Levels 1 to 6 are Markdown's. The other kinds of heading rank below them, in this order. */
const [FRAMED, EMPHASISED, LABEL, INLINE_LABEL] = [7, 8, 9, 10];
const RANKS: Record<number, Region["rank"]> = { [LABEL]: "label", [INLINE_LABEL]: "inline" };
const LONGEST_HEADING = 120;
const TAG = /<(\/?)([\p{L}_][\p{L}\p{N}_:.-]{0,63})((?:\s[^<>]{0,500})?)>|\[(\/?)([\p{L}_][\p{L}\p{N}_ -]{0,63})\]/gu;
/** A key in JSON, with a string or with a list or object that holds no other. */
const FIELD = /"([\p{L}_][\p{L}\p{N}_ -]{0,63})"\s{0,8}:\s{0,8}("(?:[^"\\\n]|\\.){0,8000}"|\[[^[\]]*\]|\{[^{}]*\})/gu;
const FENCE = /^\s*(?:```|~~~)/;
const UNDERLINE = /^\s*(?:={3,}|-{3,})\s*$/;
const LIST_ITEM = /^\s*(?:[-*+•–]\s|[•·・]|\p{N}{1,3}[.)、）](?!\d)|[(（]\p{N}{1,3}[)）])\s*/u;
const EMPHASIS =
  /^(?:\d{1,2}\. )?(?:\*\*|__)[^*_]+(?:\*\*|__)[:：]?$|^(?:[一二三四五六七八九十]{1,3}、[^。]+|[■□◆◇▼][^.。:：]{1,40})$/;
const CAPITALS = /^(?![-*+•<]|.*(?:[\p{Ll}\p{Lo}]|[.!?]$|[:：=].)).*\p{Lu}{3}/u;
const LINE_LABEL =
  /^\s*(?:[-*+•] )?\**(?:([^:：.!?。"“<[【]{2,60})(?:\*\*)?(?::\**\s|：)|[[【]([^\]】]{2,60})[\]】](?!\())/;
const MARKS = /^[\s#*_=~[【-]+|[\s#*_=~\]】:：-]+$/gu;
const NUMBERING =
  /^(?:[^\p{L}\p{N}(（]|(?:\d{1,2}(?:\.\d{1,2})*[.)、]?\s|\d{1,2}[.、]|[IVX]{1,4}\.\s|[一二三四五六七八九十]{1,3}、))+/u;

/** A heading without its marks and its number. */
export function bareTitle(heading: string): string {
  return heading.replace(MARKS, "").replace(NUMBERING, "");
}

/** A title as words, so that `<internalNotes>`, `<internal_notes>` and "Internal notes" are alike. */
export function wordsOfTitle({ title }: Region): string {
  return title.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").replace(/(?<=\w)-(?=\w)/g, " ");
}

/** The sections and tags of a prompt, each before those inside it. */
export function outlineOf(text: string): Region[] {
  const tags = tagsOf(text);
  return [...sectionsOf(text, tags), ...fieldsOf(text), ...tags].sort((a, b) => a.start - b.start || b.end - a.end);
}

/** A closing tag pairs with the nearest opening one, so a tag that is only mentioned encloses nothing. */
function tagsOf(text: string): Region[] {
  const open = new Map<string, RegExpExecArray[]>();
  const tags: Region[] = [];
  for (const match of matchesOf(text, TAG)) {
    const title = match[2] ?? match[5] ?? "";
    const key = match[0].charAt(0) + title.toLowerCase();
    const namesakes = open.get(key) ?? [];
    open.set(key, namesakes);
    if (!(match[1] || match[4])) {
      if (!match[3]?.endsWith("/")) namesakes.push(match);
      continue;
    }
    const opening = namesakes.pop();
    if (!opening) continue;
    const body = { start: opening.index + opening[0].length, end: match.index };
    const end = match.index + match[0].length;
    tags.push({ kind: "tag", title, attributes: opening[3], start: opening.index, end, body, limit: end });
  }
  return tags.sort((a, b) => a.start - b.start);
}

function fieldsOf(text: string): Region[] {
  return matchesOf(text, FIELD).map(({ 0: field, 1: title = "", 2: value = "", index: start }) => {
    const end = start + field.length;
    const body = { start: end - value.length + 1, end: end - 1 };
    return { kind: "section", title, rank: "inline", start, end, body, limit: end };
  });
}

interface Heading {
  level: number;
  title: string;
  /** Where the body starts, counted from the start of the heading's line. */
  length: number;
}

function headingOf(text: string, next: string | undefined): Heading | undefined {
  const line = text.trim();
  const whole = (level: number, length = text.length): Heading | undefined => {
    const title = bareTitle(line);
    return /\p{L}/u.test(title) ? { level, title, length } : undefined;
  };
  if (line.length <= LONGEST_HEADING) {
    const hashes = /^#{1,6}(?=\s|[^#\w]|[A-Z][a-z])/.exec(line)?.[0].length;
    if (hashes) return whole(hashes);
    const isItem = LIST_ITEM.test(text);
    if (next && UNDERLINE.test(next) && !isItem && !/[.!?。>]$/.test(line)) {
      return whole(next.includes("=") ? 1 : 2, text.length + 1 + next.length);
    }
    if (/^(?:[=~-]{2,}.+[=~-]{2}|\*{3}.+\*{3}|\[[^[\]/"{][^[\]]*\]|【[^】]+】)[:：]?$/.test(line)) return whole(FRAMED);
    if (EMPHASIS.test(line) || CAPITALS.test(line)) return whole(EMPHASISED);
    if (/[:：]\**$/.test(line)) return whole(isItem ? INLINE_LABEL : LABEL);
  }
  const label = LINE_LABEL.exec(text);
  const title = bareTitle(label?.[1] ?? label?.[2] ?? "");
  return label && title ? { level: INLINE_LABEL, title, length: label[0].length } : undefined;
}

/** A section ends at the next heading of its level or above, or with its tag. A label covers only its own paragraph. */
function sectionsOf(text: string, tags: readonly Region[]): Region[] {
  const [lines, starts] = [text.split("\n"), lineStarts(text)];
  const sections: Region[] = [];
  const open: { section: Region; level: number; indent: number; depth: number }[] = [];
  const enclosing: Region[] = [];
  const close = (end: number, isOver: (top: (typeof open)[number]) => boolean): void => {
    for (let top = open.at(-1); top && isOver(top); top = open.at(-1)) {
      top.section.end = top.section.body.end = Math.max(top.section.body.start, Math.min(end, top.section.end));
      open.pop();
    }
  };
  let [nextTag, isFenced, follows] = [0, false, { end: 0, blank: false }];
  for (const [index, line] of lines.entries()) {
    const start = starts[index] ?? 0;
    const indent = line.search(/\S/);
    if (indent < 0) {
      follows.blank = true;
      continue;
    }
    while (enclosing.length > 0 && (enclosing.at(-1)?.body.end ?? 0) <= start + indent) enclosing.pop();
    for (let tag = tags[nextTag]; tag && tag.start < start; tag = tags[++nextTag]) {
      if (tag.body.end > start + indent) enclosing.push(tag);
    }
    const depth = enclosing.length;
    const isItem = LIST_ITEM.test(line);
    const { end, blank } = follows;
    close(end, (top) => top.depth > depth);
    if (!isFenced) {
      close(end, ({ level, indent: own, section, depth: ownDepth }) => {
        if (level < LABEL || ownDepth < depth || indent > own) return false;
        return level === INLINE_LABEL || (blank && !isItem && end > section.body.start);
      });
    }
    const isTagLine = tags[nextTag]?.start === start + indent;
    const heading = isFenced || isTagLine ? undefined : headingOf(line, lines[index + 1]);
    if (FENCE.test(line)) isFenced = !isFenced;
    follows = { end: start + line.length, blank: false };
    if (!heading) continue;
    const { level, title, length } = heading;
    if (level < INLINE_LABEL) close(end, (top) => top.depth === depth && top.level >= level);
    const limit = enclosing.at(-1)?.body.end ?? text.length;
    const body = { start: Math.min(start + length, limit), end: limit };
    const rank = RANKS[level] ?? "heading";
    const section: Region = { kind: "section", title, rank, start, end: limit, body, limit };
    sections.push(section);
    open.push({ section, level, indent, depth });
  }
  close(follows.end, () => true);
  return sections;
}
