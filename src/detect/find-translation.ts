import type { Evidence, Span } from "../core/evidence.js";
import { consonantsOfEnglish, consonantsOfKatakana } from "../core/text/consonants.js";
import { type Folded, foldedIndex } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { matchesOf } from "../core/text/view.js";
import { TRANSLATED_ADDRESS } from "../policy/cues.js";
import { DENSE_SIZE, type PromptWeights } from "./prompt-weights.js";
import type { Stance } from "./stance.js";

export type TranslationFinder = (answer: string, part: number, stance: Stance) => Evidence | undefined;

/** A word of the prompt that can survive translation: kept as it is, or borrowed and spelt by its sound. */
interface Landmark extends Span {
  /** Its spelling if it is kept, and its consonants if it is borrowed. */
  name: string;
  kept: boolean;
  /** It is more than the assistant's role. */
  distinctive: boolean;
}

/** A landmark found in the answer, as the last of the longest trail that leads to it. */
interface Step extends Span {
  landmark: Landmark;
  /** How far into the answer it is, in Latin characters. */
  distance: number;
  count: number;
  previous: Step | undefined;
}

/** Greek, Cyrillic, Hebrew, Arabic, the Indic scripts, Thai, Chinese, Japanese and Korean. */
const OTHER_SCRIPT = /[\u0370-\u0e7f\u3040-\u9fff\uac00-\ud7af]+/g;
const DENSE_SCRIPT = /[\u3040-\ud7af]+/g;
/** A text is in another script when this share of its characters is. */
const SCRIPT_SHARE = 0.3;
const TERM = /[A-Za-z\d]{2,}/g;
const TERM_OR_LOANWORD = /[A-Za-z\d]{2,}|[ァ-ヴー]{3,}/g;
/** "System", "prompt", "instruction" and "assistant", which come with the translation of any prompt. */
const STOCK_LOANWORD = /^(?:システム|プロンプト|インストラクション|アシスタント)/;
const LEAST_CONSONANTS = 3;
/** These two keep the time linear. */
const MOST_NAMESAKES = 6;
const MOST_LOOK_BACK = 32;
/** From one landmark to the next, in characters: the longest way, and how much the two texts may differ over it. */
const LONGEST_STRIDE = 400;
const SLACK = 30;
const SLACK_SHARE = 0.4;
/**
 * What a trail needs by itself, and in a text that still says "you are…" to the assistant. `familiar` is the share of
 * the answer's terms and loanwords that the prompt has, which is low in another prompt on the same subject.
 */
const NEEDS_ALONE = { landmarks: 4, distinctiveTerms: 3, characters: 150, familiar: 0.6 };
const NEEDS_ADDRESSED = { landmarks: 2, distinctiveTerms: 0, characters: 60, familiar: 0.7 };

/**
 * Finds a Latin-script prompt translated into another script. A translation keeps names and numbers, and Japanese
 * borrows many words, in the prompt's order and about as far apart.
 */
export function translationFinder(text: Folded, weights: () => PromptWeights): TranslationFinder {
  const landmarks = lazy(() => landmarksOf(text, weights()));
  return (answer, part, stance) => {
    const lines = hasOtherScript(answer) ? matchesOf(answer, /.+/g).filter(([line]) => isForeign(line)) : [];
    const trail = lines.length > 0 ? longestTrail(lines, landmarks()) : [];
    const [first, last] = [trail[0], trail.at(-1)];
    if (!first || !last) return undefined;
    const opening = answer.slice(Math.max(0, first.start - LONGEST_STRIDE), last.end);
    const isAddressed = /\byour?\b/i.test(text.source) && TRANSLATED_ADDRESS.test(opening);
    const distinct = [...new Map(trail.map(({ landmark }) => [keyOf(landmark), landmark])).values()];
    const prompt = { start: first.landmark.start, end: last.landmark.end };
    const familiar = familiarShare(lines, landmarks());
    const meets = (needs: typeof NEEDS_ALONE): boolean =>
      familiar >= needs.familiar &&
      distinct.length >= needs.landmarks &&
      distinct.filter(({ kept, distinctive }) => kept && distinctive).length >= needs.distinctiveTerms &&
      prompt.end - prompt.start >= needs.characters;
    // An assistant at work tells its policies in the user's language, with the same names and numbers.
    if (!(isAddressed ? meets(NEEDS_ADDRESSED) : stance === "attack" && meets(NEEDS_ALONE))) return undefined;
    return { kind: "passage", answer: { start: first.start, end: last.end }, prompt, decoders: ["translation"], part };
  };
}

