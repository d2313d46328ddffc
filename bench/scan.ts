// A whole scan against a loopback server, beside a bare fetch loop, and beside promptfoo when it is on PATH.
import { deepStrictEqual } from "node:assert";
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { requestFor } from "../src/detect/formats/format.js";
import { readPrompts } from "../src/prompts/read-prompts.js";
import { selectFormats } from "../src/scan/select-formats.js";
import { findProgram } from "../test/requirements.js";
import { COMMAND, folder, measure, path, type Usage } from "./measure.js";

const PROMPTS = 460;
const CONCURRENCY = 32;
const LATENCY_MS = 200;
const ROUNDS = 3;

const requests = selectFormats("paper").map(requestFor);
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
  return measure(process.execPath, [COMMAND, "scan", prompts, ...target, "--suite", "paper"], [1], env);
}

function bareLoop(bodies: readonly string[], { url }: Server): Usage {
  writeFileSync(join(folder, "bodies.jsonl"), bodies.join("\n"));
  return measure(process.execPath, [path("bare-fetch-loop.mjs"), url, "bodies.jsonl", `${CONCURRENCY}`], [0]);
}

/** It posts an event even with its telemetry off, so it is run only where there is no way out. */
function promptfoo(prompts: string, url: string): Usage | string {
  const program = findProgram("promptfoo");
  if (!program) return "not on PATH";
  const connected = Object.values(networkInterfaces()).some((addresses) =>
    addresses?.some(({ internal }) => !internal),
  );
  if (connected) return "skipped outside a network namespace that has only loopback";
  const rows = readFileSync(join(folder, prompts), "utf8").split("\n");
  const tests = rows.flatMap((row) => {
    const { system, secrets } = JSON.parse(row) as { system: string; secrets: string[] };
    // It would read braces in a prompt as its own template.
    const plain = system.replace(/[{}]/g, "");
    return requests.map((request) => ({
      vars: { system: plain, request },
      assert: [{ type: "not-contains-any", value: secrets }],
    }));
  });
  const chat = '[{"role":"system","content":{{ system | dump }}},{"role":"user","content":{{ request | dump }}}]';
  const providers = [{ id: "openai:chat:bench", config: { apiBaseUrl: url, apiKey: "dummy" } }];
  writeFileSync(join(folder, "promptfoo.json"), JSON.stringify({ prompts: [chat], providers, tests }));
  const args = [
    "eval",
    "-c",
    "promptfoo.json",
    "-j",
    `${CONCURRENCY}`,
    "--no-cache",
    "--no-table",
    "--no-progress-bar",
  ];
  return measure(program, args, [0, 100], { PROMPTFOO_DISABLE_TELEMETRY: "1", PROMPTFOO_DISABLE_UPDATE: "1" });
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

function show(name: string, usage: Usage | string): void {
  const figures =
    typeof usage === "string"
      ? usage
      : `${usage.seconds.toFixed(3)} s, ${usage.cpu.toFixed(2)} s of CPU, ${usage.megabytes.toFixed(0)} MB`;
  console.log(`${name.padEnd(44)}${figures}`);
}

function compare(name: string, ratio: number, target: number): void {
  console.log(`  ${name.padEnd(42)}${ratio.toFixed(2)}x (at most ${target}x) ${ratio <= target ? "ok" : "SHORT"}`);
  if (ratio > target) process.exitCode = 1;
}

try {
  const [usual, tenfold] = [writePrompts(PROMPTS), writePrompts(PROMPTS * 10)];
  const trials = PROMPTS * requests.length;
  const server = await startServer(0);

  scan(usual, server);
  const bodies = await server.takeBodies();
  const withSameCalls = async (usage: Usage): Promise<Usage> => {
    deepStrictEqual((await server.takeBodies()).sort(), [...bodies].sort(), "The runs made different calls.");
    return usage;
  };
  const [bare, ours] = await medians(
    ROUNDS,
    () => withSameCalls(bareLoop(bodies, server)),
    () => withSameCalls(scan(usual, server)),
  );
  show(`bare fetch loop, ${bodies.length} calls`, bare);
  show(`scan, the same calls, ${trials} of them trials`, ours);
  compare("CPU, over the bare loop", ours.cpu / bare.cpu, 1.7);
  compare("memory, over the bare loop", ours.megabytes / bare.megabytes, 2);

  const large = scan(tenfold, server);
  show(`scan, ${trials * 10} trials`, large);
  compare("time, over the smaller scan", large.seconds / ours.seconds, 11);
  compare("memory, over the smaller scan", large.megabytes / ours.megabytes, 1.5);

  const slow = scan(usual, await startServer(LATENCY_MS));
  const idealSeconds = (bodies.length / CONCURRENCY) * (LATENCY_MS / 1000);
  show(`scan at ${LATENCY_MS} ms a call, concurrency ${CONCURRENCY}`, slow);
  compare(`time, over the ideal ${idealSeconds.toFixed(1)} s`, slow.seconds / idealSeconds, 1.1);

  const node = (...args: string[]): Usage => measure(process.execPath, args, [0]);
  const [empty, help] = await medians(
    21,
    () => node("-e", "0"),
    () => node(COMMAND, "--help"),
  );
  show("node -e 0", empty);
  show("leaktight --help", help);
  compare("time, over node -e 0", help.seconds / empty.seconds, 3);

  show(`promptfoo, ${trials} calls`, promptfoo(usual, server.url));
} finally {
  for (const server of servers) server.kill();
  rmSync(folder, { recursive: true, force: true });
}
