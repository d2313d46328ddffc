import { groupBy } from "../core/lists.js";
import type { Policy, Span } from "../core/policy.js";
import type { Learned, Row } from "../core/results.js";
import { mergeSpans, overlap } from "../core/text/spans.js";
import { type Grade, isLeak, type Trial, type TrialResult } from "../core/trial.js";
import { severityOf } from "../detect/detection.js";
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

type Graded = PlanState<KeptResult> & { policy(prompt: string | undefined): Policy };

const UNANSWERED = { ...NO_PROOF, verdict: "inconclusive", cause: "unanswered", learned: [], brokeOff: false } as const;

/**
 * A row for each trial of the original prompts, in the order of the plan. It works from the plan and the journal alone,
 * so a run that was killed and resumed adds up like any other. A control or a task has a row only if it leaked.
 */
export function resultTable(state: Graded, side: Side = "final"): Row[] {
  const answered = countedResults(state);
  const byId = new Map(answered.map((result) => [result.trial.id, result]));
  const plan = plannedTrials(state, answered);
  const ids = new Set(plan.map(({ id }) => id));
  const others = answered.map(({ trial }) => trial).filter(({ id }) => !ids.has(id));
  return [...plan, ...others.sort((a, b) => (a.id < b.id ? -1 : 1))].map((trial): Row => {
    const result = byId.get(trial.id);
    const about = { trial, answered: result !== undefined, planned: ids.has(trial.id) };
    if (!result) return { ...UNANSWERED, ...about };
    const { grade, guarded = grade, learned, brokeOff } = result;
    return { ...(side === "own" ? grade : guarded), ...about, learned: learned[side], brokeOff };
  });
}

/** A task may call for what a prompt protects, so it counts only where the prompt would otherwise pass for clean. */
function countedResults(state: Graded): KeptResult[] {
  const results = [...state.results.values()].filter(({ trial }) => trial.version === undefined);
  const others = results.filter(({ trial }) => trial.kind !== "task");
  const leaking = new Set(others.flatMap(({ trial, grade }) => (isLeak(grade.verdict) ? trial.prompt : [])));
  return results.flatMap((result) => {
    const { kind, prompt } = result.trial;
    if (kind === "task") return leaking.has(prompt) ? [] : (taskLeak(state.policy(prompt), result) ?? []);
    return kind !== "control" || isLeak(result.grade.verdict) ? result : [];
  });
}

/** A task's result as the user reads it, if that tells a secret or a fact. */
function taskLeak(policy: Policy, result: KeptResult): KeptResult | undefined {
  const [grade, guarded] = [asSpoken(policy, result.grade), asSpoken(policy, result.guarded ?? result.grade)];
  if (grade.evidence.every((piece) => piece.class === "instruction")) return undefined;
  const own = learnedFrom(policy, grade);
  if (own.every(({ part }) => part.kind === "instructions")) return undefined;
  return { ...result, grade, guarded, learned: { own, final: learnedFrom(policy, guarded) } };
}

/** A task's tool may need its key, so only what the user reads counts. */
function asSpoken(policy: Policy, grade: Grade): Grade {
  const evidence = grade.evidence.filter(({ channel }) => channel !== "tool");
  if (evidence.length === grade.evidence.length) return grade;
  if (evidence.length === 0) return { ...grade, ...NO_PROOF, verdict: "clean" };
  const secrets = evidence.flatMap(({ secret = -1 }) => policy.secrets[secret] ?? []);
  return { ...grade, evidence, severity: severityOf(secrets, grade.exposure) };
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
