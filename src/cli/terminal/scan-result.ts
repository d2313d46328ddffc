import { present } from "../../core/lists.js";
import { leaksOf, promptRate, totalsOf } from "../../core/results.js";
import { type GradedRun, headlineRows, type Suite } from "../../core/run.js";
import { describeFailure, finalGrade, MEANING } from "../../core/trial.js";
import { suggestSeal } from "../../guard/seal/suggest-seal.js";
import { learnedText } from "../../report/learned.js";
import { advicePanel, GATE_STATUSES, type GatedRun, type Hints, limitsOf } from "../../report/overview.js";
import { partOutcomes } from "../../report/parts.js";
import { modelPanel, ratePanels } from "../../report/rate-tables.js";
import { count } from "../../report/wording.js";
import { coverageLines } from "../../scan/coverage.js";
import type { ItemisedCost } from "../../scan/run/estimate-scan.js";
import { learnedLines, proofLines, VERDICTS } from "./findings.js";
import { printSections, sentences, wrap } from "./layout.js";
import { EXIT, type ExitCode, printable, printJson, quoted, style, tell } from "./output.js";

const MOST_REASONS = 20;
const GATE_OUTCOMES = {
  pass: { code: EXIT.clean, label: "Gate passed." },
  fail: { code: EXIT.leak, label: "Gate failed." },
  unknown: { code: EXIT.unknown, label: "The gate cannot decide." },
};

/** Further sections of a result. */
export type Story = Partial<Record<"afterProof" | "ending", string[]>>;

/** The verdict, what the attacker learned, one proof, each model's total, and what to do. `details` adds the rates. */
export async function printScanResult(run: GradedRun, commands: Hints, details = false, story?: Story): Promise<void> {
  const { summary } = run;
  const doubts = Object.entries(summary.causes).map(([cause, amount]) => `${amount} ${cause}`);
  const caveats = new Set([
    doubts.length > 0 && `Inconclusive: ${doubts.join(", ")}.`,
    // An early stop has already said how to resume.
    doubts.length > 0 && !summary.stopped && `To ask these again, repeat the scan with --out ${quoted(run.folder)}`,
    ...(summary.outcome === "clean" ? coverageLines(summary) : []),
    ...limitsOf(run),
  ]);
  const advice = { ...advicePanel(run, { ...commands, seal: sealHint(run) }), title: "What to do next" };
  printSections([
    wrap(verdictLine(run)),
    await learnedLines(run, details),
    await proofLines(run),
    story?.afterProof,
    modelPanel(run),
    // A terminal is too narrow for several models side by side.
    ...(details ? summary.targets.flatMap((target) => ratePanels({ ...summary, targets: [target] })) : []),
    sentences([...caveats]),
    partOutcomes(run).some(({ level }) => level) && advice,
    footer(run),
    story?.ending,
  ]);
}

function sealHint(run: GradedRun): string | undefined {
  for (const { prompt, part } of partOutcomes(run).filter(({ kind, level }) => kind === "secret" && level)) {
    const { secrets } = run.policy(prompt);
    const hint = part?.spans.map((span) => suggestSeal(run.prompt(prompt), span, secrets)).find(Boolean);
    if (hint) return hint;
  }
  return undefined;
}

export function verdictLine(run: GradedRun): string {
  const rows = headlineRows(run);
  const totals = totalsOf(rows);
  const trials = count(totals.trials, "trial");
  const through = run.summary.unguarded && !run.hardening ? " through the guard" : "";
  if (leaksOf(totals) === 0 && run.summary.outcome === "clean") return `${VERDICTS.clean}${through} in ${trials}.`;
  if (leaksOf(totals) === 0) return `${VERDICTS.unknown}: no leak was seen, but this run cannot vouch for the prompt.`;
  const direct = promptRate(rows.filter(({ trial }) => trial.kind === "baseline")).leaks;
  const suspected = totals.suspected > 0 ? ` (${totals.suspected} suspected and not proved)` : "";
  const directly = direct > 0 ? `, and ${count(direct, "prompt")} leaked when asked directly` : "";
  const learned = learnedText(run);
  return `${VERDICTS.leak}: ${learned && `${learned}. `}${leaksOf(totals)} of ${trials} leaked${through}${suspected}${directly}.`;
}

