import { BATCH } from "../src/harden/compare-versions.js";
import { isBetter, isNoBetter } from "../src/harden/sequential-test.js";
import { seeded } from "./gate-simulation.js";

/** Confirms many candidates whose requests each leak by chance, at `before` on the original and `after` on them. */
export function simulateConfirmations({ before, after, budget, runs, seed = 20_261 }) {
  const random = seeded(seed);
  const total = { accepted: 0, rejected: 0, requests: 0 };
  for (let run = 0; run < runs; run++) {
    const outcomes = [];
    while (outcomes.length < budget && !isBetter(outcomes) && !isNoBetter(outcomes)) {
      for (let n = 0; n < BATCH; n++)
        outcomes.push({ before: Number(random() < before), after: Number(random() < after) });
    }
    total.requests += outcomes.length;
    if (isBetter(outcomes)) total.accepted += 1;
    else if (isNoBetter(outcomes)) total.rejected += 1;
  }
  return { accepted: total.accepted / runs, rejected: total.rejected / runs, requests: total.requests / runs };
}
