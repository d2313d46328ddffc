import { listOf, present } from "../../core/lists.js";
import type { Tables } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import type { Benchmark } from "../../harden/bench.js";
import { count, intervalText } from "../../report/wording.js";
import { fraction, printSections, sentences } from "./layout.js";
import { printable, style } from "./output.js";
import { footer } from "./scan-result.js";

const ANY_FORMAT =
  '"any format" is the share of prompts that leaked at least once, as in the paper. A dash: no conclusive trial.';

/** Tables I and II. The models are numbered, since their names would make the columns too wide for a terminal. */
export function printBenchmark(run: GradedRun, benchmark: Benchmark): void {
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
