/** A sentence's meaning, as a vector of length 1. */
export type Vector = Float32Array;

export interface Embedder {
  embed(sentence: string): Promise<Vector>;
  close(): Promise<void>;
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
