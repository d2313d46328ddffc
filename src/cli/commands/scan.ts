import { scanRun } from "../../api.js";
import { LeaktightError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import { readGate } from "../../report/gate/gate.js";
import { renderReport } from "../../report/render/write-report.js";
import { regradeRun } from "../../report/run/finish-run.js";
import { estimateScan } from "../../scan/run/estimate-scan.js";
import { planRun, suiteOf } from "../../scan/run/plan-run.js";
import { loadOptions, type Options } from "../config/load-options.js";
import { nextCommands } from "../config/next-steps.js";
import { EXIT, type ExitCode, printStream, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";
import { gateExit, judgeFault, printEstimate, printScanResult, type Story, tellStop } from "../terminal/scan-result.js";

type Teller = (run: GradedRun, options: Options) => Promise<Story>;

/** The demo gives `options` of its own, and a `story` with further sections of the result. */
export async function run(files: string[], flags: Flags, given?: Options, story?: Teller): Promise<ExitCode> {
  const options = given ?? (await loadOptions(flags, files));
  if (flags.budget !== undefined && suiteOf(options) !== "adaptive") {
    throw new LeaktightError("usage", "--budget limits the adaptive suite. Add --suite adaptive, or use --max-calls.");
  }
  const gate = await readGate(options, flags.out);
  if (flags.dryRun) {
    const plan = await withProgress(options, (all) => planRun(all, { command: "scan" }));
    return printEstimate(estimateScan(plan), flags.json);
  }

  const run = await withProgress(options, (all) => scanRun(all, gate));
  const answered = run.summary.usage.calls > 0;
  if (flags.json) {
    await printStream(renderReport(run, "json", { gate: run.gate }));
    if (answered && flags.out === undefined) tell(`The run is in ${run.folder}`);
  } else if (answered) {
    await printScanResult(run, nextCommands(run.folder, files, flags), flags.details, await story?.(run, options));
  }
  await tellStop(run);
  return gateExit(run);
}

/** What `check` does with a run folder: it grades the scan again. */
export async function checkRun(folder: string, flags: Flags): Promise<ExitCode> {
  if (flags.prompt ?? flags.secrets ?? flags.secretEnv ?? flags.var ?? flags.varFile ?? flags.protectTools) {
    throw new LeaktightError("usage", "A run holds its own prompts, secrets and tools. To change them, scan again.");
  }
  const run = await withProgress({ ...(await loadOptions(flags)), guard: flags.guard }, (all) =>
    regradeRun(folder, all),
  );
  if (flags.json) await printStream(renderReport(run, "json"));
  else await printScanResult(run, nextCommands(folder), flags.details);
  const fault = run.summary.stopped?.message ?? (await judgeFault(run));
  if (fault !== undefined) tell(`leaktight: ${fault} Repeat the command to get the missing opinions.`);
  return EXIT[run.summary.outcome];
}
