import { LRUCache } from "lru-cache";

/** About 50 MB of vectors and their sentences. */
const CACHED_SENTENCES = 20_000;

/** A sentence's meaning, as a vector of length 1. */
export type Vector = Float32Array;

export interface Embedder {
  embed(sentence: string): Promise<Vector>;
  /** So many answers are waiting for it that no more should be started. */
  isFull?(): boolean;
}

/** Loads the model the first time, and rejects with the fix if it cannot. */
export type OpenEmbedder = () => Promise<Embedder>;

/** A vector depends on its sentence alone, so what is kept for one caller changes nothing for another. */
export function cached(embed: Embedder["embed"]): Embedder["embed"] {
  const fetchMethod = (sentence: string): Promise<Vector> => embed(sentence);
  const vectors = new LRUCache<string, Vector>({ max: CACHED_SENTENCES, fetchMethod, ignoreFetchAbort: true });
  // A slice would keep the whole text that it was cut from in memory.
  return async (sentence) => vectors.get(sentence) ?? vectors.forceFetch(structuredClone(sentence));
}

/** The cosine of two meanings: near 1 for a translation, and near 0 for unrelated sentences. */
export function similarity(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

export function closest(vector: Vector, others: readonly { vector: Vector }[]): number {
  return others.reduce((best, other) => Math.max(best, similarity(vector, other.vector)), 0);
}
