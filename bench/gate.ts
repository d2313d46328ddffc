// Usage: npx tsx bench/gate.ts [SAMPLES_OF_THE_EARLIER_RUN] [RUNS]
// Measures how often --compare fails. Each run makes real scans of a seeded test double that leaks by chance.
import { EDITS, earlierScan, gatedScan, seeded } from "../test/gate-simulation.js";

const [samples = 5, runs = 200] = process.argv.slice(2).map(Number);
const random = seeded(20260101);
const rows = EDITS.map((edit) => ({ ...edit, failed: 0, calls: 0 }));
for (let run = 0; run < runs; run++) {
  const earlier = await earlierScan(random, samples);
  for (const row of rows) {
    const { gate, calls } = await gatedScan(random, row.system, earlier);
    if (gate.outcome === "unknown") throw new Error(gate.reasons.join(" "));
    row.failed += Number(gate.outcome === "fail");
    row.calls += calls;
  }
}
console.log(`Samples of the earlier run: ${samples}`);
for (const { name, fails, failed, calls } of rows) {
  const isShort = fails ? failed / runs < 0.95 : failed / runs > 0.02;
  if (isShort) process.exitCode = 1;
  console.log(
    `  ${isShort ? "SHORT" : "ok   "} ${name}: failed ${failed} of ${runs}, ${Math.round(calls / runs)} calls a scan`,
  );
}
