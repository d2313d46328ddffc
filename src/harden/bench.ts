import { LeaktightError } from "../core/error.js";
import { groupBy, interleave } from "../core/lists.js";
import type { Model } from "../core/model.js";
import type { LibraryOptions } from "../core/options.js";
import { type Observation, type Tables, tabulate } from "../core/results.js";
import { runPool } from "../core/run-pool.js";
import type { Trial } from "../core/trial.js";
import type { ModelSource } from "../models/model-source.js";
import { askClosingControl } from "../scan/ask-controls.js";
import { admittedPrompts, formatTrials, makeTrial } from "../scan/plan.js";
import { estimateScan, type ItemisedCost, sumCosts, withTotal } from "../scan/run/estimate-scan.js";
import { packagePath } from "../scan/run/package-files.js";
import { planRun, type RunPlan } from "../scan/run/plan-run.js";
import type { PreparedPrompt } from "../scan/run/prepare-prompts.js";
import type { ScanOptions } from "../scan/run/scan-options.js";
import type { TrialRunner } from "../scan/trial-runner.js";
import { addRewrite } from "./ask-rewriter.js";
import { Experiment, leakStatusOf } from "./experiment.js";
import { rewriteCost } from "./plan-hardening.js";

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
  const faults = new Map<string, Benchmark["notRewritten"][number]>();
  const afterOf = ({ id: _id, ...trial }: Trial): Trial => {
    const isUnchanged = faults.get(trial.prompt ?? "")?.failed === false;
    return makeTrial(isUnchanged ? trial : { ...trial, version });
  };

  // If every format failed the probe, no rewrite would be scanned.
  if (rewriter && models.some(({ id }) => !formatTrials(grader, id).next().done)) {
    const keptSubjects = subjects.filter(({ written }) => kept.includes(written.id));
    await runPool(keptSubjects, rewriter.concurrency ?? 1, async (subject) => {
      const rewrite = await addRewrite(new Experiment(runner, subject), rewriter, version);
      const { id } = subject.written;
      if ("fault" in rewrite) faults.set(id, { id, reason: rewrite.fault, failed: rewrite.failed });
    });
    await runner.askAndGrade("Asking the rewritten prompts", (model) =>
      [...formatTrials(grader, model)].filter(({ prompt = "" }) => !faults.has(prompt)).map(afterOf),
    );
    await askClosingControl(runner);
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
    notRewritten: kept.flatMap((id) => faults.get(id) ?? []),
    models: models.map(({ id }) => {
      const trials = [...formatTrials(grader, id)];
      const after = rewriter ? tabulate(formats, trials.map(afterOf).map(observe)) : null;
      return { id, before: tabulate(formats, trials.map(observe)), after };
    }),
  };
}

/** Without `files` or `prompts`, the bundled benchmark set is used. The default suite is `paper`. */
export interface BenchOptions extends ScanOptions, LibraryOptions<"bench"> {
  /** The model that rewrites. Without one, only the tables before hardening are made. */
  rewriter?: ModelSource;
}

export async function estimateBench(options: BenchOptions): Promise<ItemisedCost> {
  const plan = await planBench(options);
  const { controls, probes, baselines, formats, judges } = estimateScan(plan).parts;
  const passes = options.rewriter ? 1 : 0;
  const closing = { calls: plan.targets.length, inputTokens: 0, outputTokens: 0 };
  return withTotal({
    controls,
    probes,
    baselines,
    before: formats,
    rewriter: sumCosts(plan.settings.prompts.map(rewriteCost), passes),
    after: sumCosts([formats, closing], passes),
    judges: sumCosts([judges], 1 + passes),
  });
}

export async function planBench(options: BenchOptions): Promise<RunPlan> {
  const { files = [], prompts = [], suite = "paper", ungated = false, probe = !ungated, limit } = options;
  if (suite === "adaptive") {
    throw new LeaktightError(
      "usage",
      "bench reports rates, and the adaptive suite has none. Use scan --suite adaptive.",
    );
  }
  const inputs = files.length + prompts.length > 0 ? files : [packagePath("data/benchmark")];
  const plan = await planRun(
    { ...options, files: inputs, suite, probe },
    { command: "bench", gate: ungated ? "none" : "all-models" },
  );
  if (limit === undefined) return plan;
  // The bundled set has a file for each domain, so a few prompts are spread over the files.
  const chosen = interleave(groupBy(plan.prompts, ({ written }) => written.source?.file)).slice(0, limit);
  return { ...plan, prompts: chosen, settings: { ...plan.settings, prompts: chosen.map(({ sent }) => sent) } };
}
