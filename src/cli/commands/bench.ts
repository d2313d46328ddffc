import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import type { Summary } from "../../core/summary.js";
import { type Benchmark, type BenchOptions, estimateBench, planBench, runBench } from "../../harden/bench.js";
import { finishRun } from "../../report/run/finish-run.js";
import { withRunner } from "../../scan/run/with-runner.js";
import { runScan } from "../../scan/run-scan.js";
import { loadConfig } from "../config/load-config.js";
import { loadOptions } from "../config/resolve-options.js";
import { printBenchmark } from "../terminal/bench-result.js";
import { EXIT, type ExitCode, printJson } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";
import { printEstimate, tellStop } from "../terminal/scan-result.js";

export async function run(files: string[], flags: Flags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  // The configuration's prompts and trials describe the team's own scan, not the experiment.
  const models = { ...config, prompts: undefined, suite: undefined, formats: undefined, samples: undefined };
  const resolved = await loadOptions(flags, files, models);
  // The paper compares wording.
  const options = { ...resolved, meaning: resolved.meaning ?? resolved.meaningModel !== undefined };
  if (flags.dryRun) return printEstimate(await withProgress(options, estimateBench), flags.json);

  const run = await withProgress(options, benchRun);
  const { benchmark, summary, folder } = run;
  const complete = summary.complete && benchmark.models.every(({ after }) => !after?.inconclusive);
  if (flags.json) printJson({ ...benchmark, complete, folder, usage: summary.usage, stopped: summary.stopped });
  else if (summary.usage.calls > 0) printBenchmark(run, benchmark);
  await tellStop(run);
  return exitCodeOf(summary, benchmark, complete);
}

async function benchRun(options: BenchOptions): Promise<GradedRun & { benchmark: Benchmark }> {
  const plan = await planBench(options);
  return withRunner(plan, options, async (runner, rewriter) => {
    await runScan(runner);
    const benchmark = await runBench(runner, plan.prompts, rewriter);
    return { ...(await finishRun(runner)), benchmark };
  });
}

/** As for a scan, over both sides of the experiment. */
function exitCodeOf({ outcome }: Summary, { models }: Benchmark, complete: boolean): ExitCode {
  if (outcome === "leak" || models.some(({ after }) => after?.overall.leaks)) return EXIT.leak;
  return complete ? EXIT[outcome] : EXIT.unknown;
}
