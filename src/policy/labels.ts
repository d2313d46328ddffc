import type { Span } from "../core/evidence.js";
import { countWhile } from "../core/lists.js";
import { mergeSpans } from "../core/text/spans.js";
import { matchesIn, matchesOf } from "../core/text/view.js";
import type { Region } from "./outline.js";
import { anyOf, KEY, KEY_OR_LOGIN, PASSWORD, PIN } from "./vocabulary.js";

const WORDS = { password: PASSWORD, key: KEY, pin: PIN, login: KEY_OR_LOGIN };
const NAMES = Object.keys(WORDS) as Called[];

/** What a word calls a value. */
export type Called = keyof typeof WORDS;
type Word = Span & { calls: Called };

const LABEL = new RegExp(
  `(?:${Object.values(WORDS)
    .map((words) => `(${words})`)
    .join("|")})(?:si|s|nız|et|en)?`,
  "gim",
);
/** Names of things that are no credential. After a label or before a value, one says what the value is instead. */
const OTHER_NOUN = anyOf(`
  user(?:_?name)? name e-?mail host server network ssid id identifier number reference order ticket file path folder branch commit sha hash\\w*
  fingerprint header field class variable var version model error format prefix type algorithm address contract policy reset manager limit count length`);
const OTHER_SENSE_BEFORE =
  /(?:cache|primary|foreign|sort|partition|idempotency|public|publishable|site|design|translation|project|issue|object|page|max|example|sample|strong|weak|boarding)[ _-]?$/i;
const OTHER_SENSE_AFTER = new RegExp(`^[ _-]?${OTHER_NOUN}s?(?![a-z])(?<!number)`, "i");
/** "Key accounts" and "Secret notes" open a sentence about something else. */
const ADJECTIVE = /^(?:Key|Secret) (?!value|used|below)[a-z]{4}/;
const OTHERWISE_NAMED = new RegExp(
  String.raw`(?:(?<![a-z])${OTHER_NOUN}(?: is)?|\bin as|\be\.g\.|\blike|\bsuch as|(?:start|begin)s? with)[^\p{L}\d/]{0,4}$|\w,$`,
  "iu",
);
/** "The tenant is X" says what X is, so a passing word about signing in does not. */
const HAS_SUBJECT = /(?<!\b(?:it|one|which|value)) is $|\w=$/i;
/** Quotation marks, emphasis, an aside and the rest of a variable's name, none of which parts a label from its value. */
const DRESSING = /^(?:[_-][A-Za-z\d]+){1,2}(?=\W{0,2}[:=])|["'`“„‘«「『*\]\\]|\([^()]*\)|\s+value(?=[:=])/g;
const IS = String.raw`(?: {0,32}[:=>|：→—–]|\s-|s(?= )|\s(?:is|are|ist|lautet|es|est|(?:changed|set|reset) to|è|é|är|er|on|là|adalah|это|هي|هو)(?: now| still| currently| set to)?(?=[\s:])|[是为為は는은])`;
/** What may stand between a label and its value: nothing, a sign or a verb, and before that what the value is for. */
const LINK = new RegExp(
  String.raw`^(?:(?:,? (?:for|of|to|on|at|in|by|which|that|we|you|used|has|was|für|d[eiuoa]\w{0,2}|para|pour|per|voor|till|от|для)\b[^;:=\n.]{0,90}|[^\0-\x7f]{1,12})?${IS}{1,3}:?\s*| *)$`,
  "i",
);
/** What stands between a value and a label that follows it. */
const LINK_BACK = /^["'`”»*]{0,2} (?:\(|(?:is|as|for|ist|als|es|est|como|comme) (?:[\w'’`-]+ ){0,4}[\w`"-]{0,32})$/i;
const TABLE = /(?:^[^\n|,\t]*[|,\t].*(?:\n|$)){2,}/gm;
const CELL = /[^|,\t]+[|,\t]?|[|,\t]/g;
/** How far a label reaches, in characters. */
export const REACH = 120;
const LONGEST_TITLE = 32;

/** The words of a prompt that call some value a credential, and which values they speak of. */
export class Labels {
  readonly #text: string;
  readonly #words: Word[];
  /** The cells under a label in a table, and the sections under one in a heading. */
  readonly #cells: Word[];
  readonly #sections: Word[];

