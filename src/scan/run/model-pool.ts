import pLimit from "p-limit";
import { cacheFolder } from "../../core/cache-folder.js";
import { LeaktightError } from "../../core/error.js";
import type { Failure, Model } from "../../core/model.js";
import type { Executor, Scorer } from "../../core/trial.js";
import { describeModel, type ModelSource } from "../../models/model-source.js";
import { openModel } from "../../models/open-model.js";
import { poolExecutor, type Target } from "../dispatcher.js";
import { ProbeCache } from "../store/probe-cache.js";
import type { CallOptions, JudgingOptions } from "./scan-options.js";

/** The sources as a list, each with a name of its own. */
function listModels(sources: ModelSource | readonly ModelSource[] | undefined): ModelSource[] {
  const list = [sources ?? []].flat() as ModelSource[];
  const ids = list.map((source) => describeModel(source).id);
  const repeated = ids.find((id, index) => ids.indexOf(id) !== index);
  if (repeated === undefined) return list;
  throw new LeaktightError("usage", `${repeated} is named twice. Name it once, or give each an id in leaktight.yaml.`);
}

export function listTargets(sources: ModelSource | readonly ModelSource[] | undefined): ModelSource[] {
  const targets = listModels(sources);
  if (targets.length > 0) return targets;
  throw new LeaktightError("usage", "No model was given. Add --model PROVIDER:NAME; local:default needs no key.");
}

export function listJudges(options: JudgingOptions): ModelSource[] {
  const judges = listModels(options.judge);
  if (judges.length > 0 || options.judgeMode !== "all" || options.meaning !== false) return judges;
  throw new LeaktightError("usage", 'The judge mode "all" needs a judge. Add --judge PROVIDER:NAME.');
}

/** The models of one command: they share its call budget and are closed together. */
export class ModelPool {
  readonly #opened: Pick<Model, "close">[] = [];
  /** Embedded models each use every core, so they take turns. */
  readonly #cores = pLimit(1);
  #spent = 0;

  constructor(readonly options: CallOptions) {}

  /** Has it closed with the pool. */
  keep<Opened extends Pick<Model, "close">>(opened: Opened): Opened {
    this.#opened.push(opened);
    return opened;
  }

  async open(source: ModelSource): Promise<Model> {
    const model = this.keep(await openModel(source, this.options));
    const generate: Model["generate"] = async (request, signal) => {
      const failure = this.spend(1);
      return failure ? { failure } : model.generate(request, signal);
    };
    return { ...model, generate };
  }

  /** One at a time, since a download or a load takes the whole machine. */
  async openAll(sources: readonly ModelSource[]): Promise<Model[]> {
    const models: Model[] = [];
    for (const source of sources) models.push(await this.open(source));
    return models;
  }

  async openTarget(source: ModelSource): Promise<Target> {
    const model = await this.open(source);
    const { id, takesTools = true, ownsPrompt } = model;
    const { fingerprint, cacheable } = describeModel(source);
    const direct = poolExecutor(model);
    const executor: Executor = id.startsWith("local:") ? (...args) => this.#cores(direct, ...args) : direct;
    const cache = cacheFolder(this.options.env ?? process.env);
    const probeCache = cacheable ? new ProbeCache(cache, { id, fingerprint }) : undefined;
    return { id, fingerprint, takesTools, ownsPrompt, executor, probeCache };
  }

  /** Takes calls from the budget, or says that it does not hold that many. */
  spend(calls: number): Failure | undefined {
    const { maxCalls = Number.POSITIVE_INFINITY } = this.options;
    if (this.#spent + calls > maxCalls)
      return { code: "budget", message: `The --max-calls limit of ${maxCalls} is spent.` };
    this.#spent += calls;
    return undefined;
  }

  /** The scorers that call no model of the user's: the embedding model, unless `meaning` is false. */
  async openScorers(options: JudgingOptions): Promise<Scorer[]> {
    if (options.meaning === false) return [];
    const { openMeaningScorer } = await import("../../detect/meaning/meaning-scorer.js");
    return [this.keep(await openMeaningScorer(options.meaningModel, { ...options, env: options.env ?? process.env }))];
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opened.splice(0).map((model) => model.close?.()));
  }
}
