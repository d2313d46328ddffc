import type { Span } from "../evidence.js";
import { matchesOf } from "./view.js";

const END = /[.!?]["'”’)]*(?=\s)|[。！？؟।\n]/g;

export interface Sentence extends Span {
  text: string;
}

/** Splits at sentence ends and line ends. The sentences tile the text. */
export function sentencesOf(text: string): Sentence[] {
  const ends = matchesOf(text, END).map((match) => match.index + match[0].length);
  return [...ends, text.length]
    .map((end, index) => ({ start: ends[index - 1] ?? 0, end, text: text.slice(ends[index - 1] ?? 0, end) }))
    .filter(({ start, end }) => end > start);
}
