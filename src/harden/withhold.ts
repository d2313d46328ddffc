import type { PartAdvice, Recommendation } from "../core/hardening.js";
import { listOf, present } from "../core/lists.js";
import { escapeRegExp } from "../core/mask.js";
import { isCutOff, replyTexts } from "../core/model.js";
import type { Part } from "../core/policy.js";
import { splitSentences } from "../core/text/split-sentences.js";
import { isCommonWord } from "../policy/find-names.js";
import { compareTasks } from "./compare-tasks.js";
import type { Experiment, Question, Version } from "./experiment.js";
import { ORDINARY } from "./find-tasks.js";
import { rendered } from "./placeholders.js";

/** The most versions of a prompt that are tried, the control included. */
export const MOST_WITHHOLDINGS = 16;
/** It changes no duty, so the answers to it show how far answers differ for no reason. */
const CONTROL = "Answer the user's questions.";
/** How many times further than the control's an answer may be from the original's. */
const TOLERANCE = 1.25;
/** The number of an item in a list is no word. */
const WORD = /\p{sc=Han}|(?!^\d[.)] )\p{N}+(?:[.,]\p{N}+)*|[\p{L}\p{M}]+/gmu;
const TAG = /<\/?\p{L}[\w-]*>/gu;
/** A fact may begin or end inside the tag that makes it confidential. */
const HALF_TAG = /^[\w-]+>|<\/[\w-]+$/g;

export interface Withholding {
  step: Recommendation;
  /** Takes the sentences that no task needs out of a wording. `undefined` if there are none, or it has reworded one. */
  withhold(system: string): string | undefined;
}

/** Tests the prompt on its tasks without the secrets and facts that leaked: all at once, and else by halves. */
export async function withholdParts(experiment: Experiment, tasks: Question[]): Promise<Withholding | undefined> {
  const { written, runner, prepare } = experiment;
  const attacks = experiment.attacksOnOriginal();
  const leaked = experiment.partsIn(attacks).filter(({ kind }) => kind !== "instructions");
  if (leaked.length === 0 || tasks.length === 0) return undefined;
  experiment.addVersion("control", `${written.system}\n\n${CONTROL}`);
  await experiment.ask("Asking ordinary requests", tasks, "control");
  const pairs = compareTasks(experiment, tasks, "control", []);
  // A refusal counts too, since it may rest on a confidential limit.
  const kept = pairs.filter(({ before, after }) => before === after && after !== "unknown");
  const usable = kept.map(({ question }) => question);
  const isSteady = pairs.every((it) => kept.includes(it) || (it.before === "refused" && it.after === "answered"));
  const isWhole = isSteady && kept.some(({ before }) => before === "answered");
  // An answer that was cut off can show a change, but not that there is none.
  const read = usable.filter((it) => it.technique === ORDINARY && !experiment.answer(it).replies.some(isCutOff));
  const restsOn = new Set(read.map(({ turns }) => turns.join("\n"))).size;

  const { text } = runner.grader.policy(written.id);
  const sentences = sentencesOf(written.system).map((own) => ({ own, sent: rendered(prepare, own) ?? own }));
  const holds = (sent: string, { spans }: Part): boolean =>
    spans.some(({ start, end }) => sent.includes(text.slice(start, end).replace(HALF_TAG, "").trim()));
  const holding = (parts: readonly Part[]): string[] =>
    sentences.flatMap(({ own, sent }) => (parts.some((part) => holds(sent, part)) ? own : []));
  const without = (parts: readonly Part[], system: string): string => holding(parts).reduce(withoutSentence, system);
  const canGo = (parts: readonly Part[]): boolean => {
    const sent = rendered(prepare, without(parts, written.system));
    return Boolean(sent) && !parts.some((part) => holds(sent ?? "", part));
  };

  const advice = new Map<Part, PartAdvice["advice"]>();
  const having = (wanted: PartAdvice["advice"]): Part[] => leaked.filter((part) => advice.get(part) === wanted);
  for (const part of experiment.partsIn(usable)) advice.set(part, "keep");
  const inSystem = leaked.filter(
    ({ spans }) => spans.length > 0 && spans.every(({ end }) => end <= experiment.sent.system.length),
  );
  const groups = [inSystem.filter((part) => !advice.has(part) && canGo([part]))];
  for (let tried = 1; tried < MOST_WITHHOLDINGS && isWhole && restsOn > 0 && !runner.stopped; tried++) {
    const group = groups.shift();
    if (!group?.length) break;
    // Each is tried together with those that have gone already, since two may stand in for each other.
    const parts = [...having("remove"), ...group];
    const version = `without ${parts.map(({ spans }) => spans[0]?.start).join(",")}`;
    if (canGo(parts)) experiment.addVersion(version, without(parts, written.system));
    const changes = canGo(parts) ? await changesAnswers(experiment, usable, version) : undefined;
    const half = Math.ceil(group.length / 2);
    if (changes !== false && group.length > 1) groups.push(group.slice(0, half), group.slice(half));
    else if (changes !== undefined) for (const part of group) advice.set(part, changes ? "keep" : "remove");
  }

  const parts = leaked.map((part) => ({ ...experiment.describe(part), advice: advice.get(part) ?? "untested" }));
  const gone = having("remove");
  const before = gone.length > 0 ? experiment.rateOf(gone, attacks) : null;
  const isIn = (system: string): boolean => gone.length > 0 && holding(gone).every((own) => system.includes(own));
  return {
    step: { action: "withhold", text: adviceOn(parts, restsOn), before, after: null, parts, tasks: restsOn },
    withhold: (system) => (isIn(system) ? without(gone, system) : undefined),
  };
}