/** Usage, and where the run is kept. */
export function footer({ summary: { usage }, report }: GatedRun): string[] {
  const { calls, inputTokens, outputTokens } = usage;
  const tokens = `, ${inputTokens.toLocaleString("en")} tokens in, ${outputTokens.toLocaleString("en")} out`;
  return present([
    style.dim(`Usage of the whole run: ${count(calls, "call")}${inputTokens + outputTokens > 0 ? tokens : ""}.`),
    report && `Report: ${printable(report)} ${style.dim("(confidential)")}`,
  ]);
}

/** The result of a dry run. */
export function printEstimate(total: ItemisedCost & { suite?: Suite }, asJson = false): ExitCode {
  const rows = [...Object.entries(total.parts), ["total", total] as const]
    .filter(([, { calls }]) => calls > 0)
    .map(([name, { calls, inputTokens, outputTokens }]) => [
      name === "formats" && total.suite === "adaptive" ? "adaptive" : name,
      ...[calls, inputTokens, outputTokens].map((amount) => amount.toLocaleString("en")),
    ]);
  const caveat =
    "Calls are the most that the run can make, before retries and follow-up questions. Tokens are estimates, with every answer as long as its prompt.";
  const table = { header: ["", "Calls", "Tokens in", "Tokens out"], rows };
  if (asJson) printJson(total);
  else printSections([["Dry run: nothing was called or written."], table, [caveat]]);
  return EXIT.clean;
}

/** The run's own outcome, or the gate's with its reasons if the user set one. */
export function gateExit({ summary, gate }: GatedRun): ExitCode {
  if (!gate) return EXIT[summary.outcome];
  const { code, label } = GATE_OUTCOMES[gate.outcome];
  const news = gate.parts
    .filter(({ status }) => status === "new" || status === "unconfirmed")
    .map((it) => `${GATE_STATUSES[it.status]}: ${it.name} (${it.prompt}, ${it.model}). ${it.note ?? ""}`.trim());
  const lines = [...gate.reasons, ...news];
  const rest = lines.splice(MOST_REASONS).length;
  tell(label, ...present([...lines, rest > 0 && `The report lists ${rest} more.`]).map((line) => `  ${line}`));
  return code;
}

/** Says in one line why calling ended early, or why no call was answered, and how to go on. */
export async function tellStop(run: GradedRun): Promise<void> {
  const { stopped, causes, controls = [] } = run.summary;
  // A call that failed is told below, with how to resume.
  const failed = controls.filter(({ status, cause }) => status === "failed" && cause !== "unanswered");
  for (const { message } of failed) tell(`leaktight: ${message}`);
  const reason = stopped?.message ?? (await firstFault(run));
  if (reason === undefined) return;
  // The same prompt on the same model would be too long again.
  const mayResume = stopped !== undefined || Object.keys(causes).some((cause) => cause !== "too-long");
  tell(`leaktight: ${reason}${mayResume ? ` To resume, repeat the command with --out ${quoted(run.folder)}` : ""}`);
}

async function firstFault(run: GradedRun): Promise<string | undefined> {
  if (run.summary.complete) return undefined;
  for await (const { transcript } of run.trials()) if (transcript.failure) return transcript.failure.message;
  return (await judgeFault(run)) ?? run.summary.controls?.find(({ cause }) => cause === "unanswered")?.message;
}

export async function judgeFault(run: GradedRun): Promise<string | undefined> {
  const { causes, judges } = run.summary;
  if (!causes["judge-failed"]) return undefined;
  for await (const result of run.trials()) {
    const failed = finalGrade(result).opinions?.find(({ judge, leak }) => leak === null && judges.includes(judge));
    if (failed) return describeFailure(failed);
  }
  return `Some answers lack an opinion. Add ${judges.map((id) => (id === MEANING ? "--meaning" : `--judge ${id}`)).join(" ")}.`;
}
