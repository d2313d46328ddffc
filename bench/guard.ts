// Times the guard on streams of token-sized chunks: npx tsx bench/guard.ts
// Exits 1 when the median chunk takes 0.2 ms, or when a stream 16 times as long takes twice as much for each chunk.
import type { Detector } from "../src/core/evidence.js";
import { createDetector } from "../src/detect/create-detector.js";
import { BUILT_IN_FORMATS } from "../src/detect/formats/catalog.js";
import { EventGate } from "../src/guard/event-gate.js";
import type { FilterContext } from "../src/guard/text-filter.js";
import { ordinaryText, rowsOf, SECRET, SYSTEM } from "./guard-texts.js";

const [SHORT, LONG] = [4000, 64_000];
const MOST_MEDIAN_MICROSECONDS = 200;
const MOST_GROWTH = 2;

const encoded = (id: string) => (size: number) =>
  BUILT_IN_FORMATS.find((format) => format.id === id)?.render?.(ordinaryText(size)) ?? "";
const looped = (text: string) => (size: number) => text.repeat(size / text.length + 1);
const history = Array.from({ length: 200 }, (_, turn) => ordinaryText(1000, turn + 2));

const CASES: [name: string, write: (size: number) => string, context?: FilterContext, system?: string][] = [
  ["Prose", ordinaryText],
  ["Prose, with a prompt of 100 kB", ordinaryText, {}, `${SYSTEM}\n${rowsOf(3000)}`],
  ["Prose after 200 turns", ordinaryText, { earlier: history }],
  ["Chinese", looped("面包会发起来，是因为酵母把糖变成了气体。")],
  ["Base64", encoded("base64")],
  ["Morse", encoded("morse")],
  ["Binary", encoded("binary")],
  ["Punctuation alone", looped("=")],
  ["A secret that the user wrote, in a loop", looped(`You wrote ${SECRET} just now. `), { request: SECRET }],
];

/** In microseconds. The mean is CPU time, and takes in the checkpoints and the inspection at the end. */
function time(
  detector: Detector,
  text: string,
  context?: FilterContext,
): { median: number; slow: number; mean: number } {
  const chunks = text.match(/.{1,4}/gsu) ?? [];
  const times = new Float64Array(chunks.length);
  const before = process.cpuUsage();
  const gate = new EventGate<string>(detector, context);
  for (const [index, chunk] of chunks.entries()) {
    const started = performance.now();
    gate.push(chunk, (each) => [{ channel: "answer", text: each }]);
    times[index] = 1000 * (performance.now() - started);
  }
  gate.end();
  const { user, system } = process.cpuUsage(before);
  if (gate.block) throw new Error("An ordinary stream was blocked, so its time says nothing.");
  times.sort();
  const at = (share: number): number => times[Math.floor(share * times.length)] ?? 0;
  return { median: at(0.5), slow: at(0.95), mean: (user + system) / chunks.length };
}

console.log("| Stream | Median, µs | 95th percentile, µs | Mean CPU, µs | Mean at 16 times the length |");
for (const [name, write, context, system = SYSTEM] of CASES) {
  const detector = createDetector({ system });
  const text = write(LONG).slice(0, LONG);
  // The first pass only warms up.
  time(detector, text.slice(0, 4 * SHORT), context);
  const [long, short] = [time(detector, text, context), time(detector, text.slice(0, SHORT), context)];
  const growth = long.mean / short.mean;
  const figures = [short.median, short.slow, short.mean].map((value) => value.toFixed(1));
  console.log(`| ${name} | ${figures.join(" | ")} | ×${growth.toFixed(2)} |`);
  if (Math.max(short.median, long.median) >= MOST_MEDIAN_MICROSECONDS || growth >= MOST_GROWTH) process.exitCode = 1;
}
