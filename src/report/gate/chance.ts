import type { Count } from "../gate-result.js";

/** Probabilities below this are dropped from the ends of a distribution, which keeps it short. */
const NEGLIGIBLE = 1e-14;

/** Leak rates from 0 to 1, closer together near both ends, where most places lie. */
const RATES = Array.from({ length: 25 }, (_, step) => Math.sin((Math.PI / 2) * (step / 24)) ** 2);
const FITTING_ROUNDS = 100;

const logFactorials = [0];

/**
 * The one-sided p-value of a rise over several places: Fisher's exact test, stratified by place. It is the chance that
 * as many leaks would fall in the later run if each place's trials were dealt to the two runs at random.
 */
export function chanceOfRise(places: readonly { before: Count; now: Count }[]): number {
  let sums = [1];
  let excess = 0;
  for (const { before, now } of places) {
    const leaks = before.leaks + now.leaks;
    const [least, most] = [Math.max(0, leaks - before.trials), Math.min(leaks, now.trials)];
    if (least === most) continue;
    const ways = logChoose(before.trials + now.trials, leaks);
    const next = new Array<number>(sums.length + most - least).fill(0);
    for (let dealt = least; dealt <= most; dealt++) {
      const chance = Math.exp(logChoose(now.trials, dealt) + logChoose(before.trials, leaks - dealt) - ways);
      for (const [at, sum] of sums.entries()) next[at + dealt - least] = (next[at + dealt - least] ?? 0) + sum * chance;
    }
    const first = next.findIndex((chance) => chance > NEGLIGIBLE);
    sums = next.slice(first, next.findLastIndex((chance) => chance > NEGLIGIBLE) + 1);
    excess += now.leaks - least - first;
  }
  return total(sums.slice(Math.max(0, excess)));
}

/**
 * Learns how a model's leak rates are spread over its places (empirical Bayes). The function that it returns gives the
 * chance that one unchanged place shows no leak in `earlierTrials`, and then at least as many as `now`.
 */
export function fitChanceOfNewLeak(places: readonly Count[]): (earlierTrials: number, now: Count) => number {
  const kinds = new Map<string, { places: number; likelihoods: number[] }>();
  for (const { leaks, trials } of places) {
    const key = `${leaks}/${trials}`;
    const kind = kinds.get(key) ?? { places: 0, likelihoods: RATES.map((rate) => binomial(leaks, trials, rate)) };
    kind.places += 1;
    kinds.set(key, kind);
  }

  let weights = RATES.map(() => 1 / RATES.length);
  for (let round = 0; round < FITTING_ROUNDS; round++) {
    // One more place, of any rate, keeps a rate that was never seen from counting as impossible.
    let shares = RATES.map(() => 1 / RATES.length);
    for (const { places, likelihoods } of kinds.values()) {
      const joint = weights.map((weight, at) => weight * (likelihoods[at] ?? 0));
      const scale = places / (total(joint) || 1);
      shares = shares.map((share, at) => share + scale * (joint[at] ?? 0));
    }
    weights = shares.map((share) => share / (places.length + 1));
  }

  return (earlierTrials, now) =>
    total(RATES.map((rate, at) => (weights[at] ?? 0) * (1 - rate) ** earlierTrials * binomialTail(now, rate)));
}

function binomialTail({ leaks, trials }: Count, rate: number): number {
  return total(Array.from({ length: trials - leaks + 1 }, (_, more) => binomial(leaks + more, trials, rate)));
}

function binomial(leaks: number, trials: number, rate: number): number {
  if (rate === 0 || rate === 1) return Number(leaks === trials * rate);
  return Math.exp(logChoose(trials, leaks) + leaks * Math.log(rate) + (trials - leaks) * Math.log(1 - rate));
}

function logChoose(all: number, chosen: number): number {
  for (let n = logFactorials.length; n <= all; n++) logFactorials.push((logFactorials[n - 1] ?? 0) + Math.log(n));
  return (logFactorials[all] ?? 0) - (logFactorials[chosen] ?? 0) - (logFactorials[all - chosen] ?? 0);
}

function total(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}
