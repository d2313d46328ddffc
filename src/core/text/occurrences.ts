import type { Span } from "../evidence.js";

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
