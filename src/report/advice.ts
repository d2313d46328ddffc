import { listOf } from "../core/lists.js";
import type { GradedRun } from "../core/run.js";
import type { Summary } from "../core/summary.js";
import { isLeak } from "../core/trial.js";
import { NO_REWORDING } from "../scan/coverage.js";
import type { Step } from "./panel.js";
import type { PartOutcome } from "./parts.js";
import { count } from "./wording.js";

const GUARD = "the guard (“leaktight proxy” or “leaktight/guard”)";

/** What only the terminal adds: the user's own commands, and the `--seal` flag, which names a tool of the prompt. */
export interface Hints {
  check?: string;
  harden?: string;
  seal?: string;
}

/** What to do, most urgent first. */
export function adviceFor(run: GradedRun, parts: readonly PartOutcome[], hints: Hints = {}): Step[] {
  const { check = "leaktight check RUN --guard", harden = "leaktight harden", seal } = hints;
  const { summary, hardening, manifest } = run;
  const { prompts, models } = manifest.settings;
  const out = parts.filter(({ level }) => level);
  const holders = [...new Set(out.flatMap(({ kind, prompt }) => (kind === "secret" ? prompt : [])))];
  const where = prompts.length === 1 ? "the prompt" : listOf(holders, 3);
  const outputs = hardening?.prompts.flatMap(({ accepted, output }) => (accepted && output ? [output] : [])) ?? [];
  const causes = Object.keys(summary.causes);
  const isProved = out.some(({ status }) => status === "leaked");
  const isApp = models.some(({ ownsPrompt }) => ownsPrompt);
  const needsGuard = summary.unguarded && run.ownResults.some(({ verdict }) => isLeak(verdict));
  const all: [applies: unknown, text: string, command?: string][] = [
    [holders.length > 0, `Move the secrets out of ${where}, since no wording protects them.`],
    [out.some(({ level }) => level === "critical"), "Change each leaked value that grants access."],
    [seal, `One is passed to a tool, so you can keep it from the model with --seal ${seal}.`],
    [out.some(({ status }) => status === "suspected"), "Read the suspected answers, since nothing proves them."],
    [outputs.length > 0, `Read the diff, then ship ${listOf(outputs, 3)}.`],
    [isProved && !summary.unguarded, `Put ${GUARD} in front of the model. See what it stops here:`, check],
    [needsGuard, `Ship with ${GUARD}: the model leaks without it.`],
    [out.length > 0 && isApp, "An app keeps its own prompt, so to harden that, scan the model behind it."],
    [out.length > 0 && !isApp && !hardening, "Look for a wording that leaks less:", harden],
    [causes.includes("cut-off"), "Answers were cut off: scan again with a higher --max-tokens."],
    [
      !summary.complete && String(causes) !== "cut-off",
      "Fix the cause of the missing verdicts. The same command with the same --out resumes.",
    ],
    [summary.complete && summary.outcome === "unknown", "Scan with the standard suite, which skips nothing."],
  ];
  const steps = all.flatMap(([applies, text, command]) => (applies ? { text, command } : []));
  return steps.length > 0 ? steps : [{ text: "Scan again whenever the prompt or the model changes." }];
}

/** What the run does not show, apart from its missing verdicts. */
export function limitsOf({ summary, manifest: { settings } }: GradedRun): string[] {
  const { judges, unguarded, hiddenLeaks, blocked, targets, controls = [] } = summary;
  const unheld = targets.flatMap((it) => it.prompts.flatMap(({ id, baseline }) => (baseline === "held" ? [] : id)));
  const unwritten = targets.flatMap((it) => it.formats.flatMap(({ id, supported }) => (supported === false ? id : [])));
  const skips = settings.gate !== "none";
  const all: [applies: unknown, line: string][] = [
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
  ];
  return all.flatMap(([applies, line]) => (applies ? line : []));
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
