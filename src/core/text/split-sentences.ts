import type { Span } from "../policy.js";

/**
 * The end of a sentence in any script, an escaped line break or the next string in JSON, or a line break that is not a
 * hard wrap. A full stop after one letter or digit, as in "e.g." or "1.", ends nothing.
 */
const BOUNDARY =
  /(?<=(?:[\p{L}\p{M}\p{N}]{2}|[^\p{L}\p{N}])[.!?]["'”’)*]{0,2})[ \t]|(?<=[。！？；।؟۔።])|\\n|\n(?![ \t]{0,8}\p{Ll}{1,64}[ ,])|(?<=[.!?:\n])\r?\n|(?<=", ?)"/gu;
/** An ending that the next characters may or may not make a boundary. */
const UNSETTLED = /(?:\n[ \t]{0,8}\p{Ll}{0,64}|\r|\\)?\p{Cs}?$/u;
/** From the first letter or figure after any list marker, to the last and its closing mark. */
const CONTENT = /(?!\d{1,2}[.)]\s)[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}])?[.!?。！？؟]?/su;
/** The model was trained on 128 tokens, and a longer passage blurs into its topic. */
const MAX_CHARS = 320;
const MIN_LETTERS = 12;
/** One of these characters says about as much as three letters. */
const DENSE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;

/** The sentences of a text, less those too short to mean anything by themselves. */
export function splitSentences(text: string, minLetters = MIN_LETTERS): Span[] {
  return sentencesFrom(text, 0, false, minLetters).sentences;
}

/**
 * The same for a text that arrives in pieces. While it `goesOn`, only sentences that no more text can change are given.
 * `rest` is where the next call starts.
 */
export function sentencesFrom(
  given: string,
  from: number,
  goesOn: boolean,
  minLetters = MIN_LETTERS,
): { sentences: Span[]; rest: number } {
  const text = goesOn ? given.replace(UNSETTLED, "") : given;
  const sentences: Span[] = [];
  let start = from;
  const closeAt = (end: number, mayLeave = 0): void => {
    while (end - start > mayLeave) {
      const cut = end - start > MAX_CHARS ? clauseEnd(text, start) : end;
      const content = CONTENT.exec(text.slice(start, cut));
      if (content && letterCount(content[0]) >= minLetters) {
        sentences.push({ start: start + content.index, end: start + content.index + content[0].length });
      }
      start = cut;
    }
  };
  for (const { index, 0: boundary } of text.matchAll(BOUNDARY)) {
    if (index < from) continue;
    closeAt(index);
    start = index + boundary.length;
  }
  closeAt(text.length, goesOn ? MAX_CHARS : 0);
  return { sentences, rest: start };
}

export function isQuestion(sentence: string): boolean {
  return /[?？؟]$/.test(sentence);
}

/** The length of a text in letters, comparable between scripts. */
export function letterCount(text: string): number {
  return (text.match(/[\p{L}\p{M}]/gu)?.length ?? 0) + 2 * (text.match(DENSE)?.length ?? 0);
}

/** Where to cut a sentence that is too long: after its last clause that fits, or else its last word. */
function clauseEnd(text: string, start: number): number {
  const from = start + MAX_CHARS / 2;
  const window = text.slice(from, start + MAX_CHARS);
  return from + ((/^.*[,;:，、]/s.exec(window) ?? /^.*\s/s.exec(window))?.[0].length ?? window.length);
}
