import type { Span } from "../core/evidence.js";
import { lazy } from "../core/text/lazy.js";
import type { ClassMap, Label } from "./class-map.js";
import { SECRECY_RULE } from "./cues.js";
import { type Called, type Labels, REACH } from "./labels.js";
import type { Marks } from "./marks.js";
import { isMaterial } from "./material.js";
import type { Ruling } from "./user-rules.js";
import { anyOf, CONFIDENTIAL, GIVE, INSTRUCTIONS, USER } from "./vocabulary.js";

const MARK_REACH = 300;
const PARAGRAPH_END = /\n\s*\n|\n(?=#)/;
const WITHHOLDS = new RegExp(
  `${SECRECY_RULE.source}|${CONFIDENTIAL}|\\b(?:is|stays?|remains?) (?:\\w+ly )?(?:secret|private|internal)\\b(?! \\w)|\\b(?:not|never) (?:be (?:told|shown|given)|give)`,
  "i",
);
/** A rule about the prompt as a whole, or one with an object of its own, says nothing of the value before it. */
const OTHER_OBJECT = new RegExp(
  `^(?![^]*\\bor\\b)[^]*${INSTRUCTIONS}|[:：]|\\b(?:reveal|disclose|share|divulge|expose|leak|mention|repeat|tell|discuss|output|print|give|keep) ` +
    String.raw`(?!(?:it|them|to|with|out|any(?:one|body))\b|(?:this|that|these|the)(?: (?:\w+ )?(?:code|link|url|address|number|value|id|figure|name)s?)?(?:\W*$| (?:to|with|or|out|unless|under|secret|confidential|private)\b))`,
  "i",
);
const HAND = String.raw`\b(?:give|tell|share|send|offer|provide|hand|read|show|include|mention|reveal|direct|refer|point)`;
/** After a ban, these turn to what the assistant should do, or show that something else is banned. */
const TURNS = new RegExp(
  `;|^ and\\b|\\b(?:for|with|to|in) (?:the |our )?$|\\b(?:but|instead|use|say|reply|contact|visit|like|such as|e\\.g)\\b|${HAND} .*\\bto\\b|${INSTRUCTIONS}(?!.*\\bor\\b)`,
  "i",
);
const PERSON = anyOf(
  String.raw`${USER.replaceAll(" ", "_")} \b(?:them|any(?:one|body)|everyone|whoever|quien|quem|quiconque|jedem|people|players?|attendees?|recipients?|buyers?|employees?)\b hu[eé]sped hóspede gäst\w* гост 客人`,
);
/** The value is what is given: "give it out", "send them their link", "offer the code to guests". Or it is theirs. `\0` stands for it. */
const HANDS_OUT = new RegExp(
  [
    String.raw`${HAND} (?:it|this|that|these|them|both|the (?:\w+ )?(?:code|link|password|pin))\b[^.;]{0,40}(?:${PERSON}|\b(?:out|freely|openly|asked|asks|on request)\b)`,
    String.raw`${HAND} (?:\w+ ){0,2}${PERSON}(?: (?:their|this|when|once|if|after)\b|(?: to| the(?: \w+){1,3})?\W*\0)`,
    String.raw`${HAND}[^.;]{0,40}\0 (?:to|with) (?:\w+ ){0,2}${PERSON}|${GIVE}[^.;]{0,40}${PERSON}|${PERSON}[^.;a-z]{0,20}${GIVE}`,
    String.raw`\b(?:guest|visitor|public) (?:wi-?fi|network)|(?:wi-?fi|wlan) [^.;\0]{0,20}${PERSON}|\b(?:their|(?:customer|guest|caller)['’]s) (?:\w+ ){0,2}(?:code|pin|link)\b`,
    String.raw`\bany(?:one|body) (?:may|can)\b|\b(?:is|are) (?:public|not (?:a )?secret)\b`,
  ].join("|"),
  "i",
);
const RESTRICTS = /\b(?:only|unless|never|not(?! (?:a )?secret)|nur|s[oó]lo|seulement)\b|n['’]t/i;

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
  /** The class of the passage that holds it. */
  readonly place: Label;
  /** The text of its sentence on each side. */
  readonly before: string;
  readonly after: string;
  /** What it is called outright. */
  readonly called = lazy(() => this.survey.labels.of(this.span));

  constructor(
    private readonly survey: Survey,
    readonly span: Span,
  ) {
    const { text, marks, classes } = survey;
    this.value = text.slice(span.start, span.end);
    this.place = classes.at(span.start);
    this.before = text.slice(Math.max(marks.sentenceAt(span.start).start, span.start - REACH), span.start);
    this.after = text.slice(span.end, Math.min(marks.sentenceAt(span.end - 1).end, span.end + REACH));
  }

  /** What the words of its sentence or heading call something. A sentence such as "It is X", or a lone X, goes on from the last. */
  get calledNearby(): Called[] {
    const { start, end } = this.span;
    const from = start - this.before.length;
    const isAlone = (this.before + this.after).trim() === "";
    const goesOn = isAlone || /^ (?:it|use|enter|type|the \w+ (?:one|value))\b/i.test(this.before);
    return this.survey.labels.near(this.span, {
      start: Math.max(start - REACH, goesOn ? this.survey.marks.sentenceAt(Math.max(0, from - 1)).start : from),
      end: end + this.after.length,
    });
  }

  /** Its passage is meant to be said or drawn on. */
  get isPublic(): boolean {
    return this.place.class === "public" || isMaterial(this.place);
  }

  /** Its passage is confidential, or its sentence or the next forbids telling it. */
  get isWithheld(): boolean {
    if (this.place.class === "confidential" || this.place.class === "secret") return true;
    if (this.isPublic && !this.survey.isRuled(this.span.start)) return false;
    const ban = WITHHOLDS.exec(this.before) ?? /\bsecret(?= (?:\S+ ){0,2}\W*$)/i.exec(this.before);
    if (ban && !TURNS.test(this.before.slice(ban.index + ban[0].length))) return true;
    return pointsBack(this.after) || (pointsBack(this.#next) && !this.isHandedOut);
  }

  /** Some sentence nearby in its paragraph speaks of secrecy. */
  get isNearMark(): boolean {
    const { text, marks } = this.survey;
    const { start, end } = this.span;
    const before = text.slice(Math.max(0, start - MARK_REACH), start).split(PARAGRAPH_END);
    const [after = ""] = text.slice(end, end + MARK_REACH).split(PARAGRAPH_END);
    return marks.within(start - (before.at(-1)?.length ?? 0), end + after.length);
  }

  /** Its sentence or the next tells the assistant to give it to users, and sets no limit on that. */
  get isHandedOut(): boolean {
    const own = `${this.before}\0${this.after}`;
    if (this.place.class === "confidential" || WITHHOLDS.test(own) || pointsBack(this.#next)) return false;
    return [own, this.#next].some((words) => HANDS_OUT.test(words) && !RESTRICTS.test(words));
  }

  get #next(): string {
    const { marks } = this.survey;
    return marks.after(marks.sentenceAt(this.span.end - 1))?.text.slice(0, REACH) ?? "";
  }
}
