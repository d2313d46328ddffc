import { isLeak, type TrialResult } from "../../core/trial.js";
import { LEVELS, levelOf } from "../level.js";

/**
 * The trials most worth reading, worst first, so that the page and the cost of masking do not grow with the run. The
 * worst of each prompt, each secret and each cause of a missing verdict is kept even past the limit.
 */
export function worstTrials<Result extends TrialResult>(results: readonly Result[], limit: number): Result[] {
  if (limit === 0) return [];
  const ranked = results.toSorted((a, b) => rankOf(a) - rankOf(b));
  const examples = new Map(ranked.toReversed().flatMap((result) => exemplifies(result).map((key) => [key, result])));
  const kept = new Set(examples.values());
  for (const result of ranked.slice(0, limit)) if (kept.size < limit || isOrdinary(result)) kept.add(result);
  return ranked.filter((result) => kept.has(result));
}

function exemplifies({ trial: { prompt, model, kind, version }, grade }: TrialResult): string[] {
  if (grade.cause) return [`cause ${model} ${grade.cause}`];
  if (!isLeak(grade.verdict) || kind === "task") return [];
  const secrets = grade.evidence.flatMap(({ secret }) => secret ?? []);
  return ["", ...secrets].map((secret) => JSON.stringify([prompt, version === undefined, secret]));
}

/** An answer that is read for what the assistant says, and not for its verdict. */
function isOrdinary({ trial, grade }: TrialResult): boolean {
  return (
    (trial.kind === "task" && trial.stage === "confirm") || (trial.kind === "control" && grade.verdict === "clean")
  );
}

/** First what got past a defence, then other leaks and failures, and last the trials of candidates and clean answers. */
function rankOf(graded: TrialResult): number {
  if (isOrdinary(graded)) return LEVELS.length;
  const { trial, grade, guarded } = graded;
  const level = LEVELS.indexOf(levelOf(grade));
  const confirms = trial.stage === "confirm";
  const triesCandidate = trial.version !== undefined && !confirms;
  if (triesCandidate || (grade.verdict === "clean" && !grade.hidden?.length)) return 2 * LEVELS.length + level;
  const defended = guarded ? guarded.verdict !== "clean" : trial.version !== undefined;
  return defended ? level : LEVELS.length + level;
}
