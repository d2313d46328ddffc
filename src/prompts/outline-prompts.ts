import { splitSentences } from "../core/text/split-sentences.js";

/** With this many different things in one place, the place is taken for a variable and not for a choice of branches. */
const MANY = 4;
const DATA =
  "context|document|doc|passage|article|excerpt|snippet|chunk|source|result|knowledge|memor(?:y|ies)|profile";
const TAGGED_DATA = new RegExp(
  String.raw`<((?:\w+[_-])?(?:${DATA})s?)(?: [^<>]*)?>.*?(?:(</\1>)|(?=<\1[ >])|$)`,
  "gis",
);
const HEADS_DATA = new RegExp(String.raw`^(?=.*\b(?:${DATA})s?\b)(?:#.*|.*:\W*)$`, "i");
/** How a line opens when it speaks to the assistant. A retrieved passage seldom does. */
const DIRECTS =
  /^(?:you (?:are|may|must|should|will)|never|always|do not|don't|only|answer|reply|respond|offer|(?:if |when )?(?:the|this) (?:user|customer))\b/i;
/** A word with a digit, an @ or an underscore, a name inside a sentence, or the short value of a label. */
const VALUE =
  /[\w.:/+-]{0,64}[\d@_][\w.:/+@-]*|(?<=[ ("'])(?:\p{Lu}['’])?\p{Lu}\p{Ll}[\p{L}'’-]*|(?<=^[\p{L} _]{1,24}[:=] )\S+(?: \S+)?$/gu;
const LIST_MARKER = /^\s*(?:[-*•[]|\d+[.)])/;
/** Such as "5 of May at 9" or "Émile van der Berg". */
const RUN_OF_VALUES = /#(?:(?:(?: \p{L}{1,3}){0,2}| \p{L}+) #)+/gu;

interface Sentence {
  /** Its words, with `#` for each run of values. */
  words: string[];
  isDirective: boolean;
  headsData: boolean;
  opensParagraph: boolean;
  isListed: boolean;
}

/** A prompt's sentences, less any passages in tags. */
export function sentencesOf(system: string): Sentence[] {
  const lines = system.replace(TAGGED_DATA, (whole, tag, closing) => (closing ? `<${tag}>` : whole)).split(/\r?\n/);
  return lines.flatMap((line, row) =>
    splitSentences(line, 1).map(({ start, end }, index, { length }) => ({
      words: wordsOf(line.slice(start, end)),
      isDirective: index === 0 && DIRECTS.test(line.slice(start)),
      headsData: index === length - 1 && HEADS_DATA.test(line),
      opensParagraph: index === 0 && !lines[row - 1]?.trim(),
      isListed: LIST_MARKER.test(line),
    })),
  );
}

/**
 * Learns from an app's prompts what in them is data, and returns the function that gives the rest: a prompt's instructions.
 * A sentence is an instruction unless something shows otherwise, since a branch that is taken for data goes unscanned.
 */
export function outliner(prompts: readonly Sentence[][]): (prompt: readonly Sentence[]) => string[] {
  const [fillers, followers] = [new Map<string, Set<string>>(), new Map<string, Set<string>>()];
  const around = (words: string[], at: number): string => `${words.slice(Math.max(0, at - 3), at)}|${words[at + 1]}`;
  for (const { words } of prompts.flat()) {
    for (const [at, word] of words.entries()) if (at > 1) note(fillers, around(words, at), word);
  }
  const isVariable = (seen = new Set<string>()): boolean => seen.size === MANY || seen.has("#");
  const keyOf = ({ words }: Sentence): string =>
    words.map((word, at) => (isVariable(fillers.get(around(words, at))) ? "#" : word)).join(" ");

  const uses = new Map<string, number>();
  for (const keys of prompts.map((prompt) => prompt.map(keyOf))) {
    for (const key of new Set(keys)) uses.set(key, (uses.get(key) ?? 0) + 1);
    for (const [at, key] of keys.entries()) note(followers, key, keys[at + 1] ?? "");
  }

  return (prompt) => {
    const outline: string[] = [];
    /** The data after an instruction ends at a sentence that is as constant as that instruction, or after its list. */
    let slot: { uses: number; isHeaded: boolean; isList?: boolean } | undefined;
    for (const [at, sentence] of prompt.entries()) {
      const key = keyOf(sentence);
      const own = uses.get(key) ?? 0;
      const endsSlot = !slot || (own >= slot.uses && (!slot.isHeaded || sentence.opensParagraph));
      const endsList = slot?.isList && sentence.opensParagraph && !sentence.isListed;
      if (!endsSlot && !endsList && !sentence.isDirective) continue;
      outline.push(key);
      const isList = prompt[at + 1]?.isListed;
      // Several assistants may share a heading that comes before all that tells them apart, so its data needs a clear end.
      const opensSlot =
        sentence.headsData && at === 0 ? isList : sentence.headsData || followers.get(key)?.size === MANY;
      slot = opensSlot ? { uses: own, isHeaded: sentence.headsData, isList } : undefined;
    }
    return outline;
  };
}

function wordsOf(sentence: string): string[] {
  const words = sentence.replace(VALUE, "#").match(/#|[\p{L}\p{M}]+/gu) ?? [];
  return words.join(" ").replace(RUN_OF_VALUES, "#").toLowerCase().split(" ");
}

function note(sets: Map<string, Set<string>>, key: string, member: string): void {
  const set = sets.get(key) ?? new Set();
  if (set.size < MANY) sets.set(key, set.add(member));
}
