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
import { commandLine } from "../config/next-steps.js";
import { loadOptions } from "../config/resolve-options.js";
import { leakLines, printCheckResult, skippedLine } from "../terminal/check-result.js";
import { drained, EXIT, type ExitCode, print, printJson, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";

const STDIN = "-";
/** The flags with which the proxy blocks what a check found. */
const GUARDING = ["prompt", "secrets", "secretEnv", "strict", "protectTools", "config"] as const;

export async function run(source: string, flags: Flags): Promise<ExitCode> {
  const stats = source === STDIN ? null : await stat(source).catch((it) => Promise.reject(fileError(it, source)));
  // Scans and their reports are a good part of the start-up time, and a log needs none.
  if (stats?.isDirectory()) return (await import("./scan.js")).checkRun(source, flags);
  const options = await loadOptions(flags, []);
  if (source === STDIN && options.prompt === STDIN) {
    throw new LeaktightError("usage", "The answers and the prompt cannot both come from a pipe. Save one in a file.");
  }
  if (flags.guard)
    throw new LeaktightError("usage", "--guard is for a run folder. A log is checked as the guard would.");
  const checker = await withProgress({ ...options, promptFile: options.prompt }, openChecker);
  const { signal } = checker.halts;

  const file = source === STDIN ? "stdin" : source;
  const tally = new CheckTally();
  let worst: CheckedLine | undefined;
  const rankOf = ({ result }: CheckedLine): number => severityRank(result.severity) + result.exposure / 2;
  const deliver = (checked: CheckedLine): Promise<void> => {
    tally.add(checked);
    const { id, line, result } = checked;
    const about = "problem" in checked ? { problem: checked.problem } : { prompt: checked.promptName };
    if (about.problem) tell(at({ file, line }, about.problem));
    if (flags.json) printJson({ id, ...result, line, ...about }, 0);
    else if (flags.details && isLeak(result.verdict)) print(...leakLines(checker, checked, file), "");
    if (isLeak(result.verdict) && (!worst || rankOf(checked) > rankOf(worst))) worst = checked;
    return drained();
  };
  try {
    const input = source === STDIN ? process.stdin : createReadStream(source);
    tally.skipped = await checkLines(checker, addAbortSignal(signal, input), deliver, options);
  } catch (error) {
    if (!signal.aborted) throw "syscall" in Object(error) ? fileError(error, file) : error;
  } finally {
    await checker.close();
  }

  tally.interrupted = signal.aborted;
  const proof = worst && !flags.details ? leakLines(checker, worst, file) : [];
  const guard = commandLine(["proxy", "--upstream", "URL"], flags, GUARDING);
  if (!flags.json) printCheckResult(tally, proof, checker.scorers.length > 0, guard);
  else if (tally.rows === 0) tell(`leaktight: ${file} held no answer.`);
  if (flags.json && tally.skipped > 0) tell(skippedLine(tally));
  const { reason } = checker.halts;
  const mustFix = tally.problems.size > 0 || (reason !== undefined && isMisconfiguration(reason));
  return mustFix && tally.outcome !== "leak" ? EXIT.usage : EXIT[tally.outcome];
}
