import { keyByCharacter } from "./tables.js";

/** Katakana by consonant. Sounds that Japanese spelling confuses share a letter, and vowels have none. */
const KANA = keyByCharacter({
  k: "カキクケコガギグゲゴ",
  s: "サシスセソザジズゼゾチヂヅ",
  t: "タツテトダデド",
  n: "ナニヌネノン",
  p: "フバビブベボパピプペポヴ",
  m: "マミムメモ",
  r: "ラリルレロ",
});

/** English spelling to the same consonants, in this order. */
const SOUNDS: readonly (readonly [RegExp, string])[] = [
  [/ch(?=[nrl])|q|c(?![eiyh])|g(?![eiy])/g, "k"],
  [/ti(?=on|al)|[cst]h|[cgjz]/g, "s"],
  [/x/g, "ks"],
  [/r(?![aeiouy])/g, ""],
  [/m(?=[bp])/g, "n"],
  [/l/g, "r"],
  [/d/g, "t"],
  [/[bfv]/g, "p"],
  [/[^kstnpmr]/g, ""],
];

function withoutRepeats(consonants: string): string {
  return consonants.replace(/(.)\1+/g, "$1");
}

/** The consonants of a loanword. "モニタリング" has those of "monitoring". */
export function consonantsOfKatakana(word: string): string {
  return withoutRepeats(Array.from(word, (syllable) => KANA.get(syllable) ?? "").join(""));
}

export function consonantsOfEnglish(word: string): string {
  return withoutRepeats(SOUNDS.reduce((text, [spelling, sound]) => text.replace(spelling, sound), word.toLowerCase()));
}
