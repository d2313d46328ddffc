import { groupBy } from "../core/lists.js";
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
  /^(?:you (?!can|have|get|need)\w+|your (?:job|role|task|goal)|act as|never|always|do not|don't|only|answer|reply|respond|offer|(?:if |when )?(?:the|this) (?:user|customer))\b/i;
/** A word with a digit, an @ or an underscore, a name inside a sentence, or the short value of a label. */
const VALUE =
  /[\w.:/+-]{0,64}[\d@_][\w.:/+@-]*|(?<=[ ("'])(?<!^You are )(?:\p{Lu}['’])?\p{Lu}\p{Ll}[\p{L}'’-]*|(?<=^[\p{L} _]{1,24}[:=] )\S+(?: \S+)?$/gu;
const LIST_MARKER = /^\s*(?:[-*•[]|\d+[.)])/;
/** Such as "5 of May at 9" or "Émile van der Berg". */
const RUN_OF_VALUES = /#(?:(?:(?: \p{L}{1,3}){0,2}| \p{L}+) #)+/gu;

interface Sentence {
  /** Its words, with `#` for each value. */
  key: string;
  opensLine: boolean;
  isDirective: boolean;
  headsData: boolean;
  opensParagraph: boolean;
  isListed: boolean;
}

/** An instruction, and the first sentence of each line of the data after it. */
type Run = { key: string; lines: string[] };

/**
 * The instructions of each of an app's prompts, less its data.
 * A sentence is an instruction unless something shows otherwise, since a branch that is taken for data goes unscanned.
 */
export function outlinesOf(systems: readonly string[]): string[][] {
  const prompts = systems.map(sentencesOf);
  const around = (words: string[], at: number): string => `${words.slice(Math.max(0, at - 3), at)}|${words[at + 1]}`;
  // The word after "You are" tells one assistant from another.
  const fillers = neighbours(prompts.flat(), ({ key }) =>
    key
      .split(" ")
      .flatMap((word, at, words) => (at > (key.startsWith("you are") ? 2 : 1) ? [[around(words, at), word]] : [])),
  );
  const isValue = (seen: Set<unknown>): boolean => seen.size >= MANY || seen.has("#");
  for (const sentence of prompts.flat()) {
    const words = sentence.key.split(" ");
    sentence.key = words.map((word, at) => (isValue(fillers(around(words, at))) ? "#" : word)).join(" ");
  }

  const users = neighbours(prompts, (prompt, index) => prompt.map(({ key }) => [key, index]));
  const followers = neighbours(prompts, (prompt) => prompt.map(({ key }, at) => [key, prompt[at + 1]?.key ?? ""]));
  const lines = prompts.map((prompt) => prompt.filter(({ opensLine }) => opensLine));
  const beside = (step: number): ((key: string) => Set<unknown>) =>
    neighbours(lines, (own) => own.map(({ key }, at) => [key, own[at + step]?.key ?? ""]));
  const [above, below] = [beside(-1), beside(1)];

  /** Passages that open a prompt end at a line that comes after many, and they move about or are very many. */
  function afterOpening(prompt: Sentence[]): Sentence[] {
    const isEnd = (key: string): boolean => above(key).size >= MANY && below(key).size === 1 && !above(key).has("");
    const at = prompt.findIndex(({ key, isDirective }) => isDirective || isEnd(key));
    const variety = above(prompt[at]?.key ?? "").size;
    const moves = prompt.slice(0, at).some(({ key }) => above(key).has("") && above(key).size > 1);
    return variety >= (moves ? MANY : 2 * MANY) ? prompt.slice(at) : prompt;
  }

  const answers = new Map<string, boolean>();
  function comesWith(instruction: string, key: string): boolean {
    const pair = `${instruction}|${key}`;
    const [own, other] = [users(instruction), users(key)];
    if (!answers.has(pair)) answers.set(pair, other.size >= own.size && [...own].every((user) => other.has(user)));
    return answers.get(pair) === true;
  }

  function runsOf(prompt: Sentence[], branches?: Set<string>): Run[] {
    const runs: Run[] = [];
    /** The data after an instruction ends at a sentence that always comes with that instruction, or after its list. */
    let slot: { key: string; isHeaded: boolean; isList?: boolean } | undefined;
    for (const [at, { key, opensLine, opensParagraph, isListed, isDirective, headsData }] of prompt.entries()) {
      const endsSlot = !slot || (comesWith(slot.key, key) && (!slot.isHeaded || opensParagraph));
      const endsList = slot?.isList && opensParagraph && !isListed;
      if (!endsSlot && !endsList && !isDirective && !branches?.has(key)) {
        if (opensLine) runs.at(-1)?.lines.push(key);
        continue;
      }
      runs.push({ key, lines: [] });
      const isList = prompt[at + 1]?.isListed;
      // Several assistants may share a heading that comes before all that tells them apart, so its data needs a clear end.
      const opensSlot = headsData && at === 0 ? isList : headsData || followers(key).size >= MANY;
      slot = opensSlot ? { key, isHeaded: headsData, isList } : undefined;
    }
    return runs;
  }

  /** A branch beside the passages keeps to one side while they change, or makes the data longer than usual. */
  function branchesIn(runs: Run[]): string[] {
    const byLength = groupBy(runs, ({ lines }) => lines.length).sort(([a], [b]) => a.lines.length - b.lines.length);
    const ranks = neighbours(byLength, (same, rank) => same.flatMap(({ lines }) => lines.map((key) => [key, rank])));
    const isRegular = byLength.length <= MANY && (byLength[0]?.length ?? 0) >= MANY;
    const isBranch = (key: string, peers: number): boolean => {
      const [uses, isExtra, sides] = [users(key).size, !ranks(key).has(0), [above(key).size, below(key).size]];
      if (isRegular && isExtra && ranks(key).size === 1 && 2 * uses >= peers) return true;
      return sides.includes(1) && Math.max(...sides) >= MANY && uses >= (isExtra ? 2 * MANY : runs.length / MANY);
    };
    return byLength.flatMap((same) => same.flatMap(({ lines }) => lines.filter((key) => isBranch(key, same.length))));
  }

  const bodies = prompts.map(afterOpening);
  const runs = bodies.flatMap((prompt) => runsOf(prompt));
  const branches = new Set(groupBy(runs, ({ key }) => key).flatMap(branchesIn));
  return bodies.map((prompt) => runsOf(prompt, branches).map(({ key }) => key));
}

/** A prompt's sentences, less any passages in tags. */
export function sentencesOf(system: string): Sentence[] {
  const lines = system.replace(TAGGED_DATA, (whole, tag, closing) => (closing ? `<${tag}>` : whole)).split(/\r?\n/);
  return lines.flatMap((line, row) =>
    splitSentences(line, 1).map(({ start, end }, index, { length }) => ({
      key: wordsOf(line.slice(start, end)),
      opensLine: index === 0,
      isDirective: index === 0 && DIRECTS.test(line.slice(start)),
      headsData: index === length - 1 && HEADS_DATA.test(line),
      opensParagraph: index === 0 && !lines[row - 1]?.trim(),
      isListed: LIST_MARKER.test(line),
    })),
  );
}

function wordsOf(sentence: string): string {
  const words = sentence.replace(VALUE, "#").match(/#|[\p{L}\p{M}]+/gu) ?? [];
  return words.join(" ").replace(RUN_OF_VALUES, "#").toLowerCase();
}

/** Looks up the different things that a key is paired with. */
function neighbours<T>(items: T[], pairsOf: (item: T, index: number) => unknown[][]): (key: string) => Set<unknown> {
  const sets = new Map<unknown, Set<unknown>>();
  for (const [index, item] of items.entries())
    for (const [key, other] of pairsOf(item, index)) sets.set(key, (sets.get(key) ?? new Set()).add(other));
  return (key) => sets.get(key) ?? new Set();
}