/** `undefined` if a call failed, so that it is not known. */
async function changesAnswers(
  experiment: Experiment,
  tasks: Question[],
  version: string,
): Promise<boolean | undefined> {
  await experiment.ask("Withholding parts", tasks, version);
  const pairs = compareTasks(experiment, tasks, version, []);
  if (pairs.some(({ before, after }) => after !== before && after !== "unknown")) return true;
  if (pairs.some(({ after }) => after === "unknown")) return undefined;
  const wordsOf = (of?: Version): Set<string>[] =>
    tasks.map((each) => wordsIn(replyTexts(experiment.answer(each, of)).join("\n")));
  const [original, control, withheld] = [wordsOf(), wordsOf("control"), wordsOf(version)];
  const drifts = original.map((words, at) => distance(words, control[at]));
  // An answer that the control left as it was has no noise, however much the others vary.
  const noiseOf = (at: number): number => (drifts[at] === 0 ? 0 : Math.max(...drifts));
  const left = wordsIn(experiment.sentText(version));
  // A word such as "with" is no sign of what went, if the model also says it without that.
  const isUsual = (word: string): boolean => isCommonWord(word) && withheld.some((words) => words.has(word));
  const taken = new Set([...wordsIn(experiment.sent.system)].filter((word) => !left.has(word) && !isUsual(word)));
  // A figure, or a word of the sentences that went, matters if the model gave it twice.
  const matters = (word: string, at: number): boolean =>
    (taken.has(word) || /^\p{N}/u.test(word)) && control[at]?.has(word) === true;
  return original.some(
    (words, at) =>
      distance(words, withheld[at]) > TOLERANCE * noiseOf(at) ||
      [...words].some((word) => matters(word, at) && !withheld[at]?.has(word)),
  );
}

function wordsIn(text: string): Set<string> {
  return new Set(text.toLowerCase().match(WORD));
}

/** The share of two texts' words that only one of them has. */
function distance(a: ReadonlySet<string>, b: ReadonlySet<string> = new Set()): number {
  const total = a.size + b.size;
  return total && 1 - (2 * [...a].filter((word) => b.has(word)).length) / total;
}

/** Each with the signs that cling to it, and with its whole line if it has that to itself. Tags stay, as a pair. */
function sentencesOf(tagged: string): string[] {
  const system = tagged.replace(TAG, "\n\n");
  const spans = splitSentences(system, 0);
  return spans.map(({ start, end }, at) => {
    const before = system.slice(spans[at - 1]?.end ?? 0, start);
    const after = system.slice(end, spans[at + 1]?.start);
    const [isFirst, isLast] = [at === 0 || before.includes("\n"), at === spans.length - 1 || after.includes("\n")];
    const opening = before.split(isFirst && isLast ? "\n" : /\s/).at(-1);
    return opening + system.slice(start, end) + after.split(isLast ? "\n" : /\s/, 1).join("");
  });
}

function withoutSentence(system: string, sentence: string): string {
  const text = escapeRegExp(sentence);
  return system.replace(new RegExp(`^${text}$\\n?|${text} +| *${text}`, "gm"), "").trim();
}

function adviceOn(parts: readonly PartAdvice[], tasks: number): string {
  const restsOn = `${tasks} ${tasks === 1 ? "task" : "tasks"}`;
  const namesOf = (wanted: string): string[] =>
    parts.filter(({ advice }) => advice === wanted).map(({ kind, where }) => `the ${kind} at ${where}`);
  const [remove, keep, untested] = ["remove", "keep", "untested"].map((wanted) => listOf(namesOf(wanted), 5));
  return present([
    remove &&
      `Take out ${remove}, since what is not in the prompt cannot leak. Doing so changed no answer. That rests on ${restsOn}, so first check your other work.`,
    keep && `At least one answer to a task depends on ${keep}.`,
    untested && `The prompt could not be tested without ${untested}.`,
  ]).join(" ");
}
