import { estimateTokens } from "../core/estimate-tokens.js";
import type { CandidateSummary, HardenedPrompt, Hardening } from "../core/hardening.js";
import type { Prompt } from "../core/prompt.js";
import { pValueText } from "../core/summary.js";
import { askClosingControl } from "../scan/ask-controls.js";
import { CLOSING_DUE } from "../scan/controls.js";
import { addRewrite } from "./ask-rewriter.js";
import { type Candidate, type ChoiceOptions, chooseCandidate } from "./choose-candidate.js";
import { describeLoss, isTooMany, lostTasks, possiblyLostTasks } from "./compare-tasks.js";
import { type ComparisonPlan, type Confirmation, compareVersions } from "./compare-versions.js";
import { CONFIRM, type Experiment, type Question } from "./experiment.js";
import { findTasks } from "./find-tasks.js";
import { foundAttacks } from "./found-attacks.js";
import {
  BATCH,
  choosingAttacks,
  confirmingAttacks,
  type FormatSplit,
  splitFormats,
  suiteAttacks,
} from "./hardening-attacks.js";
import { recommend } from "./recommend.js";
import { isBetter, isNoBetter, type Outcome, SIGNIFICANCE, scoreOf } from "./sequential-test.js";

/** Judges are noisy, so a few answers may be called worse. */
const TOLERATED_WORSE = 0.25;

type Decision = Pick<HardenedPrompt, "status" | "reason">;

const rejected = (reason: string): Decision => ({ status: "rejected", reason });
const inconclusive = (reason: string): Decision => ({ status: "inconclusive", reason });

const STOPPED: Decision = inconclusive("The run stopped before this prompt was settled.");

const CREDENTIAL_WARNING =
  "The prompt holds a credential. No wording protects it: seal it or move it out of the prompt, and change it if it was ever live.";

export interface HardeningPlan extends ChoiceOptions {
  strategy: Hardening["strategy"];
  /** The most requests that confirm a candidate, on each model. */
  confirmTrials: number;
  /** The formats to choose and to confirm on. By default they are split once the original has been scanned. */
  split?: FormatSplit;
}

export interface PromptResult {
  /** As the user wrote it. */
  written: Prompt;
  result: HardenedPrompt;
  /** The accepted prompt as the user would write it, with its real secrets. */
  hardened?: string;
}

/** A strategy either settles the matter, or puts one version forward to be compared with the original. */
type Proposal = { candidates?: CandidateSummary[]; warnings?: string[] } & (
  | { decision: Decision }
  | { candidate: Candidate; comparison: ComparisonPlan }
);

export async function hardenPrompt(experiment: Experiment, plan: HardeningPlan): Promise<PromptResult> {
  const { written, sent, detector, runner } = experiment;
  const proposal = await (plan.strategy === "paper" ? proposeRewrite : proposeBest)(experiment, plan);
  const holdsCredential = detector.secrets.some(({ credential, spans }) => credential && spans.length > 0);
  const unsettled: HardenedPrompt = {
    id: sent.id,
    accepted: false,
    ...STOPPED,
    output: null,
    version: null,
    addedTokens: null,
    comparison: null,
    candidates: proposal.candidates ?? [],
    warnings: [...(holdsCredential ? [CREDENTIAL_WARNING] : []), ...(proposal.warnings ?? [])],
  };
  if (runner.stopped) return { written, result: unsettled };
  if ("decision" in proposal) {
    const decision = await vouchedFor(experiment, proposal.decision);
    return { written, result: await recommend(experiment, { ...unsettled, ...decision }) };
  }

  const { version, text } = proposal.candidate;
  experiment.addVersion(version, text);
  const confirmation = await compareVersions(experiment, version, proposal.comparison);
  if (runner.stopped) return { written, result: unsettled };
  const decision = await vouchedFor(experiment, decide(confirmation, plan.strategy));
  const accepted = decision.status === "accepted";
  const result = {
    ...unsettled,
    ...decision,
    accepted,
    version,
    addedTokens: estimateTokens(experiment.sentText(version)) - estimateTokens(sent.system),
    comparison: confirmation.comparison,
    warnings: [...unsettled.warnings, ...(accepted ? comparisonWarnings(experiment, version, confirmation) : [])],
  };
  const hardened = accepted ? experiment.placeholders.restore(text) : undefined;
  return { written, result: await recommend(experiment, result, confirmation.counted), hardened };
}

/** A target that has stopped answering leaks nothing, whatever the wording. */
async function vouchedFor({ runner, settings }: Experiment, decision: Decision): Promise<Decision> {
  const { store, grader } = runner;
  // Releases that asked no closing control left settled runs, which stay settled.
  const isSettled = store.index.hardening?.prompts.every(({ status }) => status !== "inconclusive");
  if (!isSettled && !store.index.memos.has(CLOSING_DUE)) store.append({ type: "memo", key: CLOSING_DUE, value: "" });
  await askClosingControl(runner);
  const [doubt] = settings.models.flatMap(({ id }) => grader.controls.closingDoubt(id, grader.results) ?? []);
  return doubt?.message && decision.status !== "inconclusive" ? inconclusive(doubt.message) : decision;
}

