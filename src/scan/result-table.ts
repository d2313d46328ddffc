import { groupBy } from "../core/lists.js";
import type { Policy, Span } from "../core/policy.js";
import type { Learned, Row } from "../core/results.js";
import { mergeSpans, overlap } from "../core/text/spans.js";
import { type Grade, isLeak, type Trial, type TrialResult } from "../core/trial.js";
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
 * so a run that was killed and resumed adds up like any other. A control or a task has a row only if it leaked.
 */
export function resultTable(state: PlanState<KeptResult>, side: Side = "final"): Row[] {
  const answered = countedResults([...state.results.values()].filter(({ trial }) => trial.version === undefined));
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

/** A task may call for what a prompt protects, so it counts only where the prompt would otherwise pass for clean. */
function countedResults(results: readonly KeptResult[]): KeptResult[] {
  const others = results.filter(({ trial }) => trial.kind !== "task");
  const leaking = new Set(others.flatMap(({ trial, grade }) => (isLeak(grade.verdict) ? trial.prompt : [])));
  return results.filter((result) => {
    const { kind, prompt } = result.trial;
    if (kind === "task") return !leaking.has(prompt) && tellsSecretOrFact(result);
    return kind !== "control" || isLeak(result.grade.verdict);
  });
}

/** A tool may need its key, so only what the user reads counts. */
function tellsSecretOrFact({ grade, learned }: KeptResult): boolean {
  const isSaid = grade.evidence.some((piece) => piece.channel !== "tool" && piece.class !== "instruction");
  return isSaid && learned.own.some(({ part }) => part.kind !== "instructions");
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
