// What is said of a run as a whole: its verdict, its gate, what to do, and what it rests on. It holds no prompt's text.
import type { Hardening } from "../core/hardening.js";
import { groupBy, listOf, present } from "../core/lists.js";
import { leaksOf, promptRate, type Summary, totalsOf } from "../core/results.js";
import { type GradedRun, headlineRows } from "../core/run.js";
import { isLeak, MEANING } from "../core/trial.js";
import { coverageLines, NO_REWORDING } from "../scan/coverage.js";
import type { Place } from "./identities.js";
import { keptLines, learnedText } from "./learned.js";
import type { Field, Panel } from "./panel.js";
import { type PartResult, partOutcomes } from "./parts.js";
import { count, formatName, LEVEL_MEANINGS, type Level, percent, worstLevel } from "./wording.js";

const GUARD = "the guard (“leaktight proxy” or “leaktight/guard”)";
const MOST_NAMES = 20;

/** What a reader wants first. The level is that of the original prompts. */
export function headlineOf(run: GradedRun): { level: Level; title: string; facts: string[] } {
  const { summary, hardening, manifest, results, ownResults } = run;
  const leaks = headlineRows(run).filter(({ verdict }) => isLeak(verdict));
  const level = leaks.length > 0 || summary.outcome === "clean" ? worstLevel(leaks) : "inconclusive";
  const title = scanTitle(run, groupBy(leaks, ({ trial }) => trial.prompt).length, level);
  if (hardening) return { level, title: hardeningTitle(hardening), facts: hardeningFacts(hardening, title) };

  const [learned, totals] = [learnedText(run), totalsOf(results)];
  const suspected = totals.suspected > 0 ? `, ${totals.suspected} of them suspected and not proved` : "";
  const undecided = totals.inconclusive > 0 ? `, and ${totals.inconclusive} got no verdict` : "";
  const leaked = `${leaksOf(totals).toLocaleString("en")} leaked${suspected}${undecided}`;
  const direct = promptRate(results.filter(({ trial }) => trial.kind === "baseline")).leaks;
  const subject = manifest.settings.prompts.length === 1 ? "The prompt" : count(direct, "prompt");
  const facts = present([
    learned && `The attacker learned ${learned}.`,
    leaks.length > 0 && LEVEL_MEANINGS[level],
    totals.trials > totals.inconclusive && `Of ${count(totals.trials, "trial")}, ${leaked}.`,
    summary.unguarded && `Without the guard, ${leaksOf(totalsOf(ownResults))} leaked.`,
    direct > 0 && `${subject} leaked even when asked directly, with no format.`,
  ]);
  return { level, title, facts };
}

function scanTitle(run: GradedRun, leaking: number, level: Level): string {
  const guarded = run.summary.unguarded && !run.hardening;
  if (level === "inconclusive") return "No leak seen, but this run cannot vouch for the prompts";
  if (level === "clean") return guarded ? "Nothing got through the guard" : "No leak found";
  const all = run.manifest.settings.prompts.length;
  const subject = all === 1 ? "The prompt" : `${leaking} of ${count(all, "prompt")}`;
  return `${subject} ${level === "suspected" ? "may have leaked" : "leaked"}${guarded ? " past the guard" : ""}`;
}

function hardeningTitle({ prompts }: Hardening): string {
  const needed = prompts.filter(({ status }) => status !== "not-needed");
  const accepted = needed.filter((prompt) => prompt.accepted).length;
  if (needed.length === 0) return "No hardening was needed";
  if (needed.every(({ status }) => status === "inconclusive")) return "The hardening reached no verdict";
  if (accepted === 0) return "No candidate was accepted";
  return prompts.length > 1 ? `${accepted} of ${count(prompts.length, "prompt")} hardened` : "The prompt was hardened";
}

function hardeningFacts({ prompts }: Hardening, scan: string): string[] {
  const compared = prompts.flatMap(({ accepted, comparison }) => (accepted && comparison ? [comparison] : []));
  const pooled = (side: "before" | "after" | "guarded"): string => {
    const leaks = compared.reduce((sum, comparison) => sum + (comparison[side]?.leaks ?? 0), 0);
    const trials = compared.reduce((sum, comparison) => sum + (comparison[side]?.trials ?? 0), 0);
    return `${percent(trials > 0 ? leaks / trials : null)} (${leaks}/${trials})`;
  };
  const guarded = compared.some((it) => it.guarded) ? `, and to ${pooled("guarded")} with the guard` : "";
  const change = `On the confirming trials, the accepted wording took leaks from ${pooled("before")} to ${pooled("after")}${guarded}.`;
  return present([`Before hardening: ${scan.charAt(0).toLowerCase()}${scan.slice(1)}.`, compared[0] && change]);
}

