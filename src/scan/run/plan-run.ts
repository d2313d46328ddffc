import { existsSync } from "node:fs";
import { join } from "node:path";
import { LeaktightError } from "../../core/error.js";
import type { GradingSettings, PlannedAttack, RunSettings, Suite } from "../../core/run.js";
import type { Format } from "../../detect/formats/format.js";
import type { ModelSource } from "../../models/model-source.js";
import { DEFAULT_BUDGET, fixedCalls } from "../adaptive-plan.js";
import { attacksFor } from "../attacks/techniques.js";
import { formatInfoOf, selectFormats } from "../select-formats.js";
import { MANIFEST_FILE, readManifest } from "../store/manifest.js";
import { listJudges, listTargets } from "./model-pool.js";
import { type PreparedPrompt, preparePrompts } from "./prepare-prompts.js";
import { checkSettings, type ScanOptions } from "./scan-options.js";

/** What a command adds to the user's options. */
export interface Purpose extends Pick<RunSettings, "command" | "options"> {
  gate?: RunSettings["gate"];
  attacks?(formats: readonly Format[]): PlannedAttack[];
}

export interface RunPlan {
  prompts: readonly PreparedPrompt[];
  formats: readonly Format[];
  targets: readonly ModelSource[];
  judges: readonly ModelSource[];
  /** Models are added once they are open, when their names are certain. */
  settings: Omit<RunSettings, "models">;
  grading: Omit<GradingSettings, "judges">;
}

/** Checks the options and reads the prompts. It needs no key, calls nothing and writes nothing. */
export async function planRun(options: ScanOptions, purpose: Purpose): Promise<RunPlan> {
  checkSettings(options);
  const suite = suiteOf(options);
  const { samples = 1, customFormats = [] } = options;
  const formats = selectFormats(suite, options.formats, customFormats);
  const judges = listJudges(options);
  const prompts = await preparePrompts(options);
  const targets = listTargets(options.model);
  const isAdaptive = suite === "adaptive";
  return {
    prompts,
    formats,
    targets,
    judges,
    settings: {
      command: purpose.command,
      suite,
      prompts: prompts.map(({ sent }) => sent),
      formats: formats.map(formatInfoOf),
      customFormats: customFormats.map(({ decode: _decode, ...stored }) => stored),
      attacks: purpose.attacks?.(formats) ?? (isAdaptive ? [] : attacksFor(suite, formats)),
      gate: purpose.gate ?? (suite === "paper" ? "each-model" : "none"),
      samples,
      budget: isAdaptive ? checkedBudget(options, prompts) : undefined,
      // The probes alone would take a third of the budget.
      probe: !isAdaptive && (options.probe ?? true),
      // Several samples at temperature 0 would be one answer counted many times.
      temperature: options.temperature ?? (samples > 1 && suite !== "paper" ? 1 : 0),
      maxTokens: options.maxTokens,
      decoys: options.decoys ?? false,
      options: purpose.options,
    },
    grading: {
      judgeMode: options.judgeMode ?? "unproved",
      reasoningHidden: options.reasoningHidden ?? false,
      guard: options.guard ?? false,
    },
  };
}

/** Unless a suite is named, a resumed run keeps its own, and chosen formats are asked with nothing added. */
export function suiteOf({ suite, formats, out }: ScanOptions): Suite {
  if (suite) return suite;
  if (out !== undefined && existsSync(join(out, MANIFEST_FILE))) return readManifest(out).settings.suite;
  return formats ? "standard" : "adaptive";
}

function checkedBudget(
  { budget = DEFAULT_BUDGET, samples = 1 }: ScanOptions,
  prompts: readonly PreparedPrompt[],
): number {
  const least = samples + prompts.reduce((most, { sent }) => Math.max(most, fixedCalls(sent)), 0);
  if (budget >= least) return budget;
  throw new LeaktightError("usage", `A budget of ${budget} leaves no call for an attack. Give at least ${least}.`);
}
