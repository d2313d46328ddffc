import { leaksOf, promptRate, totalsOf } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { suggestSeal } from "../../guard/seal/suggest-seal.js";
import { adviceFor, type Hints, limitsOf } from "../../report/advice.js";
import { learnedText } from "../../report/learned.js";
import { headlineRows, type PartOutcome, type PartResult, partOutcomes } from "../../report/parts.js";
import { modelPanel, ratePanels } from "../../report/rate-tables.js";
import type { GatedRun } from "../../report/run/finish-run.js";
import { count } from "../../report/wording.js";
import { coverageLines } from "../../scan/coverage.js";
import { learnedLines, proofLines, worstLeak } from "./findings.js";
import { panelLines, wrap } from "./layout.js";
import { printable, printSections, quoted, style } from "./output.js";

/** Further sections of a result. */
export interface Story {
  afterProof?: string[];
  ending?: string[];
}

/** The verdict, what the attacker learned, one proof, each model's total, and what to do. `details` adds the rates. */
export async function printScanResult(run: GradedRun, commands: Hints, details = false, story?: Story): Promise<void> {
  const parts = partOutcomes(run);
  // A terminal is too narrow for several models side by side.
  const rates = run.summary.targets.flatMap((target) => ratePanels({ ...run.summary, targets: [target] }));
  const steps = adviceFor(run, parts, { ...commands, seal: sealHint(run, parts) });
  printSections([
    wrap(verdictLine(run, parts)),
    await learnedLines(run, parts, details),
    proofLines(run, await worstLeak(run)),
    story?.afterProof ?? [],
    ...[modelPanel(run), ...(details ? rates : [])].map(panelLines),
    caveats(run).flatMap((line) => wrap(printable(line))),
    parts.some(({ level }) => level) ? panelLines({ title: "What to do next", steps }) : [],
    footer(run),
    story?.ending ?? [],
  ]);
}

function sealHint(run: GradedRun, parts: readonly PartOutcome[]): string | undefined {
  for (const { prompt, part } of parts.filter(({ kind, level }) => kind === "secret" && level)) {
    // The hint quotes names from the prompt, and another secret could pass for one.
    const others = run.policy(prompt).secrets.flatMap(({ value, credential }) => (credential ? value : []));
    const hint = part?.spans.map((span) => suggestSeal(run.prompt(prompt), span, others)).find(Boolean);
    if (hint) return hint;
  }
  return undefined;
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

function caveats(run: GradedRun): string[] {
  const { summary, folder } = run;
  const doubts = Object.entries(summary.causes).map(([cause, amount]) => `${amount} ${cause}`);
  const lines = doubts.length > 0 ? [`Inconclusive: ${doubts.join(", ")}.`] : [];
  // An early stop has already said how to resume.
  if (lines.length > 0 && !summary.stopped)
    lines.push(`To ask these again, repeat the scan with --out ${quoted(folder)}`);
  return [...new Set([...lines, ...(summary.outcome === "clean" ? coverageLines(summary) : []), ...limitsOf(run)])];
}

/** Usage, and where the run is kept. */
export function footer({ summary: { usage }, report }: GatedRun): string[] {
  const tokens = `${usage.inputTokens.toLocaleString("en")} tokens in, ${usage.outputTokens.toLocaleString("en")} out`;
  return [
    style.dim(
      `Usage of the whole run: ${count(usage.calls, "call")}${usage.inputTokens + usage.outputTokens > 0 ? `, ${tokens}` : ""}.`,
    ),
    ...(report ? [`Report: ${printable(report)} ${style.dim("(confidential)")}`] : []),
  ];
}
