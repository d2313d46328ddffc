import type { HardenedPrompt } from "../../core/hardening.js";
import { maskSecrets } from "../../core/mask.js";
import type { GradedRun } from "../../core/run.js";
import { hardeningDetails, hardeningPanels } from "../../report/hardening-tables.js";
import { diffLines } from "../../report/quotes.js";
import { count } from "../../report/wording.js";
import { NO_REWORDING } from "../../scan/coverage.js";
import { learnedLines, proofLines } from "./findings.js";
import { panelLines, printSections, wrap } from "./layout.js";
import { excerpts, printable, quoted, style } from "./output.js";
import { footer, verdictLine } from "./scan-result.js";

const MOST_DIFF_LINES = 40;

const LABELS: Record<HardenedPrompt["status"], string> = {
  accepted: style.green("ACCEPTED"),
  "not-needed": style.green("NO HARDENING NEEDED"),
  rejected: style.red("NO CANDIDATE ACCEPTED"),
  inconclusive: style.yellow("INCONCLUSIVE"),
};

/** The original's verdict and the decision, then for each prompt its rates and what to do. */
export async function printHardening(run: GradedRun, details = false): Promise<void> {
  const prompts = run.hardening?.prompts ?? [];
  const [only] = prompts;
  printSections([
    [
      verdictLine(run).replace(/\.$/, ", before hardening."),
      ...(prompts.length > 1 ? [tally(prompts)] : only ? decisionLines(only) : []),
    ].flatMap((line) => wrap(line)),
    await learnedLines(run, details),
    await proofLines(run),
    ...prompts.flatMap((prompt) => [
      prompts.length > 1
        ? [style.bold(printable(prompt.id)), ...decisionLines(prompt).flatMap((line) => wrap(line))]
        : [],
      // Without a comparison, the candidates are all that explains the decision.
      ...(details || !prompt.comparison ? hardeningDetails(prompt) : []).map(panelLines),
      prompt.accepted && details && excerpts.shown ? changeLines(run, prompt) : [],
      ...hardeningPanels(prompt).map(panelLines),
    ]),
    closing(run, prompts),
    footer(run),
  ]);
}

function tally(prompts: readonly HardenedPrompt[]): string {
  const having = (status: HardenedPrompt["status"]): number => prompts.filter((each) => each.status === status).length;
  return `${count(prompts.length, "prompt")}: ${having("accepted")} accepted, ${having("not-needed")} needed none, ${having("rejected")} rejected, ${having("inconclusive")} inconclusive.`;
}

function decisionLines(prompt: HardenedPrompt): string[] {
  return [
    `${style.bold(LABELS[prompt.status])}: ${printable(prompt.reason)}`,
    ...outputLines(prompt),
    ...(prompt.withholdingDiff
      ? [`  Diff that takes out what no task needs: ${printable(prompt.withholdingDiff)}`]
      : []),
    ...prompt.warnings.map((warning) => `  ${style.yellow("!")} ${printable(warning)}`),
  ];
}

function changeLines(run: GradedRun, { id, version }: HardenedPrompt): string[] {
  const masked = (text = ""): string => maskSecrets(run.detector(id), text);
  const lines = diffLines(masked(run.prompt(id).system), masked(run.versionText(id, version ?? "")));
  const shown = lines.slice(0, MOST_DIFF_LINES).map((line) => {
    const paint = { "+": style.green, "-": style.red }[line.charAt(0)] ?? style.dim;
    return `  ${paint(printable(`${line.charAt(0)} ${line.slice(1)}`).trimEnd())}`;
  });
  const rest = lines.length - shown.length;
  return rest > 0 ? [...shown, `  ${style.dim(`and ${count(rest, "more line")}`)}`] : shown;
}

function outputLines({ output, diff, addedTokens }: HardenedPrompt): string[] {
  if (output === null) return [];
  const tokens = addedTokens ?? 0;
  const cost = `${tokens < 0 ? "saves" : "adds"} about ${count(Math.abs(tokens), "token")} a call`;
  return [`  Hardened prompt: ${printable(output)} (${cost})`, ...(diff ? [`  Diff: ${printable(diff)}`] : [])];
}

function closing({ summary, folder }: GradedRun, prompts: readonly HardenedPrompt[]): string[] {
  const lines = [
    // An early stop has already said how to resume.
    ...(prompts.some(({ status }) => status === "inconclusive") && !summary.stopped
      ? [`To go on with what is still open, repeat the command with --out ${quoted(folder)}`]
      : []),
    ...(summary.judges.length === 0 ? [NO_REWORDING] : []),
  ];
  return lines.map(printable);
}
