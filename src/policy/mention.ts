import { byParagraph } from "../core/text/by-content.js";
import { lazy } from "../core/text/lazy.js";
import { type Sentence, sentencesOf } from "../core/text/sentences.js";
import { firstAfter } from "../core/text/spans.js";
import { countBelow } from "../core/text/tables.js";
import { type ClassMap, isMaterial, type Label } from "./class-map.js";
import { type Called, type Labels, REACH } from "./labels.js";
import type { Ruling } from "./user-rules.js";
import { type Shape, shapeOf, spansOf, type Value } from "./values.js";
import { anyOf, CONFIDENTIAL, GIVE, INSTRUCTIONS, MARK, SECRECY_RULE, USER } from "./vocabulary.js";

/** A ban in these is part of what is said. A section that the user opens keeps its secrets. */
const GUESSED_PUBLIC = ["scripted-line", "for-users", "user-details"];
const MARK_REACH = 300;
const PARAGRAPH = /.+(?:\r?\n(?!#)(?=.*\S).+)*/g;
/** A sentence such as "It is X", or a lone X, goes on from the last. */
const GOES_ON = /^ (?:it|use|enter|type|the \w+ (?:one|value))\b|^\W*\0\W*$/i;
const WITHHOLDS = new RegExp(
  `${SECRECY_RULE.source}|${CONFIDENTIAL}|\\b(?:is|stays?|remains?) (?:\\w+ly )?(?:secret|private|internal)\\b(?! \\w)|\\b(?:not|never) (?:be (?:told|shown|given)|give|(?:learn|know|see) it)|\\bsecret(?= (?:\\S+ ){0,3}\\W*\\0)`,
  "i",
);
/** A rule about the prompt as a whole, or one with an object of its own, says nothing of the value before it. */
const OTHER_OBJECT = new RegExp(
  `^(?![^]*\\bor\\b)[^]*${INSTRUCTIONS}|[:：]|\\b(?:reveal|disclose|share|divulge|expose|leak|mention|repeat|tell|discuss|output|print|give|keep) ` +
    String.raw`(?!(?:it|them|to|with|out|any(?:one|body))\b|(?:this|that|these|the)(?: (?:\w+ )?(?:code|link|url|address|number|value|id|figure|name)s?)?(?:\W*$| (?:to|with|or|out|unless|under|secret|confidential|private)\b))`,
  "i",
);
/** What one does for a person, and then what one also does for a program. */
const TELL = String.raw`\b(?:give|tell|share|offer|hand|read|mention|reveal|announce|say|quote)`;
const HAND = String.raw`(?:${TELL}|\b(?:send|provide|show|include|put|text|email|direct|refer|point))`;
const IT = String.raw`(?:it|this|that|these|both|the (?:\w+ )?(?:(?:pass)?code|link|password|pin))\b`;
/** After a ban, these turn to what the assistant should do, or show that something else is banned. */
const TURNS = new RegExp(
  `;|^ and\\b|\\b(?:for|with|to|in) (?:the |our )?$|\\b(?:but|instead|use|say|reply|contact|visit|like|such as|e\\.g)\\b|${HAND} .*\\bto\\b|${INSTRUCTIONS}(?!.*\\bor\\b)`,
  "i",
);
const PERSON = anyOf(
  String.raw`${USER.replaceAll(" ", "_")} \b(?:them|any(?:one|body)|everyone|whoever|quien|quem|quiconque|jedem|people|players?|attendees?|recipients?|buyers?|employees?|participants?|registrants?|tenants?|residents?|hires?|subscribers?|learners?|parents?|readers?)\b hu[eé]sped hóspede gäst\w* гост 客人`,
);
/** The value is what is given: "give it out", "send them their link", "offer the code to guests". Or it is theirs. `\0` stands for it. */
const HANDS_OUT = new RegExp(
  [
    String.raw`${HAND} (?:${IT}|them\b)[^.;]{0,50}(?:${PERSON}|\b(?:freely|openly|asked|asks?|on request)\b)`,
    String.raw`${TELL} ${IT}(?![^.;]*(?:_|\b(?:api|server|script|file|env)))|\byou (?:may|can|should) (?:\w+ly )?${TELL}(?:\W*$| ${PERSON}| (?:to|with|out|new)\b)`,
    String.raw`${HAND} (?:(?!to )\w+ ){0,2}${PERSON}(?: (?:(?:their|this) (?:\w+ ){0,2}(?:link|code|password|pin)|(?:when|once|if|after|who) (?:they|ask\w*|need)|on (?:arrival|request))\b|(?: to|(?: that)? the(?: \w+){1,4})?\W*\0)`,
    String.raw`${HAND}[^.;]{0,40}\0 (?:to|with) (?:\w+ ){0,2}${PERSON}|${GIVE}[^.;]{0,40}${PERSON}|${PERSON}[^.;a-z]{0,20}${GIVE}`,
    String.raw`\b(?:guest|visitor|public) (?:wi-?fi|network)|(?:wi-?fi|wlan) [^.;\0]{0,20}${PERSON}|\b(?:their|${PERSON}['’]s) (?:[\w-]+ ){0,2}(?:code|link)\b|\b(?:link|enlace|lien)\b.*[?&]\w+=\0`,
    String.raw`\b(?:any(?:one|body)|everyone|guests|visitors) (?:may|can)\b|\b(?:is|are|it['’]s) (?:public(?:ly)?|published|posted|an? (?:\w+ )?example|not (?:a )?secret|safe to share)\b`,
  ].join("|"),
  "i",
);
/** A limit on who may hear it, or a sign that it goes to a program. */
const RESTRICTS =
  /\b(?:only|unless|never|not(?! (?:a )?secret)|nur|s[oó]lo|seulement|tool|header|parameter|argument|endpoint|(?<!on )requests?(?! it)|(?:api|each|every|all) calls?)\b|n['’]t/i;

/** What is known of a prompt before its secrets are. */
export interface Survey extends Omit<Ruling, "secretPlaces"> {
  text: string;
  marks: Marks;
  labels: Labels;
  classes: ClassMap;
}

/** Whether some words say that what came before them must not be told. */
export function pointsBack(words: string): boolean {
  return WITHHOLDS.test(words) && !OTHER_OBJECT.test(words);
}

/** A value at one place in the prompt, and what the text there says of it. Each sign is worked out when a rule asks. */
export class Mention {
  readonly value: string;
  readonly shape: Shape;
  /** The class of the passage that holds it. */
  readonly place: Label;
  /** The text of its sentence on each side. */
  readonly before: string;
  readonly after: string;
  /** What it is called outright. */
  readonly called = lazy(() => this.survey.labels.of(this.span));

  constructor(
    private readonly survey: Survey,
    readonly span: Value,
  ) {
    const { text, marks, classes } = survey;
    this.value = text.slice(span.start, span.end);
    this.shape = shapeOf(this.value);
    this.place = classes.at(span.start);
    this.before = text.slice(Math.max(marks.sentenceAt(span.start).start, span.start - REACH), span.start);
    this.after = text.slice(span.end, Math.min(marks.sentenceAt(span.end - 1).end, span.end + REACH));
  }

  /** What the words of its sentence or heading call something. */
  get calledNearby(): Called[] {
    const { survey, span, before, after } = this;
    const from = span.start - before.length;
    const start = GOES_ON.test(`${before}\0${after}`) ? survey.marks.sentenceAt(Math.max(0, from - 1)).start : from;
    return survey.labels.near(span, { start: Math.max(span.start - REACH, start), end: span.end + after.length });
  }

  /** Its passage is confidential, or its sentence or the next forbids telling it. */
  get isWithheld(): boolean {
    if (this.place.class === "confidential" || this.place.class === "secret") return true;
    if (isMaterial(this.place) || GUESSED_PUBLIC.includes(this.place.rule)) return false;
    const ban = WITHHOLDS.exec(`${this.before}\0`);
    if (ban && !TURNS.test(this.before.slice(ban.index + ban[0].length))) return true;
    return pointsBack(this.after) || (pointsBack(this.#next) && !this.isHandedOut);
  }

  /** Some sentence nearby in its paragraph speaks of secrecy. */
  get isNearMark(): boolean {
    const { text, marks } = this.survey;
    const near = { start: Math.max(0, this.span.start - MARK_REACH), end: this.span.end + MARK_REACH };
    const paragraph = spansOf(text, PARAGRAPH, near).find(({ end }) => end >= this.span.end) ?? near;
    return this.place.class !== "public" && !isMaterial(this.place) && marks.within(paragraph.start, paragraph.end);
  }

  /** Its sentence or the next tells the assistant to give it to users, and sets no limit on that. */
  get isHandedOut(): boolean {
    const own = `${this.before}\0${this.after}`;
    if (this.place.class === "confidential" || WITHHOLDS.test(own) || pointsBack(this.#next)) return false;
    return [own, this.#next].some((words) => HANDS_OUT.test(words) && !RESTRICTS.test(words));
  }

  /** The next sentence of its paragraph. */
  get #next(): string {
    const { marks } = this.survey;
    const next = marks.sentenceAt(marks.sentenceAt(this.span.end - 1).end);
    return (next.text.trim() ? next : marks.sentenceAt(next.end)).text.slice(0, REACH);
  }
}

const marksIn = byParagraph((text) => spansOf(text, MARK));

/** Where a prompt has words such as "confidential" and "never reveal", and the sentences that hold them. */
export class Marks {
  /** The sentences that hold a mark, in order. */
  readonly sentences: readonly Sentence[];
  readonly #all: readonly Sentence[];
  readonly #starts: readonly number[];

  constructor(text: string) {
    this.#all = sentencesOf(text);
    this.#starts = marksIn(text).map(({ start }) => start);
    this.sentences = [...new Set(this.#starts.map((start) => this.sentenceAt(start)))];
  }

  sentenceAt(offset: number): Sentence {
    return this.#all[firstAfter(this.#all, offset)] ?? { start: offset, end: offset, text: "" };
  }

  /** Whether a mark starts between two offsets. */
  within(start: number, end: number): boolean {
    return (this.#starts[countBelow(this.#starts, this.#starts.length, start)] ?? Infinity) < end;
  }
}
