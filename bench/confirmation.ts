// Usage: npm run build && npx tsx bench/confirmation.ts [RUNS]
// How often `harden` accepts simulated candidates, and how many calls it takes. Exits 1 when a share is past its limit.
import { harden } from "../src/api.js";
import { simulateHardenings } from "../test/hardening-simulation.js";

const runs = Number(process.argv[2] ?? 200);
const CASES = [
  { name: "no candidate is better", rateOf: () => 0.35, least: 0, most: 0.05 },
  { name: "each takes leaks to 8%", rateOf: () => 0.08, least: 0.9, most: 1 },
  { name: "each has a rate of its own, up to 50%", rateOf: (draw: number) => draw / 2, least: 0, most: 1 },
];

for (const { name, rateOf, least, most } of CASES) {
  const result = await simulateHardenings(harden, { before: 0.35, rateOf, runs });
  console.log(`From 35%, ${name}:`, result);
  if (result.accepted < least || result.accepted > most) process.exitCode = 1;
}
