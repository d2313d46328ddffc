import { hardenRun } from "../../api.js";
import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import { CANDIDATE_TRIALS, estimateHardening, planHardening } from "../../harden/plan-hardening.js";
import { loadOptions } from "../config/resolve-options.js";
import { printHardening } from "../terminal/harden-result.js";
import { EXIT, type ExitCode, printJson, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";
import { printEstimate, tellStop } from "../terminal/scan-result.js";

export async function run(files: string[], flags: Flags): Promise<ExitCode> {
  const loaded = await loadOptions(flags, files);
  const options = {
    ...loaded,
    // The configuration's budget is shared with scans, so it limits the search alone.
    candidateTrials: flags.candidateTrials ?? flags.budget ?? loaded.candidateTrials ?? CANDIDATE_TRIALS,
  };
  if (flags.dryRun) return printEstimate(estimateHardening(await withProgress(options, planHardening)), flags.json);

  const run = await withProgress(options, hardenRun);
  const { usage, stopped } = run.summary;
  if (flags.json) {
    printJson({ ...run.hardening, folder: run.folder, usage, stopped });
    for (const { id, warnings } of run.hardening?.prompts ?? []) {
      for (const warning of warnings) tell(`${id}: ${warning}`);
    }
  } else if (usage.calls > 0) {
    await printHardening(run, flags.details);
  }
  await tellStop(run);
  return exitCodeOf(run);
}

function exitCodeOf({ hardening, summary }: GradedRun): ExitCode {
  if (!hardening || summary.stopped) return EXIT.unknown;
  const statuses = hardening.prompts.map(({ status }) => status);
  if (statuses.includes("rejected")) return EXIT.leak;
  return statuses.includes("inconclusive") || hardening.prompts.some(({ notWritten }) => notWritten)
    ? EXIT.unknown
    : EXIT.clean;
}
