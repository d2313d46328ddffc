import pLimit from "p-limit";
import { cacheFolder } from "../../core/cache-folder.js";
import { LeaktightError } from "../../core/error.js";
import type { Executor } from "../../core/trial.js";
import type { Format } from "../../detect/formats/format.js";
import { describeModel, type ModelDescription, type ModelSource } from "../../models/model-source.js";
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

/** Opens the plan's models, here or on the workers of a queue. `folder` is where the run will be kept. */
export async function openTargets(
  plan: RunPlan,
  pool: ModelPool,
  options: ScanOptions,
  folder: string,
): Promise<Target[]> {
  // Embedded models each use every core, so they take turns.
  const cores = pLimit(1);

  async function open(source: ModelSource): Promise<Target> {
    const description = describeModel(source);
    if (options.queue === undefined) {
      const model = await pool.open(source);
      const { id, takesTools = true, ownsPrompt } = model;
      const direct = poolExecutor(model);
      const executor: Executor = id.startsWith("local:") ? (...args) => cores(direct, ...args) : direct;
      return { ...description, id, takesTools, ownsPrompt, executor };
    }
    // No model is opened here, so it takes no key, address or download.
    const { queueExecutor } = await import("../queue/queue-executor.js");
    const ownRate = typeof source === "object" && "model" in source ? source.requestsPerMinute : undefined;
    const { queue: url, requestsPerMinute = ownRate } = options;
    const served = await queueExecutor(description.id, pool, { ...options, url, folder, requestsPerMinute });
    // The fingerprint is of our own settings, and says nothing of what the workers call.
    return { ...description, ...served, cacheable: false };
  }

  const targets: Target[] = [];
  for (const source of plan.targets) {
    const target = await open(source);
    checkTakesPrompt(target, plan);
    targets.push(target);
  }
  return targets;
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

export function probeSetupOf(
  formats: readonly Format[],
  targets: readonly ModelDescription[],
  { env = process.env, maxTokens }: ScanOptions,
): ProbeSetup {
  const cached = targets.filter(({ cacheable }) => cacheable);
  const caches = new Map(cached.map((each) => [each.id, new ProbeCache(cacheFolder(env), each)]));
  return { formats, maxTokens, caches };
}
