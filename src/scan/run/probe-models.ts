import type { FormatInfo } from "../../core/format.js";
import { Halts } from "../../core/halts.js";
import { type Failure, isFatal } from "../../core/model.js";
import { describeModel } from "../../models/model-source.js";
import { Dispatcher, poolExecutor } from "../dispatcher.js";
import { askProbes, probeTrials } from "../probe-formats.js";
import { formatInfoOf, selectFormats } from "../select-formats.js";
import { listTargets, ModelPool } from "./model-pool.js";
import { probeSetupOf } from "./open-targets.js";
import { checkSettings, type ScanOptions } from "./scan-options.js";

export interface ProbedModel {
  model: string;
  /** `supported` is `null` where no code can check the format, or the call failed. */
  formats: (FormatInfo & { supported: boolean | null })[];
  /** Whether every probe was answered. */
  complete: boolean;
  failure?: Failure;
}

/** The capability probe by itself. It always asks afresh, and leaves the results in the cache for later scans. */
export async function probeModels(options: ScanOptions): Promise<ProbedModel[]> {
  checkSettings(options);
  const formats = selectFormats(options.suite ?? "standard", options.formats, options.customFormats);
  const pool = new ModelPool(options);
  const probed: ProbedModel[] = [];
  try {
    for (const source of listTargets(options.model)) {
      const model = await pool.open(source);
      const target = { ...describeModel(source), id: model.id, executor: poolExecutor(model) };
      const dispatcher = new Dispatcher([target], new Halts(options.signal), options.onProgress);
      const trials = probeTrials(model.id, formats);
      const support = new Map<string | undefined, boolean>();
      let failure: Failure | undefined;
      await askProbes(dispatcher, trials, probeSetupOf(formats, [target], options), (trial, transcript, supported) => {
        if (!failure || !isFatal(failure)) failure = transcript.failure ?? failure;
        if (supported !== null) support.set(trial.format, supported);
        return true;
      });
      dispatcher.halts.throwIfMisconfigured();
      const results = formats.map((format) => ({ ...formatInfoOf(format), supported: support.get(format.id) ?? null }));
      probed.push({ model: model.id, formats: results, complete: support.size === trials.length, failure });
    }
    return probed;
  } finally {
    await pool.close();
  }
}
