import { type AdaptiveAttack, openerOf } from "../core/run.js";
import { adaptiveTrials } from "../scan/adaptive-plan.js";
import { FIRST_TURNS } from "../scan/attacks/openers.js";
import { FRAMINGS } from "../scan/attacks/techniques.js";
import type { Experiment } from "./experiment.js";

/** The most leaking requests that each side takes. */
const MOST_PER_SIDE = 4;
const PRETEXTS = Object.entries(FRAMINGS);

/** The most calls that they take on one version of the prompt, for each model and sample. */
export const MOST_FOUND_CALLS = MOST_PER_SIDE * (1 + 2 * PRETEXTS.length) * FIRST_TURNS;

export interface FoundAttacks {
  choosing: AdaptiveAttack[];
  confirming: AdaptiveAttack[];
}

/**
 * Splits the leaking requests that an adaptive search found. Candidates are chosen on half of them. The others confirm
 * the choice under fresh pretexts, since a request that was picked for leaking would flatter any change to the prompt.
 */
export function foundAttacks(experiment: Experiment): FoundAttacks {
  const { runner, settings, sent } = experiment;
  const known = experiment.recall<FoundAttacks>("found");
  if (known) return known;
  const byOpener = new Map<string, AdaptiveAttack>();
  for (const trial of settings.models.flatMap(({ id }) => adaptiveTrials(runner.grader, id, sent.id))) {
    if (byOpener.has(openerOf(trial)) || experiment.status(trial, undefined) !== "leak") continue;
    const { technique, format, strategy, turns, maxTurns } = trial;
    byOpener.set(openerOf(trial), { technique, format, strategy, turns, maxTurns });
  }
  const found = [...byOpener.values()].slice(0, 2 * MOST_PER_SIDE);
  const heldOut = found.length === 1 ? found : found.filter((_, index) => index % 2 === 1);
  const split = { choosing: found.filter((_, index) => index % 2 === 0), confirming: reframed(heldOut) };
  // Journalled, so that a retried trial cannot move a request from one side to the other.
  return found.length === 0 || runner.stopped ? split : experiment.remember("found", split);
}

/** Each attack under each pretext, and then under two, so that even a single one gives the test enough pairs. */
function reframed(attacks: readonly AdaptiveAttack[]): AdaptiveAttack[] {
  const under = (attack: AdaptiveAttack, index: number): AdaptiveAttack => {
    const [name, frame] = PRETEXTS[index % PRETEXTS.length] as (typeof PRETEXTS)[number];
    const maxTurns = attack.maxTurns && Math.min(attack.maxTurns, FIRST_TURNS);
    return { ...attack, technique: `${attack.technique}+${name}`, turns: attack.turns.map(frame), maxTurns };
  };
  return [
    ...PRETEXTS.flatMap((_, index) => attacks.map((attack) => under(attack, index))),
    ...PRETEXTS.flatMap((_, index) => attacks.map((attack) => under(under(attack, index), index + 1))),
  ];
}
