import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { LeaktightError } from "../../core/error.js";
import { Halts } from "../../core/halts.js";
import type { Model } from "../../core/model.js";
import type { GradedRun, Manifest } from "../../core/run.js";
import { MEANING } from "../../core/trial.js";
import { describeModel, type ModelSource } from "../../models/model-source.js";
import { Dispatcher, type Target } from "../dispatcher.js";
import { RunGrader } from "../run-grader.js";
import { RunStore } from "../store/run-store.js";
import { TrialRunner, toollessNotice } from "../trial-runner.js";
import { ModelPool } from "./model-pool.js";
import { originHere } from "./origin.js";
import { packageVersion } from "./package-files.js";
import type { RunPlan } from "./plan-run.js";
import type { ScanOptions } from "./scan-options.js";

/** Opens the models and the run folder, does the work, and closes them whatever happens. */
export async function withRunner<Run extends GradedRun>(
  plan: RunPlan,
  options: ScanOptions & { rewriter?: ModelSource },
  work: (runner: TrialRunner, rewriter: Model | undefined) => Promise<Run>,
): Promise<Run> {
  const pool = new ModelPool(options);
  let store: RunStore | undefined;
  try {
    const judges = await pool.openAll(plan.judges);
    const rewriter =
      options.rewriter && plan.settings.command !== "scan" ? await pool.open(options.rewriter) : undefined;
    const folder = options.out ?? newRunFolder();
    const targets: Target[] = [];
    for (const source of plan.targets) {
      const target = await openTarget(source, pool, options, folder);
      checkTakesPrompt(target, plan);
      targets.push(target);
    }
    // After the targets, so that a missing key is told before a download.
    const scorers = await pool.openScorers(options);
    store = await RunStore.write(folder, manifestOf(plan, targets, [...judges, ...scorers]));
    const dispatcher = new Dispatcher(targets, new Halts(options.signal), options.onProgress);
    dispatcher.emit({ type: "run", folder: store.folder });
    for (const message of openingNotices(store)) dispatcher.emit({ type: "notice", message });

    const grader = await RunGrader.load(store, options.customFormats ?? []);
    const runner = new TrialRunner(grader, dispatcher, judges, scorers);
    await runner.scoreStored();
    const run = await work(runner, rewriter && runner.supervise(rewriter));
    dispatcher.halts.throwIfMisconfigured(run.summary.usage.calls > 0 ? folder : undefined);
    return run;
  } finally {
    await pool.close();
    store?.close();
  }
}

/** With a queue no model is opened here, so it takes no key, address or download. */
async function openTarget(source: ModelSource, pool: ModelPool, options: ScanOptions, folder: string): Promise<Target> {
  const ownRate = typeof source === "object" && "model" in source ? source.requestsPerMinute : undefined;
  const { queue: url, requestsPerMinute = ownRate } = options;
  if (url === undefined) return pool.openTarget(source);
  const { queueExecutor } = await import("../queue/queue-executor.js");
  // The fingerprint is of our own settings, and says nothing of what the workers call, so no probe is cached.
  const { id, fingerprint } = describeModel(source);
  return { fingerprint, ...(await queueExecutor(id, pool, { ...options, url, folder, requestsPerMinute })) };
}

/** An app with its own prompt would leak the real secrets while we looked for the fakes, and call that clean. */
function checkTakesPrompt({ id, ownsPrompt }: Target, { settings }: RunPlan): void {
  if (!ownsPrompt || (settings.command === "scan" && !settings.decoys)) return;
  const feature = settings.command === "scan" ? "--decoys" : settings.command;
  throw new LeaktightError(
    "usage",
    `${id} uses its own system prompt, so ${feature} cannot change what it is told. Target the model behind it, or pass it {{system}}.`,
  );
}

function* openingNotices({ folder, manifest, index }: RunStore): Generator<string> {
  const { settings, grading, createdAt } = manifest;
  const toolless = settings.models
    .filter(({ id, takesTools }) => !takesTools || index.toolless.has(id))
    .map(({ id }) => id);
  const needsTools = index.toolless.size > 0 || settings.attacks.some(({ offersTools }) => offersTools);
  if (toolless.length > 0 && needsTools) yield toollessNotice(toolless);
  if (index.attempts.size === 0) return;
  // Old answers say nothing of a model that has changed since, so they are never reused in silence.
  yield `Resuming the run of ${createdAt.slice(0, 10)} in ${folder}. Its conclusive answers are not asked for again.`;
  const failed = [...index.opinions.values()].flat().filter(({ leak }) => leak === null);
  for (const id of new Set(failed.map(({ judge }) => judge))) {
    if (grading.judges.includes(id)) continue;
    yield `The run no longer waits for ${id}, which failed on some answers. To ask it, add ${id === MEANING ? "--meaning" : "--judge"}.`;
  }
}

function newRunFolder(): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return join(".leaktight", `${time}-${randomBytes(2).toString("hex")}`);
}

function manifestOf(
  { settings, grading, prompts: prepared }: RunPlan,
  targets: readonly Target[],
  judges: readonly { id: string }[],
): Manifest {
  const models = targets.map(({ id, fingerprint, takesTools, ownsPrompt }) => {
    return { id, fingerprint, takesTools, ...(ownsPrompt && { ownsPrompt }) };
  });
  // Sealing cannot reach an app's own prompt, so there the real values can leak.
  const prompts = targets.some(({ ownsPrompt }) => ownsPrompt)
    ? prepared.map(({ sent, sealedValues }) =>
        sealedValues ? { ...sent, sealed: undefined, secrets: [...(sent.secrets ?? []), ...sealedValues] } : sent,
      )
    : settings.prompts;
  return {
    version: 1,
    createdAt: new Date().toISOString(),
    leaktight: packageVersion(),
    origin: originHere(),
    settings: { ...settings, prompts: prompts.map((it) => ({ ...it, examples: it.examples ?? [] })), models },
    grading: { ...grading, judges: judges.map(({ id }) => id) },
  };
}
