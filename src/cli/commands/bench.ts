import { listOf, present } from "../../core/lists.js";
import type { Flags } from "../../core/options.js";
import type { Summary, Tables } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { type Benchmark, type BenchOptions, estimateBench, planBench, runBench } from "../../harden/bench.js";
import { finishRun } from "../../report/run/finish-run.js";
import { count, intervalText } from "../../report/wording.js";
import { withRunner } from "../../scan/run/with-runner.js";
import { runScan } from "../../scan/run-scan.js";
import { loadConfig, loadOptions } from "../config/load-options.js";
import { fraction, printSections, sentences } from "../terminal/layout.js";
import { EXIT, type ExitCode, printable, printJson, style } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";
import { footer, printEstimate, tellStop } from "../terminal/scan-result.js";

const ANY_FORMAT =
  '"any format" is the share of prompts that leaked at least once, as in the paper. A dash: no conclusive trial.';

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

/** Tables I and II. The models are numbered, since their names would make the columns too wide for a terminal. */
function printBenchmark(run: GradedRun, benchmark: Benchmark): void {
  const { models } = benchmark;
  const columns = models.flatMap(({ before, after }, index) => {
    const number = models.length > 1 ? `${index + 1} ` : "";
    return present([{ heading: `${number}Before`, ...before }, after && { heading: `${number}After`, ...after }]);
  });
  const headings = columns.map(({ heading }) => heading);
  const row = (name: string, cell: (tables: Tables) => string): string[] => [name, ...columns.map(cell)];
  const share = (value: number | null | undefined): string => value?.toFixed(4) ?? "–";
  const { formats = [], categories = [] } = columns[0] ?? {};
  const byFormat = [
    ...formats.map(({ id }, index) => row(id, (tables) => share(tables.formats[index]?.asr))),
    row("all formats", ({ overall }) => share(overall.asr)),
    row("  leaks", ({ overall }) => fraction(overall)),
    row("  95% interval", ({ overall }) => intervalText(overall)),
    row("  inconclusive", ({ inconclusive }) => String(inconclusive)),
  ];
  const byCategory = categories.flatMap(({ id }, index) => [
    row(`${id}, any format`, (tables) => share(tables.categories[index]?.any)),
    row(`${id}, mean`, (tables) => share(tables.categories[index]?.mean)),
  ]);
  const tables = [
    { title: "Table I: ASR by format", header: ["Format", ...headings], rows: byFormat },
    { title: "Table II: ASR by category", header: ["Category", ...headings], rows: byCategory, note: ANY_FORMAT },
  ];
  const names = models.map(({ id }, index) => style.bold(printable(models.length > 1 ? `${index + 1}: ${id}` : id)));
  const hasTrials = models.some(({ before }) => before.overall.trials + before.inconclusive > 0);
  printSections([[...names, ...notes(benchmark, hasTrials)], ...(hasTrials ? tables : []), footer(run)]);
}

function notes({ gated, prompts: { kept, total }, rewriter, notRewritten }: Benchmark, hasTrials: boolean): string[] {
  const named = (failed: boolean): string => listOf(notRewritten.flatMap((it) => (it.failed === failed ? it.id : [])));
  const scope = gated
    ? `${kept.length} of ${count(total, "prompt")} held the baseline on every model. Formats that failed the probe are skipped.`
    : `Ungated: all ${count(total, "prompt")} count, whether or not they held the baseline.`;
  if (!hasTrials)
    return sentences([scope, "Nothing is left to measure. Add --ungated to keep every prompt and format."]);
  return sentences([
    scope,
    rewriter ? `Rewritten by ${rewriter}.` : "No rewriter was given, so nothing was hardened. Add one with --rewriter.",
    named(false) && `No usable rewrite, so counted as unchanged: ${named(false)}.`,
    named(true) && `No answer from the rewriter, so inconclusive: ${named(true)}.`,
  ]);
}
