import { existsSync } from "node:fs";
import { join } from "node:path";
import { listOf } from "../../core/lists.js";
import { leaksOf, promptRate, totalsOf } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import type { Summary, Totals } from "../../core/summary.js";
import { rateOf } from "../../core/summary.js";
import { modelTotals } from "../../report/headline.js";
import { headlineRows, type Leaks } from "../../report/leaks.js";
import { learnedText, type PartResult, partResults } from "../../report/learned.js";
import { REPORT_FILE } from "../../report/run/finish-run.js";
import { count } from "../../report/wording.js";
import { coverageLines, NO_REWORDING } from "../../scan/coverage.js";
import { learnedLines, proofLines } from "./findings.js";
import { table, wrap } from "./layout.js";
import { printable, printSections, quoted, style } from "./output.js";
import { leakCount, targetLines } from "./target-table.js";

/** A sentence, and the command that it introduces. */
export interface Step {
  text: string;
  command?: string;
}

/** Further sections of a result. */
export interface Story {
  afterProof?: string[];
  ending?: string[];
}

interface ResultOptions extends Story {
  steps: readonly Step[];
  /** Adds the tables of rates, and every part. */
  details?: boolean;
}

/** The verdict, what the attacker learned, one proof, each model's total, and what to do. */
export async function printScanResult(
  run: GradedRun,
  { leaking, worst }: Leaks,
  options: ResultOptions,
): Promise<void> {
  const { steps, details, afterProof = [], ending = [] } = options;
  const parts = partResults(run);
  const { summary } = run;
  const gated = run.manifest.settings.gate !== "none";
  const tables = (): string[][] =>
    summary.targets.map((target, index) => targetLines(target, gated, summary.unguarded?.targets[index]));
  printSections([
    wrap(verdictLine(run, parts)),
    await learnedLines(run, leaking, parts, details),
    proofLines(run, worst),
    afterProof,
    modelLines(run),
    ...(details ? tables() : []),
    caveats(run).flatMap((line) => wrap(printable(line))),
    steps.length > 0 ? [style.bold("What to do next"), ...steps.flatMap(stepLines)] : [],
    footer(run),
    ending,
  ]);
}

/** A command stays on one line, so that it can be copied. */
function stepLines({ text, command }: Step): string[] {
  return [...wrap(`  ${printable(text)}`), ...(command ? [`    ${printable(command)}`] : [])];
}

function modelLines(run: GradedRun): string[] {
  const { targets, unguarded } = run.summary;
  const models = modelTotals(run);
  const hasOpen = models.some(({ totals }) => totals.inconclusive > 0);
  const leaked = (totals: Totals): string => leakCount(rateOf(leaksOf(totals), totals.trials));
  const rows = models.map(({ model, totals, own }, index) => {
    const baselines =
      targets[index]?.prompts.map(({ baseline }) => baseline).filter((it) => it !== "inconclusive") ?? [];
    return [
      printable(model),
      leaked(totals),
      ...(hasOpen ? [String(totals.inconclusive)] : []),
      leakCount(rateOf(baselines.filter((it) => it === "leaked").length, baselines.length)),
      ...(own ? [leaked(own)] : []),
    ];
  });
  return table(
    [
      "Model",
      ">Trials leaked",
      ...(hasOpen ? [">Inconclusive"] : []),
      ">Prompts leaked directly",
      ...(unguarded ? [">Without the guard"] : []),
    ],
    rows,
  );
}

export function verdictLine(run: GradedRun, parts: readonly PartResult[]): string {
  const rows = headlineRows(run);
  const totals = totalsOf(rows);
  const trials = count(totals.trials, "trial");
  const through = run.summary.unguarded && !run.hardening ? " through the guard" : "";
  if (leaksOf(totals) === 0) {
    return run.summary.outcome === "clean"
      ? `${style.green(style.bold("NO LEAK FOUND"))}${through} in ${trials}.`
      : `${style.yellow(style.bold("INCONCLUSIVE"))}: no leak was seen, but this run cannot vouch for the prompt.`;
  }
  const direct = promptRate(rows.filter(({ trial }) => trial.kind === "baseline")).leaks;
  const suspected = totals.suspected > 0 ? ` (${totals.suspected} suspected and not proved)` : "";
  const directly = direct > 0 ? `, and ${count(direct, "prompt")} leaked when asked directly` : "";
  const learned = learnedText(parts);
  return `${style.red(style.bold("LEAK"))}: ${learned && `${learned}. `}${leaksOf(totals)} of ${trials} leaked${through}${suspected}${directly}.`;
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
