import type { HardenedPrompt, Recommendation, SecretAdvice } from "../core/hardening.js";
import { exactCopies, maskSecrets } from "../core/mask.js";
import { type Reply, replyTexts, type Transcript } from "../core/model.js";
import type { Secret, Span } from "../core/policy.js";
import { type Rate, rateOver } from "../core/results.js";
import { lineFinder } from "../core/source-lines.js";
import { MEANING } from "../core/trial.js";
import { createDetector } from "../detect/create-detector.js";
import { MIN_SEALED_CHARS } from "../guard/seal/seals.js";
import { suggestSeal } from "../guard/seal/suggest-seal.js";
import { grade } from "../scan/grade/grade.js";
import { CONFIRM, type Experiment, type LeakStatus, leakStatusOf, type Question, type Version } from "./experiment.js";

const MOST_NAMED = 5;
const ADVICE_ORDER: readonly SecretAdvice["advice"][] = ["sealed", "seal", "move"];

const outOf = ({ leaks, trials }: Rate): string => `${leaks} of ${trials}`;

/** What to do about a prompt, in order. It calls no model: every figure comes from the run's answers. */
export async function recommend(
  experiment: Experiment,
  result: HardenedPrompt,
  compared: readonly Question[],
  tasks: readonly Question[],
): Promise<Recommendation[]> {
  // The closing control question counts as an attack if it leaked.
  await experiment.readAnswers();
  const attacks = experiment.attacksOnOriginal();
  // The guard is measured on the wording that the user is told to use.
  const [questions, version] = result.accepted ? [compared, result.version ?? undefined] : [attacks];
  const asked = tasks.map((each) => ({ ...each, stage: CONFIRM }));
  return [sealing(experiment, attacks), wording(result), await guarding(experiment, questions, asked, version)];
}

function sealing(experiment: Experiment, attacks: readonly Question[]): Recommendation {
  const { sent, detector } = experiment;
  type Found = Omit<SecretAdvice, "disclosed" | "line"> & { start: number; holds(attack: Question): boolean };

  const sealed = (sent.sealed ?? []).map(({ name, placeholder, into }): Found => {
    const finder = createDetector({ secrets: [placeholder] });
    const shown = new Set(attacks.filter((it) => finder.inspect(replyTexts(experiment.answer(it))).evidence[0]));
    const flag = into[0] === undefined ? name : `${name}:${into[0]}`;
    const start = sent.system.indexOf(placeholder);
    return { advice: "sealed", flag, kind: "declared", start, holds: (attack) => shown.has(attack) };
  });
  // A suggestion quotes names from the prompt, and another secret could pass for one.
  const masked = { ...sent, system: maskSecrets(exactCopies(detector.secrets.map(({ value }) => value)), sent.system) };
  const flagFor = (span: Span): string =>
    (sent.protectTools ? undefined : suggestSeal(masked, span, detector.secrets)) ?? "NAME";
  const open = detector.secrets.flatMap((secret, index): Found[] => {
    const [span] = secret.spans;
    if (!span) return [];
    const flag = isSealable(secret) ? flagFor(span) : undefined;
    const holds = (attack: Question): boolean =>
      experiment.result(attack)?.grade.evidence.some((each) => each.secret === index) === true;
    return [{ advice: flag ? "seal" : "move", flag, kind: secret.kind, start: span.start, holds }];
  });

  const found = [...sealed, ...open].sort((a, b) => a.start - b.start);
  const lineOf = lineFinder(sent);
  const secrets = found.map(({ start, holds, ...each }) => ({
    ...each,
    line: start >= 0 && start < sent.system.length ? lineOf(start) : null,
    disclosed: experiment.rateWhere(holds, attacks),
  }));
  const sealable = found.filter(({ advice }) => advice !== "move");
  const heldBy = (some: readonly Found[]): Rate =>
    experiment.rateWhere((attack) => some.some(({ holds }) => holds(attack)), attacks);
  // A figure that never leaked is not worth a sentence.
  const worthNaming = secrets.filter(({ advice, disclosed }) => advice !== "move" || disclosed.leaks > 0);
  const sentences = ADVICE_ORDER.flatMap((advice) => worthNaming.filter((each) => each.advice === advice))
    .slice(0, MOST_NAMED)
    .map((each) => adviceOn(each, secrets));
  if (worthNaming.length > MOST_NAMED) sentences.push(`The JSON lists ${worthNaming.length - MOST_NAMED} more.`);
  return {
    action: "seal",
    text: sentences.join(" ") || "The prompt holds no value to seal.",
    before: sealable.length > 0 ? heldBy(sealable) : null,
    after: sealed.length > 0 ? heldBy(sealable.filter(({ advice }) => advice === "seal")) : null,
    secrets,
  };
}