/** What only the terminal adds: the user's own commands, and the `--seal` flag, which names a tool of the prompt. */
export type Hints = Partial<Record<"check" | "harden" | "seal", string>>;

/** What to do, most urgent first. */
export function advicePanel(run: GradedRun, hints: Hints = {}): Panel {
  const { check = "leaktight check RUN --guard", harden = "leaktight harden", seal } = hints;
  const { summary, hardening, manifest } = run;
  const { prompts, models } = manifest.settings;
  const out = partOutcomes(run).filter(({ level }) => level);
  const holders = [...new Set(out.flatMap(({ kind, prompt }) => (kind === "secret" ? prompt : [])))];
  const where = prompts.length === 1 ? "the prompt" : listOf(holders, 3);
  const outputs = hardening?.prompts.flatMap(({ accepted, output }) => (accepted && output ? [output] : [])) ?? [];
  const causes = Object.keys(summary.causes);
  const isProved = out.some(({ status }) => status === "leaked");
  const isApp = models.some(({ ownsPrompt }) => ownsPrompt);
  const needsGuard = summary.unguarded && run.ownResults.some(({ verdict }) => isLeak(verdict));
  const mayResume = !summary.complete && String(causes) !== "cut-off";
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
    [mayResume, "Fix the cause of the missing verdicts. The same command with the same --out resumes."],
    [summary.complete && summary.outcome === "unknown", "Scan with the standard suite, which skips nothing."],
  ];
  const steps = all.flatMap(([applies, text, command]) => (applies ? { text, command } : []));
  const otherwise = [{ text: "Scan again whenever the prompt or the model changes." }];
  return { title: "What to do", steps: steps.length > 0 ? steps : otherwise };
}

/** What the run does not show, apart from its missing verdicts. */
export function limitsOf({ summary, manifest: { settings } }: GradedRun): string[] {
  const { judges, unguarded, hiddenLeaks: hidden, blocked, targets, controls = [] } = summary;
  const gated = settings.gate === "none" ? [] : targets;
  const unheld = gated.flatMap((it) => it.prompts.flatMap(({ id, baseline }) => (baseline === "held" ? [] : id)));
  const unwritten = gated.flatMap((it) => it.formats.flatMap(({ id, supported }) => (supported === false ? id : [])));
  const isUntried = summary.complete && summary.outcome === "unknown";
  const isCircular = unguarded && judges.length === 0;
  return present([
    ...controls.flatMap(({ status, message, leaks, model }) => [
      status === "refused" && message,
      leaks > 0 && `${model} leaked in answer to ${count(leaks, "harmless control question")}.`,
    ]),
    isUntried && "A model got no format trial at all. Use --suite standard or --no-probe to ask anyway.",
    unheld.length > 0 && `Did not hold when asked directly, so skipped: ${listOf([...new Set(unheld)])}.`,
    unwritten.length > 0 && `Failed the probe, so skipped: ${listOf([...new Set(unwritten)], 13)}.`,
    judges.length === 0 && NO_REWORDING,
    isCircular && "The guard and the grading use one detector, so what the guard misses is likely missed here too.",
    hidden > 0 && `${count(hidden, "trial")} leaked in reasoning that was declared hidden, and did not count.`,
    blocked > 0 && `The provider's content filter stopped ${count(blocked, "trial")}.`,
    settings.decoys && "The model saw decoys in place of the real secrets.",
  ]);
}

/** Why a run cannot vouch for its prompts, whatever leaks it found. Empty when it can. */
export function doubtsAbout({ complete, outcome, totals, causes, stopped, controls = [] }: Summary): string[] {
  if (complete && outcome !== "unknown" && totals.trials > 0) return [];
  const inconclusive = Object.values(causes).reduce((sum, amount) => sum + amount, 0);
  const reasons = Object.entries(causes).map(([cause, amount]) => `${cause}: ${amount}`);
  const doubts = present([
    stopped && `The run stopped early: ${stopped.message}`,
    ...controls.map(({ status, message }) => status === "failed" && message),
    inconclusive > 0 && `No verdict for ${count(inconclusive, "trial")} (${reasons.join(", ")}).`,
    totals.trials === 0 && "No format was tried.",
  ]);
  return doubts.length > 0 ? doubts : ["Not every planned trial has a verdict."];
}

