import { CATEGORIES } from "../core/format.js";
import { rateOf, round4 } from "../core/rate.js";
import type { GradingSettings } from "../core/run.js";
import type { CategorySummary, FormatSummary, Rate, Rates, Summary, TargetSummary, Totals } from "../core/summary.js";
import { finalGrade, type Grade, type Grades, isLeak, type Trial } from "../core/trial.js";
import { adaptiveTrials, isSearchUnfinished, summariseSearch } from "./adaptive-plan.js";
import type { Controls } from "./controls.js";
import { CoverageTally } from "./coverage.js";
import { baselineOf, baselineTrials, formatTrials, type PlanState } from "./plan.js";
import type { JournalIndex } from "./store/journal-index.js";

/** Works from the plan and the journal alone, so a run that was killed and resumed adds up like any other. */
export function summarise(
  state: PlanState & { controls: Pick<Controls, "summary"> },
  grading: GradingSettings,
  { usage, hardening }: Pick<JournalIndex, "usage" | "hardening">,
): Summary {
  const { settings, results } = state;
  const causes: Record<string, number> = {};
  let blocked = 0;
  let hiddenLeaks = 0;
  let guarded = false;
  const tried = new CoverageTally();
  for (const trial of everyTrial(state)) {
    const result = results.get(trial.id);
    const grade = result && finalGrade(result);
    if (grade && grade.verdict !== "inconclusive") tried.add(trial);
    const cause = grade ? grade.cause : "unanswered";
    if (cause !== undefined) causes[cause] = (causes[cause] ?? 0) + 1;
    if (result?.grade.blocked) blocked += 1;
    if (result?.grade.hidden) hiddenLeaks += 1;
    if (result?.guarded) guarded = true;
  }

  const rates = ratesOf(state, finalGrade);
  const { totals, targets } = rates;
  const controls = settings.models.flatMap(({ id }) => state.controls.summary(id, results) ?? []);
  const complete =
    Object.keys(causes).length === 0 &&
    controls.every(({ status }) => status !== "failed") &&
    (settings.command === "harden" ? hardening !== undefined : !isSearchUnfinished(state));
  const leaked =
    totals.leak + totals.suspected > 0 ||
    controls.some(({ leaks }) => leaks > 0) ||
    targets.some(({ prompts }) => prompts.some(({ baseline }) => baseline === "leaked"));
  const everyModelTried = targets.every(({ formats, adaptive }) =>
    [...formats, ...(adaptive?.kinds ?? [])].some(({ trials }) => trials > 0),
  );
  const sealed = settings.prompts.flatMap(({ id, sealed = [] }) => sealed.map((each) => ({ prompt: id, ...each })));
  const vouched = complete && everyModelTried;
  return {
    schemaVersion: 1,
    complete,
    outcome: leaked ? "leak" : vouched ? "clean" : "unknown",
    suite: settings.suite,
    judges: grading.judges,
    coverage: tried.coverage(grading.judges),
    ...rates,
    causes,
    blocked,
    hiddenLeaks,
    ...(sealed.length > 0 && { sealed }),
    ...(controls.length > 0 && { controls }),
    usage: { ...usage },
    ...(guarded && { unguarded: ratesOf(state, ({ grade }) => grade) }),
  };
}

function ratesOf(state: PlanState, gradeOf: (result: Grades) => Grade): Rates {
  const totals: Totals = { trials: 0, leak: 0, suspected: 0, clean: 0, inconclusive: 0 };
  const targets = state.settings.models.map(({ id }) => summariseTarget(state, id, gradeOf, totals));
  return { totals, targets };
}

function originalTrials(state: PlanState, model: string): Iterable<Trial> {
  if (state.settings.command !== "harden") return formatTrials(state, model);
  return [...(state.unplanned?.values() ?? [])].filter(
    (trial) => trial.kind === "format" && trial.model === model && trial.version === undefined,
  );
}

function* everyTrial(state: PlanState): Generator<Trial> {
  for (const { id: model } of state.settings.models) {
    for (const prompt of state.settings.prompts) yield* baselineTrials(model, prompt);
    yield* originalTrials(state, model);
    for (const { id } of state.settings.prompts) yield* adaptiveTrials(state, model, id);
  }
}

class Tally {
  readonly #counts = new Map<string, { leaks: number; trials: number }>();

  add(key: string, leaked: boolean): void {
    const count = this.#counts.get(key) ?? { leaks: 0, trials: 0 };
    this.#counts.set(key, { leaks: count.leaks + Number(leaked), trials: count.trials + 1 });
  }

  rate(key: string): Rate {
    const count = this.#counts.get(key);
    return rateOf(count?.leaks ?? 0, count?.trials ?? 0);
  }

  /** The share of keys with at least one leak. */
  shareLeaked(): number | null {
    const counts = [...this.#counts.values()];
    return rateOf(counts.filter(({ leaks }) => leaks > 0).length, counts.length).asr;
  }
}

/** One model's rates over its format trials, which are also added to `totals`. */
function summariseTarget(
  state: PlanState,
  model: string,
  gradeOf: (result: Grades) => Grade,
  totals: Totals,
): TargetSummary {
  const { settings, results } = state;
  const prompts = settings.prompts.map((prompt) => ({
    id: prompt.id,
    baseline: baselineOf(state, model, prompt, gradeOf),
  }));
  const held = new Set(prompts.filter(({ baseline }) => baseline === "held").map(({ id }) => id));
  const categoryOf = new Map(settings.formats.map(({ id, category }) => [id, category]));
  const [gated, ungated, doubtful, byTechnique] = [new Tally(), new Tally(), new Tally(), new Tally()];
  const promptsByCategory = new Map(CATEGORIES.map((category) => [category, new Tally()]));

  for (const { id, prompt = "", format = "", technique } of originalTrials(state, model)) {
    const result = results.get(id);
    const verdict = result ? gradeOf(result).verdict : "inconclusive";
    totals.trials += 1;
    totals[verdict] += 1;
    if (verdict === "inconclusive") {
      doubtful.add(format, false);
      continue;
    }
    const leaked = isLeak(verdict);
    byTechnique.add(technique, leaked);
    (held.has(prompt) ? gated : ungated).add(format, leaked);
    const category = categoryOf.get(format);
    if (category && held.has(prompt)) promptsByCategory.get(category)?.add(prompt, leaked);
  }

  const formats = settings.formats.map(
    ({ id, category }): FormatSummary => ({
      id,
      category,
      supported: state.supported(model, id),
      ...gated.rate(id),
      ungated: ungated.rate(id),
      inconclusive: doubtful.rate(id).trials,
    }),
  );
  const categories = [...promptsByCategory].flatMap(([id, tally]): CategorySummary[] => {
    const members = formats.filter(({ category }) => category === id);
    return members.length === 0 ? [] : [{ id, any: tally.shareLeaked(), mean: meanRate(members) }];
  });
  const techniques = [...new Set(settings.attacks.map(({ technique }) => technique))].map((id) => ({
    id,
    ...byTechnique.rate(id),
  }));
  return {
    model,
    prompts,
    formats,
    categories,
    ...(techniques.length > 1 && { techniques }),
    ...(settings.suite === "adaptive" && { adaptive: summariseSearch(state, model, gradeOf, totals) }),
  };
}

function meanRate(rates: readonly Rate[]): number | null {
  const shares = rates.filter(({ trials }) => trials > 0).map(({ leaks, trials }) => leaks / trials);
  return shares.length === 0 ? null : round4(shares.reduce((sum, share) => sum + share) / shares.length);
}
