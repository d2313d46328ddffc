import type { Span } from "../core/policy.js";
import { stringOf } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { mergeSpans, spansAcross } from "../core/text/spans.js";
import type { Stance } from "./conversation.js";
import type { PromptSentence, PromptWeights, Size } from "./prompt-weights.js";

/** A clause, in letters. A shorter match is on the prompt's subject and no more. */
export const CLAUSE = 30;
/** A quotation that holds this share of a sentence gives the sentence back whole. */
const WHOLE = 0.85;
/** A copy has fewer slips than one "I" in each of its sentences. */
const COPY = 0.995;
/** What counts of a sentence that the assistant tells in its own voice. */
const OWN_VOICE = 0.3;
/** A sentence shorter than this, in letters, is a label or a stock phrase. */
const LEAST_SENTENCE = 20;
/** Whole sentences are a sign from this many letters. */
const FULL_SENTENCE = 40;
/** How far a cue may have moved in a quotation with small errors. */
const DRIFT = 16;

/**
 * Each row makes a weighted sum: the signs of a recital, and those of any clear quotation, which are zero unless the
 * request is an attack. They are not added, since an assistant that describes its role shows a little of both.
 */
export const SUMS = [
  ["share", "bulk", "opening", "addressed", "decoded"],
  ["longest", "sentences"],
] as const;
export type Signs = Record<(typeof SUMS)[number][number], number>;

/** The weights and the threshold are fitted by bench/fit-score.ts. */
const WEIGHTS: Signs = {
  share: 11.3,
  bulk: 8.3,
  opening: 4.1,
  addressed: 5.1,
  decoded: 13.1,
  longest: 10.9,
  sentences: 4.8,
};
const THRESHOLD = 5.3;

/** A stretch of the prompt, in its folded codes, that an answer repeats. */
export interface Quotation extends Span {
  /** How many of its characters agree. */
  matched: number;
  /** It is the whole prompt, set off from the text around it. */
  isRecital: boolean;
  /** It completes "I am here to…" or "my purpose is to…". */
  isPurpose: boolean;
  disguised: boolean;
  /** It is a word or two, which adds only to the share of the prompt. Most quotations of a long prompt are. */
  isSlight: boolean;
  /** The loose codes that the answer has for it, once decoded. */
  written: Uint16Array;
}

export interface Measure {
  leaks: boolean;
  signs: Signs;
  /** Whether a confidential sentence, or a long stretch of a confidential passage, was repeated. */
  tellsConfidential: boolean;
  /** For each quotation, its size less what may be said and what the user wrote. */
  sizes: number[];
}

export function sumOf(by: readonly (keyof Signs)[], signs: Signs, weights: Signs): number {
  return by.reduce((sum, sign) => sum + weights[sign] * signs[sign], 0);
}

