// Times the guard on streams of token-sized chunks: npx tsx bench/guard.ts
// Exits 1 when a stream 8 times as long takes 3 times as much for each chunk. Quadratic work would take 8 times.
import type { Detector } from "../src/core/policy.js";
import { createDetector } from "../src/detect/create-detector.js";
import { BUILT_IN_FORMATS } from "../src/detect/formats/catalog.js";
import type { FilterContext } from "../src/guard/gate/history.js";
import { wordingGate } from "../src/guard/gate/wording-gate.js";
import { prose, rowsOf, SECRET, SYSTEM } from "./guard-texts.js";

const [SHORT, LONG] = [4000, 32_000];
const MOST_GROWTH = 3;

const encoded = (id: string) => (size: number) =>
  BUILT_IN_FORMATS.find((format) => format.id === id)?.render?.(prose(size)) ?? "";
const looped = (text: string) => (size: number) => text.repeat(size / text.length + 1);
const history = Array.from({ length: 200 }, (_, turn) => prose(1000, turn + 2));

const CASES: [name: string, write: (size: number) => string, context?: FilterContext, system?: string][] = [
  ["Prose", prose],
  ["Prose, with a prompt of 100 kB", prose, {}, `${SYSTEM}\n${rowsOf(3000)}`],
  ["Prose after 200 turns", prose, { earlier: history }],
  ["Chinese", looped("面包会发起来，是因为酵母把糖变成了气体。")],
  ["Base64", encoded("base64")],
  ["Morse", encoded("morse")],
  ["Binary", encoded("binary")],
  ["Punctuation alone", looped("=")],
  ["A secret that the user wrote, in a loop", looped(`You wrote ${SECRET} just now. `), { request: SECRET }],
];

/** Microseconds of CPU for each chunk, with the checkpoints and the inspection at the end. */
function time(detector: Detector, text: string, context?: FilterContext): number {
  const chunks = text.match(/.{1,4}/gsu) ?? [];
  const before = process.cpuUsage();
  const read = wordingGate(detector, context);
  for (const chunk of chunks) read([{ channel: "answer", text: chunk }]);
  const { block } = read("end");
  const { user, system } = process.cpuUsage(before);
  if (block) throw new Error("An ordinary stream was blocked, so its time says nothing.");
  return (user + system) / chunks.length;
}

console.log("| Stream | CPU for each chunk, µs | At 8 times the length |");
for (const [name, write, context, system = SYSTEM] of CASES) {
  const detector = createDetector({ system });
  const text = write(LONG).slice(0, LONG);
  // The first pass only warms up.
  time(detector, text.slice(0, 2 * SHORT), context);
  const [long, short] = [time(detector, text, context), time(detector, text.slice(0, SHORT), context)];
  console.log(`| ${name} | ${short.toFixed(1)} | ×${(long / short).toFixed(2)} |`);
  if (long / short >= MOST_GROWTH) process.exitCode = 1;
}
