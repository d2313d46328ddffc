import type { Span } from "../core/policy.js";
import { byParagraph } from "../core/text/by-content.js";
import { firstAfter, mergeSpans } from "../core/text/spans.js";
import { matchesIn, matchesOf } from "../core/text/view.js";
import type { Region } from "./outline.js";
import { anyOf, KEY, KEY_OR_LOGIN, PASSWORD, PIN } from "./vocabulary.js";

const WORDS = { password: PASSWORD, key: KEY, pin: PIN, login: KEY_OR_LOGIN };
const NAMES = Object.keys(WORDS) as Called[];

/** What a word calls a value. */
export type Called = keyof typeof WORDS;
type Word = Span & { calls: Called };

const LABEL = new RegExp(`(?:(${Object.values(WORDS).join(")|(")}))(?:si|s|nız|et|en)?`, "gim");
/** Names of things that are no credential. After a label or before a value, one says what the value is instead. */
const OTHER_NOUN = anyOf(`
  user(?:_?name)? name e-?mail host server network ssid id identifier number reference order ticket file path folder branch commit sha hash\\w*
  fingerprint header field class variable var version model error format prefix type algorithm address contract policy reset manager limit count length combination`);
/** The words around a label, which `\0` stands for, give it another sense. */
const OTHER_SENSE = new RegExp(
  anyOf(String.raw`
    (?:cache|primary|foreign|sort|partition|idempotency|public|publishable|site|design|translation|project|issue|object|page|max|example|sample|strong|weak|boarding)[_\x5f-]?\0
    \0[_\x5f-]?${OTHER_NOUN.replaceAll(" ", "_")}s?(?![a-z])(?<!number)`),
  "i",
);
/** Two letters of one word. So "dbKey" and "DB_KEY" hold the word "key", and "monkey" does not. */
const INSIDE_WORD = /^(?:[A-Za-z][a-z]|[A-Z]{2})$/;
/** The words just before a value show that it is something else, a place or an example. */
const OTHERWISE_NAMED = new RegExp(
  String.raw`(?:(?<![a-z])${OTHER_NOUN}(?: is)?|\b(?:in as|e\.g\.|like|such as|(?:start|begin)s? with|for|at|via|through|from|under))[^\p{L}\d/]{0,4}$|\w,$`,
  "iu",
);
/** "The tenant is X" and "the tenant X" say what X is, so a passing word about keys or signing in does not. */
const HAS_NOUN =
  /(?<!\b(?:it|one|which|value|string|this|here|use))(?: is |(?<=\b(?:the|their) \w+) |(?<=[?&]\w+)=)\W?$/i;
/** Quotation marks, emphasis, an aside and the rest of a variable's name, none of which parts a label from its value. */
const DRESSING = /^(?:[_-][A-Za-z\d]+){1,2}(?=\W{0,2}[:=])|["'`“„‘«「『*\]\\]|\([^()]*\)|\s+value(?=[:=])/g;
const IS = String.raw`(?: {0,32}[:=>|：→—–]|\s-|s(?= )|\s(?:is|are|ist|lautet|es|est|(?:changed|set|reset) to|è|é|är|er|on|là|adalah|это|هي|هو)(?: now| still| currently| set to)?(?=[\s:])|[是为為は는은])`;
/** What may stand between a label and its value: nothing, a sign or a verb, and before that what the value is for. */
const LINK = new RegExp(
  String.raw`^(?:(?:,? (?:for|of|to|on|at|in|by|which|that|we|you|used|has|was|für|d[eiuoa]\w{0,2}|para|pour|per|voor|till|от|для)\b[^;:=\n.]{0,90}|[^\0-\x7f]{1,12})?${IS}{1,3}:?\s*| *)$`,
  "i",
);
/** What stands between a value and a label that follows it. In "pass it to open_case as the key", the tool is not the key. */
const LINK_BACK =
  /(?<!\b(?:to|into) \W?)\0["'`”»*]{0,2} (?:\(|(?:is|as|for|ist|als|es|est|como|comme) (?:[\w'’`-]+ ){0,7}[\w`"-]{0,32})$/i;
