import { scanRun } from "../../api.js";
import { LeaktightError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import type { ModelOptions } from "../../guard/gate/guard-stream.js";
import { renderReport } from "../../report/render/write-report.js";
import { estimateScan } from "../../scan/run/estimate-scan.js";
import { planRun, suiteOf } from "../../scan/run/plan-run.js";
import { type Config, loadConfig } from "../config/load-config.js";
import { nextCommands } from "../config/next-steps.js";
import { resolveGate, resolveScanOptions } from "../config/resolve-options.js";
import { printEstimate } from "../terminal/estimate.js";
import { EXIT, type ExitCode, gateExit, interruptSignal, tellStop } from "../terminal/exit.js";
import { printStream, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";
import { printScanResult, type Story } from "../terminal/scan-result.js";

export async function run(files: string[], flags: Flags): Promise<ExitCode> {
  return scanWith(files, flags, await loadConfig(flags));
}

/** `story` gives further sections of the result. */
export async function scanWith(
  files: string[],
  flags: Flags,
  config: Config,
  story?: (run: GradedRun, options: ModelOptions) => Promise<Story>,
): Promise<ExitCode> {
  const options = resolveScanOptions(files, flags, config);
  if (flags.budget !== undefined && suiteOf(options) !== "adaptive") {
    throw new LeaktightError("usage", "--budget limits the adaptive suite. Add --suite adaptive, or use --max-calls.");
  }
  const gateOptions = await resolveGate(flags, config, flags.out);
  if (flags.dryRun) {
    const plan = await withProgress((onProgress) => planRun({ ...options, onProgress }, { command: "scan" }));
    printEstimate(estimateScan(plan), flags.json);
    return EXIT.clean;
  }

  const run = await withProgress((onProgress) =>
    scanRun({ ...options, onProgress, signal: interruptSignal() }, gateOptions),
  );
  const { gate } = run;
  const answered = run.summary.usage.calls > 0;
  if (flags.json) {
    await printStream(renderReport(run, "json", { gate }));
    if (answered && flags.out === undefined) tell(`The run is in ${run.folder}`);
  } else if (answered) {
    await printScanResult(run, nextCommands(run, files, flags), flags.details, await story?.(run, options));
  }
  await tellStop(run);
  return gateExit(run, gate);
}