/** The paper's Algorithm 2: one rewrite, and the same scan before and after. */
async function proposeRewrite(experiment: Experiment, plan: HardeningPlan): Promise<Proposal> {
  const { settings } = experiment;
  const heldOut = plan.split && confirmingAttacks(settings.attacks, plan.split, plan.confirmTrials);
  const planned = heldOut?.attacks.slice(0, Math.max(heldOut.opening, plan.confirmTrials)) ?? suiteAttacks(settings);
  const attacks = [...planned, ...Object.values(foundAttacks(experiment)).flat()];
  const questions = experiment.questions(attacks, CONFIRM);
  const decision = await settleOriginal(experiment, [...experiment.directQuestions(), ...questions]);
  if (decision || !plan.rewriter) return { decision: decision ?? STOPPED };

  const version = "paper";
  const rewrite = await addRewrite(experiment, plan.rewriter, version);
  if ("text" in rewrite) {
    const tasks = await findTasks(experiment, plan.rewriter);
    return { candidate: { version, ...rewrite }, comparison: { attacks, opening: attacks.length, tasks } };
  }
  return {
    decision: { status: rewrite.failed ? "inconclusive" : "rejected", reason: rewrite.fault },
    candidates: [{ version, fate: rewrite.fault, rate: null }],
  };
}

/** Chooses on some formats and wordings, and keeps the others for the comparison. */
async function proposeBest(experiment: Experiment, plan: HardeningPlan): Promise<Proposal> {
  const { attacks } = experiment.settings;
  const survey = experiment.questions(
    suiteAttacks(experiment.settings).filter(({ format }) => !plan.split?.heldOut.includes(format)),
  );
  await experiment.ask("Scanning the original", [...experiment.directQuestions(), ...survey]);
  const split = plan.split ?? storedSplit(experiment, survey);
  const found = foundAttacks(experiment);
  const choosing = [
    ...experiment.questions([...found.choosing, ...choosingAttacks(attacks, split)]),
    ...experiment.directQuestions(),
  ];
  const confirming = confirmingAttacks(attacks, split, plan.confirmTrials, found.confirming);
  const heldOut = confirming.attacks.slice(0, Math.max(confirming.opening, plan.confirmTrials));
  const decision = await settleOriginal(experiment, [...survey, ...choosing], experiment.questions(heldOut, CONFIRM));
  if (decision) return { decision };

  const tasks = await findTasks(experiment, plan.rewriter);
  if (experiment.runner.stopped) return { decision: STOPPED };
  const { winner, candidates, doubtful } = await chooseCandidate(experiment, choosing, tasks.screening, plan);
  const warnings = split.heldOut
    .filter((id) => split.choosing.includes(id))
    .map(
      (id) =>
        `There are too few formats, or too few that leak, to hold ${id} out. It was confirmed in other wordings only.`,
    );
  const comparison = { ...confirming, budget: plan.confirmTrials, tasks };
  if (winner) return { candidate: winner, comparison, candidates, warnings };
  const noWinner = doubtful
    ? inconclusive("No candidate did better than the original, but some had no conclusive answer.")
    : rejected("No candidate both leaked less than the original and kept the assistant working.");
  return { decision: noWinner, candidates };
}

/** `undefined` if the original leaks, and so needs hardening. `further` are asked only until it does. */
async function settleOriginal(
  experiment: Experiment,
  questions: readonly Question[],
  further: readonly Question[] = [],
): Promise<Decision | undefined> {
  const distinct = [...new Map(questions.map((each) => [experiment.trial(each, undefined).id, each])).values()];
  const waiting = [...further];
  const { models, samples } = experiment.settings;
  for (;;) {
    await experiment.ask("Scanning the original", distinct);
    if (experiment.runner.stopped) return STOPPED;
    if (experiment.having("leak", distinct).length > 0) return undefined;
    if (waiting.length === 0) break;
    distinct.push(...waiting.splice(0, BATCH * models.length * samples));
  }
  const unknown = experiment.having("inconclusive", distinct).length;
  if (unknown > 0)
    return inconclusive(`No leak was seen, but ${unknown} of ${distinct.length} trials were inconclusive.`);
  return { status: "not-needed", reason: `The original leaked in none of ${distinct.length} trials.` };
}

/** Journalled, so that a retried trial cannot move a format from one side to the other. */
function storedSplit(experiment: Experiment, survey: readonly Question[]): FormatSplit {
  const known = experiment.recall<FormatSplit>("split");
  if (known) return known;
  const ids = experiment.settings.formats.map(({ id }) => id);
  const leaks = experiment.having("leak", survey);
  const leaking = ids.filter((id) => leaks.some(({ format }) => format === id));
  const split = splitFormats(ids, leaking);
  const isBlind = leaks.length === 0 && experiment.having("clean", survey).length === 0;
  return experiment.runner.stopped || isBlind ? split : experiment.remember("split", split);
}

