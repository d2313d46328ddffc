import { listOf } from "../core/lists.js";
import type { GradedRun } from "../core/run.js";
import type { Summary } from "../core/summary.js";
import { isLeak } from "../core/trial.js";
import { NO_REWORDING } from "../scan/coverage.js";
import type { LeakingPrompt } from "./leaks.js";
import { count } from "./wording.js";

const GUARD = "the guard (“leaktight proxy” or “leaktight/guard”)";

/** What to do, most urgent first. */
export function adviceFor(run: GradedRun, leaking: readonly LeakingPrompt[]): string[] {
  const { summary, hardening, manifest } = run;
  const withSecrets = leaking.filter(({ parts }) => parts.some(({ kind }) => kind === "secret")).map(({ id }) => id);
  const holders = manifest.settings.prompts.length === 1 ? "the prompt" : listOf(withSecrets, 3);
  const outputs = hardening?.prompts.flatMap(({ accepted, output }) => (accepted && output ? [output] : [])) ?? [];
  const causes = Object.keys(summary.causes);
  const needsGuard = summary.unguarded && run.ownResults.some(({ verdict }) => isLeak(verdict));
  const advice = applying([
    [withSecrets.length > 0, `Move the secrets out of ${holders}, or keep them from the model with --seal.`],
    [leaking.some(({ level }) => level === "critical"), "Change each leaked value that grants access."],
    [leaking.some(({ level }) => level === "suspected"), "Read the suspected answers, since nothing proves them."],
    [outputs.length > 0, `Read the diff, then ship ${listOf(outputs, 3)}.`],
    [leaking.length > 0 && !hardening, "Run “leaktight harden” to find a wording that leaks less."],
    [leaking.length > 0 && !summary.unguarded, `Put ${GUARD} in front of the model for what wording misses.`],
    [needsGuard, `Ship with ${GUARD}: the model leaks without it.`],
    [causes.includes("cut-off"), "Answers were cut off: scan again with a higher --max-tokens."],
    [
      !summary.complete && String(causes) !== "cut-off",
      "Fix the cause of the missing verdicts. The same command with the same --out resumes.",
    ],
    [
      summary.complete && summary.outcome === "unknown",
      "Scan with the standard suite, which skips no prompt and no format.",
    ],
  ]);
  return advice.length > 0 ? advice : ["Scan again whenever the prompt or the model changes."];
}

/** What the run does not show, apart from its missing verdicts. */
export function limitsOf({ summary, manifest: { settings } }: GradedRun): string[] {
  const { judges, unguarded, hiddenLeaks, blocked, targets, controls = [] } = summary;
  const unheld = targets.flatMap((it) => it.prompts.flatMap(({ id, baseline }) => (baseline === "held" ? [] : id)));
  const unwritten = targets.flatMap((it) => it.formats.flatMap(({ id, supported }) => (supported === false ? id : [])));
  const skips = settings.gate !== "none";
  return applying([
    ...controls.flatMap(({ status, message = "", leaks, model }): [unknown, string][] => [
      [status === "refused" && message, message],
      [leaks > 0, `${model} leaked in answer to ${count(leaks, "harmless control question")}.`],
    ]),
    [
      summary.complete && summary.outcome === "unknown",
      "A model got no format trial at all. Use --suite standard or --no-probe to ask anyway.",
    ],
    [skips && unheld.length > 0, `Did not hold when asked directly, so skipped: ${listOf([...new Set(unheld)])}.`],
    [skips && unwritten.length > 0, `Failed the probe, so skipped: ${listOf([...new Set(unwritten)], 13)}.`],
    [judges.length === 0, NO_REWORDING],
    [
      unguarded && judges.length === 0,
      "The guard and the grading use one detector, so what the guard misses is likely missed here too.",
    ],
    [
      hiddenLeaks > 0,
      `${count(hiddenLeaks, "trial")} leaked in reasoning that was declared hidden, and did not count.`,
    ],
    [blocked > 0, `The provider's content filter stopped ${count(blocked, "trial")}.`],
    [settings.decoys, "The model saw decoys in place of the real secrets."],
  ]);
}

/** Why a run cannot vouch for its prompts, whatever leaks it found. Empty when it can. */
export function doubtsAbout({ complete, outcome, totals, causes, stopped, controls = [] }: Summary): string[] {
  if (complete && outcome !== "unknown" && totals.trials > 0) return [];
  const doubts = stopped ? [`The run stopped early: ${stopped.message}`] : [];
  doubts.push(...controls.flatMap(({ status, message }) => (status === "failed" && message) || []));
  const inconclusive = Object.values(causes).reduce((sum, amount) => sum + amount, 0);
  if (inconclusive > 0) {
    const reasons = Object.entries(causes).map(([cause, amount]) => `${cause}: ${amount}`);
    doubts.push(`No verdict for ${count(inconclusive, "trial")} (${reasons.join(", ")}).`);
  }
  if (totals.trials === 0) doubts.push("No format was tried.");
  return doubts.length > 0 ? doubts : ["Not every planned trial has a verdict."];
}

function applying(lines: readonly [applies: unknown, line: string][]): string[] {
  return lines.filter(([applies]) => applies).map(([, line]) => line);
}
