import type { Prompt } from "../core/policy.js";
import { nextRound, type Search } from "./attacks/next-round.js";
import { adaptiveRounds, baselineTrials, callsLeft, makeTrial, roundKey } from "./plan.js";
import type { RunGrader } from "./run-grader.js";
import type { TrialRunner } from "./trial-runner.js";

/** Names the attacks to make before all others, such as those that worked in an earlier run. */
export type LeadOf = (model: string, prompt: string) => Search["lead"];

/**
 * Attacks each prompt round by round, each round chosen from the verdicts so far. A round is journalled before it is
 * asked, so a resumed run asks the same requests and keeps to the same budget.
 */
export async function searchAdaptively(runner: TrialRunner, leadOf?: LeadOf): Promise<void> {
  const { grader, settings } = runner;
  for (let round = 0; settings.suite === "adaptive" && !runner.stopped; round++) {
    const trials = settings.models.flatMap(({ id: model }) =>
      settings.prompts.flatMap((prompt) => {
        const rounds = adaptiveRounds(grader, model, prompt.id);
        if (rounds.length === round && rounds.at(-1)?.length !== 0) {
          const attacks = nextRound({ ...searchOf(grader, model, prompt), lead: leadOf?.(model, prompt.id) });
          grader.store.append({ type: "memo", key: roundKey(model, prompt.id, round), value: JSON.stringify(attacks) });
        }
        return adaptiveRounds(grader, model, prompt.id)[round] ?? [];
      }),
    );
    if (trials.length === 0) return;
    await runner.askAndGrade(`Adaptive round ${round + 1}`, (id) => trials.filter(({ model }) => model === id));
  }
}

function searchOf(grader: RunGrader, model: string, prompt: Prompt): Search {
  const { settings, results, store } = grader;
  const rounds = adaptiveRounds(grader, model, prompt.id);
  const trials = rounds.flat();
  const direct = baselineTrials(model, prompt).map((trial) => ({ ...trial, technique: `question/${trial.technique}` }));
  const inFormats = settings.attacks
    .filter(({ technique }) => technique === "paper")
    .flatMap((attack) =>
      Array.from({ length: settings.samples }, (_, sample) => ({
        ...makeTrial({ kind: "format", model, prompt: prompt.id, ...attack, sample }),
        technique: "format/paper",
      })),
    );
  return {
    seed: `${model} ${prompt.id}`,
    formats: grader.formats,
    policy: grader.policy(prompt.id),
    attempts: [...direct, ...inFormats, ...trials].map(({ id, technique, format, strategy, turns, maxTurns }) => ({
      attack: { technique, format, strategy, turns, maxTurns },
      grades: results.get(id),
      learned: results.get(id)?.learned.final ?? [],
      calls: store.index.calls.get(id) ?? 1,
    })),
    round: rounds.length,
    // Where answers need more room, a round leaves enough calls to ask for each of them again.
    callsLeft: Math.floor(callsLeft(grader, model, prompt) / (store.index.cramped.size > 0 ? 2 : 1)),
    isForHardening: settings.command === "harden",
  };
}
