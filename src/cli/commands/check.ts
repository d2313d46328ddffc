import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { addAbortSignal } from "node:stream";
import { LeaktightError } from "../../core/error.js";
import { severityRank } from "../../core/evidence.js";
import { isMisconfiguration } from "../../core/halts.js";
import type { Flags } from "../../core/options.js";
import { isLeak } from "../../core/trial.js";
import { fileError } from "../../prompts/read-text-file.js";
import { at } from "../../prompts/source-text.js";
import { type CheckedLine, checkLines } from "../../scan/check/check-lines.js";
import { CheckTally } from "../../scan/check/check-tally.js";
import { openChecker } from "../../scan/check/checker.js";
import { type Config, loadConfig } from "../config/load-config.js";
import { repeatFlags, resolveContent, resolveOptions } from "../config/resolve-options.js";
import { leakLines, printCheckResult, skippedLine } from "../terminal/check-result.js";
import { EXIT, type ExitCode, interruptSignal, judgeFault } from "../terminal/exit.js";
import { drained, print, printJson, printStream, quoted, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";

const STDIN = "-";

export async function run(source: string, flags: Flags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  if (source === STDIN) return checkAnswers(source, flags, config);
  const stats = await stat(source).catch((error) => Promise.reject(fileError(error, source)));
  return stats.isDirectory() ? checkRun(source, flags, config) : checkAnswers(source, flags, config);
}

async function checkAnswers(source: string, flags: Flags, config: Config): Promise<ExitCode> {
  const promptFile = flags.prompt ?? config.prompt;
  if (source === STDIN && promptFile === STDIN) {
    throw new LeaktightError("usage", "The answers and the prompt cannot both come from a pipe. Save one in a file.");
  }
  if (flags.guard) {
    throw new LeaktightError(
      "usage",
      "--guard is for a run folder. A log is already checked as the guard would check it.",
    );
  }
  const options = { ...resolveOptions(flags, config), ...resolveContent([], flags, config), promptFile };
  const { encoding } = config;
  const signal = interruptSignal();
  const checker = await withProgress((onProgress) => openChecker({ ...options, onProgress, signal }));

  const file = source === STDIN ? "stdin" : source;
  const tally = new CheckTally();
  let worst: CheckedLine | undefined;
  const rankOf = ({ result }: CheckedLine): number => severityRank(result.severity) + result.exposure / 2;
  const deliver = (checked: CheckedLine): Promise<void> => {
    tally.add(checked);
    if ("problem" in checked) tell(at({ file, line: checked.line }, checked.problem));
    if (flags.json) printJson(jsonOf(checked), 0);
    else if (flags.details && isLeak(checked.result.verdict)) print(...leakLines(checker, checked, file), "");
    if (isLeak(checked.result.verdict) && (!worst || rankOf(checked) > rankOf(worst))) worst = checked;
    return drained();
  };
  try {
    const input = source === STDIN ? process.stdin : createReadStream(source);
    tally.skipped = await checkLines(checker, addAbortSignal(signal, input), deliver, { encoding, onNotice: tell });
  } catch (error) {
    if (!signal.aborted) throw "syscall" in Object(error) ? fileError(error, file) : error;
  } finally {
    await checker.close();
  }

  tally.interrupted = signal.aborted;
  const proof = worst && !flags.details ? leakLines(checker, worst, file) : [];
  if (!flags.json) printCheckResult(tally, proof, checker.scorers.length > 0, guardCommand(flags));
  else if (tally.rows === 0) tell(`leaktight: ${file} held no answer.`);
  if (flags.json && tally.skipped > 0) tell(skippedLine(tally));
  const { reason } = checker.halts;
  const mustFix = tally.problems.size > 0 || (reason !== undefined && isMisconfiguration(reason));
  return mustFix && tally.outcome !== "leak" ? EXIT.usage : EXIT[tally.outcome];
}

function jsonOf(checked: CheckedLine): object {
  const { id, line, result } = checked;
  return {
    id,
    ...result,
    line,
    ...("problem" in checked ? { problem: checked.problem } : { prompt: checked.promptName }),
  };
}

/** The proxy that blocks what this check found. Values that may be confidential stand as placeholders in capitals. */
function guardCommand(flags: Flags): string {
  const words = repeatFlags(flags, ["prompt", "secrets", "secretEnv", "strict", "protectTools", "config"]);
  return ["leaktight proxy --upstream URL", ...words.map(quoted)].join(" ");
}

async function checkRun(folder: string, flags: Flags, config: Config): Promise<ExitCode> {
  if (flags.prompt ?? flags.secrets ?? flags.secretEnv ?? flags.var ?? flags.varFile) {
    throw new LeaktightError("usage", "A run holds its own prompts and secrets. To change them, scan again.");
  }
  if (flags.protectTools)
    throw new LeaktightError("usage", "A run holds its own prompts. Set protectTools in them, and scan again.");
  // Reports are a good part of the start-up time, and a log needs none.
  const { regradeRun } = await import("../../report/run/regrade-run.js");
  const { renderReport } = await import("../../report/render/write-report.js");
  const { nextCommands } = await import("../config/next-steps.js");
  const { printScanResult } = await import("../terminal/scan-result.js");

  const judging = { ...resolveOptions(flags, config), guard: flags.guard, signal: interruptSignal() };
  const run = await withProgress((onProgress) => regradeRun(folder, { ...judging, onProgress }));
  if (flags.json) await printStream(renderReport(run, "json", {}));
  else await printScanResult(run, nextCommands(run), flags.details);
  const fault = run.summary.stopped?.message ?? (await judgeFault(run));
  if (fault !== undefined) tell(`leaktight: ${fault} Repeat the command to get the missing opinions.`);
  return EXIT[run.summary.outcome];
}
