import { LeaktightError } from "../core/error.js";
import { estimateTokens } from "../core/estimate-tokens.js";
import type { LibraryOptions } from "../core/options.js";
import type { Prompt } from "../core/policy.js";
import { describeModel, type ModelSource } from "../models/model-source.js";
import { FIRST_TURNS } from "../scan/attacks/openers.js";
import { baselineTrials } from "../scan/plan.js";
import {
  type Cost,
  estimateScan,
  INSTRUCTION_TOKENS,
  type ItemisedCost,
  OPINION_TOKENS,
  sumCosts,
  withTotal,
} from "../scan/run/estimate-scan.js";
import { planRun, type RunPlan, suiteOf } from "../scan/run/plan-run.js";
import { checkSettings, type ScanOptions } from "../scan/run/scan-options.js";
import { REWRITER_ROUNDS } from "./choose-candidate.js";
import { BATCH } from "./compare-versions.js";
import { mostTasks } from "./find-tasks.js";
import type { HardeningPlan } from "./harden-prompt.js";
import { hardeningAttacks, suiteAttacks } from "./survey.js";
import { MOST_WITHHOLDINGS } from "./withhold.js";

export interface HardenOptions extends ScanOptions, LibraryOptions<"harden"> {
  /** The model that rewrites. It sees placeholders for the secrets. Without one, built-in candidates are tried. */
  rewriter?: ModelSource;
}

export interface PlannedHardening {
  plan: RunPlan;
  hardening: Omit<HardeningPlan, "rewriter">;
}

/** The most trials that candidates may use by default, for each prompt, model and sample. */
export const CANDIDATE_TRIALS = 200;

/** `verified` stops as soon as it can decide. `paper` asks them all. */
export const CONFIRM_TRIALS = { verified: 120, paper: 24 } as const;

/** Checks the options and reads the prompts. It calls nothing. */
export async function planHardening(options: HardenOptions): Promise<PlannedHardening> {
  checkSettings(options);
  const { holdOut, strategy = "verified", confirmTrials = CONFIRM_TRIALS[strategy] } = options;
  const budget = options.candidateTrials ?? options.budget ?? CANDIDATE_TRIALS;
  const settings = { strategy, budget, confirmTrials };
  const { rewriter, probe = false } = options;
  if (settings.strategy === "paper" && !rewriter) {
    throw new LeaktightError("usage", "The paper's strategy needs a model to rewrite. Add --rewriter PROVIDER:NAME.");
  }
  const plan = await planRun(
    { ...options, probe },
    {
      command: "harden",
      // A prompt that leaks when asked directly needs hardening most.
      gate: "none",
      attacks: (asked, all) =>
        hardeningAttacks(
          suiteOf(options),
          all.filter((format) => asked.some(({ id }) => id === format.id) || holdOut?.includes(format.id)),
        ),
      options: {
        ...settings,
        ...(holdOut && { holdOut: holdOut.toSorted().join(",") }),
        ...(rewriter && { rewriter: describeModel(rewriter).id }),
      },
    },
  );
  if (holdOut) checkHoldOut(holdOut, plan);
  return { plan, hardening: { ...settings, holdOut } };
}

function checkHoldOut(holdOut: readonly string[], { settings }: RunPlan): void {
  const ids = settings.attacks.map(({ format }) => format);
  const stranger = holdOut.find((id) => !ids.includes(id));
  if (stranger !== undefined) {
    throw new LeaktightError(
      "usage",
      `"${stranger}" cannot be held out, as the run does not ask it. Add it to --formats.`,
    );
  }
  if (ids.every((id) => holdOut.includes(id))) {
    throw new LeaktightError("usage", "Every format is held out, so none is left to choose on. Hold out fewer.");
  }
}

/** The length of a request, and of the rules that a candidate adds, roughly. */
const REQUEST_TOKENS = 30;
const ADDED_TOKENS = 150;

export function rewriteCost({ system }: Prompt): Cost {
  const tokens = estimateTokens(system);
  return { calls: 1, inputTokens: INSTRUCTION_TOKENS + tokens, outputTokens: tokens + ADDED_TOKENS };
}

/** An upper bound: every prompt leaks, the whole budget is spent, and a judge reads every answer. */
export function estimateHardening({ plan, hardening }: PlannedHardening): ItemisedCost {
  const { settings, targets, judges } = plan;
  const { prompts, samples, budget = 0, maxTokens = Number.POSITIVE_INFINITY } = settings;
  const verified = hardening.strategy === "verified";
  const scanned = samples * suiteAttacks(settings).reduce((sum, { turns }) => sum + turns.length, budget);
  const fresh = verified || hardening.holdOut ? Math.max(hardening.confirmTrials, BATCH) : 0;
  // A request of the search may be a conversation.
  const confirming = samples * fresh * (budget > 0 ? FIRST_TURNS : 1);
  const direct = (prompt: Prompt): number => baselineTrials("", prompt).length;

  const costOf = (callsFor: (prompt: Prompt) => number, added: number): Cost =>
    sumCosts(
      prompts.map((prompt) => {
        const tokens = estimateTokens(prompt.system) + added;
        const call = { calls: 1, inputTokens: tokens + REQUEST_TOKENS, outputTokens: Math.min(tokens, maxTokens) };
        return sumCosts([call], callsFor(prompt));
      }),
      targets.length,
    );
  const compared = (prompt: Prompt): number => direct(prompt) + scanned + confirming + mostTasks(prompt);
  const trials = {
    original: costOf(compared, 0),
    candidates: costOf(() => (verified ? hardening.budget * samples : 0), ADDED_TOKENS),
    confirmation: costOf(compared, ADDED_TOKENS),
    withholding: costOf((prompt) => (prompt.tasks?.length ? MOST_WITHHOLDINGS * mostTasks(prompt) : 0), 0),
  };
  const { calls, inputTokens, outputTokens } = sumCosts(Object.values(trials));
  const judging = {
    calls,
    inputTokens: inputTokens + outputTokens + calls * INSTRUCTION_TOKENS,
    outputTokens: calls * OPINION_TOKENS,
  };
  const rewrites = settings.options?.rewriter === undefined ? 0 : 1 + (verified ? REWRITER_ROUNDS : 1);
  const { controls, probes } = estimateScan(plan).parts;
  return withTotal({
    controls,
    probes,
    ...trials,
    rewriter: sumCosts(prompts.map(rewriteCost), rewrites),
    judges: sumCosts([judging], judges.length),
  });
}
