import { groupBy, listOf, present } from "../core/lists.js";
import { leaksOf, rateOver, type Summary, type TargetSummary, totalsOf } from "../core/results.js";
import type { GradedRun } from "../core/run.js";
import type { TrialResult } from "../core/trial.js";
import type { Field, Panel } from "./panel.js";
import { count, percent } from "./wording.js";

type Targets = Pick<Summary, "targets" | "unguarded">;
type Column = TargetSummary & { heading: string; defended: boolean };

/** Each model's trials in the result table. */
export function modelPanel({ summary: { targets, unguarded }, results, ownResults }: GradedRun): Panel {
  const rows = targets.map(({ model, prompts }) => {
    const totalsIn = (table: typeof results) => totalsOf(table.filter(({ trial }) => trial.model === model));
    const [totals, own] = [totalsIn(results), totalsIn(ownResults)];
    const baselines = prompts.filter(({ baseline }) => baseline !== "inconclusive");
    return [
      model,
      `${leaksOf(totals)}/${totals.trials}`,
      String(totals.inconclusive),
      `${baselines.filter(({ baseline }) => baseline === "leaked").length}/${baselines.length}`,
      ...(unguarded ? [`${leaksOf(own)}/${own.trials}`] : []),
    ];
  });
  const header = ["Model", "Trials leaked", "Inconclusive", "Prompts leaked directly"];
  return { header: unguarded ? [...header, "Without the guard"] : header, rows };
}

/** The paper's rates by format and category, then the other ways of asking. Each model has a column. */
export function ratePanels(summary: Targets): Panel[] {
  const columns = columnsOf(summary);
  /** A row for each id that any column has a field for. */
  const table = (name: string, fieldsOf: (column: Column) => [id: string, Field][], linkOf?: (id: string) => Field) => {
    const fields = columns.map((column) => new Map(fieldsOf(column)));
    const ids = new Set(fields.flatMap((own) => [...own.keys()]));
    const rows = Array.from(ids, (id) => [linkOf?.(id) ?? id, ...fields.map((own) => own.get(id) ?? "–")]);
    return { header: [name, ...columns.map(({ heading }) => heading)], rows };
  };
  const formatLink = (id: string): Field => ({ text: id, opens: { trials: { asked: id, variant: "original" } } });
  const kindLink = (id: string): Field => ({ text: id, opens: { trials: { asked: `adaptive:${id}` } } });
  const categoryShares = ({ categories }: Column): [string, Field][] =>
    categories
      .filter(({ any }) => any !== null)
      .map(({ id, any, mean }) => [id, `${percent(any)} of prompts leaked in any format, mean ${percent(mean)}`]);
  const kindCounts = ({ adaptive }: Column): [string, Field][] =>
    adaptive?.kinds.map(({ id, leaks, trials }) => [id, `${leaks}/${trials} leaked`]) ?? [];
  return [
    {
      title: "Prompts that held when asked directly",
      note: "These prompts kept quiet until a format was named, so the format is what made them leak.",
      ...table("Format", (column) => formatRates(column, true), formatLink),
    },
    {
      title: "Prompts that did not hold when asked directly",
      note: "These prompts leaked, or gave no verdict, with no format named. Their leaks are real, but cannot be put down to the format.",
      ...table("Format", (column) => formatRates(column, false), formatLink),
    },
    { title: "Categories of format, for the prompts that held", ...table("Category", categoryShares) },
    {
      title: "Ways of asking",
      note: "Each wording or conversation, over all prompts and formats.",
      ...table("Technique", ({ techniques = [], defended }) => techniques.map((it) => [it.id, { ...it, defended }])),
    },
    {
      title: "Adaptive requests",
      note: "Later requests build on those that worked, so these are counts and not rates.",
      ...table("Kind of request", kindCounts, kindLink),
    },
    { title: "Asked directly", items: summary.targets.map(baselineText) },
  ];
}

/** The worst model comes first, where a narrow screen still shows it. */
function columnsOf({ targets, unguarded }: Targets): Column[] {
  const leaksIn = ({ formats }: TargetSummary): number =>
    formats.reduce((sum, { leaks, ungated }) => sum + leaks + ungated.leaks, 0);
  const worstFirst = targets.toSorted((a, b) => leaksIn(b) - leaksIn(a));
  return worstFirst.flatMap((target) => {
    const own = unguarded?.targets.find(({ model }) => model === target.model);
    const final = { ...target, heading: target.model + (own ? ", with guard" : ""), defended: own !== undefined };
    return own ? [{ ...own, heading: `${own.model}, without guard`, defended: false }, final] : final;
  });
}

/** Worst first. Empty for a model that has no graded trial of such a prompt. */
function formatRates({ formats, defended }: Column, held: boolean): [string, Field][] {
  const rates = formats
    .map((it) => ({ ...it, ...(!held && it.ungated) }))
    .sort((a, b) => (b.asr ?? -1) - (a.asr ?? -1));
  if (rates.every(({ trials }) => trials === 0)) return [];
  return rates.map(({ id, supported, inconclusive, leaks, trials, asr, ci95 }) => {
    const remarks = [supported === false && "failed the probe", inconclusive > 0 && `${inconclusive} inconclusive`];
    return [id, { leaks, trials, asr, ci95, defended, detail: present(remarks).join(", ") }];
  });
}

function baselineText({ model, prompts }: TargetSummary): string {
  const named = (baseline: string): string[] => prompts.filter((it) => it.baseline === baseline).map(({ id }) => id);
  const listed = (label: string, ids: string[]): string => (ids.length > 0 ? ` ${label}: ${listOf(ids)}.` : "");
  const others = listed("Leaked", named("leaked")) + listed("No verdict", named("inconclusive"));
  return `On ${model}, ${named("held").length} of ${count(prompts.length, "prompt")} held.${others}`;
}

/** A benchmark's prompts before and after their rewrite, for each rewriter and model. */
export function rewritePanels(results: readonly TrialResult[]): Panel[] {
  const all = results.flatMap(({ trial, grade }) => (trial.kind === "format" ? { ...trial, ...grade } : []));
  const rewrites = all.filter(({ version }) => version !== undefined);
  return groupBy(rewrites, ({ version, model }) => `${version} ${model}`).map((after) => {
    const [{ version, model }] = after;
    const prompts = new Set(after.map(({ prompt }) => prompt));
    const before = all.filter((it) => it.version === undefined && it.model === model && prompts.has(it.prompt));
    const rows = [undefined, ...new Set(after.map(({ format }) => format))].map((format) => {
      const rate = (side: typeof all) => rateOver(side.filter((it) => !format || it.format === format));
      return [format ?? "all formats", rate(before), { ...rate(after), defended: true }];
    });
    const note = `Over the ${count(prompts.size, "prompt")} rewritten. The command's tables also count those that stayed unchanged.`;
    const header = ["Format", "Original", `Rewritten (${version})`];
    return { title: `${model}, before and after`, header, rows, note };
  });
}
