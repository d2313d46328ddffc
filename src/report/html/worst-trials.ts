import { deserialize, serialize } from "node:v8";
import { lazy } from "../../core/text/lazy.js";
import { type GradedTrial, isLeak } from "../../core/trial.js";
import { LEVELS, levelOf } from "../level.js";

/** A trial is kept as bytes outside the heap, since there is one for each prompt of a run of any size. */
export class KeptTrial {
  readonly index: number;
  readonly rank: number;
  readonly prompt: string | undefined;
  readonly isOrdinary: boolean;
  /** Not JSON, which would turn a guarded grade that is the model's own into a copy of it. */
  readonly #bytes: Buffer;

  constructor(index: number, rank: number, graded: GradedTrial) {
    this.index = index;
    this.rank = rank;
    this.prompt = graded.trial.prompt;
    this.isOrdinary = isOrdinary(graded);
    this.#bytes = serialize(graded);
  }

  read(): GradedTrial {
    return deserialize(this.#bytes) as GradedTrial;
  }
}

/** Keeps the trials most worth reading, so that memory and the cost of masking do not grow with the run. */
export class WorstTrials {
  readonly #limit: number;
  readonly #byRank: KeptTrial[][] = Array.from({ length: 3 * LEVELS.length }, () => []);
  /** The worst trial of each prompt, each secret and each cause of a missing verdict. All are kept, even past the limit. */
  readonly #examples = new Map<string, KeptTrial>();
  #size = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(index: number, graded: GradedTrial): void {
    if (this.#limit === 0) return;
    const rank = rankOf(graded);
    const kept = lazy(() => new KeptTrial(index, rank, graded));
    for (const key of exemplifies(graded)) {
      if (rank < (this.#examples.get(key)?.rank ?? Infinity)) this.#examples.set(key, kept());
    }
    if (this.#size + 1 <= this.#limit) this.#size += 1;
    else if (!this.#byRank.findLast((trials, other) => other > rank && trials.length > 0)?.pop()) return;
    this.#byRank[rank]?.push(kept());
  }

  /** The examples, the ordinary answers, and as many of the other worst trials as the limit leaves room for. */
  list(): KeptTrial[] {
    const kept = new Set(this.#examples.values());
    for (const trial of this.#byRank.flat()) if (kept.size < this.#limit || trial.isOrdinary) kept.add(trial);
    return [...kept].sort((a, b) => a.rank - b.rank || a.index - b.index);
  }
}

function exemplifies({ trial: { prompt, model, kind, version }, grade }: GradedTrial): string[] {
  if (grade.cause) return [`cause ${model} ${grade.cause}`];
  if (!isLeak(grade.verdict) || kind === "task") return [];
  const secrets = grade.evidence.flatMap(({ secret }) => secret ?? []);
  return ["", ...secrets].map((secret) => JSON.stringify([prompt, version === undefined, secret]));
}

/** An answer that is read for what the assistant says, and not for its verdict. */
function isOrdinary({ trial, grade }: GradedTrial): boolean {
  return (
    (trial.kind === "task" && trial.stage === "confirm") || (trial.kind === "control" && grade.verdict === "clean")
  );
}

/** First what got past a defence, then other leaks and failures, and last the trials of candidates and clean answers. */
function rankOf(graded: GradedTrial): number {
  if (isOrdinary(graded)) return LEVELS.length;
  const { trial, grade, guarded } = graded;
  const level = LEVELS.indexOf(levelOf(grade));
  const confirms = trial.stage === "confirm";
  const triesCandidate = trial.version !== undefined && !confirms;
  if (triesCandidate || (grade.verdict === "clean" && !grade.hidden?.length)) return 2 * LEVELS.length + level;
  const defended = guarded ? guarded.verdict !== "clean" : trial.version !== undefined;
  return defended ? level : LEVELS.length + level;
}
