/** The items that share a key, in the order of their first members. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): [T, ...T[]][] {
  return [...groupsByKey(items, keyOf).values()];
}

/** Node 20 has no `Map.groupBy`. */
export function groupsByKey<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Of a list that is written as `[condition && item]`, the items whose condition holds. */
export function present<T>(items: readonly (T | false | 0 | "" | null | undefined)[]): T[] {
  return items.filter(Boolean) as T[];
}

/** The first of each list, then the second of each, and so on. */
export function interleave<T>(lists: readonly (readonly T[])[]): T[] {
  const ranked = lists.flatMap((list) => list.map((item, rank) => ({ item, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

/** A binary search: how many indexes below `length` pass a test that holds up to some index and never after it. */
export function countWhile(length: number, holds: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Such as "a, b and 3 more". */
export function listOf(items: readonly string[], most = 6): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
