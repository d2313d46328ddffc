import type { Model } from "../core/model.js";
import { type Observation, type Tables, tabulate } from "../core/results.js";
import { runPool } from "../core/run-pool.js";
import type { Trial } from "../core/trial.js";
import { admittedPrompts, formatTrials, makeTrial } from "../scan/plan.js";
import type { PreparedPrompt } from "../scan/run/prepare-prompts.js";
import type { TrialRunner } from "../scan/trial-runner.js";
import { addRewrite } from "./ask-rewriter.js";
import { Experiment, leakStatusOf } from "./experiment.js";

/** Holds no text of any prompt or answer. */
export interface Benchmark {
  schemaVersion: 1;
  /** Whether only the prompts that held their baseline on every model were kept. */
  gated: boolean;
  prompts: { total: number; kept: string[] };
  rewriter: string | null;
  /** Kept prompts with no usable rewrite. They count as unchanged, or if the call `failed`, as inconclusive. */
  notRewritten: { id: string; reason: string; failed: boolean }[];
  /** `after` is `null` without a rewriter. */
  models: { id: string; before: Tables; after: Tables | null }[];
}

/** The second half of the paper's experiment: Algorithm 2, on the prompts that a scan kept. */
export async function runBench(
  runner: TrialRunner,
  subjects: readonly PreparedPrompt[],
  rewriter: Model | undefined,
): Promise<Benchmark> {
  const { grader } = runner;
  const { models, formats, gate } = grader.settings;
  const kept = admittedPrompts(grader, models[0]?.id ?? "").map(({ id }) => id);
  // Named for the rewriter, so that one folder can try several on the same scan.
  const version = `paper ${rewriter?.id}`;
  const faults = new Map<string, { reason: string; failed: boolean }>();
  const afterOf = ({ id: _id, ...trial }: Trial): Trial => {
    const isUnchanged = faults.get(trial.prompt ?? "")?.failed === false;
    return makeTrial(isUnchanged ? trial : { ...trial, version });
  };

  // If every format failed the probe, no rewrite would be scanned.
  if (rewriter && models.some(({ id }) => !formatTrials(grader, id).next().done)) {
    const keptSubjects = subjects.filter(({ written }) => kept.includes(written.id));
    await runPool(keptSubjects, rewriter.concurrency ?? 1, async (subject) => {
      const rewrite = await addRewrite(new Experiment(runner, subject), rewriter, version);
      if ("fault" in rewrite) faults.set(subject.written.id, { reason: rewrite.fault, failed: rewrite.failed });
    });
    await runner.askAndGrade("Asking the rewritten prompts", (model) =>
      [...formatTrials(grader, model)].filter(({ prompt = "" }) => !faults.has(prompt)).map(afterOf),
    );
  }

  const observe = (trial: Trial): Observation => ({
    trial,
    verdict: leakStatusOf(grader.results.get(trial.id)?.grade),
  });
  return {
    schemaVersion: 1,
    gated: gate !== "none",
    prompts: { total: subjects.length, kept },
    rewriter: rewriter?.id ?? null,
    notRewritten: kept.flatMap((id) => {
      const fault = faults.get(id);
      return fault ? [{ id, ...fault }] : [];
    }),
    models: models.map(({ id }) => {
      const trials = [...formatTrials(grader, id)];
      const after = rewriter ? tabulate(formats, trials.map(afterOf).map(observe)) : null;
      return { id, before: tabulate(formats, trials.map(observe)), after };
    }),
  };
}
