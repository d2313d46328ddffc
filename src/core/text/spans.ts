import { countWhile } from "../lists.js";
import type { Span } from "../policy.js";
import { Trie } from "./trie.js";

/** How much two spans share. It is negative when they lie apart. */
export function overlap(a: Span, b: Span): number {
  return Math.min(a.end, b.end) - Math.max(a.start, b.start);
}

/** Of sorted spans that do not overlap, the index of the first that ends after an offset. */
export function firstAfter(spans: readonly Span[], offset: number): number {
  return countWhile(spans.length, (index) => (spans[index]?.end ?? 0) <= offset);
}

/** Of spans that tile a text, those that another span reaches into. */
export function spansAcross<T extends Span>(spans: readonly T[], { start, end }: Span): T[] {
  return spans.slice(firstAfter(spans, start), firstAfter(spans, end - 1) + 1);
}

/** Sorted copies, with overlapping spans joined. A joined span keeps the other fields of the one that `rank` puts highest. */
export function mergeSpans<T extends Span>(spans: readonly T[], rank: (span: T) => number = () => 0): T[] {
  const merged: T[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || span.start >= last.end) merged.push({ ...span });
    else if (rank(span) <= rank(last)) last.end = Math.max(last.end, span.end);
    else Object.assign(last, span, { start: last.start, end: Math.max(last.end, span.end) });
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
  return occurrences(text, value).filter((span) => standsAlone(text, span));
}

/** The same for any number of values, in one pass. A value with no place has no entry. */
export function placesOfAll(text: string, values: readonly string[]): Map<string, Span[]> {
  const places = new Map<string, Span[]>();
  if (values.length === 0) return places;
  const codes = new Uint16Array(text.length).map((_, at) => text.charCodeAt(at));
  new Trie([...new Set(values)].map((value) => [value, value] as const)).find(codes, (value, start) => {
    const [span, own] = [{ start, end: start + value.length }, places.get(value) ?? []];
    if (start < (own.at(-1)?.end ?? 0) || !standsAlone(text, span) || !text.startsWith(value, start)) return;
    own.push(span);
    places.set(value, own);
  });
  return places;
}

function standsAlone(text: string, { start, end }: Span): boolean {
  const joins = (at: number): boolean => /^[A-Za-z\d]{2}$/.test(text.charAt(at - 1) + text.charAt(at));
  const isInNumber = (at: number): boolean => /^\d[.,]\d$/.test(text.slice(Math.max(0, at - 1), at + 2));
  return !joins(start) && !joins(end) && !isInNumber(end) && !isInNumber(start - 1);
}
