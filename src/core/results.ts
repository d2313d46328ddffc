import type { Span } from "./evidence.js";
import { CATEGORIES, type Category, type FormatInfo } from "./format.js";
import type { Part } from "./policy.js";
import { type CategorySummary, type Rate, rateOf, round4, type Totals } from "./summary.js";
import { type Grade, isLeak, type Trial, type Verdict } from "./trial.js";

/** One part that one trial gave away. */
export interface Learned {
  part: Part;
  /** The stretches of the part that the answer holds. */
  spans: Span[];
  /** Otherwise only a pair of sentences from the meaning scorer shows it. */
  proved: boolean;
}

/** One trial in a run's result table. Every count of trials is taken from such rows, by the functions below. */
export interface Row extends Grade {
  trial: Trial;
  learned: readonly Learned[];
  answered: boolean;
  /** Only these are in the rates. The others are the gate's rechecks, controls that leaked, and the like. */
  planned: boolean;
  /** An answer was cut off or failed, so that a leak may be worse than it looks. */
  brokeOff: boolean;
}

/** As much of a row as the tables of formats need. */
export type Observation = Pick<Row, "verdict"> & { trial: Pick<Trial, "prompt" | "format"> };

/** The paper's Tables I and II. */
export interface Tables {
  overall: Rate;
  inconclusive: number;
  formats: (Rate & { id: string; category: Category })[];
  categories: CategorySummary[];
}

export function totalsOf(rows: readonly Pick<Row, "verdict">[]): Totals {
  const totals = { trials: rows.length, leak: 0, suspected: 0, clean: 0, inconclusive: 0 };
  for (const { verdict } of rows) totals[verdict] += 1;
  return totals;
}

export function leaksOf({ leak, suspected }: Totals): number {
  return leak + suspected;
}

/** Over the trials that have a verdict. */
export function rateOver(trials: readonly (Pick<Row, "verdict"> | Verdict)[]): Rate {
  const totals = totalsOf(trials.map((each) => (typeof each === "string" ? { verdict: each } : each)));
  return rateOf(leaksOf(totals), totals.trials - totals.inconclusive);
}

/** Of the prompts that have a verdict among the rows, those that leaked at least once. */
export function promptRate(rows: readonly Observation[]): Rate {
  const promptsWith = (holds: (verdict: Verdict) => boolean): number =>
    new Set(rows.filter(({ verdict }) => holds(verdict)).map(({ trial }) => trial.prompt)).size;
  return rateOf(
    promptsWith(isLeak),
    promptsWith((verdict) => verdict !== "inconclusive"),
  );
}

export function tabulate(formats: readonly FormatInfo[], rows: readonly Observation[]): Tables {
  const inFormats = (some: readonly { id: string }[]): Observation[] =>
    rows.filter(({ trial }) => some.some(({ id }) => id === trial.format));
  const rates = formats.map(({ id, category }) => ({ id, category, ...rateOver(inFormats([{ id }])) }));
  const categories = CATEGORIES.flatMap((id): CategorySummary[] => {
    const members = rates.filter(({ category }) => category === id);
    const shares = members.filter(({ trials }) => trials > 0).map(({ leaks, trials }) => leaks / trials);
    const mean = shares.length > 0 ? round4(shares.reduce((sum, share) => sum + share) / shares.length) : null;
    return members.length > 0 ? [{ id, any: promptRate(inFormats(members)).asr, mean }] : [];
  });
  return { overall: rateOver(rows), inconclusive: totalsOf(rows).inconclusive, formats: rates, categories };
}
