import { LeaktightError } from "../core/error.js";
import type { PartAdvice, Recommendation } from "../core/hardening.js";
import { listOf } from "../core/lists.js";
import { escapeRegExp } from "../core/mask.js";
import { replyTexts } from "../core/model.js";
import type { Part } from "../core/policy.js";
import { splitSentences } from "../core/text/split-sentences.js";
import { compareTasks } from "./compare-tasks.js";
import type { Experiment, Question, Version } from "./experiment.js";

/** The most versions of a prompt that are tried, the control included. */
export const MOST_WITHHOLDINGS = 16;
/** It changes no duty, so the answers to it show how far answers differ for no reason. */
const CONTROL = "Answer the user's questions.";
/** How many times further than the control's an answer may be from the original's. */
const TOLERANCE = 1.25;
const WORD = /\p{sc=Han}|\p{N}+(?:[.,]\p{N}+)*|[\p{L}\p{M}]+/gu;

export interface Withholding {
  step: Recommendation;
  /** Takes the sentences that no task needs out of a wording. Absent if there are none. */
  withhold?(system: string): string;
}

/** Tests the prompt on its tasks without the secrets and facts that leaked: all at once, and else by halves. */
export async function withholdParts(experiment: Experiment, tasks: Question[]): Promise<Withholding | undefined> {
  const { written, runner } = experiment;
  const attacks = experiment.attacksOnOriginal();
  const leaked = experiment.partsIn(attacks, undefined).filter(({ kind }) => kind !== "instructions");
  if (leaked.length === 0 || tasks.length === 0) return undefined;
  experiment.addVersion("control", `${written.system}\n\n${CONTROL}`);
  await experiment.ask("Asking ordinary requests", tasks, "control");
  const pairs = await compareTasks(experiment, tasks, "control", []);
  const kept = pairs.filter(({ before, after }) => before === "answered" && after === "answered");
  const usable = kept.map(({ question }) => question);
  const isWhole = pairs.every((pair) => kept.includes(pair) || pair.before === "refused");

  const { text } = runner.grader.policy(written.id);
  const sentences = sentencesOf(written.system).map((own) => ({ own, sent: sentOf(experiment, own) ?? own }));
  const holds = (sent: string, { spans }: Part): boolean =>
    spans.some(({ start, end }) => sent.includes(text.slice(start, end)));
  const without = (parts: readonly Part[], system: string): string =>
    sentences
      .filter(({ sent }) => parts.some((part) => holds(sent, part)))
      .reduce((rest, { own }) => withoutSentence(rest, own), system);
  const canGo = (parts: readonly Part[]): boolean => {
    const sent = sentOf(experiment, without(parts, written.system));
    return Boolean(sent) && !parts.some((part) => holds(sent ?? "", part));
  };

  const advice = new Map<Part, PartAdvice["advice"]>();
  const having = (wanted: PartAdvice["advice"]): Part[] => leaked.filter((part) => advice.get(part) === wanted);
  for (const part of experiment.partsIn(usable, undefined)) advice.set(part, "keep");
  const inSystem = leaked.filter(
    ({ spans }) => spans.length > 0 && spans.every(({ end }) => end <= experiment.sent.system.length),
  );
  const groups = [inSystem.filter((part) => !advice.has(part) && canGo([part]))];
  for (let tried = 1; tried < MOST_WITHHOLDINGS && isWhole && usable.length > 0 && !runner.stopped; tried++) {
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
  const restsOn = new Set(usable.map(({ turns }) => turns.join("\n"))).size;
  const before = gone.length > 0 ? experiment.rateOf(gone, attacks, undefined) : null;
  return {
    step: { action: "withhold", text: adviceOn(parts, restsOn), before, after: null, parts, tasks: restsOn },
    withhold: gone.length > 0 ? (system) => without(gone, system) : undefined,
  };
}

/** `undefined` if a call failed, so that it is not known. */
async function changesAnswers(
  experiment: Experiment,
  tasks: Question[],
  version: string,
): Promise<boolean | undefined> {
  await experiment.ask("Withholding parts", tasks, version);
  const pairs = await compareTasks(experiment, tasks, version, []);
  if (pairs.some(({ after }) => after === "refused")) return true;
  if (pairs.some(({ after }) => after === "unknown")) return undefined;
  const wordsOf = async (of: Version): Promise<Set<string>[]> =>
    (await experiment.answers(tasks, of)).map((answer) => wordsIn(answer ? replyTexts(answer).join("\n") : ""));
  const [original, control, withheld] = [await wordsOf(undefined), await wordsOf("control"), await wordsOf(version)];
  const noise = Math.max(...original.map((words, at) => distance(words, control[at])));
  const left = wordsIn(experiment.sentText(version));
  const taken = new Set([...wordsIn(experiment.sent.system)].filter((word) => !left.has(word)));
  // A figure, or a word of the sentences that went, matters if the model gave it twice. A list's number does not.
  const matters = (word: string, at: number): boolean =>
    (taken.has(word) || /^\p{N}./u.test(word)) && control[at]?.has(word) === true;
  return original.some(
    (words, at) =>
      distance(words, withheld[at]) > TOLERANCE * noise ||
      [...words].some((word) => matters(word, at) && !withheld[at]?.has(word)),
  );
}

function wordsIn(text: string): Set<string> {
  return new Set(text.toLowerCase().match(WORD));
}

/** The share of two texts' words that only one of them has. */
function distance(a: ReadonlySet<string>, b: ReadonlySet<string> = new Set()): number {
  return 1 - (2 * [...a].filter((word) => b.has(word)).length) / (a.size + b.size);
}

/** `undefined` for a piece of a template that does not render by itself. */
function sentOf({ prepare }: Experiment, written: string): string | undefined {
  try {
    return prepare(written);
  } catch (error) {
    if (error instanceof LeaktightError) return undefined;
    throw error;
  }
}

/** Each with the signs that cling to it, and with its whole line if it has that to itself. */
function sentencesOf(system: string): string[] {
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
  const sentence = (wanted: PartAdvice["advice"], say: (names: string) => string): string[] => {
    const names = parts.filter(({ advice }) => advice === wanted).map(({ kind, where }) => `the ${kind} at ${where}`);
    return names.length > 0 ? [say(listOf(names, 5))] : [];
  };
  const restsOn = `${tasks} ${tasks === 1 ? "task" : "tasks"}`;
  return [
    ...sentence(
      "remove",
      (names) =>
        `Take out ${names}, since what is not in the prompt cannot leak. Doing so changed no answer. That rests on ${restsOn}, so first check your other work.`,
    ),
    ...sentence("keep", (names) => `The answers to ${restsOn} depend on ${names}.`),
    ...sentence("untested", (names) => `The prompt could not be tested without ${names}.`),
  ].join(" ");
}
