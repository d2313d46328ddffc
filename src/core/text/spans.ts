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

/** Every place where a text holds a value exactly. */
export function occurrences(text: string, value: string): Span[] {
  const spans: Span[] = [];
  if (value === "") return spans;
  for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
    spans.push({ start, end: start + value.length });
  }
  return spans;
}

/** The places where a value stands by itself, and not inside a longer word or number. */
export function placesOf(text: string, value: string): Span[] {
  const joins = (outside: string, inside: string): boolean => /^[A-Za-z\d]{2}$/.test(outside + inside);
  return occurrences(text, value).filter(
    ({ start, end }) =>
      !joins(text.charAt(start - 1), text.charAt(start)) &&
      !joins(text.charAt(end), text.charAt(end - 1)) &&
      !/^\d[.,]\d$/.test(text.slice(end - 1, end + 2)) &&
      !/^\d[.,]\d$/.test(text.slice(Math.max(0, start - 2), start + 1)),
  );
}