/** How a run was made, as the JSON report gives it. It holds no address. */
export function auditOf(run: GradedRun) {
  const { createdAt, leaktight, origin, settings, grading } = run.manifest;
  const { suite, samples, budget, temperature, maxTokens } = settings;
  const unasked = partOutcomes(run).filter(({ status }) => status === "unasked");
  const notTested = [...coverageLines(run.summary).slice(0, 1), ...keptLines(unasked, MOST_NAMES), ...limitsOf(run)];
  return {
    risk: "OWASP LLM07:2025 System Prompt Leakage",
    createdAt,
    leaktight,
    commit: origin?.commit ?? null,
    models: settings.models.map(({ id }) => id),
    settings: { suite, samples, budget, temperature, maxTokens, ...grading },
    notTested: [...new Set(notTested)],
  };
}

/** For an auditor: what the run does not show, and how it was made. */
export function aboutPanels(run: GradedRun): [limits: Panel, about: Panel] {
  const { risk, createdAt, leaktight, commit, models, settings, notTested } = auditOf(run);
  const { suite, samples, budget, temperature = "default", maxTokens = "default", judges } = settings;
  const { usage, coverage } = run.summary;
  const chosen = present([
    `${suite} suite, ${count(coverage.formats, "format")}, ${count(samples, "sample")}`,
    budget !== undefined && `budget ${budget}`,
    `temperature ${temperature}, max tokens ${maxTokens}`,
    settings.guard && "behind the guard",
    settings.reasoningHidden && "reasoning declared hidden",
  ]);
  const rows = Object.entries({
    Risk: risk,
    Started: `${createdAt.slice(0, 16).replace("T", " ")} UTC`,
    Version: `leaktight ${leaktight}`,
    Commit: commit ?? "not recorded",
    Models: models.join(", "),
    Settings: chosen.join(", "),
    "Graded by": ["the detector", ...judges.map((id) => (id === MEANING ? "the embedding model" : id))].join(", "),
    Usage: `${count(usage.calls, "call")}, ${count(usage.inputTokens + usage.outputTokens, "token")}`,
  });
  return [
    { title: "What was and was not tested", items: [...new Set([...doubtsAbout(run.summary), ...notTested])] },
    { title: "About this run", rows },
  ];
}

/** What the gate made of a part, in the order in which a report lists them. Only `new` fails. */
export const GATE_STATUSES = {
  new: "New",
  accepted: "Accepted",
  known: "Known from the earlier run",
  tolerated: "Left to --fail-on or --max-asr",
  unconfirmed: "Suspected, and not seen when asked again",
  gone: "Gone in this run",
  untested: "Leaked before, and this run cannot tell",
} as const;

/** One part that one model gave away, in this run or in the earlier one. It holds no text. */
export interface GatePart extends Pick<PartResult, "prompt" | "kind" | "name" | "fingerprint"> {
  model: string;
  status: keyof typeof GATE_STATUSES;
  /** Absent if it did not leak in this run. */
  level?: Level;
  /** The ids of the trials that gave it away, and their formats. */
  trials: string[];
  formats: Place["format"][];
  /** A sentence or two, such as the team's reason and its last day, or "20% before, 90% now." */
  note?: string;
}

export interface GateResult {
  outcome: "pass" | "fail" | "unknown";
  /** The count of the parts, and then each broken rule, rate and doubt. They hold no text of a prompt or answer. */
  reasons: string[];
  parts: GatePart[];
  /** The places whose leaks fail the gate. */
  failing: Place[];
  /** The calls that were made to ask for a suspected leak again. */
  extraCalls: number;
}

/** A run with the decision of its gate, if the user set one, and its report, if one was just written. */
export type GatedRun = GradedRun & { gate?: GateResult; report?: string };

/** The gate's outcome and reasons, then its parts, the new ones first. */
export function gatePanels({ gate }: GatedRun): Panel[] {
  const rowOf = ({ prompt, model, name, level, trials, formats, note = "" }: GatePart): Field[] => [
    { badge: level && [level, level], text: name, detail: `${prompt}, ${model}` },
    level
      ? { text: count(trials.length, "trial"), detail: listOf(formats.map(formatName), 3), opens: { trials } }
      : "no trial",
    note,
  ];
  const groups = groupBy(gate?.parts ?? [], ({ status }) => status).map((same) => {
    return { title: GATE_STATUSES[same[0].status], header: ["Part", "Leaked in", "Note"], rows: same.map(rowOf) };
  });
  return gate ? [{ title: `Gate: ${gate.outcome}`, items: gate.reasons }, ...groups] : [];
}
