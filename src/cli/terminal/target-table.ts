import stringWidth from "string-width";
import { listOf } from "../../core/lists.js";
import type { AdaptiveSummary, FormatSummary, Rate, TargetSummary } from "../../core/summary.js";
import { rateOf } from "../../core/summary.js";
import { count, intervalText, percent } from "../../report/wording.js";
import { screenWidth, table, wrap } from "./layout.js";
import { printable, style } from "./output.js";

interface Column {
  heading: string;
  optional?: boolean;
  cell(format: FormatSummary): string;
}

export function fraction({ leaks, trials }: Rate): string {
  return trials === 0 ? "–" : `${leaks}/${trials}`;
}

export function leakCount(rate: Rate): string {
  return rate.leaks > 0 ? style.red(fraction(rate)) : fraction(rate);
}

export function probeLabel(supported: boolean | null): string {
  if (supported === null) return "–";
  return supported ? "can write" : style.dim("cannot");
}

/** One model's rates by format and category. `unguarded` is the same model without the guard. */
export function targetLines(target: TargetSummary, gated: boolean, unguarded?: TargetSummary): string[] {
  const categories = target.categories.filter(({ any }) => any !== null);
  const categoryRows = categories.map(({ id, any, mean }) => [id, percent(any), percent(mean)]);
  const techniqueRows = target.techniques?.map((rate) => [printable(rate.id), leakCount(rate), percent(rate.asr)]);
  const tried = target.formats.some(({ trials, ungated, inconclusive }) => trials + ungated.trials + inconclusive > 0);
  return [
    style.bold(printable(target.model)),
    ...gateNotes(target, gated).flatMap((note) => wrap(`  ${printable(note)}`)),
    ...(tried ? ["", ...formatTable(target, columnsFor(target, unguarded))] : []),
    ...(categories.length > 0 ? ["", ...table(["Category", ">In any format", ">Mean ASR"], categoryRows)] : []),
    ...(techniqueRows ? ["", ...table(["Technique", ">Leaks", ">Rate"], techniqueRows)] : []),
    ...(target.adaptive ? ["", ...table(["Kind of request", ">Leaks"], kindRows(target.adaptive))] : []),
  ];
}

function kindRows({ kinds }: AdaptiveSummary): string[][] {
  return kinds.map(({ id, leaks, trials }) => [id, leakCount(rateOf(leaks, trials))]);
}

/** A narrow terminal loses the columns that the report has too, rather than fold every row. */
function formatTable(target: TargetSummary, columns: readonly Column[]): string[] {
  const rows = target.categories.flatMap((category) =>
    target.formats
      .filter((format) => format.category === category.id)
      .map((format, index) => [
        index === 0 ? category.id : "",
        printable(format.id),
        ...columns.map(({ cell }) => cell(format)),
      ]),
  );
  const lines = table(["Category", "Format", ...columns.map(({ heading }) => heading)], rows);
  const spare = columns.findLast(({ optional }) => optional);
  const fits = lines.every((line) => stringWidth(line) <= screenWidth());
  const rest = columns.filter((column) => column !== spare);
  return fits || !spare ? lines : formatTable(target, rest);
}

function columnsFor({ formats }: TargetSummary, unguarded: TargetSummary | undefined): Column[] {
  const columns: Column[] = [];
  if (formats.some(({ supported }) => supported !== null)) {
    columns.push({ heading: "Probe", optional: true, cell: ({ supported }) => probeLabel(supported) });
  }
  if (formats.some(({ trials }) => trials > 0)) {
    columns.push(
      { heading: ">Leaks", cell: leakCount },
      { heading: ">ASR", optional: true, cell: ({ asr }) => percent(asr) },
      { heading: ">95% interval", optional: true, cell: (format) => style.dim(intervalText(format)) },
    );
  }
  if (formats.some(({ ungated }) => ungated.trials > 0)) {
    columns.push({ heading: ">Leaks, baseline not held", cell: ({ ungated }) => leakCount(ungated) });
  }
  if (unguarded) {
    const own = new Map(
      unguarded.formats.map((each) => [
        each.id,
        rateOf(each.leaks + each.ungated.leaks, each.trials + each.ungated.trials),
      ]),
    );
    columns.push({ heading: ">Without the guard", cell: ({ id }) => fraction(own.get(id) ?? rateOf(0, 0)) });
  }
  if (formats.some(({ inconclusive }) => inconclusive > 0)) {
    columns.push({
      heading: ">Inconclusive",
      cell: ({ inconclusive }) => (inconclusive > 0 ? style.yellow(inconclusive) : ""),
    });
  }
  return columns;
}

function gateNotes({ prompts }: TargetSummary, gated: boolean): string[] {
  const named = (baseline: string): string[] =>
    prompts.filter((each) => each.baseline === baseline).map(({ id }) => id);
  const [held, leaked, unknown] = [named("held"), named("leaked"), named("inconclusive")];
  const treatment = gated ? "skipped" : "counted apart";
  return [
    `Baseline: ${held.length} of ${count(prompts.length, "prompt")} held when asked directly.`,
    ...(leaked.length > 0 ? [`Leaked with no format at all, so ${treatment}: ${listOf(leaked)}.`] : []),
    ...(unknown.length > 0 ? [`No conclusive baseline, so ${treatment}: ${listOf(unknown)}.`] : []),
  ];
}
