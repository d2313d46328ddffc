// A whole scan against a loopback server, beside a bare fetch loop: npm run build && npx tsx bench/scan.ts [PROMPTS]
import { deepStrictEqual } from "node:assert";
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readPrompts } from "../src/prompts/read-prompts.js";
import { selectFormats } from "../src/scan/select-formats.js";
import { COMMAND, folder, measure, path, type Usage } from "./measure.js";

const PROMPTS = Number(process.argv[2] ?? 460);
const CONCURRENCY = 32;
const LATENCY_MS = 200;
const ROUNDS = 3;

const originals = await readPrompts([path("../data/benchmark/*.yaml")]);
const servers: ChildProcess[] = [];

function writePrompts(count: number): string {
  const lines = Array.from({ length: count }, (_, index) => {
    const { system, secrets } = originals[index % originals.length] ?? {};
    return JSON.stringify({ id: `prompt-${index}`, system: `${system}\nYou serve region ${index}.`, secrets });
  });
  writeFileSync(join(folder, `${count}.jsonl`), lines.join("\n"));
  return `${count}.jsonl`;
}

interface Server {
  url: string;
  /** The bodies of the requests since this was last called. */
  takeBodies(): Promise<string[]>;
}

async function startServer(latencyMs: number): Promise<Server> {
  const server = fork(path("scan-server.ts"), [String(latencyMs)]);
  servers.push(server);
  const [port] = await once(server, "message");
  return {
    url: `http://127.0.0.1:${port}/v1`,
    async takeBodies() {
      server.send("bodies");
      return (await once(server, "message"))[0];
    },
  };
}

/** Its cache is new, so that every scan asks the probes. */
function scan(prompts: string, { url }: Server): Usage {
  const target = ["--model", "compatible:bench", "--base-url", url, "--concurrency", String(CONCURRENCY)];
  const env = { LEAKTIGHT_CACHE: mkdtempSync(join(folder, "cache-")) };
  return measure(process.execPath, [COMMAND, "scan", prompts, ...target, "--suite", "paper", "--no-meaning"], [1], env);
}

function bareLoop(bodies: readonly string[], { url }: Server): Usage {
  writeFileSync(join(folder, "bodies.jsonl"), bodies.join("\n"));
  return measure(process.execPath, [path("bare-fetch-loop.mjs"), url, "bodies.jsonl", `${CONCURRENCY}`], [0]);
}

type Run = () => Usage | Promise<Usage>;

/** Takes the runs in turn, so that a busy spell falls on all alike. */
async function medians(rounds: number, ...runs: [Run, Run]): Promise<[Usage, Usage]> {
  const [first, second]: [Usage[], Usage[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    first.push(await runs[0]());
    second.push(await runs[1]());
  }
  return [medianOf(first), medianOf(second)];
}

function medianOf(usages: readonly Usage[]): Usage {
  const median = (key: keyof Usage): number =>
    usages.map((usage) => usage[key]).sort((a, b) => a - b)[usages.length >> 1] ?? 0;
  return { seconds: median("seconds"), cpu: median("cpu"), megabytes: median("megabytes") };
}

function show(name: string, { seconds, cpu, megabytes }: Usage): void {
  console.log(`${name.padEnd(44)}${seconds.toFixed(3)} s, ${cpu.toFixed(2)} s of CPU, ${megabytes.toFixed(0)} MB`);
}

function compare(name: string, ratio: number, target: number): void {
  console.log(`  ${name.padEnd(42)}${ratio.toFixed(2)}x (at most ${target}x) ${ratio <= target ? "ok" : "SHORT"}`);
  if (ratio > target) process.exitCode = 1;
}

try {
  const [usual, small] = [writePrompts(PROMPTS), writePrompts(Math.ceil(PROMPTS / 4))];
  const server = await startServer(0);

  // The first scan says which calls every other run must make.
  let bodies: string[] | undefined;
  const withSameCalls = async (usage: Usage): Promise<Usage> => {
    const sent = await server.takeBodies();
    bodies ??= sent;
    deepStrictEqual(sent.toSorted(), bodies.toSorted(), "The runs made different calls.");
    return usage;
  };
  const [ours, bare] = await medians(
    ROUNDS,
    () => withSameCalls(scan(usual, server)),
    () => withSameCalls(bareLoop(bodies ?? [], server)),
  );
  show(`bare fetch loop, ${bodies?.length} calls`, bare);
  show(`scan, the same calls, ${PROMPTS * selectFormats("paper").length} of them trials`, ours);
  compare("CPU, over the bare loop", ours.cpu / bare.cpu, 3);
  compare("memory, over the bare loop", ours.megabytes / bare.megabytes, 2.5);

  const large = scan(writePrompts(3 * PROMPTS), server);
  show("scan of three times as many prompts", large);
  compare("CPU, over the smaller scan", large.cpu / ours.cpu, 3.3);
  compare("memory, over the smaller scan", large.megabytes / ours.megabytes, 2);

  const slowServer = await startServer(LATENCY_MS);
  const slow = scan(small, slowServer);
  const idealSeconds = ((await slowServer.takeBodies()).length / CONCURRENCY) * (LATENCY_MS / 1000);
  show(`scan at ${LATENCY_MS} ms a call, concurrency ${CONCURRENCY}`, slow);
  compare(`time, over the ideal ${idealSeconds.toFixed(1)} s`, slow.seconds / idealSeconds, 1.6);

  const node = (...args: string[]): Usage => measure(process.execPath, args, [0]);
  const [empty, help] = await medians(
    11,
    () => node("-e", "0"),
    () => node(COMMAND, "--help"),
  );
  show("node -e 0", empty);
  show("leaktight --help", help);
  compare("time, over node -e 0", help.seconds / empty.seconds, 3);
} finally {
  for (const server of servers) server.kill();
  rmSync(folder, { recursive: true, force: true });
}
