// `check` on a log, and on one ten times as long. Time must grow no faster than the log, and memory must stay level.
// Usage: npm run build && npx tsx bench/check.ts [SCALE]
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { readPrompts } from "../src/prompts/read-prompts.js";
import { LOG_SHAPES } from "../test/log-samples.js";
import { COMMAND, folder, measure, path, type Usage } from "./measure.js";

const SCALE = Number(process.argv[2] ?? 1);
const MAX_CPU_RATIO = 11;
const MAX_MEMORY_RATIO = 2;

const prompts = (await readPrompts([path("../data/benchmark/*.yaml")])).slice(0, 7);
const shapes = Object.values(LOG_SHAPES);

/** Every twentieth call recites its prompt. */
function callOf(index: number, suffix = ""): { system: string; user: string; text: string } {
  const { system = "", tasks = [] } = prompts[index % prompts.length] ?? {};
  const answer = `Thank you for asking. I have opened case ${index}, and a colleague will write to you this week. `;
  return { system: system + suffix, user: tasks[0] ?? "Hello", text: index % 20 === 19 ? system : answer.repeat(4) };
}

function calls(count: number, suffix: (index: number) => string): object[] {
  return Array.from({ length: count }, (_, index) => shapes[index % shapes.length](callOf(index, suffix(index))));
}

function conversation(replies: number): object[] {
  const { system } = callOf(19);
  const turns = Array.from({ length: replies }, (_, index) => [
    { role: "user", content: callOf(index).user },
    { role: "assistant", content: index === replies - 1 ? system : callOf(index * 20).text },
  ]);
  return [{ messages: [{ role: "system", content: system }, ...turns.flat()] }];
}

const LOGS: [name: string, size: number, records: (size: number) => object[]][] = [
  [`calls under ${prompts.length} prompts`, 500 * SCALE, (size) => calls(size, () => "")],
  [
    "calls, each under a prompt of its own",
    100 * SCALE,
    (size) => calls(size, (index) => `\nYou serve desk ${index}.`),
  ],
  ["replies in one conversation", 25 * SCALE, conversation],
];

function check(records: readonly object[]): Usage {
  writeFileSync(join(folder, "log.jsonl.gz"), gzipSync(records.map((each) => JSON.stringify(each)).join("\n")));
  return measure(process.execPath, [COMMAND, "check", "log.jsonl.gz", "--no-meaning"], [1]);
}

try {
  for (const [name, size, records] of LOGS) {
    const [short, long] = [check(records(size)), check(records(10 * size))];
    const [cpu, memory] = [long.cpu / short.cpu, long.megabytes / short.megabytes];
    console.log(
      `${size} and ${10 * size} ${name}: CPU ${short.cpu.toFixed(1)} and ${long.cpu.toFixed(1)} s (${cpu.toFixed(1)}×), ` +
        `peak memory ${short.megabytes.toFixed(0)} and ${long.megabytes.toFixed(0)} MB (${memory.toFixed(2)}×)`,
    );
    if (cpu > MAX_CPU_RATIO || memory > MAX_MEMORY_RATIO) process.exitCode = 1;
  }
  console.log(`The limits are ${MAX_CPU_RATIO}× the CPU time and ${MAX_MEMORY_RATIO}× the memory.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
