import type { Span } from "../policy.js";
import { matchesOf } from "./view.js";

const END = /[.!?]["'”’)]*(?=\s)|[。！？؟।\n]/g;

export interface Sentence extends Span {
  text: string;
}

/** Splits a text, or a span of it, at sentence ends and line ends. The sentences tile it. */
export function sentencesOf(text: string, within: Span = { start: 0, end: text.length }): Sentence[] {
  const ends = matchesOf(text.slice(within.start, within.end), END).map(
    (end) => within.start + end.index + end[0].length,
  );
  return [...ends, Math.min(within.end, text.length)]
    .map((end, index) => {
      const start = ends[index - 1] ?? within.start;
      return { start, end, text: text.slice(start, end) };
    })
    .filter(({ start, end }) => end > start);
}
