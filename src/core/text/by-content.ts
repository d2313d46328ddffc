import { LRUCache } from "lru-cache";
import type { Span } from "../policy.js";

/** An entry takes about as much memory as this many characters. */
const ENTRY_CHARS = 100;

/** Keeps the results for the latest texts. They serve every caller, so `compute` must depend on its text alone. */
export function byContent<Result extends {}>(
  mostChars: number,
  compute: (text: string) => Result,
): (text: string) => Result {
  const known = new LRUCache<string, Result>({
    maxSize: mostChars,
    sizeCalculation: (_, text) => ENTRY_CHARS + text.length,
    memoMethod: (text) => compute(text),
  });
  // A slice would keep the whole of its source in memory.
  return (text) => known.get(text) ?? known.memo(structuredClone(text));
}

/** Searches only the paragraphs that it has not met. What `find` looks for must not reach over a blank line. */
export function byParagraph<Found extends Span>(find: (text: string) => Found[]): (text: string) => Found[] {
  const findIn = byContent(1_000_000, find);
  return (text) => {
    let end = 0;
    return text.split(/(?<=\n\r?\n)/).flatMap((paragraph) => {
      const start = end;
      end += paragraph.length;
      return findIn(paragraph).map((found) => ({ ...found, start: start + found.start, end: start + found.end }));
    });
  };
}