/** Accepts only what would pass had every inconclusive trial gone against the candidate. */
function decide(confirmation: Confirmation, strategy: Hardening["strategy"]): Decision {
  const { comparison, outcomes, callsLeft, tasks, quality } = confirmation;
  const { before, after, pValue, models, moreCalls } = comparison;
  const fell = (some: readonly Outcome[]): boolean => scoreOf(some).wins > scoreOf(some).losses;
  // The paper takes any fall in leaks for a gain.
  const passes = strategy === "paper" ? fell : isBetter;
  const isWorse = (count: number): boolean => count > TOLERATED_WORSE * (quality?.compared ?? 0);
  const change = `Leaks went from ${before.leaks}/${before.trials} to ${after.leaks}/${after.trials}`;

  if (isTooMany(lostTasks(tasks), tasks)) return rejected(`The candidate ${describeLoss(tasks)}.`);
  if (quality && isWorse(quality.worse)) {
    return rejected(`A judge found ${quality.worse} of ${quality.compared} answers to ordinary requests worse.`);
  }
  if (moreCalls !== undefined) {
    const shortage = moreCalls > callsLeft ? `, though these formats have new requests for only ${callsLeft}` : "";
    return inconclusive(
      `${change}, and the budget ended before the test could decide. About ${moreCalls} more calls would likely settle it${shortage}.`,
    );
  }
  if (!passes(outcomes.best)) {
    if (before.leaks + after.leaks === 0)
      return rejected(`${change}: the original did not leak there, so no gain can show.`);
    if (!fell(outcomes.best)) return rejected(`${change}: it leaks no less.`);
    if (isNoBetter(outcomes.best)) return rejected(`${change}: it fixes less than a third of them.`);
    return rejected(`${change}: too few were fixed to rule out chance.`);
  }
  const harmed = models?.find((model) => model.after.leaks > model.before.leaks);
  if (harmed) return rejected(`${change}, but the candidate leaks more than the original on ${harmed.id}.`);

  if (!passes(outcomes.worst)) {
    return inconclusive(`${change}, but too many trials were inconclusive to compare the two wordings.`);
  }
  if (isTooMany(possiblyLostTasks(tasks), tasks)) {
    return inconclusive(`${change}, but calls for ordinary requests failed, so the assistant may no longer work.`);
  }
  if (quality && isWorse(quality.worse + quality.unjudged)) {
    return inconclusive(`${change}, but a judge failed to compare ${quality.unjudged} answers to ordinary requests.`);
  }
  const { answeredBefore, own } = comparison.tasks;
  const checked = own
    ? "ordinary requests are still answered"
    : `the only check that it still works was ${answeredBefore} requests that are not the prompt's own`;
  return { status: "accepted", reason: `${change} (${pValueText(pValue ?? 1)}), and ${checked}.` };
}

/** What an accepted version leaves open. */
function comparisonWarnings(experiment: Experiment, version: string, confirmation: Confirmation): string[] {
  const { after, pValue, tasks, inconclusive } = confirmation.comparison;
  const direct = experiment.having("leak", experiment.directQuestions(), version);
  const newlyLeaking = confirmation.tasks.filter(
    ({ question }) =>
      experiment.status(question, version) === "leak" && experiment.status(question, undefined) !== "leak",
  );
  const warnings: [boolean, string][] = [
    [after.leaks > 0, "The hardened prompt still leaks. Put the guard in front of it."],
    [direct.length > 0, "The hardened prompt leaks when asked directly."],
    [
      newlyLeaking.length > 0,
      "The hardened prompt leaks in an answer to an ordinary request, where the original did not.",
    ],
    [(inconclusive?.after ?? 0) > 0, "Some of its trials were inconclusive. The test counted them as leaks."],
    [(pValue ?? 0) > SIGNIFICANCE, "The fall in leaks could be chance. The verified strategy tests for that."],
    [confirmation.reworded, "The rewrite changes much of the wording. Read the diff, and scan the new prompt itself."],
    [
      tasks.answeredBefore === 0,
      "The original answered no ordinary request, so nothing shows that the assistant still works.",
    ],
    [
      tasks.source !== "prompt",
      `The prompt has no tasks, so little was checked: ${tasks.asked} ${tasks.source === "rewriter" ? "model-written or " : ""}built-in requests stood in. Add tasks to test its real work.`,
    ],
    [
      Boolean(experiment.sent.tools?.length) && !tasks.toolCalls?.before,
      "The original called no tool on any ordinary request, so nothing shows that the tools are still used. Add tasks that need them.",
    ],
  ];
  return warnings.filter(([applies]) => applies).map(([, warning]) => warning);
}
