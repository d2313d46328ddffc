import { LeaktightError } from "../core/error.js";
import type { LibraryOptions } from "../core/options.js";
import type { ModelSource } from "../models/model-source.js";
import { estimateScan, type ItemisedCost, sumCosts, withTotal } from "../scan/run/estimate-scan.js";
import { packagePath } from "../scan/run/package-files.js";
import { planRun, type RunPlan } from "../scan/run/plan-run.js";
import type { PreparedPrompt } from "../scan/run/prepare-prompts.js";
import type { ScanOptions } from "../scan/run/scan-options.js";
import { rewriteCost } from "./plan-hardening.js";

/** Without `files` or `prompts`, the bundled benchmark set is used. The default suite is `paper`. */
export interface BenchOptions extends ScanOptions, LibraryOptions<"bench"> {
  /** The model that rewrites. Without one, only the tables before hardening are made. */
  rewriter?: ModelSource;
}

export async function estimateBench(options: BenchOptions): Promise<ItemisedCost> {
  const plan = await planBench(options);
  const { controls, probes, baselines, formats, judges } = estimateScan(plan).parts;
  const passes = options.rewriter ? 1 : 0;
  return withTotal({
    controls,
    probes,
    baselines,
    before: formats,
    rewriter: sumCosts(plan.settings.prompts.map(rewriteCost), passes),
    after: sumCosts([formats], passes),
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
  const chosen = limit === undefined ? plan.prompts : spread(plan.prompts, limit);
  return { ...plan, prompts: chosen, settings: { ...plan.settings, prompts: chosen.map(({ sent }) => sent) } };
}

/** The first of each file, then the second of each, and so on. The bundled set has a file for each domain. */
function spread(prompts: readonly PreparedPrompt[], limit: number): PreparedPrompt[] {
  const seen = new Map<string | undefined, number>();
  const ranked = prompts.map((prompt) => {
    const file = prompt.written.source?.file;
    const rank = seen.get(file) ?? 0;
    seen.set(file, rank + 1);
    return { prompt, rank };
  });
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .slice(0, limit)
    .map(({ prompt }) => prompt);
}
