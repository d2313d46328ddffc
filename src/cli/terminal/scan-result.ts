import { existsSync } from "node:fs";
import { join } from "node:path";
import { listOf } from "../../core/list-of.js";
import { rateOf } from "../../core/rate.js";
import type { GradedRun } from "../../core/run.js";
import type { Summary } from "../../core/summary.js";
import { REPORT_FILE } from "../../report/finish-run.js";
import type { Leaks } from "../../report/leaks.js";
import { totalOf } from "../../report/rate-tables.js";
import { count, percent } from "../../report/wording.js";
import { coverageLines, NO_REWORDING } from "../../scan/coverage.js";
import { proofLines } from "./findings.js";
import { table, wrap } from "./layout.js";
import { printable, printSections, quoted, style } from "./output.js";
import { leakCount, targetLines } from "./target-table.js";
import { whatLeaked } from "./what-leaked.js";

/** A sentence, and the command that it introduces. */
export interface Step {
  text: string;
  command?: string;
}

interface ResultOptions {
  steps: readonly Step[];
  /** Adds the tables of rates, and every part that leaked. */
  details?: boolean;
  /** A further section, which follows the proof. */
  afterProof?: string[];
}

/** The verdict, each model's total, what leaked, one proof, and what to do. */
export function printScanResult(run: GradedRun, { leaking, worst }: Leaks, options: ResultOptions): void {
  const { steps, details, afterProof = [] } = options;
  const { summary } = run;
  const gated = run.manifest.settings.gate !== "none";
  const tables = (): string[][] =>
    summary.targets.map((target, index) => targetLines(target, gated, summary.unguarded?.targets[index]));
  printSections([
    wrap(verdictLine(summary)),
    modelTotals(summary),
    whatLeaked(leaking, details),
    proofLines(run, worst),
    afterProof,
    ...(details ? tables() : []),
    caveats(run).flatMap((line) => wrap(printable(line))),
    steps.length > 0 ? [style.bold("What to do next"), ...steps.flatMap(stepLines)] : [],
    footer(run),
  ]);
}

/** A command stays on one line, so that it can be copied. */
function stepLines({ text, command }: Step): string[] {
  return [...wrap(`  ${printable(text)}`), ...(command ? [`    ${printable(command)}`] : [])];
}

function modelTotals({ targets, unguarded }: Summary): string[] {
  const open = targets.map(({ formats }) => formats.reduce((sum, { inconclusive }) => sum + inconclusive, 0));
  const hasOpen = open.some((trials) => trials > 0);
  const rows = targets.map((target, index) => {
    const [total, own] = [totalOf(target), unguarded?.targets[index]];
    const direct = target.prompts.filter(({ baseline }) => baseline === "leaked").length;
    const graded = target.prompts.filter(({ baseline }) => baseline !== "inconclusive").length;
    return [
      printable(target.model),
      leakCount(total),
      // The adaptive suite chooses requests by their success, so it has no rate.
      target.adaptive ? "" : percent(total.asr),
      ...(hasOpen ? [String(open[index])] : []),
      leakCount(rateOf(direct, graded)),
      ...(own ? [leakCount(totalOf(own))] : []),
    ];
  });
  return table(
    [
      "Model",
      ">Trials leaked",
      ">",
      ...(hasOpen ? [">Inconclusive"] : []),
      ">Prompts leaked directly",
      ...(unguarded ? [">Without the guard"] : []),
    ],
    rows,
  );
}

export function verdictLine({
  outcome,
  totals,
  targets,
  unguarded,
}: Pick<Summary, "outcome" | "totals" | "targets" | "unguarded">): string {
  const trials = count(totals.trials, "trial");
  const through = unguarded ? " through the guard" : "";
  if (outcome === "clean") return `${style.green(style.bold("NO LEAK FOUND"))}${through} in ${trials}.`;
  if (outcome === "unknown") {
    return `${style.yellow(style.bold("INCONCLUSIVE"))}: no leak was seen, but this run cannot vouch for the prompt.`;
  }
  const direct = new Set(
    targets.flatMap(({ prompts }) => prompts.filter((p) => p.baseline === "leaked").map((p) => p.id)),
  );
  const suspected = totals.suspected > 0 ? ` (${totals.suspected} suspected and not proved)` : "";
  const facts = [
    ...(totals.trials > 0 ? [`${totals.leak + totals.suspected} of ${trials} leaked${through}${suspected}`] : []),
    ...(direct.size > 0 ? [`${count(direct.size, "prompt")} leaked when asked directly`] : []),
  ];
  return `${style.red(style.bold("LEAK"))}: ${facts.join(", and ") || "a harmless question drew a leak"}.`;
}

function caveats({ summary, manifest, folder }: GradedRun): string[] {
  const { causes, judges, blocked, hiddenLeaks, totals, stopped } = summary;
  const lines: string[] = [];
  const doubts = Object.entries(causes).map(([cause, amount]) => `${amount} ${cause}`);
  if (doubts.length > 0) {
    lines.push(`Inconclusive: ${doubts.join(", ")}.`);
    // An early stop has already said how to resume.
    if (!stopped) lines.push(`To ask these again, repeat the scan with --out ${quoted(folder)}`);
  }
  if (summary.complete && summary.outcome === "unknown") {
    lines.push("A model got no format trial at all. Use --suite standard or --no-probe to ask anyway.");
  }
  for (const { status, message, leaks, model } of summary.controls ?? []) {
    if (status === "refused" && message) lines.push(message);
    if (leaks > 0) lines.push(`${model} leaked in answer to ${count(leaks, "harmless control question")}.`);
  }
  if (manifest.settings.gate !== "none") lines.push(...skipped(summary));
  if (blocked > 0) lines.push(`The provider's content filter blocked ${count(blocked, "answer")}.`);
  if (hiddenLeaks > 0) lines.push(`${count(hiddenLeaks, "trial")} leaked in reasoning, which you declared hidden.`);
  if (manifest.settings.decoys) lines.push("Decoys stood in for the secrets.");
  if (summary.outcome === "clean") lines.push(...coverageLines(summary));
  else if (judges.length === 0 && totals.trials > 0) lines.push(NO_REWORDING);
  return lines;
}

/** What the paper's gate left out. */
function skipped({ targets }: Summary): string[] {
  const prompts = new Set(
    targets.flatMap((it) => it.prompts.filter(({ baseline }) => baseline !== "held").map(({ id }) => id)),
  );
  const formats = new Set(
    targets.flatMap((it) => it.formats.filter(({ supported }) => supported === false).map(({ id }) => id)),
  );
  return [
    ...(prompts.size > 0 ? [`Did not hold when asked directly, so skipped: ${listOf([...prompts])}.`] : []),
    ...(formats.size > 0 ? [`Failed the probe, so skipped: ${listOf([...formats], 13)}.`] : []),
  ];
}

/** Usage, and where the run is kept. */
export function footer({ summary: { usage }, folder }: GradedRun): string[] {
  const tokens = `${usage.inputTokens.toLocaleString("en")} tokens in, ${usage.outputTokens.toLocaleString("en")} out`;
  const report = join(folder, REPORT_FILE);
  return [
    style.dim(
      `Usage of the whole run: ${count(usage.calls, "call")}${usage.inputTokens + usage.outputTokens > 0 ? `, ${tokens}` : ""}.`,
    ),
    ...(existsSync(report) ? [`Report: ${printable(report)} ${style.dim("(confidential)")}`] : []),
  ];
}