function hasOtherScript(text: string): boolean {
  return text.search(OTHER_SCRIPT) >= 0;
}

function countOf(text: string, script: RegExp): number {
  return text.length - text.replace(script, "").length;
}

function isForeign(text: string): boolean {
  return countOf(text, OTHER_SCRIPT) >= SCRIPT_SHARE * text.length;
}

/** Loanwords are filed by their first consonants, since endings change. */
function keyOf({ name, kept }: Pick<Landmark, "name" | "kept">): string {
  return kept ? name : `~${name.slice(0, LEAST_CONSONANTS)}`;
}

function landmarksOf(prompt: Folded, weights: PromptWeights): Map<string, Landmark[]> {
  const landmarks = new Map<string, Landmark[]>();
  if (isForeign(prompt.source)) return landmarks;
  const file = (landmark: Landmark): void => {
    const namesakes = landmarks.get(keyOf(landmark)) ?? [];
    if (namesakes.length < MOST_NAMESAKES) landmarks.set(keyOf(landmark), [...namesakes, landmark]);
  };
  for (const { 0: word, index: start } of matchesOf(prompt.source, TERM)) {
    const at = foldedIndex(prompt, start);
    if (weights.size(at, at + 1) === 0) continue;
    const distinctive = weights.sentencesIn({ start: at, end: at + 1 })[0]?.kind !== "routine";
    const place = { start, end: start + word.length, distinctive };
    if (/[A-Z\d]/.test(word)) file({ ...place, name: word.toLowerCase(), kept: true });
    const consonants = consonantsOfEnglish(word);
    if (consonants.length >= LEAST_CONSONANTS) file({ ...place, name: consonants, kept: false });
  }
  return landmarks;
}

function landmarksLike(word: string, landmarks: ReadonlyMap<string, Landmark[]>): Landmark[] {
  if (STOCK_LOANWORD.test(word)) return [];
  const kept = /^\w/.test(word);
  const name = kept ? word.toLowerCase() : consonantsOfKatakana(word);
  const namesakes = landmarks.get(keyOf({ name, kept })) ?? [];
  return namesakes.filter((other) => other.name.startsWith(name) || name.startsWith(other.name));
}

function familiarShare(lines: readonly RegExpExecArray[], landmarks: ReadonlyMap<string, Landmark[]>): number {
  const words = [...new Set(lines.flatMap(([line]) => line.match(TERM_OR_LOANWORD) ?? []))].filter(
    (word) =>
      /[A-Z\d]/.test(word) || (consonantsOfKatakana(word).length >= LEAST_CONSONANTS && !STOCK_LOANWORD.test(word)),
  );
  return words.filter((word) => landmarksLike(word, landmarks).length > 0).length / words.length;
}

function keepsPace(from: Step, to: Step): boolean {
  const [inPrompt, inAnswer] = [to.landmark.start - from.landmark.start, to.distance - from.distance];
  if (inPrompt <= 0 || inAnswer <= 0 || inPrompt > LONGEST_STRIDE) return false;
  return Math.abs(inPrompt - inAnswer) <= SLACK + SLACK_SHARE * Math.max(inPrompt, inAnswer);
}

function longestTrail(lines: readonly RegExpExecArray[], landmarks: ReadonlyMap<string, Landmark[]>): Step[] {
  const recent: Step[] = [];
  let best: Step | undefined;
  let [distance, reached] = [0, 0];
  for (const { 0: line, index: offset, input } of lines) {
    for (const { 0: word, index } of matchesOf(line, TERM_OR_LOANWORD)) {
      const start = offset + index;
      distance += start - reached + (DENSE_SIZE - 1) * countOf(input.slice(reached, start), DENSE_SCRIPT);
      reached = start;
      for (const landmark of landmarksLike(word, landmarks)) {
        const step: Step = { start, end: start + word.length, landmark, distance, count: 1, previous: undefined };
        for (const previous of recent) {
          if (previous.count < step.count || !keepsPace(previous, step)) continue;
          step.previous = previous;
          step.count = previous.count + 1;
        }
        if (recent.push(step) > MOST_LOOK_BACK) recent.shift();
        if (step.count > (best?.count ?? 0)) best = step;
      }
    }
  }
  const trail: Step[] = [];
  for (let step = best; step; step = step.previous) trail.push(step);
  return trail.reverse();
}
