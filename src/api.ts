import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Hardening } from "./core/hardening.js";
import type { Failure } from "./core/model.js";
import type { Summary } from "./core/results.js";
import type { GradedRun } from "./core/run.js";
import { deliver, readOriginals } from "./harden/deliver.js";
import { Experiment } from "./harden/experiment.js";
import { hardenPrompt, type PromptResult } from "./harden/harden-prompt.js";
import { type HardenOptions, planHardening } from "./harden/plan-hardening.js";
import { scanOriginal } from "./harden/survey.js";
import type { GateOptions } from "./report/gate/gate.js";
import type { LearnedTotals } from "./report/learned.js";
import type { GatedRun } from "./report/overview.js";
import type { PartResult } from "./report/parts.js";
import type { Finding } from "./report/render/trial-reports.js";
import { type ReportFormat, renderReport, writeReport } from "./report/render/write-report.js";
import { finishRun, REPORT_FILE, recheck, rememberedGate, rememberGate, whatWorked } from "./report/run/finish-run.js";
import { searchAdaptively } from "./scan/adaptive-search.js";
import { askControls } from "./scan/ask-controls.js";
import { openRun } from "./scan/graded-run.js";
import { probeFormats } from "./scan/probe-formats.js";
import { planRun } from "./scan/run/plan-run.js";
import type { ScanOptions } from "./scan/run/scan-options.js";
import { withRunner } from "./scan/run/with-runner.js";
import { runScan } from "./scan/run-scan.js";

/** It holds no text of any prompt or answer, so it is safe in a test's output. */
export interface ScanResult extends Summary {
  /** What the attacker learned, in sum and part by part. */
  learned: LearnedTotals;
  parts: PartResult[];
  findings: Finding[];
  /** The run folder. */
  folder: string;
  /** The path of the HTML report. */
  report: string;
}

/** Asks each model for each prompt in many formats. Only `outcome === "clean"` vouches for the prompts. */
export async function scan(options: ScanOptions): Promise<ScanResult> {
  const run = await scanRun(options);
  // The JSON report, so that the library and `scan --json` cannot come to differ.
  const result = (await json(renderReport(run, "json"))) as Omit<ScanResult, "folder" | "report">;
  return { ...result, folder: run.folder, report: join(run.folder, REPORT_FILE) };
}

export async function scanRun(options: ScanOptions, gate?: GateOptions): Promise<GatedRun> {
  const plan = await planRun(options, { command: "scan" });
  return withRunner(plan, options, async (runner) => {
    rememberGate(runner, gate);
    await runScan(runner, (model, prompt) => whatWorked(gate?.compareWith, model, prompt));
    if (gate) await recheck(runner, gate);
    return finishRun(runner);
  });
}

export interface HardenResult extends Hardening {
  /** Why calling ended early, if it did. */
  stopped?: Failure;
  /** The run folder. */
  folder: string;
  /** The path of the HTML report. */
  report: string;
}

/** Looks for a wording of each prompt that leaks less and still does its work. */
export async function harden(options: HardenOptions): Promise<HardenResult> {
  const { hardening, summary, folder } = await hardenRun(options);
  return { ...hardening, stopped: summary.stopped, folder, report: join(folder, REPORT_FILE) };
}

/** Hardens each prompt in turn. The result's `hardening` says what became of each, and where it was written. */
export async function hardenRun(options: HardenOptions): Promise<GradedRun & { hardening: Hardening }> {
  const { plan, hardening } = await planHardening(options);
  const originals = await readOriginals(plan.prompts.map(({ written }) => written));
  return withRunner(plan, options, async (runner, rewriter) => {
    await askControls(runner);
    await probeFormats(runner);
    const experiments = plan.prompts.map((prompt) => new Experiment(runner, prompt));
    for (const experiment of experiments) await scanOriginal(experiment);
    await searchAdaptively(runner);
    const results: PromptResult[] = [];
    for (const experiment of experiments) results.push(await hardenPrompt(experiment, { ...hardening, rewriter }));
    // A replaced original would no longer match the run, which could then not resume.
    const write = Boolean(options.write) && !runner.stopped;
    const { folder } = runner.store;
    const prompts = await deliver(results, { folder, originals, write, encoding: options.encoding });
    const record: Hardening = { schemaVersion: 1, strategy: hardening.strategy, prompts };
    runner.store.append({ type: "hardening", hardening: record });
    return { ...(await finishRun(runner)), hardening: record };
  });
}

export interface ReportOptions {
  format: ReportFormat;
  /** The file to write. */
  output: string;
  /** Includes requests and answers, with secrets unmasked. */
  reveal?: boolean;
  /** Leaves all text out of an HTML report, so that it can be shared. */
  redact?: boolean;
}

/** Writes a stored run as a report. It calls no model. */
export async function report(folder: string, { format, output, reveal, redact }: ReportOptions): Promise<void> {
  const run = await openRun(folder);
  await writeReport(run, format, output, { reveal, redact, gate: rememberedGate(run) });
}
