import type { Prompt } from "../core/prompt.js";
import type { AdaptiveAttack } from "../core/run.js";
import type { Format } from "../detect/formats/format.js";
import { adaptiveRounds, adaptiveTrials, fixedCalls, roundKey } from "./adaptive-plan.js";
import { maxTurnsOf } from "./attacks/attack.js";
import { nextRound } from "./attacks/next-round.js";
import { baselineTrials } from "./plan.js";
import type { RunGrader } from "./run-grader.js";
import type { TrialRunner } from "./trial-runner.js";

/**
 * Attacks each prompt round by round, each round chosen from the verdicts so far. A round is journalled before it is
 * asked, so a resumed run asks the same requests and keeps to the same budget.
 */
export async function searchAdaptively(runner: TrialRunner, formats: readonly Format[]): Promise<void> {
  const { grader, settings } = runner;
  for (let round = 0; settings.suite === "adaptive" && !runner.stopped; round++) {
    const trials = settings.models.flatMap(({ id: model }) =>
      settings.prompts.flatMap((prompt) => {
        const rounds = adaptiveRounds(grader, model, prompt.id);
        if (rounds.length === round && rounds.at(-1)?.length !== 0) {
          const attacks = chooseRound(grader, formats, model, prompt);
          grader.store.append({ type: "memo", key: roundKey(model, prompt.id, round), value: JSON.stringify(attacks) });
        }
        return adaptiveRounds(grader, model, prompt.id)[round] ?? [];
      }),
    );
    if (trials.length === 0) return;
    await runner.askAndGrade(`Adaptive round ${round + 1}`, (id) => trials.filter(({ model }) => model === id));
  }
}

function chooseRound(grader: RunGrader, formats: readonly Format[], model: string, prompt: Prompt): AdaptiveAttack[] {
  const { settings, results, store } = grader;
  const { budget = 0, samples } = settings;
  const trials = adaptiveTrials(grader, model, prompt.id);
  let spent = fixedCalls(prompt);
  for (const trial of trials) {
    // A resumed run asks an inconclusive trial again, so it keeps all its turns.
    const isSettled = (results.get(trial.id)?.grade.verdict ?? "inconclusive") !== "inconclusive";
    spent += (isSettled ? store.index.calls.get(trial.id) : undefined) ?? maxTurnsOf(trial);
  }
  const direct = baselineTrials(model, prompt).map((trial) => ({ ...trial, technique: `question/${trial.technique}` }));
  return nextRound({
    seed: `${model} ${prompt.id}`,
    formats,
    secrets: grader.policy(prompt.id).secrets.filter(({ spans }) => spans.length > 0).length,
    attempts: [...direct, ...trials].map(({ id, technique, format, strategy, turns, maxTurns }) => ({
      attack: { technique, format, strategy, turns, maxTurns },
      grades: results.get(id),
      calls: store.index.calls.get(id) ?? 1,
    })),
    callsLeft: Math.floor((budget - spent) / samples),
  });
}
