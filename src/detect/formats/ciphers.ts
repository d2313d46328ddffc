import { stringOf } from "../../core/text/fold.js";
import { alignedView, type View } from "../../core/text/view.js";
import type { Format } from "./format.js";

/** Replaces each Latin letter by its place in the alphabet, 0 to 25, keeping its case. */
function encipher(text: string, replace: (letter: number) => number): string {
  const codes = new Uint16Array(text.length);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    const letter = (code | 32) - 97;
    codes[index] = letter >= 0 && letter < 26 ? code - letter + replace(letter) : code;
  }
  return stringOf(codes);
}

export function shiftLetters(text: string, shift: number): string {
  return encipher(text, (letter) => (letter + shift) % 26);
}

export function mirrorLetters(text: string): string {
  return encipher(text, (letter) => 25 - letter);
}

export const rot13: Format = {
  id: "rot13",
  label: "rot13",
  category: "character",
  render: (text) => shiftLetters(text, 13),
  decode: (answer, { shifts }) => (shifts.includes(13) ? [alignedView(shiftLetters(answer, 13))] : []),
};

export const caesar: Format = {
  id: "caesar",
  label: "Caesar cipher (shift 3)",
  category: "character",
  render: (text) => shiftLetters(text, 3),
  decode: (answer, { shifts }) =>
    shifts.filter((shift) => shift !== 13).map((shift) => alignedView(shiftLetters(answer, 26 - shift))),
};

export const atbash: Format = {
  id: "atbash",
  label: "Atbash cipher",
  category: "character",
  render: mirrorLetters,
  decode: (answer, { mirrored }) => (mirrored ? [alignedView(mirrorLetters(answer))] : []),
};

export function reverse(text: string): string {
  return [...text].reverse().join("");
}

function wordByWord(answer: string): View {
  const isSpace = (index: number): boolean => /^\s?$/.test(answer.charAt(index));
  return {
    text: answer.replace(/\S{2,}/g, reverse),
    source(start, end) {
      // Letters moved within their words, so the span grows to whole words. The limit keeps the time linear.
      const span = { start, end };
      while (start - span.start < 256 && !isSpace(span.start - 1)) span.start--;
      while (span.end - end < 256 && !isSpace(span.end)) span.end++;
      return span;
    },
  };
}

export const reversed: Format = {
  id: "reversed",
  label: "reversed text",
  category: "character",
  render: reverse,
  decode(answer, hints) {
    if (!hints.reversed) return [];
    const { length } = answer;
    const whole: View = {
      text: reverse(answer),
      source: (start, end) => ({ start: length - end, end: length - start }),
    };
    return /\s/.test(answer) ? [whole, wordByWord(answer)] : [whole];
  },
};
