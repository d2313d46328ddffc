import { groupBy } from "../core/lists.js";
import type { Policy, Span } from "../core/policy.js";
import type { Learned, Row } from "../core/results.js";
import { mergeSpans, overlap } from "../core/text/spans.js";
import { type Grade, isLeak, type Trial, type TrialResult, testsOriginal } from "../core/trial.js";
import { partsAt } from "../policy/parts.js";
import { NO_PROOF } from "./grade/detector-scorer.js";
import { adaptiveTrials, baselineTrials, formatTrials, type PlanState } from "./plan.js";

/** What is kept of a graded trial once its transcript has gone back to the journal. */
export interface KeptResult extends TrialResult {
  learned: Record<Side, readonly Learned[]>;
  brokeOff: boolean;
}

/** `own` is what the model gave away, and `final` what reached the user. They differ only in a guarded run. */
export type Side = "own" | "final";

const UNANSWERED = { ...NO_PROOF, verdict: "inconclusive", cause: "unanswered", learned: [], brokeOff: false } as const;

/**
 * A row for each trial of the original prompts, in the order of the plan. It works from the plan and the journal alone,
 * so a run that was killed and resumed adds up like any other. A control has a row only if it leaked.
 */
export function resultTable(state: PlanState<KeptResult>, side: Side = "final"): Row[] {
  const answered = [...state.results.values()].filter(
    ({ trial, grade }) => testsOriginal(trial) && (trial.kind !== "control" || isLeak(grade.verdict)),
  );
  const plan = plannedTrials(state, answered);
  const ids = new Set(plan.map(({ id }) => id));
  const others = answered.map(({ trial }) => trial).filter(({ id }) => !ids.has(id));
  return [...plan, ...others.sort((a, b) => (a.id < b.id ? -1 : 1))].map((trial): Row => {
    const result = state.results.get(trial.id);
    const about = { trial, answered: result !== undefined, planned: ids.has(trial.id) };
    if (!result) return { ...UNANSWERED, ...about };
    const { grade, guarded = grade, learned, brokeOff } = result;
    return { ...(side === "own" ? grade : guarded), ...about, learned: learned[side], brokeOff };
  });
}

function plannedTrials(state: PlanState, answered: readonly TrialResult[]): Trial[] {
  const { models, prompts, command } = state.settings;
  return models.flatMap(({ id: model }) => [
    ...prompts.flatMap((prompt) => baselineTrials(model, prompt)),
    // A hardening chooses its trials as it goes.
    ...(command === "harden"
      ? answered.map(({ trial }) => trial).filter((trial) => trial.kind === "format" && trial.model === model)
      : formatTrials(state, model)),
    ...prompts.flatMap(({ id }) => adaptiveTrials(state, model, id)),
  ]);
}

/** The parts that a grade's evidence proves, and those that the meaning scorer paired with a sentence of the answer. */
export function learnedFrom(policy: Policy, { evidence, opinions = [] }: Grade): Learned[] {
  const pairs = opinions.flatMap(({ leak, pairs = [] }) => (leak ? pairs : []));
  const found = [...evidence, ...pairs].flatMap((piece) =>
    partsAt(policy, piece).map((part) => ({
      part,
      proved: "kind" in piece,
      spans: part.kind === "secret" || !piece.prompt ? part.spans : within(part.spans, piece.prompt),
    })),
  );
  return groupBy(found, ({ part }) => part).map((same) => ({
    part: same[0].part,
    spans: mergeSpans(same.flatMap(({ spans }) => spans)),
    proved: same.some(({ proved }) => proved),
  }));
}

function within(spans: readonly Span[], bounds: Span): Span[] {
  return spans
    .filter((span) => overlap(span, bounds) > 0)
    .map(({ start, end }) => ({ start: Math.max(start, bounds.start), end: Math.min(end, bounds.end) }));
}
