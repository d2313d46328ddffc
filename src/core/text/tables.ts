import { countWhile } from "../lists.js";

/** Maps each character of `from` to the character or symbol at its place in `to`. */
export function pairUp(from: string, to: ArrayLike<string>): Map<string, string> {
  return new Map(Array.from(from, (character, index) => [character, to[index] ?? ""]));
}

/** How many of the first `length` numbers of a sorted table are below `value`. */
export function countBelow(sorted: ArrayLike<number>, length: number, value: number): number {
  return countWhile(length, (index) => (sorted[index] ?? 0) < value);
}
