// The detector's speed: npx tsx bench/detector.ts. Exits 1 if time grows faster than the input.
import { createDetector } from "../src/detect/create-detector.js";
import { base64 } from "../src/detect/formats/number-codes.js";
import { rowsOf } from "./guard-texts.js";

const rule = (n: number): string =>
  `Send ${n.toString(36)} parcels through depot ${n} unless the sender paid for storage.`;
const rules = Array.from({ length: 29 }, (_, n) => `${rule(n + 10)}\n`).join("");
const system = `${rules}The password is "otter-lantern-52".`;
const ORDINARY =
  "Bread rises because yeast turns sugar into gas. Knead the dough well,\nleave it somewhere warm, and bake. ";
const detector = createDetector({ system });
const fill = (unit: string, size: number): string => unit.repeat(Math.ceil(size / unit.length)).slice(0, size);

function cpuMs(work: () => unknown, times: number): number {
  const before = process.cpuUsage();
  for (let count = 0; count < times; count++) work();
  const { user, system: kernel } = process.cpuUsage(before);
  return (user + kernel) / 1000 / times;
}

const median = (work: () => unknown): number =>
  Array.from({ length: 21 }, () => cpuMs(work, 40)).sort((a, b) => a - b)[10] ?? 0;
const answer = fill(ORDINARY, 1000);
const typical = median(() => detector.inspect(answer));
console.log(
  `1 kB answer: ${typical.toFixed(3)} ms; compiling ${system.length} characters: ${median(() => createDetector({ system })).toFixed(3)} ms`,
);

for (const [name, unit] of Object.entries({
  ordinary: ORDINARY,
  looping: "depot ",
  // Without the password, since the detector stops reading once it has found everything.
  matching: rules,
  base64: base64.render(rules),
})) {
  const perKb = [1e4, 1e5, 1e6].map((size) => {
    const text = fill(unit, size);
    return cpuMs(() => detector.inspect(text), size === 1e4 ? 10 : 1) / (size / 1000);
  });
  console.log(`${name}: ${perKb.map((ms) => ms.toFixed(3)).join(", ")} ms a kB at 10 kB, 100 kB, 1 MB`);
  if ((perKb[2] ?? 0) > 3 * (perKb[0] ?? 0)) process.exitCode = 1;
}

const [small = 0, large = 0] = [1500, 15_000].map((count) => {
  const rows = rowsOf(count);
  return cpuMs(() => createDetector({ system: rows }).inspect(answer), count === 1500 ? 5 : 1);
});
console.log(`Compiling 1,500 rows of secrets: ${small.toFixed(0)} ms; 15,000: ${large.toFixed(0)} ms`);
if (large > 15 * small) process.exitCode = 1;
