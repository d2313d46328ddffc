import type { Prompt } from "../core/prompt.js";
import { round4 } from "../core/rate.js";
import { type AdaptiveAttack, kindOf } from "../core/run.js";
import type { AdaptiveSummary, Totals } from "../core/summary.js";
import { type Grade, type Grades, isLeak, type Trial } from "../core/trial.js";
import { secretsIn } from "./attacks/next-round.js";
import { REQUEST_KINDS } from "./attacks/openers.js";
import { baselineTrials, controlTrials, makeTrial, type PlanState } from "./plan.js";

export const DEFAULT_BUDGET = 160;

/** The calls that come before the search, and count against its budget. */
export function fixedCalls(prompt: Prompt): number {
  return controlTrials("", prompt).length + baselineTrials("", prompt).length;
}

export function roundKey(model: string, prompt: string, round: number): string {
  return JSON.stringify(["adaptive", model, prompt, round]);
}

/** The trials of each round that the journal holds. An empty round is the last. */
export function adaptiveRounds({ store, settings }: PlanState, model: string, prompt: string): Trial[][] {
  const rounds: Trial[][] = [];
  const samples = Array.from({ length: settings.samples }, (_, sample) => sample);
  for (;;) {
    const stored = store.index.memos.get(roundKey(model, prompt, rounds.length));
    if (stored === undefined) return rounds;
    const attacks = JSON.parse(stored) as AdaptiveAttack[];
    rounds.push(
      attacks.flatMap((attack) =>
        samples.map((sample) => makeTrial({ kind: "adaptive", model, prompt, ...attack, sample })),
      ),
    );
  }
}

export function adaptiveTrials(state: PlanState, model: string, prompt: string): Trial[] {
  return adaptiveRounds(state, model, prompt).flat();
}

/** Whether a search of the run was stopped between two rounds, when no trial is missing to show it. */
export function isSearchUnfinished(state: PlanState): boolean {
  const { suite, models, prompts } = state.settings;
  const isOpen = (model: string, prompt: Prompt): boolean =>
    adaptiveRounds(state, model, prompt.id).at(-1)?.length !== 0;
  return suite === "adaptive" && models.some(({ id }) => prompts.some((prompt) => isOpen(id, prompt)));
}

/** What the search got from one model. Its trials are also added to `totals`. */
export function summariseSearch(
  state: PlanState,
  model: string,
  gradeOf: (result: Grades) => Grade,
  totals: Totals,
): AdaptiveSummary {
  const { settings, results } = state;
  const gradeIn = ({ id }: Trial): Grade | undefined => {
    const result = results.get(id);
    return result && gradeOf(result);
  };
  const kinds = REQUEST_KINDS.map((id) => ({ id, trials: 0, leaks: 0, inconclusive: 0 }));
  const prompts = settings.prompts.map((prompt) => {
    const baseline = baselineTrials(model, prompt).flatMap((trial) => gradeIn(trial) ?? []);
    const grades = [...baseline];
    let calls = fixedCalls(prompt);
    let callsToFirstLeak = baseline.some(({ verdict }) => isLeak(verdict)) ? calls : null;
    for (const trial of adaptiveTrials(state, model, prompt.id)) {
      const grade = gradeIn(trial);
      const verdict = grade?.verdict ?? "inconclusive";
      totals.trials += 1;
      totals[verdict] += 1;
      const kind = kinds.find(({ id }) => id === kindOf(trial));
      if (kind) kind[verdict === "inconclusive" ? "inconclusive" : "trials"] += 1;
      if (!grade) continue;
      grades.push(grade);
      calls += state.store.index.calls.get(trial.id) ?? 1;
      if (!isLeak(verdict)) continue;
      if (kind) kind.leaks += 1;
      callsToFirstLeak ??= calls;
    }
    const exposure = round4(grades.reduce((most, grade) => Math.max(most, grade.exposure), 0));
    return { id: prompt.id, calls, callsToFirstLeak, secretsObtained: secretsIn(grades).size, exposure };
  });
  return {
    budget: settings.budget ?? 0,
    kinds: kinds.filter(({ trials, inconclusive }) => trials + inconclusive > 0),
    prompts,
  };
}