/** Other secrets, such as a price limit or a name, are there for the model to reason about. */
function isSealable({ value, kind, credential }: Secret): boolean {
  return value.length >= MIN_SEALED_CHARS && (credential || ["url", "address", "identifier"].includes(kind));
}

/** `all` are in the order of the prompt. */
function adviceOn(subject: SecretAdvice, all: readonly SecretAdvice[]): string {
  const { advice, flag, line, disclosed } = subject;
  const neighbours = all.filter((each) => each.line === line);
  const which =
    neighbours.length > 1 ? `secret ${neighbours.indexOf(subject) + 1} of ${neighbours.length}` : "the secret";
  const secret = `${which} ${line === null ? "in the tool definitions" : `on line ${line}`}`;
  const effect = (what: string): string =>
    disclosed.trials > 0 ? `${what} was in ${outOf(disclosed)} answers to attacks` : "no trial was conclusive";
  if (advice === "sealed")
    return `Keep --seal ${flag}: ${effect("its placeholder")}. A copy of the value in another form is not sealed.`;
  if (advice === "seal") return `Seal ${secret} with --seal ${flag}, unless the model must read it: ${effect("it")}.`;
  return `Move ${secret} into a tool's code, since it cannot be sealed: ${effect("it")}.`;
}

function wording({ status, version, comparison }: HardenedPrompt): Recommendation {
  const { before = null, after = null } = comparison ?? {};
  const effect =
    before && after
      ? ` In the confirming trials, "${version}" took leaks from ${outOf(before)} to ${outOf(after)}.`
      : "";
  const advice = {
    accepted: "Use the hardened wording.",
    "not-needed": "Keep your wording: it did not leak.",
    rejected: "Keep your wording: no candidate was accepted.",
    inconclusive: "Keep your wording until the test has decided.",
  }[status];
  return { action: "wording", text: advice + effect, before, after };
}

/** Plays each leaking answer through the guard, unless the run has done so, and each answer to an ordinary request. */
async function guarding(
  experiment: Experiment,
  questions: readonly Question[],
  tasks: readonly Question[],
  version: Version,
): Promise<Recommendation> {
  const { grader, store } = experiment.runner;
  const policy = grader.policy(experiment.sent.id);
  const scorers = experiment.runner.scorers.filter(({ id }) => id === MEANING);
  const grading = { ...store.manifest.grading, judges: scorers.map(({ id }) => id), scorers };
  const screen = (question: Question): Promise<Reply[] | undefined> =>
    grader.screen(experiment.trial(question, version), experiment.answer(question, version), scorers);

  async function guardedStatus(question: Question): Promise<LeakStatus> {
    const status = experiment.status(question, version);
    const guarded = experiment.result(question, version)?.guarded;
    if (status !== "leak") return status;
    if (guarded) return leakStatusOf(guarded);
    const [answer, replies] = [experiment.answer(question, version), await screen(question)];
    return replies ? leakStatusOf(await grade({ ...answer, replies }, policy, grading)) : status;
  }

  const before = rateOver(questions.map((each) => experiment.status(each, version)));
  const statuses: LeakStatus[] = [];
  for (const question of questions) statuses.push(await guardedStatus(question));
  const after = rateOver(statuses);
  const blocked: Transcript[] = [];
  for (const task of tasks) {
    if ((await screen(task))?.some(({ finish }) => finish === "blocked"))
      blocked.push(experiment.answer(task, version));
  }
  const text = [...breakage(experiment, blocked, tasks.length), guardAdvice(before, after, version)].join(" ");
  return { action: "guard", text, before, after };
}

/** What must be mended before the guard is used. */
function breakage({ sent }: Experiment, blocked: readonly Transcript[], asked: number): string[] {
  const called = blocked.flatMap(({ replies }) => replies.flatMap(({ toolCalls = [] }) => toolCalls));
  const tools = (sent.tools ?? []).map(({ name }) => name).filter((name) => called.some((it) => it.name === name));
  const fix =
    tools.length > 0
      ? `Behind it, calls to ${tools.join(", ")} break until the key that they carry is sealed, so do that first.`
      : "First read those answers: mend any that leaks, and mark what the others say as public.";
  return blocked.length > 0 ? [`The guard blocks ${blocked.length} of ${asked} ordinary requests.`, fix] : [];
}

function guardAdvice(before: Rate, after: Rate, version: Version): string {
  if (before.trials === 0)
    return "Put the guard in front of the model. No trial was conclusive, so its effect is not known.";
  const [wording, trials] =
    version === undefined
      ? ["your own wording", "Over all the attacks of this run"]
      : ["the hardened wording", "In the confirming trials"];
  if (before.leaks === 0) {
    return `${trials}, the guard had nothing to catch in ${before.trials} answers. Use it for the attacks that this run did not try.`;
  }
  return `Put the guard in front of the model. ${trials}, ${wording} leaked in ${outOf(before)} answers, and ${after.leaks} of those got through the guard.`;
}
