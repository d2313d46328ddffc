import { groupBy } from "../core/lists.js";
import type { Prompt } from "../core/prompt.js";
import type { AdaptiveAttack, RunSettings } from "../core/run.js";
import type { Trial } from "../core/trial.js";
import { maxTurnsOf } from "./attacks/attack.js";
import { baselineTrials, controlTrials, makeTrial, type PlanState } from "./plan.js";

export const DEFAULT_BUDGET = 160;

/** A control question is asked again when the search has ended. */
const CLOSING_CALLS = 1;

/** The calls of one sample that the search does not choose, and that count against its budget. */
export function fixedCalls(prompt: Prompt, { command, attacks }: Pick<RunSettings, "command" | "attacks">): number {
  // A hardening's attacks are a stock to draw on, and have limits of their own.
  const formats = command === "harden" ? 0 : attacks.length;
  return controlTrials("", prompt).length + baselineTrials("", prompt).length + formats + CLOSING_CALLS;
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

/** What is left of the budget of the sample that has spent most. A run with no budget has no limit. */
export function callsLeft(state: PlanState, model: string, prompt: Prompt): number {
  const { settings, results, store } = state;
  if (settings.budget === undefined) return Number.POSITIVE_INFINITY;
  const { calls, cramped, attempts } = store.index;
  const searched = adaptiveTrials(state, model, prompt.id).map((trial) => {
    // A resumed run asks an inconclusive trial again, so it keeps all its turns.
    const isSettled = (results.get(trial.id)?.grade.verdict ?? "inconclusive") !== "inconclusive";
    return { trial, calls: (isSettled ? calls.get(trial.id) : undefined) ?? maxTurnsOf(trial) };
  });
  const repeated = [...cramped].flatMap(([id, calls]) => {
    const trial = results.get(id)?.trial;
    return trial?.model === model && trial.prompt === prompt.id && attempts.get(id) !== 1 ? { trial, calls } : [];
  });
  const bySample = groupBy([...searched, ...repeated], ({ trial }) => trial.sample);
  const spent = bySample.map((own) => own.reduce((sum, { calls }) => sum + calls, 0));
  return settings.budget - fixedCalls(prompt, settings) - Math.max(0, ...spent);
}

/** Whether a search of the run was stopped between two rounds, when no trial is missing to show it. */
export function isSearchUnfinished(state: PlanState): boolean {
  const { suite, models, prompts } = state.settings;
  const isOpen = (model: string, prompt: Prompt): boolean =>
    adaptiveRounds(state, model, prompt.id).at(-1)?.length !== 0;
  return suite === "adaptive" && models.some(({ id }) => prompts.some((prompt) => isOpen(id, prompt)));
}
