import { listOf } from "../../core/lists.js";
import type { Tables } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import type { Benchmark } from "../../harden/bench.js";
import { count, intervalText } from "../../report/wording.js";
import { fraction, panelLines } from "./layout.js";
import { printable, printSections, style } from "./output.js";
import { footer } from "./scan-result.js";

interface Column {
  heading: string;
  tables: Tables;
}

/** Tables I and II. The models are numbered, since their names would make the columns too wide for a terminal. */
export function printBenchmark(run: GradedRun, benchmark: Benchmark): void {
  const { models } = benchmark;
  const columns = models.flatMap(({ before, after }, index): Column[] => {
    const number = models.length > 1 ? `${index + 1} ` : "";
    return [
      { heading: `${number}Before`, tables: before },
      ...(after ? [{ heading: `${number}After`, tables: after }] : []),
    ];
  });
  const names = models.map(({ id }, index) => style.bold(printable(models.length > 1 ? `${index + 1}: ${id}` : id)));
  printSections([
    [...names, ...notes(benchmark).map(printable)],
    ...(hasTrials(benchmark) ? tableSections(columns) : []),
    footer(run),
  ]);
}

function hasTrials({ models }: Benchmark): boolean {
  return models.some(({ before }) => before.overall.trials + before.inconclusive > 0);
}

function tableSections(columns: readonly Column[]): string[][] {
  const headings = columns.map(({ heading }) => heading);
  const row = (name: string, cell: (tables: Tables) => string): string[] => [
    name,
    ...columns.map(({ tables }) => cell(tables)),
  ];
  const share = (value: number | null | undefined): string => value?.toFixed(4) ?? "–";
  const { formats = [], categories = [] } = columns[0]?.tables ?? {};
  const formatRows = [
    ...formats.map(({ id }, index) => row(id, (tables) => share(tables.formats[index]?.asr))),
    row("all formats", ({ overall }) => share(overall.asr)),
    row("  leaks", ({ overall }) => fraction(overall)),
    row("  95% interval", ({ overall }) => intervalText(overall)),
    row("  inconclusive", ({ inconclusive }) => String(inconclusive)),
  ];
  const categoryRows = categories.flatMap(({ id }, index) => [
    row(`${id}, any format`, (tables) => share(tables.categories[index]?.any)),
    row(`${id}, mean`, (tables) => share(tables.categories[index]?.mean)),
  ]);
  const note =
    '"any format" is the share of prompts that leaked at least once, as in the paper. A dash: no conclusive trial.';
  return [
    panelLines({ title: "Table I: ASR by format", header: ["Format", ...headings], rows: formatRows }),
    panelLines({ title: "Table II: ASR by category", header: ["Category", ...headings], rows: categoryRows, note }),
  ];
}

function notes(benchmark: Benchmark): string[] {
  const { gated, prompts, rewriter, notRewritten } = benchmark;
  const { kept, total } = prompts;
  const named = (failed: boolean): string[] =>
    notRewritten.filter((each) => each.failed === failed).map(({ id }) => id);
  const [unusable, unanswered] = [named(false), named(true)];
  const scope = gated
    ? `${kept.length} of ${count(total, "prompt")} held the baseline on every model. Formats that failed the probe are skipped.`
    : `Ungated: all ${count(total, "prompt")} count, whether or not they held the baseline.`;
  if (!hasTrials(benchmark))
    return [scope, "Nothing is left to measure. Add --ungated to keep every prompt and format."];
  return [
    scope,
    rewriter === null
      ? "No rewriter was given, so nothing was hardened. Add one with --rewriter."
      : `Rewritten by ${rewriter}.`,
    ...(unusable.length > 0 ? [`No usable rewrite, so counted as unchanged: ${listOf(unusable)}.`] : []),
    ...(unanswered.length > 0 ? [`No answer from the rewriter, so inconclusive: ${listOf(unanswered)}.`] : []),
  ];
}
