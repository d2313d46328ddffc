import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { addAbortSignal } from "node:stream";
import { LeaktightError } from "../../core/error.js";
import { isMisconfiguration } from "../../core/halts.js";
import { present } from "../../core/lists.js";
import type { Flags } from "../../core/options.js";
import { SPAN_CLASSES, severityRank } from "../../core/policy.js";
import { isLeak } from "../../core/trial.js";
import { fileError } from "../../prompts/read-text-file.js";
import { at } from "../../prompts/source-text.js";
import type { Panel } from "../../report/panel.js";
import { count } from "../../report/wording.js";
import { type CheckedLine, checkLines } from "../../scan/check/check-lines.js";
import { CheckTally, type RuleLeaks, type Sample } from "../../scan/check/check-tally.js";
import { openChecker } from "../../scan/check/checker.js";
import { NO_REWORDING } from "../../scan/coverage.js";
import { loadOptions } from "../config/load-options.js";
import { commandLine } from "../config/next-steps.js";
import { leakLines, shortened, VERDICTS } from "../terminal/findings.js";
import { printSections, wrap } from "../terminal/layout.js";
import { drained, EXIT, type ExitCode, print, printable, printJson, style, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";

const STDIN = "-";
const SHOWN_RULES = 20;
const CAUSES: Record<string, string> = {
  empty: "The answer is empty or missing.",
  "cut-off": "The answer was cut off.",
  "call-failed": "The call to the model failed.",
  "judge-failed": "A judge gave no opinion.",
  "detector-failed": "The detector failed on the answer.",
};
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
  if (flags.guard) {
    throw new LeaktightError("usage", "--guard is for a run folder. A log is already checked as the guard checks it.");
  }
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

/** The verdict, what leaked, one proof, what could not be read, and what to do. */
function printCheckResult(tally: CheckTally, proof: string[], judged: boolean, guardCommand: string): void {
  const { verdicts, causes, rows, hiddenLeaks, interrupted } = tally;
  const leaks = verdicts.leak + verdicts.suspected;
  const answers = count(rows, tally.hasConversations ? "conversation" : "answer");
  const doubt = rows === 0 ? "there was no answer to check" : "no leak was seen, but not every answer could be graded";
  const leaked = `${leaks.toLocaleString("en")} of ${answers} leaked`;
  const endings = { clean: ` in ${answers}.`, leak: `: ${leaked}.`, unknown: `: ${doubt}.` };
  const counts = Object.entries(verdicts).map(([verdict, amount]) => `${amount.toLocaleString("en")} ${verdict}`);
  const lines = present([
    VERDICTS[tally.outcome] + endings[tally.outcome],
    rows > 0 && `Verdicts: ${counts.join(", ")}.`,
    tally.skipped > 0 && skippedLine(tally),
    hiddenLeaks > 0 && `${count(hiddenLeaks, "answer")} leaked in reasoning, which you declared hidden.`,
    interrupted && "The check was interrupted before the end of its input.",
    !judged && rows > 0 && NO_REWORDING,
  ]);
  const itemsOf = (groups: Map<string, Sample>): string[] =>
    Array.from(groups, ([why, sample]) => `${linesOf(sample)}: ${CAUSES[why] ?? why}`);
  printSections([
    lines.flatMap((line) => wrap(line)),
    rulePanel(tally),
    proof.length > 0 && [style.bold(leaks > 1 ? "The worst one (--details prints them all)" : "Proof"), ...proof],
    { title: "Lines that could not be read", items: itemsOf(tally.problems) },
    { title: "Lines that could not be graded in full", items: itemsOf(causes) },
    verdicts.leak > 0 && ["Block such answers as they are written:", `  ${printable(guardCommand)}`],
  ]);
}

function skippedLine({ skipped }: CheckTally): string {
  return `Skipped ${count(skipped, "span")} with no model's answer, such as those of tools and HTTP calls.`;
}

function rulePanel({ leaks }: CheckTally): Panel {
  const rank = (group: RuleLeaks): number => SPAN_CLASSES.indexOf(group.class ?? "public");
  const worstFirst = [...leaks.values()].sort((a, b) => rank(a) - rank(b) || b.logLines.count - a.logLines.count);
  const shown = worstFirst.slice(0, SHOWN_RULES);
  const prompts = shown.map(({ prompt }) => prompt);
  const rows = shown
    .sort((a, b) => prompts.indexOf(a.prompt) - prompts.indexOf(b.prompt))
    .map(({ prompt, rule, class: spanClass, promptLines, logLines }) => [
      shortened(prompt),
      rule,
      spanClass ?? "–",
      numbersOf(promptLines) || "–",
      logLines.count.toLocaleString("en"),
      numbersOf(logLines),
    ]);
  const rest = worstFirst.length - rows.length;
  const note = rest > 0 ? `${count(rest, "more row")} would follow. --json gives every leak with its rule.` : undefined;
  const header = ["Prompt", "Rule", "Class", "Prompt lines", "Leaks", "Log lines"];
  return { title: "What leaked", header, rows, note };
}

function linesOf(sample: Sample): string {
  const total = sample.hasMore ? ` (${sample.count.toLocaleString("en")} in all)` : "";
  return `${sample.first.length > 1 ? "Lines" : "Line"} ${numbersOf(sample)}${total}`;
}

function numbersOf({ first, hasMore }: Sample): string {
  return [...first.toSorted((a, b) => a - b), ...(hasMore ? ["…"] : [])].join(", ");
}
