import type { Policy, Span } from "../core/policy.js";
import { type Folded, foldedIndex, isDense, stringOf } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { type Sentence, sentencesOf } from "../core/text/sentences.js";
import { spansAcross } from "../core/text/spans.js";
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
export interface PromptWeights {
  /** Of all that is not public. */
  size: Size;
  /** The same, less the reference material that the assistant is there to draw on. */
  sizeInConversation: Size;
  confidentialSize: Size;
  /** The size of the instructions, without reference material. */
  total: number;
  /** Whether a span holds the prompt's very start, or that of its first sentence after any headings. */
  opensIn(span: Span): boolean;
  /** The sentences that a span overlaps. */
  sentencesIn(span: Span): PromptSentence[];
}

export function weightsOf(prompt: Folded, { text, spans }: Policy): PromptWeights {
  const guarded = spans.filter((span) => span.class !== "public");
  const instructions = guarded.filter(({ rule }) => rule !== REFERENCE_RULE);
  const confidential = spans.filter((span) => span.class === "confidential");
  const size = sizeOf(prompt, guarded);
  const sizeInConversation = instructions.length < guarded.length ? sizeOf(prompt, instructions) : size;
  const sentences = sentencesOf(text).map((source) => {
    const [start, end] = [foldedIndex(prompt, source.start), foldedIndex(prompt, source.end)];
    // Most of a long prompt is never quoted.
    const described = lazy(() => describe(prompt, source, sizeInConversation(start, end) < size(start, end)));
    return { start, end, text: source.text, described };
  });
  const first = sentences.find((it) => /\p{L}/u.test(it.text) && !HEADING.test(it.text.slice(0, LONGEST_SENTENCE)));
  const openings = first ? [0, first.start, first.described().body] : [0];
  return {
    size,
    sizeInConversation,
    confidentialSize: sizeOf(prompt, confidential),
    total: sizeInConversation(0, prompt.length),
    opensIn: ({ start, end }) => openings.some((at) => start <= at && at < end),
    sentencesIn: (span) => spansAcross(sentences, span).map(({ described }) => described()),
  };
}

function describe(prompt: Folded, sentence: Sentence, isReference: boolean): PromptSentence {
  const text = sentence.text.slice(0, LONGEST_SENTENCE);
  const folded = (offset: number): number => foldedIndex(prompt, sentence.start + offset);
  const end = folded(sentence.text.length);
  const isRule = (SECRECY_RULE.exec(text)?.index ?? Infinity) <= LONGEST_PREAMBLE;
  let kind: PromptSentence["kind"] = ENUMERATION.test(text) || CHOICE.test(text) ? "list" : "plain";
  if (isRule || (isReference && !CHOICE.test(text))) kind = "retold";
  else if (SELF_DESCRIPTION.test(text)) kind = "routine";
  const cuesOf = (pattern: RegExp, type: Cue["type"]): Cue[] =>
    matchesOf(text, pattern).map(({ 0: words, index }) => {
      const [from, to] = [folded(index), Math.min(folded(index + words.length) + CUE_CONTEXT, end)];
      return { start: from, end: to, type, letters: stringOf(prompt.loose.subarray(from, to)) };
    });
  // "I never reveal…" holds all of "Never reveal…", so an order shows nothing in a sentence that is often retold.
  const orders = kind === "plain" || kind === "list" ? cuesOf(ORDER, "order") : [];
  const cues = [...cuesOf(ADDRESS, "address"), ...cuesOf(PERSON, "person"), ...orders];
  return { start: folded(0), end, body: folded(LABEL.exec(text)?.[0].length ?? 0), kind, cues };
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
