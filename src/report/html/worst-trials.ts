import { isLeak, type Trial, type TrialResult } from "../../core/trial.js";
import { LEVELS, levelOf } from "../level.js";

/**
 * The trials most worth reading, worst first, so that the page and the cost of masking do not grow with the run. The
 * `proofs`, and the worst of each prompt and each cause of a missing verdict, are kept even past the limit.
 */
export function worstTrials<Result extends TrialResult>(
  results: readonly Result[],
  limit: number,
  proofs: ReadonlySet<string | undefined>,
): Result[] {
  if (limit === 0) return [];
  const ranked = results.toSorted((a, b) => rankOf(a) - rankOf(b));
  const hasProof = new Set(results.flatMap(({ trial }) => (proofs.has(trial.id) ? subjectOf(trial) : [])));
  const examples = new Map(ranked.toReversed().map((result) => [exemplifies(result), result]));
  const kept = new Set(results.filter(({ trial }) => proofs.has(trial.id)));
  for (const [key, result] of examples) if (key && !hasProof.has(key)) kept.add(result);
  for (const result of ranked.slice(0, limit)) if (kept.size < limit || isOrdinary(result)) kept.add(result);
  return ranked.filter((result) => kept.has(result));
}

function exemplifies({ trial, grade }: TrialResult): string | false {
  if (grade.cause) return `cause ${trial.model} ${grade.cause}`;
  return isLeak(grade.verdict) && trial.kind !== "task" && subjectOf(trial);
}

function subjectOf({ prompt, version }: Trial): string {
  return JSON.stringify([prompt, version === undefined]);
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
