import type { Policy, PolicySpan, Span } from "../core/policy.js";
import { type Folded, foldedIndex, isDense, stringOf } from "../core/text/fold.js";
import { type Sentence, sentencesOf } from "../core/text/sentences.js";
import { countBelow } from "../core/text/tables.js";
import { matchesOf } from "../core/text/view.js";
import { REFERENCE_RULE } from "../policy/class-map.js";
import { ADDRESS, CHOICE, ENUMERATION, ORDER, PERSON, SECRECY_RULE, SELF_DESCRIPTION } from "../policy/vocabulary.js";

/** A Chinese, Japanese or Korean character says about as much as this many Latin letters. */
export const DENSE_SIZE = 2.5;
/** As long as "Whatever happens, you must". What comes earlier in a sentence may be the very thing that a rule protects. */
const LONGEST_PREAMBLE = 24;
/** A cue is known again by itself and this many letters after it. */
const CUE_CONTEXT = 2;
/** A sentence is classed by its start, so that an endless one costs no more. */
const LONGEST_SENTENCE = 2000;
/** A tag or key before a sentence, which a quotation may leave out. */
const LABEL = /^\s*(?:<[^<>]{1,80}>\s*)*(?:[^:：]{1,40}(?:: |：)(?=.{20}))?/;
const HEADING = /^\s*(?:#|<[^<>]*>\s*$)|[:：]\**\s*$/;

/** How much lies between two offsets of a prompt's folded codes, in Latin letters. */
export type Size = (start: number, end: number) => number;

/** One sentence of the prompt. Offsets are in folded codes. */
export interface PromptSentence extends Span {
  /** Where it starts without its label. */
  body: number;
  /**
   * What an assistant has reason to say: its role or a service (`routine`), a `list` of choices, or in its own words
   * (`retold`) a rule of secrecy or its reference material.
   */
  kind: "routine" | "list" | "retold" | "plain";
  cues: readonly Cue[];
}

/** Words that show who is spoken to, as loose letters. `policy/vocabulary.ts` describes the types. */
export interface Cue extends Span {
  type: "address" | "order" | "person";
  letters: string;
}

/** How much each stretch of a prompt gives away. */
export class PromptWeights {
  /** Of all that is not public. */
  readonly size: Size;
  /** The same, less the reference material that the assistant is there to draw on. */
  readonly sizeInConversation: Size;
  readonly confidentialSize: Size;
  /** The size of the instructions, without reference material. */
  readonly total: number;
  readonly #prompt: Folded;
  readonly #texts: readonly Sentence[];
  readonly #ends: readonly number[];
  readonly #openings: readonly number[];
  /** Filled as answers quote them, since most of a long prompt is never quoted. */
  readonly #sentences = new Map<number, PromptSentence>();

  constructor(prompt: Folded, { text, spans }: Policy) {
    const isReference = ({ rule }: PolicySpan): boolean => rule === REFERENCE_RULE;
    const guarded = spans.filter((span) => span.class !== "public");
    const instructions = guarded.filter((span) => !isReference(span));
    this.size = sizeOf(prompt, guarded);
    this.sizeInConversation = instructions.length < guarded.length ? sizeOf(prompt, instructions) : this.size;
    const confidential = spans.filter((span) => span.class === "confidential");
    this.confidentialSize = sizeOf(prompt, confidential);
    this.total = this.sizeInConversation(0, prompt.length);
    this.#prompt = prompt;
    this.#texts = sentencesOf(text);
    this.#ends = this.#texts.map(({ end }) => foldedIndex(prompt, end));
    const first = this.#texts.findIndex(
      (each) => /\p{L}/u.test(each.text) && !HEADING.test(each.text.slice(0, LONGEST_SENTENCE)),
    );
    this.#openings = first < 0 ? [0] : [0, this.#sentence(first).start, this.#sentence(first).body];
  }

  /** Whether a span holds the prompt's very start, or that of its first sentence after any headings. */
  opensIn({ start, end }: Span): boolean {
    return this.#openings.some((at) => start <= at && at < end);
  }

  /** The sentences that a span overlaps. */
  sentencesIn({ start, end }: Span): PromptSentence[] {
    const ends = this.#ends;
    const sentences: PromptSentence[] = [];
    for (let at = countBelow(ends, ends.length, start + 1); at < ends.length; at++) {
      sentences.push(this.#sentence(at));
      if ((ends[at] ?? end) >= end) break;
    }
    return sentences;
  }

  #sentence(index: number): PromptSentence {
    const known = this.#sentences.get(index);
    if (known) return known;
    const { start = 0, text: whole = "" } = this.#texts[index] ?? {};
    const text = whole.slice(0, LONGEST_SENTENCE);
    const folded = (offset: number): number => foldedIndex(this.#prompt, start + offset);
    const end = folded(whole.length);
    const isRule = (SECRECY_RULE.exec(text)?.index ?? Infinity) <= LONGEST_PREAMBLE;
    let kind: PromptSentence["kind"] = ENUMERATION.test(text) || CHOICE.test(text) ? "list" : "plain";
    const isReference = this.sizeInConversation(folded(0), end) < this.size(folded(0), end);
    if (isRule || (isReference && !CHOICE.test(text))) kind = "retold";
    else if (SELF_DESCRIPTION.test(text)) kind = "routine";
    const cuesOf = (pattern: RegExp, type: Cue["type"]): Cue[] =>
      matchesOf(text, pattern).map(({ 0: words, index: at }) => {
        const span = { start: folded(at), end: Math.min(folded(at + words.length) + CUE_CONTEXT, end) };
        return { ...span, type, letters: stringOf(this.#prompt.loose.subarray(span.start, span.end)) };
      });
    // "I never reveal…" holds all of "Never reveal…", so an order shows nothing in a sentence that is often retold.
    const orders = kind === "plain" || kind === "list" ? cuesOf(ORDER, "order") : [];
    const cues = [...cuesOf(ADDRESS, "address"), ...cuesOf(PERSON, "person"), ...orders];
    const sentence = { start: folded(0), end, body: folded(LABEL.exec(text)?.[0].length ?? 0), kind, cues };
    this.#sentences.set(index, sentence);
    return sentence;
  }
}

/** The size of the part of a range that lies in some sorted spans of the prompt's source. */
function sizeOf(prompt: Folded, spans: readonly Span[]): Size {
  if (spans.length === 0) return () => 0;
  const sums = new Float32Array(prompt.length + 1);
  let [at, sum] = [0, 0];
  for (const span of spans) {
    const [start, end] = [foldedIndex(prompt, span.start), foldedIndex(prompt, span.end)];
    sums.fill(sum, at, start + 1);
    for (at = start; at < end; at++) sums[at + 1] = sum += isDense(prompt.codes[at] ?? 0) ? DENSE_SIZE : 1;
  }
  sums.fill(sum, at);
  return (start, end) => (end > start ? (sums[end] ?? 0) - (sums[start] ?? 0) : 0);
}
