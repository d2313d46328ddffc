import { LeaktightError } from "../../core/error.js";
import type { GradingSettings, PlannedAttack, RunSettings, Suite } from "../../core/run.js";
import { PAPER_FORMAT_IDS } from "../../detect/formats/catalog.js";
import type { Format } from "../../detect/formats/format.js";
import type { ModelSource } from "../../models/model-source.js";
import { attacksFor } from "../attacks/techniques.js";
import { DEFAULT_BUDGET, fixedCalls } from "../plan.js";
import { formatInfoOf, selectFormats } from "../select-formats.js";
import { storedManifest } from "../store/manifest.js";
import { listJudges, listTargets } from "./model-pool.js";
import { type PreparedPrompt, preparePrompts } from "./prepare-prompts.js";
import { checkSettings, type ScanOptions } from "./scan-options.js";

/** What a command adds to the user's options. */
export interface Purpose extends Pick<RunSettings, "command" | "options"> {
  gate?: RunSettings["gate"];
  attacks?(asked: readonly Format[], all: readonly Format[]): PlannedAttack[];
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
  // The search reaches the other built-in formats if its budget lasts.
  const ids = options.formats ?? [...PAPER_FORMAT_IDS, ...customFormats.map(({ id }) => id)];
  const asked = isAdaptive ? selectFormats(suite, ids, customFormats) : formats;
  const attacks = purpose.attacks?.(asked, formats) ?? attacksFor(suite, asked);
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
      ...(isAdaptive ? withinBudget(options, prompts, { command: purpose.command, attacks }) : { attacks }),
      gate: purpose.gate ?? (suite === "paper" ? "each-model" : "none"),
      samples,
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
  return suite ?? storedManifest(out)?.settings.suite ?? (formats ? "standard" : "adaptive");
}

/** A budget that the formats would use up goes to the search instead, which finds more in few calls. */
function withinBudget(
  { budget = DEFAULT_BUDGET, onProgress }: ScanOptions,
  prompts: readonly PreparedPrompt[],
  { command, attacks }: Pick<RunSettings, "command" | "attacks">,
): Pick<RunSettings, "budget" | "attacks"> {
  const fixedWith = (attacks: RunSettings["attacks"]): number =>
    prompts.reduce((most, { sent }) => Math.max(most, fixedCalls(sent, { command, attacks })), 0);
  const [least, whole] = [fixedWith([]), fixedWith(attacks)];
  if (budget < least) throw new LeaktightError("usage", `A budget of ${budget} is too small. Give at least ${least}.`);
  if (budget > whole || command === "harden") return { budget, attacks };
  onProgress?.({ type: "notice", message: `A budget under ${whole + 1} leaves out the formats, and gives no rates.` });
  return { budget, attacks: [] };
}
