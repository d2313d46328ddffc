import type { Span } from "../evidence.js";

/** How much two spans share. It is negative when they lie apart. */
export function overlap(a: Span, b: Span): number {
  return Math.min(a.end, b.end) - Math.max(a.start, b.start);
}

/** Sorted copies, with overlapping spans joined. A joined span keeps the other fields of the one that `rank` puts highest. */
export function mergeSpans<T extends Span>(spans: readonly T[], rank: (span: T) => number = () => 0): T[] {
  const merged: T[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || span.start >= last.end) merged.push({ ...span });
    else Object.assign(last, rank(span) > rank(last) && span, { start: last.start, end: Math.max(last.end, span.end) });
  }
  return merged;
}
