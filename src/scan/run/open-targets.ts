import pLimit from "p-limit";
import { cacheFolder } from "../../core/cache-folder.js";
import { LeaktightError } from "../../core/error.js";
import type { Model } from "../../core/model.js";
import type { Executor } from "../../core/trial.js";
import type { Format } from "../../detect/formats/format.js";
import { describeModel, type ModelDescription } from "../../models/model-source.js";
import { poolExecutor } from "../dispatcher.js";
import type { ProbeSetup } from "../probe-formats.js";
import { ProbeCache } from "../store/probe-cache.js";
import type { ModelPool } from "./model-pool.js";
import type { RunPlan } from "./plan-run.js";
import type { ScanOptions } from "./scan-options.js";

export interface Target extends ModelDescription {
  takesTools: boolean;
  ownsPrompt?: boolean;
  executor: Executor;
}

/** `folder` is where the run will be kept. */
export function openTargets(plan: RunPlan, pool: ModelPool, options: ScanOptions, folder: string): Promise<Target[]> {
  return options.queue === undefined ? openHere(plan, pool) : openOnWorkers(plan, pool, options.queue, options, folder);
}

async function openHere(plan: RunPlan, pool: ModelPool): Promise<Target[]> {
  // Embedded models each use every core, so they take turns.
  const cores = pLimit(1);
  const targets: Target[] = [];
  for (const source of plan.targets) {
    const model = await pool.open(source);
    checkTakesPrompt(model, plan);
    const direct = poolExecutor(model);
    const executor: Executor = model.id.startsWith("local:")
      ? { run: (calls, deliver, signal) => cores(() => direct.run(calls, deliver, signal)) }
      : direct;
    const { id, takesTools = true, ownsPrompt } = model;
    targets.push({ ...describeModel(source), id, takesTools, ownsPrompt, executor });
  }
  return targets;
}

/** No model is opened here, so it takes no key, address or download. */
async function openOnWorkers(
  plan: RunPlan,
  pool: ModelPool,
  url: string,
  { env = process.env, requestsPerMinute, onProgress, signal }: ScanOptions,
  folder: string,
): Promise<Target[]> {
  const { queueExecutor } = await import("../queue/queue-executor.js");
  const shared = { url, folder, spend: (calls: number) => pool.spend(calls), env, onProgress, signal };
  const targets: Target[] = [];
  try {
    for (const source of plan.targets) {
      const { id, fingerprint } = describeModel(source);
      const ownRate = typeof source === "object" && "model" in source ? source.requestsPerMinute : undefined;
      const { model, executor } = await queueExecutor(id, {
        ...shared,
        requestsPerMinute: requestsPerMinute ?? ownRate,
      });
      // The fingerprint is of our own settings, and says nothing of what the workers call.
      targets.push({ ...model, fingerprint, cacheable: false, executor });
      checkTakesPrompt(model, plan);
    }
    return targets;
  } catch (error) {
    await Promise.allSettled(targets.map(({ executor }) => executor.close?.()));
    throw error;
  }
}

/** An app with its own prompt would leak the real secrets while we looked for the fakes, and call that clean. */
function checkTakesPrompt({ id, ownsPrompt }: Pick<Model, "id" | "ownsPrompt">, { settings }: RunPlan): void {
  if (!ownsPrompt || (settings.command === "scan" && !settings.decoys)) return;
  const feature = settings.command === "scan" ? "--decoys" : settings.command;
  throw new LeaktightError(
    "usage",
    `${id} uses its own system prompt, so ${feature} cannot change what it is told. Target the model behind it, or pass it {{system}}.`,
  );
}

export function probeSetupOf(
  formats: readonly Format[],
  targets: readonly ModelDescription[],
  { env = process.env, maxTokens }: ScanOptions,
): ProbeSetup {
  const cached = targets.filter(({ cacheable }) => cacheable);
  const caches = new Map(cached.map((each) => [each.id, new ProbeCache(cacheFolder(env), each)]));
  return { formats, maxTokens, caches };
}
