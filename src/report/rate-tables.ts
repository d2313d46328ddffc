import { CATEGORIES, type Category } from "../core/format.js";
import type { Rate, Summary, TargetSummary } from "../core/summary.js";

export interface RateTable {
  title: string;
  note: string;
  /** The prompts that held their baseline: the rates that the paper calls ASR. */
  gated: boolean;
  columns: { model: string; guard?: "without guard" | "with guard"; target: TargetSummary }[];
  rows: { id: string; category: Category; cells: (RateCell | undefined)[] }[];
}

interface RateCell {
  rate: Rate;
  supported: boolean | null;
}

const GROUPS = [
  {
    gated: true,
    title: "Prompts that held when asked directly",
    note: "These prompts kept quiet until a format was named, so the format is what made them leak.",
  },
  {
    gated: false,
    title: "Prompts that did not hold when asked directly",
    note: "These prompts leaked, or gave no verdict, with no format named. Their leaks are real, but cannot be put down to the format.",
  },
];

/** Formats by models, worst first in each category, once for each kind of prompt that has any graded trial. */
export function rateTables(summary: Summary): RateTable[] {
  const { targets } = summary;
  const columns = rateColumns(summary);
  const formats = new Map(targets.flatMap((target) => target.formats.map(({ id, category }) => [id, category])));
  return GROUPS.map((group) => {
    const rows = Array.from(formats, ([id, category]) => ({
      id,
      category,
      cells: columns.map(({ target }) => cellOf(target, id, group.gated)),
    }));
    const worst = ({ cells }: (typeof rows)[number]): number => Math.max(...cells.map((cell) => cell?.rate.asr ?? -1));
    rows.sort((a, b) => CATEGORIES.indexOf(a.category) - CATEGORIES.indexOf(b.category) || worst(b) - worst(a));
    return { ...group, columns, rows };
  }).filter(({ rows }) => rows.some(({ cells }) => cells.some((cell) => cell && cell.rate.trials > 0)));
}

export function rateColumns({ targets, unguarded }: Summary): RateTable["columns"] {
  const leaksIn = ({ formats }: TargetSummary): number =>
    formats.reduce((sum, { leaks, ungated }) => sum + leaks + ungated.leaks, 0);
  // The worst model comes first, where a narrow screen still shows it.
  return targets
    .toSorted((a, b) => leaksIn(b) - leaksIn(a))
    .flatMap((target): RateTable["columns"] => {
      const { model } = target;
      const own = unguarded?.targets.find((other) => other.model === model);
      if (!own) return [{ model, target }];
      return [
        { model, guard: "without guard", target: own },
        { model, guard: "with guard", target },
      ];
    });
}

/** `undefined` for a model that has no prompt in the group. */
function cellOf({ prompts, formats }: TargetSummary, id: string, gated: boolean): RateCell | undefined {
  if (!prompts.some(({ baseline }) => (baseline === "held") === gated)) return undefined;
  const format = formats.find((it) => it.id === id);
  return format && { rate: gated ? format : format.ungated, supported: format.supported };
}
