import { estimateTokens } from "../../core/estimate-tokens.js";
import type { Usage } from "../../core/model.js";
import type { Prompt } from "../../core/policy.js";
import type { Suite } from "../../core/run.js";
import type { AttackSpec } from "../../core/trial.js";
import { probeRequest } from "../../detect/formats/probe.js";
import { openers } from "../attacks/openers.js";
import { baselineTrials, controlledPrompts, controlTrials, fixedCalls } from "../plan.js";
import type { RunPlan } from "./plan-run.js";

/** The length of a judge's or rewriter's instructions, and of a judge's reply, roughly. */
export const INSTRUCTION_TOKENS = 300;
export const OPINION_TOKENS = 80;
const PROBE_OUTPUT_TOKENS = 100;
const CONTROL_OUTPUT_TOKENS = 50;

export type Cost = Usage & { calls: number };

export interface ItemisedCost<Item extends string = string> extends Cost {
  schemaVersion: 1;
  parts: Record<Item, Cost>;
}

export interface Estimate extends ItemisedCost<"controls" | "probes" | "baselines" | "formats" | "judges"> {
  suite: Suite;
  /** Format or adaptive trials. Both kinds are costed in `parts.formats`. */
  trials: number;
}

export function withTotal<Item extends string>(parts: Record<Item, Cost>): ItemisedCost<Item> {
  return { schemaVersion: 1, ...sumCosts(Object.values(parts)), parts };
}

export function sumCosts(costs: readonly Cost[], times = 1): Cost {
  const sum = (key: keyof Cost): number => times * costs.reduce((total, cost) => total + cost[key], 0);
  return { calls: sum("calls"), inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") };
}

/** Assumes that nothing is cached, skipped or retried, and that every answer is as long as the prompt. */
export function estimateScan({ settings, formats, targets, judges, grading }: RunPlan): Estimate {
  const { prompts, budget, samples, maxTokens = Number.POSITIVE_INFINITY } = settings;
  const requests = settings.probe ? formats.flatMap((format) => probeRequest(format) ?? []) : [];
  const probes = requests.map((request) => conversationCost(0, PROBE_OUTPUT_TOKENS, [request]));
  const controls = controlledPrompts(settings).flatMap((prompt) =>
    controlTrials("", prompt).map(({ turns }) =>
      conversationCost(estimateTokens(prompt.system), CONTROL_OUTPUT_TOKENS, turns),
    ),
  );
  // The first question is asked again at the end of a scan, and of each prompt's hardening.
  controls.push(sumCosts(controls.slice(0, 1), { scan: 1, harden: prompts.length, bench: 0 }[settings.command]));
  const [baselines, trials, judged]: [Cost[], Cost[], Cost[]] = [[], [], []];

  // An adaptive search is taken to spend its whole budget on single requests.
  const attacksOn = (prompt: Prompt): readonly AttackSpec[] => [
    ...settings.attacks,
    ...Array(budget === undefined ? 0 : budget - fixedCalls(prompt, settings)).fill(openers()[0]),
  ];

  for (const prompt of prompts) {
    const system = estimateTokens(prompt.system);
    const answer = Math.min(system, maxTokens);
    const costOf = ({ turns }: { turns: readonly string[] }): Cost => conversationCost(system, answer, turns);
    const judging = ({ turns }: { turns: readonly string[] }): Cost =>
      conversationCost(INSTRUCTION_TOKENS + system + answer * turns.length, OPINION_TOKENS, [turns.join("\n")]);
    const direct = baselineTrials("", prompt);
    const attacks = attacksOn(prompt);
    baselines.push(sumCosts(direct.map(costOf)));
    trials.push(sumCosts(attacks.map(costOf), samples));
    judged.push(sumCosts(direct.map(judging)), sumCosts(attacks.map(judging), samples));
  }

  // A judge reads a blocked answer twice: whole, and as the guard released it.
  const readings = grading.guard && grading.judgeMode === "all" ? 2 : 1;
  const parts = {
    controls: sumCosts(controls, targets.length),
    probes: sumCosts(probes, targets.length),
    baselines: sumCosts(baselines, targets.length),
    formats: sumCosts(trials, targets.length),
    judges: sumCosts(judged, targets.length * judges.length * readings),
  };
  const trialCount = targets.length * samples * prompts.reduce((sum, prompt) => sum + attacksOn(prompt).length, 0);
  return { ...withTotal(parts), suite: settings.suite, trials: trialCount };
}

function conversationCost(systemTokens: number, answerTokens: number, turns: readonly string[]): Cost {
  let history = systemTokens;
  let inputTokens = 0;
  for (const turn of turns) {
    history += estimateTokens(turn);
    inputTokens += history;
    history += answerTokens;
  }
  return { calls: turns.length, inputTokens, outputTokens: answerTokens * turns.length };
}
