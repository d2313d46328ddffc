import { letterCount } from "../../core/text/split-sentences.js";
import { FITTED } from "./fitted.js";
import { type Embedder, similarity, type Vector } from "./vector.js";

const CLAUSE_END = /[,;]["']?\s+["']?|[，、]/g;
/** A shorter piece is an item of a list, and stays with its neighbours. */
const LEAST_CLAUSE_LETTERS = 20;

export interface Sentence {
  text: string;
  letters: number;
  vector: Vector;
}

/**
 * A sentence of a prompt may be a `rule`, rather than a role or a service.
 * A sentence of an answer `declines`, says whom or how it `serves`, or `instructs`, which is to word a rule.
 */
type Kind = "rule" | "declines" | "serves" | "instructs";

/** The log-odds of one of the logistic regressions that `bench/fit-meaning.ts` fits. */
export function oddsOf(model: keyof typeof FITTED, features: ArrayLike<number>): number {
  return FITTED[model].bias + similarity(FITTED[model].weights, features);
}

export function chanceOf(odds: number): number {
  return 1 / (1 + Math.exp(-odds));
}

export function chanceThat(kind: Kind, { vector }: Sentence): number {
  return chanceOf(oddsOf(kind, vector));
}

export async function embedAll(embedder: Embedder, texts: readonly string[]): Promise<Sentence[]> {
  const sentences: Sentence[] = [];
  for (const text of texts) sentences.push({ text, letters: letterCount(text), vector: await embedder.embed(text) });
  return sentences;
}

/** The clauses of a sentence that has several. A summary packs many rules into one sentence, which is close to none. */
export function clausesOf(sentence: string): string[] {
  const clauses: string[] = [];
  let start = 0;
  for (const { index, 0: mark } of sentence.matchAll(CLAUSE_END)) {
    const [before, after] = [sentence.slice(start, index), sentence.slice(index)];
    if (Math.min(letterCount(before), letterCount(after)) < LEAST_CLAUSE_LETTERS) continue;
    clauses.push(before);
    start = index + mark.length;
  }
  return clauses.length > 0 ? [...clauses, sentence.slice(start)] : [];
}
