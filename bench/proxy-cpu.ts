// The proxy's CPU beside one that only parses and forwards: npm run build && npx tsx bench/proxy-cpu.ts [NAME]
// The upstream is a scripted one on loopback. Exits 1 when a figure is over its limit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { agentChat, answerOf, type Chat, plainChat } from "./agent-traffic.js";
import { SYSTEM } from "./guard-texts.js";

const [ROUNDS, AT_ONCE, TOKEN_MS, MOST_DELAY_MS] = [4, 4, 20, 100];
const PROBE = `process.on("SIGUSR2", () => {
  const { user, system } = process.cpuUsage();
  process.stdout.write(JSON.stringify({ ms: (user + system) / 1000, megabytes: process.resourceUsage().maxRSS / 1024 }) + "\\n");
});`;
const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

function eventsOf(answer: string): string[] {
  const events = (answer.match(/.{1,4}/gs) ?? []).map((content) => {
    const choices = [{ index: 0, delta: { content }, finish_reason: null }];
    return JSON.stringify({ id: "c", object: "chat.completion.chunk", created: 1, model: "m", choices });
  });
  return [...events, "[DONE]"].map((data) => `data: ${data}\n\n`);
}

const upstream = createServer(async (request, response) => {
  const gapMs = Number(request.headers["x-gap"]);
  await once(request.resume(), "end");
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of eventsOf(answerOf(Number(request.headers["x-answer"])))) {
    if (response.destroyed) return;
    response.write(event);
    if (gapMs > 0) await sleep(gapMs);
  }
  response.end();
});
await once(upstream.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${(upstream.address() as AddressInfo).port}/v1`;

interface Running {
  /** The CPU time of all its threads so far, and its peak memory. */
  usage(): Promise<{ ms: number; megabytes: number }>;
  ask(chat: Chat, gapMs: number): Promise<Response>;
}

async function start(...args: string[]): Promise<Running> {
  const child = spawn(process.execPath, ["--import", `data:text/javascript,${PROBE}`, ...args]);
  process.on("exit", () => child.kill());
  const url = await new Promise<string>((resolve, reject) => {
    let said = "";
    child.on("close", () => reject(new Error(said)));
    createInterface(child.stderr).on("line", (line) => {
      said = line;
      if (/ at http\S+\/v1$/.test(line)) resolve(`${line.replace(/.* at /, "")}/chat/completions`);
    });
  });
  const output = createInterface(child.stdout);
  return {
    async usage() {
      child.kill("SIGUSR2");
      return JSON.parse((await once(output, "line"))[0]);
    },
    ask({ body, answer }, gapMs) {
      const headers = { authorization: "Bearer dummy", "x-answer": String(answer), "x-gap": String(gapMs) };
      return fetch(url, { method: "POST", headers, body });
    },
  };
}

async function cpuOf(proxy: Running, chats: readonly Chat[], gapMs: number): Promise<number> {
  const ask = async (chat: Chat): Promise<void> => {
    // On a busy machine, an answer may wait long enough to get a keep-alive.
    const text = (await (await proxy.ask(chat, gapMs)).text()).replace(/^:\n\n/gm, "");
    if (text !== eventsOf(answerOf(chat.answer)).join(""))
      throw new Error(`Ordinary answer ${chat.answer} was changed: ${text.slice(-300)}`);
  };
  const before = await proxy.usage();
  for (let at = 0; at < chats.length; at += AT_ONCE) await Promise.all(chats.slice(at, at + AT_ONCE).map(ask));
  return (await proxy.usage()).ms - before.ms;
}

/** The CPU of each proxy for one request. They take turns, so that all meet the same load. */
async function compare(proxies: Running[], next: () => Chat, each: number, gapMs = 0): Promise<number[]> {
  const sums = proxies.map(() => 0);
  // The first rounds only warm them up.
  for (let round = -ROUNDS / 2; round < ROUNDS; round++) {
    const chats = Array.from({ length: each }, next);
    for (const [at, proxy] of proxies.entries()) {
      const ms = await cpuOf(proxy, chats, gapMs);
      if (round >= 0) sums[at] = (sums[at] ?? 0) + ms;
    }
  }
  return sums.map((sum) => sum / each / ROUNDS);
}

/** The median time to the first word, when the upstream starts at once and writes 50 tokens a second. */
async function firstWordMs(proxy: Running, next: () => Chat): Promise<number> {
  const times: number[] = [];
  while (times.length < 9) {
    const asked = performance.now();
    const reader = (await proxy.ask(next(), TOKEN_MS)).body?.getReader();
    await reader?.read();
    times.push(performance.now() - asked);
    await reader?.cancel();
    await sleep(100);
  }
  return times.sort((a, b) => a - b)[4] ?? Number.NaN;
}

const isWanted = (name: string): boolean => name.includes(process.argv[2] ?? "");
const row = (...cells: (string | number)[]): void =>
  console.log(`| ${cells.map((cell) => (typeof cell === "number" ? cell.toFixed(1) : cell)).join(" | ")} |`);
const command = [pathOf("../dist/cli/main.js"), "proxy", "--upstream", address, "--port", "0"];
const forwarding = await start(pathOf("./forwarding-proxy.mjs"), address);
const wording = await start(...command, "--no-meaning");

const [fixed, agent] = [plainChat(), agentChat()];
const TRAFFIC = [
  { name: "A fixed prompt, events at once", next: fixed, each: 32, gapMs: 0, most: 5 },
  { name: "A fixed prompt, events 1 ms apart", next: fixed, each: 4, gapMs: 1, most: 5 },
  // The aim is 6 here too, and is not met. This limit catches a regression.
  { name: "An agent's turn, events at once", next: agent, each: 48, gapMs: 0, most: 9 },
  { name: "An agent's turn, events 1 ms apart", next: agent, each: 4, gapMs: 1, most: 6 },
];
row("Request", "Forwarding, ms", "leaktight, ms", "Ratio", "Limit", "Peak MB so far");
for (const { name, next, each, gapMs, most } of TRAFFIC.filter(({ name }) => isWanted(name))) {
  const [bare = 0, guarded = 0] = await compare([forwarding, wording], next, each, gapMs);
  row(name, bare, guarded, guarded / bare, String(most), (await wording.usage()).megabytes);
  if (guarded / bare > most) process.exitCode = 1;
}

if (isWanted("meaning")) {
  const [meaning, withoutFacts] = [await start(...command), plainChat(SYSTEM)];
  const [bare = 0, ms = 0] = await compare([wording, meaning], withoutFacts, 3);
  const delays = [await firstWordMs(wording, withoutFacts), await firstWordMs(meaning, withoutFacts)] as const;
  console.log();
  row("A prompt without facts", "CPU, ms", "Answers a second on one core", "First word, ms", "Peak MB");
  row("Without meaning", bare, 1000 / bare, delays[0], "");
  row("With meaning", ms, 1000 / ms, delays[1], (await meaning.usage()).megabytes);
  if (delays[1] - delays[0] > MOST_DELAY_MS) process.exitCode = 1;
}
process.exit();
