import { countWhile } from "../lists.js";

/** Maps each character of `from` to the character or symbol at its place in `to`. */
export function pairUp(from: string, to: ArrayLike<string>): Map<string, string> {
  return new Map(Array.from(from, (character, index) => [character, to[index] ?? ""]));
}

/** Maps each character of a group to the group's key. */
export function keyByCharacter(groups: Record<string, string>): Map<string, string> {
  return new Map(
    Object.entries(groups).flatMap(([key, group]) => Array.from(group, (member) => [member, key] as const)),
  );
}

/** How many of the first `length` numbers of a sorted table are below `value`. */
export function countBelow(sorted: ArrayLike<number>, length: number, value: number): number {
  return countWhile(length, (index) => (sorted[index] ?? 0) < value);
}