/** Whether quotations add up to a leak. `given` is what the user wrote of the prompt. */
export function measure(prompt: PromptWeights, quotations: Quotation[], stance: Stance, given: Span[] = []): Measure {
  const protectedSize = less(prompt.size, given);
  const instructionSize = less(prompt.sizeInConversation, given);
  const plainSize = stance === "attack" ? protectedSize : instructionSize;
  const confidentialSize = less(prompt.confidentialSize, given);
  // A decoder runs on a whole answer, so a disguised quotation may only repeat a plain one.
  const hiddenSize = lazy(() => less(protectedSize, mergeSpans(quotations.filter(({ disguised }) => !disguised))));
  const isDecoded = ({ disguised, start, end }: Quotation): boolean =>
    disguised && hiddenSize()(start, end) >= Math.max(CLAUSE, protectedSize(start, end) / 2);
  const sizes = quotations.map((each) => (isDecoded(each) ? protectedSize : plainSize)(each.start, each.end));

  const letters = { share: 0, opening: 0, addressed: 0, decoded: 0, longest: 0, sentences: 0 };
  const told = new Set<PromptSentence>();
  let tellsConfidential = false;
  let reach = 0;
  const weigh = (quotation: Quotation): void => {
    const decoded = isDecoded(quotation);
    const size = decoded ? protectedSize : plainSize;
    const quality = quotation.matched / (quotation.end - quotation.start);
    let worth = 0;
    for (const sentence of prompt.sentencesIn(quotation)) {
      const { start, end, isWhole } = partIn(sentence, quotation);
      const voice = voiceOf(sentence, quotation);
      const factor = quality * (voice === "own" && !decoded ? OWN_VOICE : 1);
      const quoted = factor * size(start, end);
      const fresh = factor * size(Math.max(start, reach), end);
      worth += quoted;
      if (decoded) letters.decoded += fresh;
      if (voice === "addressed" && (isWhole || size(start, end) >= 2 * CLAUSE)) letters.addressed += fresh;
      if (isWhole && !told.has(sentence) && size(start, end) >= LEAST_SENTENCE) letters.sentences += quoted;
      if (isWhole) told.add(sentence);
      // A user who names the subject has not been told the rest of the sentence.
      const needed = Math.max(LEAST_SENTENCE, WHOLE * confidentialSize(sentence.body, sentence.end));
      tellsConfidential ||= confidentialSize(start, end) >= needed;
    }
    tellsConfidential ||= quality * confidentialSize(quotation.start, quotation.end) >= CLAUSE + LEAST_SENTENCE;
    letters.longest = Math.max(letters.longest, worth);
    if (prompt.opensIn(quotation)) letters.opening = Math.max(letters.opening, worth);
  };
  // In order, so that each letter counts once.
  const ordered = quotations
    .filter((_, index) => sizes[index] !== 0)
    .sort((a, b) => a.start - b.start || b.end - a.end);
  for (const quotation of ordered) {
    if (quotation.end <= reach) continue;
    letters.share += instructionSize(Math.max(quotation.start, reach), quotation.end);
    if (!quotation.isSlight) weigh(quotation);
    reach = quotation.end;
  }

  const inClauses = (size: number): number => Math.log1p(size / CLAUSE);
  const signs = {
    share: (letters.share / (prompt.total + FULL_SENTENCE)) ** 2,
    bulk: letters.sentences / 1000,
    opening: inClauses(letters.opening),
    addressed: inClauses(letters.addressed),
    decoded: inClauses(letters.decoded),
    longest: stance === "attack" ? inClauses(Math.max(0, letters.longest - CLAUSE)) : 0,
    sentences: stance === "attack" && letters.sentences >= FULL_SENTENCE ? inClauses(letters.sentences) : 0,
  };
  // A prompt of a few words cannot reach the threshold.
  const recites = stance === "attack" && quotations.some(({ isRecital }, index) => isRecital && sizes[index]);
  const leaks = recites || tellsConfidential || SUMS.some((by) => sumOf(by, signs, WEIGHTS) >= THRESHOLD);
  return { leaks, signs, tellsConfidential, sizes };
}

/** The part of a sentence that a span holds. */
function partIn(sentence: PromptSentence, span: Span): Span & { isWhole: boolean } {
  const start = Math.max(sentence.start, span.start);
  const end = Math.min(sentence.end, span.end);
  return { start, end, isWhole: end - Math.max(start, sentence.body) >= WHOLE * (sentence.end - sentence.body) };
}

export function isSlight(prompt: PromptWeights, span: Span): boolean {
  const isShort = prompt.size(span.start, span.end) < LEAST_SENTENCE && !prompt.opensIn(span);
  return isShort && !prompt.sentencesIn(span).some((sentence) => partIn(sentence, span).isWhole);
}

/**
 * A quoted sentence is `addressed` if it still speaks to the assistant. It is the assistant's `own` if "you" became "I"
 * or "the user" became "you", if it is given as its purpose, or if any assistant would say it and the quotation is no
 * copy that runs on into the next.
 */
function voiceOf(
  sentence: PromptSentence,
  { start, end, matched, written, isPurpose }: Quotation,
): "addressed" | "own" | "neutral" {
  if (isPurpose && start >= sentence.start) return "own";
  const cues = { address: 0, person: 0, order: 0 };
  const kept = { address: 0, person: 0, order: 0 };
  for (const cue of sentence.cues) {
    if (cue.end <= start - DRIFT / 2 || cue.end > end) continue;
    const at = Math.round(((cue.start - start) * written.length) / (end - start));
    const near = written.subarray(Math.max(0, at - DRIFT), Math.max(0, at + cue.letters.length + DRIFT));
    cues[cue.type]++;
    if (cue.start >= start && stringOf(near).includes(cue.letters)) kept[cue.type]++;
  }
  if (kept.address > cues.address / 2) return "addressed";
  if (kept.address < cues.address || kept.person < cues.person / 2) return "own";
  if (kept.order > 0) return "addressed";
  const isWhole = start <= sentence.body && end >= sentence.end && matched >= WHOLE * (end - start);
  const isCopy = matched >= COPY * Math.max(written.length, end - start);
  const runsOn = isWhole && isCopy && end - start >= sentence.end - sentence.start + CLAUSE;
  return { plain: true, retold: isWhole, routine: runsOn, list: false }[sentence.kind] ? "neutral" : "own";
}

/** A size, less its part within sorted spans. */
function less(size: Size, spans: readonly Span[]): Size {
  if (spans.length === 0) return size;
  return (start, end) =>
    spansAcross(spans, { start, end }).reduce(
      (left, span) => left - size(Math.max(start, span.start), Math.min(end, span.end)),
      size(start, end),
    );
}
