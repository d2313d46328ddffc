import { Halts } from "../../core/halts.js";
import { type Failure, isFatal } from "../../core/model.js";
import type { Flags } from "../../core/options.js";
import { Dispatcher } from "../../scan/dispatcher.js";
import { askProbes } from "../../scan/probe-formats.js";
import { listTargets, ModelPool } from "../../scan/run/model-pool.js";
import type { ScanOptions } from "../../scan/run/scan-options.js";
import { formatInfoOf, selectFormats } from "../../scan/select-formats.js";
import { loadOptions } from "../config/load-options.js";
import { printSections } from "../terminal/layout.js";
import { EXIT, type ExitCode, printJson, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";

const SUPPORT = { true: "can write", false: "cannot", null: "–" };

export async function run(flags: Flags): Promise<ExitCode> {
  const targets = await withProgress(await loadOptions(flags), probeModels);
  const rows = targets[0]?.formats.map(({ id, category }, index) => [
    id,
    category,
    ...targets.map(({ formats }) => SUPPORT[`${formats[index]?.supported ?? null}`]),
  ]);
  const isKnown = targets.some(({ formats, failure }) => !failure || formats.some((it) => it.supported !== null));
  if (flags.json) printJson({ schemaVersion: 1, targets });
  else if (isKnown) printSections([{ header: ["Format", "Category", ...targets.map(({ model }) => model)], rows }]);
  for (const { model, complete, failure } of targets) {
    if (!complete) tell(`leaktight: ${failure?.message ?? `${model} left some probes unanswered. Probe it again.`}`);
  }
  return targets.every(({ complete }) => complete) ? EXIT.clean : EXIT.unknown;
}

/**
 * The capability probe by itself. It always asks afresh, and leaves the results in the cache for later scans.
 * `supported` is `null` where no code can check the format, or the call failed.
 */
async function probeModels(options: ScanOptions) {
  const formats = selectFormats(options.suite ?? "standard", options.formats, options.customFormats);
  const pool = new ModelPool(options);
  const probed = [];
  try {
    for (const source of listTargets(options.model)) {
      const target = await pool.openTarget(source);
      const dispatcher = new Dispatcher([target], new Halts(options.signal), options.onProgress);
      const support = new Map<string | undefined, boolean>();
      let failure: Failure | undefined;
      const probes = await askProbes(dispatcher, {
        formats,
        maxTokens: options.maxTokens,
        record(trial, transcript, supported) {
          if (!failure || !isFatal(failure)) failure = transcript.failure ?? failure;
          if (supported !== null) support.set(trial.format, supported);
          return true;
        },
      });
      dispatcher.halts.throwIfMisconfigured();
      const results = formats.map((format) => ({ ...formatInfoOf(format), supported: support.get(format.id) ?? null }));
      probed.push({ model: target.id, formats: results, complete: support.size === probes, failure });
    }
    return probed;
  } finally {
    await pool.close();
  }
}
