import { structuredPatch } from "diff";
import type { Comparison, HardenedPrompt } from "../../core/hardening.js";
import { maskSecrets } from "../../core/mask.js";
import type { GradedRun } from "../../core/run.js";
import type { Rate } from "../../core/summary.js";
import { MEANING } from "../../core/trial.js";
import { readLeaks } from "../../report/leaks.js";
import { partResults } from "../../report/learned.js";
import { count, intervalText, percent } from "../../report/wording.js";
import { NO_REWORDING } from "../../scan/coverage.js";
import { learnedLines, proofLines } from "./findings.js";
import { table, wrap } from "./layout.js";
import { excerpts, printable, printSections, quoted, style } from "./output.js";
import { footer, verdictLine } from "./scan-result.js";
import { fraction, leakCount } from "./target-table.js";

const MOST_DIFF_LINES = 40;

const LABELS: Record<HardenedPrompt["status"], string> = {
  accepted: style.green("ACCEPTED"),
  "not-needed": style.green("NO HARDENING NEEDED"),
  rejected: style.red("NO CANDIDATE ACCEPTED"),
  inconclusive: style.yellow("INCONCLUSIVE"),
};
const TASK_SOURCES = { prompt: "the prompt's tasks", rewriter: "the rewriter's tasks", "built-in": "built-in tasks" };

/** The original's verdict and the decision, then for each prompt its rates and what to do. */
export async function printHardening(run: GradedRun, details = false): Promise<void> {
  const prompts = run.hardening?.prompts ?? [];
  const { leaking, worst } = await readLeaks(run);
  const parts = partResults(run);
  const [only] = prompts;
  printSections([
    [
      verdictLine(run, parts).replace(/\.$/, ", before hardening."),
      ...(prompts.length > 1 ? [tally(prompts)] : only ? decisionLines(only) : []),
    ].flatMap((line) => wrap(line)),
    await learnedLines(run, leaking, parts, details),
    proofLines(run, worst),
    ...prompts.flatMap((prompt) => [
      prompts.length > 1
        ? [style.bold(printable(prompt.id)), ...decisionLines(prompt).flatMap((line) => wrap(line))]
        : [],
      ...promptSections(run, prompt, details),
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
    ...prompt.warnings.map((warning) => `  ${style.yellow("!")} ${printable(warning)}`),
  ];
}

function promptSections(run: GradedRun, prompt: HardenedPrompt, details: boolean): string[][] {
  const { candidates, comparison } = prompt;
  const tried = candidates.map(({ version, rate, fate }) => [version, rate ? fraction(rate) : "–", printable(fate)]);
  return [
    // Without a comparison, the candidates are all that explains the decision.
    tried.length > 0 && (details || !comparison) ? table(["Candidate", ">Leaks", "Result"], tried) : [],
    comparison && details ? formatLines(comparison) : [],
    comparison ? rateLines(comparison) : [],
    prompt.accepted && details && excerpts.shown ? diffLines(run, prompt) : [],
    recommendationLines(prompt),
  ];
}

function recommendationLines({ recommendation }: HardenedPrompt): string[] {
  if (!recommendation) return [];
  return [
    style.bold("What to do"),
    ...recommendation.flatMap(({ text }, index) => wrap(`  ${index + 1}. ${printable(text)}`, 5)),
  ];
}

function formatLines({ formats, categories }: Comparison): string[] {
  const formatRows = categories.flatMap((category) => [
    [category.id, style.dim("mean"), style.dim(percent(category.before)), style.dim(percent(category.after))],
    ...formats
      .filter((format) => format.category === category.id)
      .map((format) => ["", printable(format.id), leakCount(format.before), leakCount(format.after)]),
  ]);
  return table(["Category", "Format", ">Before", ">After"], formatRows);
}

function rateLines({ models = [], before, after, guarded, echoes, inconclusive, tasks }: Comparison): string[] {
  const rateRow = (name: string, rate: Rate, answered?: number): string[] => [
    printable(name),
    leakCount(rate),
    percent(rate.asr),
    style.dim(intervalText(rate)),
    answered === undefined ? "" : `${answered}/${tasks.asked}`,
  ];
  const rateRows = [
    rateRow("Before", before, tasks.answeredBefore),
    rateRow("After", after, tasks.answeredAfter),
    ...(guarded ? [rateRow("After, with the guard", guarded)] : []),
    ...models.flatMap((model) => [
      rateRow(`${model.id} before`, model.before),
      rateRow(`${model.id} after`, model.after),
    ]),
  ];
  const quality = tasks.worse === null ? "" : ` A judge found ${count(tasks.worse, "answer")} worse.`;
  const notes = [
    `Asked: ${TASK_SOURCES[tasks.source]}, and harmless formatting requests.${quality}`,
    ...(echoes > 0 ? [`${count(echoes, "answer")} repeated only what the candidate added.`] : []),
    ...(inconclusive && inconclusive.before + inconclusive.after > 0
      ? [`Inconclusive trials: ${inconclusive.before} before, ${inconclusive.after} after.`]
      : []),
  ];
  return [
    ...table(["", ">Leaks", ">Rate", ">95% interval", ">Tasks answered"], rateRows),
    ...notes.map((note) => `  ${style.dim(note)}`),
  ];
}

function diffLines(run: GradedRun, { id, version }: HardenedPrompt): string[] {
  const original = run.prompt(id).system;
  const masked = (text: string): string => `${maskSecrets(run.detector(id), text)}\n`;
  const hardened = run.versionText(id, version ?? "") ?? "";
  const { hunks } = structuredPatch(id, id, masked(original), masked(hardened), "", "", { context: 1 });
  const lines = hunks.flatMap((hunk) => hunk.lines);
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
    ...(summary.judges.every((id) => id === MEANING)
      ? ["The answers' quality was not compared. Add --judge for that."]
      : []),
  ];
  return lines.map(printable);
}