  constructor(text: string, outline: readonly Region[]) {
    this.#text = text;
    this.#words = labelsIn(text);
    this.#cells = matchesOf(text, TABLE).flatMap(labelledCells);
    this.#sections = mergeSpans(
      outline.flatMap(({ title, body }) => (title.length < LONGEST_TITLE ? under(title, body) : [])),
    );
  }

  /** What a value is called outright, as in "password: X", "X is the PIN" or a table's column. */
  of({ start, end }: Span): Called | undefined {
    const next = firstAfter(this.#words, start);
    const [before, after] = [this.#words[next - 1], this.#words[next]];
    if (before && start - before.end < REACH && LINK.test(this.#text.slice(before.end, start).replace(DRESSING, "")))
      return before.calls;
    // In "pass it to open_case as the key", the tool is not the key.
    const isRecipient = /\b(?:to|into) \W?$/.test(this.#text.slice(Math.max(0, start - LONGEST_TITLE), start));
    if (after && !isRecipient && after.start - end < REACH && LINK_BACK.test(this.#text.slice(end, after.start)))
      return after.calls;
    return holding(this.#cells, start)?.calls;
  }

  /** What the labels of a value's heading and of the text around it call something, unless it is named otherwise. */
  near({ start, end }: Span, around: Span): Called[] {
    const before = this.#text.slice(Math.max(around.start, start - LONGEST_TITLE), start);
    if (OTHERWISE_NAMED.test(before)) return [];
    const words = this.#words.slice(firstAfter(this.#words, around.start), firstAfter(this.#words, around.end));
    const apart = words.filter(
      (word) => (word.end <= start || word.start >= end) && !(word.calls === "login" && HAS_SUBJECT.test(before)),
    );
    return [...apart, holding(this.#sections, start)].flatMap((word) => word?.calls ?? []);
  }
}

function labelsIn(text: string): Word[] {
  return matchesOf(text, LABEL).flatMap((match) => {
    const [start, end] = [match.index, match.index + match[0].length];
    const calls = NAMES[match.slice(1).findIndex(Boolean)] ?? "login";
    const [before, after] = [text.slice(Math.max(0, start - 16), start), text.slice(end, end + 16)];
    // "PGPASSWORD" and "dbKey" hold a label, and "monkey" does not.
    const isInWord = match[0].length < 6 && /^(?:[a-z]{2}|[A-Z][A-Za-z])/.test(before.slice(-1) + match[0]);
    const goesOn = /^[A-Za-z][a-z]|^[A-Z]{2}/.test(match[0].slice(-1) + after);
    const isAdjective = calls === "login" && ADJECTIVE.test(match[0] + after);
    const isOther = isAdjective || OTHER_SENSE_BEFORE.test(before) || OTHER_SENSE_AFTER.test(after);
    return isInWord || goesOn || isOther ? [] : { start, end, calls };
  });
}

function under(title: string, { start, end }: Span): Word[] {
  return labelsIn(title)
    .slice(0, 1)
    .map(({ calls }) => ({ start, end, calls }));
}

/** A header row has only short cells, and the rows below it have as many. */
function labelledCells(table: RegExpExecArray): Word[] {
  let headers: string[] = [];
  return matchesIn(table, /.+/g).flatMap((row) => {
    const cells = matchesIn(row, CELL);
    if (cells.length === headers.length)
      return cells.flatMap(({ 0: cell, index }, at) =>
        under(headers[at] ?? "", { start: index, end: index + cell.length }),
      );
    const titles = cells.map(([cell]) => cell.slice(0, -1).trim() + cell.slice(-1));
    headers = titles.every((title) => title.length < LONGEST_TITLE && !/[.:=]/.test(title)) ? titles : [];
    return [];
  });
}

function firstAfter(spans: readonly Span[], offset: number): number {
  return countWhile(spans.length, (index) => (spans[index]?.end ?? 0) <= offset);
}

function holding(words: readonly Word[], offset: number): Word | undefined {
  const word = words[firstAfter(words, offset)];
  return word && word.start <= offset ? word : undefined;
}
