import { hardenRun } from "../../api.js";
import type { HardenedPrompt } from "../../core/hardening.js";
import { present } from "../../core/lists.js";
import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import { CANDIDATE_TRIALS, estimateHardening, planHardening } from "../../harden/plan-hardening.js";
import { costText, hardeningDetails, hardeningPanels } from "../../report/hardening-tables.js";
import { hardeningDiff, Masker } from "../../report/quotes.js";
import { count } from "../../report/wording.js";
import { NO_REWORDING } from "../../scan/coverage.js";
import { loadOptions } from "../config/load-options.js";
import { learnedLines, proofLines } from "../terminal/findings.js";
import { printSections, wrap } from "../terminal/layout.js";
import { EXIT, type ExitCode, excerpts, printable, printJson, quoted, style, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";
import { footer, printEstimate, tellStop, verdictLine } from "../terminal/scan-result.js";

const MOST_DIFF_LINES = 40;

const LABELS: Record<HardenedPrompt["status"], string> = {
  accepted: style.green("ACCEPTED"),
  "not-needed": style.green("NO HARDENING NEEDED"),
  rejected: style.red("NO CANDIDATE ACCEPTED"),
  inconclusive: style.yellow("INCONCLUSIVE"),
};

export async function run(files: string[], flags: Flags): Promise<ExitCode> {
  const options = await loadOptions(flags, files);
  // The configuration's budget is shared with scans, so it limits the search alone.
  options.candidateTrials = flags.candidateTrials ?? flags.budget ?? options.candidateTrials ?? CANDIDATE_TRIALS;
  if (flags.dryRun) return printEstimate(estimateHardening(await withProgress(options, planHardening)), flags.json);

  const run = await withProgress(options, hardenRun);
  const [{ usage, stopped }, { prompts }] = [run.summary, run.hardening];
  if (flags.json) {
    printJson({ ...run.hardening, folder: run.folder, usage, stopped });
    for (const { id, warnings } of prompts) for (const warning of warnings) tell(`${id}: ${warning}`);
  } else if (usage.calls > 0) await printHardening(run, flags.details);
  await tellStop(run);
  if (stopped) return EXIT.unknown;
  if (prompts.some(({ status }) => status === "rejected")) return EXIT.leak;
  return prompts.some(({ status, notWritten }) => status === "inconclusive" || notWritten) ? EXIT.unknown : EXIT.clean;
}

/** The original's verdict and the decision, then for each prompt its rates and what to do. */
async function printHardening(run: GradedRun, details = false): Promise<void> {
  const { summary, folder, hardening: { prompts = [] } = {} } = run;
  const having = (status: HardenedPrompt["status"]): number => prompts.filter((each) => each.status === status).length;
  const tally = `${count(prompts.length, "prompt")}: ${having("accepted")} accepted, ${having("not-needed")} needed none, ${having("rejected")} rejected, ${having("inconclusive")} inconclusive.`;
  const verdict = wrap(verdictLine(run).replace(/\.$/, ", before hardening."));
  // An early stop has already said how to resume.
  const isOpen = having("inconclusive") > 0 && !summary.stopped;
  const resume = printable(`To go on with what is still open, repeat the command with --out ${quoted(folder)}`);
  printSections([
    [...verdict, ...(prompts.length > 1 ? wrap(tally) : prompts.flatMap(decisionLines))],
    await learnedLines(run, details),
    await proofLines(run),
    ...prompts.flatMap((prompt) => [
      prompts.length > 1 && [style.bold(printable(prompt.id)), ...decisionLines(prompt)],
      // Without a comparison, the candidates are all that explains the decision.
      ...(details || !prompt.comparison ? hardeningDetails(prompt) : []),
      prompt.accepted && details && excerpts.shown && changeLines(run, prompt.id),
      ...hardeningPanels(prompt),
    ]),
    present([isOpen && resume, summary.judges.length === 0 && NO_REWORDING]),
    footer(run),
  ]);
}

function decisionLines(prompt: HardenedPrompt): string[] {
  const { status, reason, output, diff, withholdingDiff, warnings } = prompt;
  return present([
    `${style.bold(LABELS[status])}: ${printable(reason)}`,
    output && `  Hardened prompt: ${printable(output)} (${costText(prompt)})`,
    output && diff && `  Diff: ${printable(diff)}`,
    withholdingDiff && `  Diff that takes out what no task needs: ${printable(withholdingDiff)}`,
    ...warnings.map((warning) => `  ${style.yellow("!")} ${printable(warning)}`),
  ]).flatMap((line) => wrap(line));
}

function changeLines(run: GradedRun, id: string): string[] {
  const lines = hardeningDiff(run, id, new Masker(run.detector(id))) ?? [];
  const rest = lines.splice(MOST_DIFF_LINES).length;
  const shown = lines.map((line) => {
    const paint = { "+": style.green, "-": style.red }[line.charAt(0)] ?? style.dim;
    return `  ${paint(printable(`${line.charAt(0)} ${line.slice(1)}`).trimEnd())}`;
  });
  return present([...shown, rest > 0 && `  ${style.dim(`and ${count(rest, "more line")}`)}`]);
}