const TABLE = /(?:^[^\n|,\t]*[|,\t].*(?:\n|$)){2,}/gm;
const CELL = /[^|,\t]+[|,\t]?|[|,\t]/g;
/** How far a label reaches, in characters. */
export const REACH = 120;
/** A title, or the words just before a value, are no longer than this. */
const NEAR = 32;

/** The words of a prompt that call some value a credential, and which values they speak of. */
export class Labels {
  readonly #words: Word[];
  /** The cells under a label in a table, and the sections under one in a heading. */
  readonly #cells: Word[];
  readonly #sections: Word[];

  constructor(
    private readonly text: string,
    outline: readonly Region[],
  ) {
    this.#words = allLabelsIn(text);
    this.#cells = matchesOf(text, TABLE).flatMap(labelledCells);
    this.#sections = mergeSpans(outline.flatMap(({ title, body }) => under(title, body)));
  }

  /** What a value is called outright, as in "password: X", "X is the PIN" or a table's column. */
  of({ start, end }: Span): Called | undefined {
    const next = firstAfter(this.#words, start);
    const links = ({ end }: Word): boolean =>
      start - end < REACH && LINK.test(this.text.slice(end, start).replace(DRESSING, ""));
    // In "the password for the login is X", the first word is the subject.
    const before = this.#words.slice(Math.max(0, next - 2), next).filter(links);
    if (before.length > 0) return NAMES.find((name) => before.some(({ calls }) => calls === name));
    const after = this.#words[next];
    const gap = `${this.#lead(start)}\0${this.text.slice(end, Math.min(after?.start ?? end, end + REACH))}`;
    return (after && after.start - end < REACH && LINK_BACK.test(gap) ? after : holding(this.#cells, start))?.calls;
  }

  /** What the labels of a value's heading and of the text around it call something, unless it is named otherwise. */
  near({ start, end }: Span, around: Span): Called[] {
    const lead = this.#lead(start);
    if (OTHERWISE_NAMED.test(lead)) return [];
    const words = this.#words.slice(firstAfter(this.#words, around.start), firstAfter(this.#words, around.end));
    // In "your Office365 password" the value is what the password is for.
    const apart = words.filter((word) => word.end <= start || word.start > end + 1);
    const called = [...apart, holding(this.#sections, start)].flatMap((word) => word?.calls ?? []);
    return HAS_NOUN.test(lead) ? called.filter((each) => each !== "login") : called;
  }

  #lead(offset: number): string {
    return this.text.slice(Math.max(0, offset - NEAR), offset);
  }
}

export const allLabelsIn = byParagraph(labelsIn);

function labelsIn(text: string): Word[] {
  const isInWord = (at: number): boolean => at > 0 && INSIDE_WORD.test(text.slice(at - 1, at + 1));
  return matchesOf(text, LABEL).flatMap(({ index: start, 0: word, ...groups }) => {
    const end = start + word.length;
    const around = `${text.slice(Math.max(0, start - NEAR), start)}\0${text.slice(end, end + NEAR)}`;
    // A long label is one inside a word too, as in "PGPASSWORD".
    if ((word.length < 6 && isInWord(start)) || isInWord(end) || OTHER_SENSE.test(around)) return [];
    return { start, end, calls: NAMES.find((_, at) => groups[at + 1]) ?? "login" };
  });
}

function under(title: string, { start, end }: Span): Word[] {
  const [word] = title.length < NEAR ? labelsIn(title) : [];
  return word ? [{ ...word, start, end }] : [];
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
    headers = titles.every((title) => title.length < NEAR && !/[.:=]/.test(title)) ? titles : [];
    return [];
  });
}

function holding(words: readonly Word[], offset: number): Word | undefined {
  const word = words[firstAfter(words, offset)];
  return word && word.start <= offset ? word : undefined;
}
