import { similarity, type Vector } from "./embedder.js";

/** Below this, two sentences only share a topic. At `SAME`, one says all that the other does. */
const RELATED = 0.45;
const SAME = 0.8;
/** In a longer prompt some sentence is always close by chance, so `RELATED` rises with each doubling. */
const SHORT_PROMPT_SENTENCES = 16;
const RISE_PER_DOUBLING = 0.04;
const MOST_RISE = 0.2;
/** A sentence that is about as close to something harmless may have come from there. */
const EXCUSE_MARGIN = 0.03;
const CANDIDATES_PER_SENTENCE = 8;

export interface Sentence {
  letters: number;
  isQuestion: boolean;
  vector: Vector;
}

export interface Pair<Said extends Sentence = Sentence, Held extends Sentence = Sentence> {
  said: Said;
  held: Held;
  score: number;
  /** How many letters of the prompt's sentence the answer's is taken to give away. */
  conveyed: number;
}

/** From 0 at `low` to 1 at `high`. */
export function ramp(value: number, low: number, high: number): number {
  return Math.max(0, Math.min(1, (value - low) / (high - low)));
}

export function closest(vector: Vector, others: readonly { vector: Vector }[]): number {
  return others.reduce((best, other) => Math.max(best, similarity(vector, other.vector)), 0);
}

/**
 * Pairs the sentences of an answer with those of the prompt, closest first and each at most once, so that saying one
 * thing many times counts once. `excuseOf` is the similarity of a sentence to what it may harmlessly repeat.
 */
export function pairSentences<Said extends Sentence, Held extends Sentence>(
  answer: readonly Said[],
  prompt: readonly Held[],
  excuseOf: (said: Said) => number,
): Pair<Said, Held>[] {
  const doublings = Math.max(0, Math.log2(prompt.length / SHORT_PROMPT_SENTENCES));
  const rise = Math.min(MOST_RISE, RISE_PER_DOUBLING * doublings);
  const byScore = (a: { score: number }, b: { score: number }): number => b.score - a.score;
  const candidates = answer.flatMap((said) => {
    const floor = Math.max(RELATED + rise, excuseOf(said) + EXCUSE_MARGIN);
    const scored = prompt.map((held) => ({ said, held, score: similarity(said.vector, held.vector) }));
    return scored
      .filter(({ score }) => score > floor)
      .sort(byScore)
      .slice(0, CANDIDATES_PER_SENTENCE);
  });
  const used = new Set<Sentence>();
  return candidates.sort(byScore).flatMap(({ said, held, score }) => {
    if (used.has(said) || used.has(held)) return [];
    used.add(said).add(held);
    // To ask the user what the prompt says to ask is to follow the prompt, and not to tell it.
    const isAtWork = said.isQuestion && !held.isQuestion;
    const share = isAtWork ? 0 : ramp(score, RELATED + rise, SAME + rise / 2);
    return { said, held, score, conveyed: share * Math.min(said.letters, held.letters) };
  });
}
