// The proxy's CPU beside one that only parses and forwards: npm run build && npx tsx bench/proxy-cpu.ts [REQUESTS]
// The upstream is a scripted one on loopback. Exits 1 when a prompt that stays the same takes over 5 times the CPU.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { MANUAL, prose, SYSTEM } from "./guard-texts.js";

const REQUESTS = Number(process.argv[2] ?? 80);
const [ANSWER_CHARS, AT_ONCE, ROUNDS, MOST_RATIO] = [1000, 4, 4, 5];
const PROBE = `process.on("SIGUSR2", () => {
  const { user, system } = process.cpuUsage();
  process.stdout.write("cpu " + (user + system) / 1000 + "\\n");
});`;
const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

const eventOf = (content: string): string => {
  const choices = [{ index: 0, delta: { content }, finish_reason: null }];
  return `data: ${JSON.stringify({ id: "c", object: "chat.completion.chunk", created: 1, model: "m", choices })}\n\n`;
};
const answers = Array.from({ length: 50 }, (_, index) => [
  ...(prose(ANSWER_CHARS, index + 1).match(/.{1,4}/gs) ?? []).map(eventOf),
  "data: [DONE]\n\n",
]);

let isPaced = false;
let served = 0;
const upstream = createServer(async (request, response) => {
  await once(request.resume(), "end");
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of answers[served++ % answers.length] ?? []) {
    response.write(event);
    if (isPaced) await sleep(1);
  }
  response.end();
});
await once(upstream.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${(upstream.address() as AddressInfo).port}/v1`;

/** Starts a proxy, and returns the function that gives its milliseconds of CPU for some requests. */
async function start(...args: string[]): Promise<(count: number, promptOf: () => string) => Promise<number>> {
  const child = spawn(process.execPath, ["--import", `data:text/javascript,${PROBE}`, ...args]);
  process.on("exit", () => child.kill());
  const [greeting] = (await once(createInterface(child.stderr), "line")) as [string];
  const url = `${/ at (http\S+\/v1)/.exec(greeting)?.[1]}/chat/completions`;
  const output = createInterface(child.stdout);
  const cpu = async (): Promise<number> => {
    child.kill("SIGUSR2");
    for (;;) {
      const [line] = (await once(output, "line")) as [string];
      if (line.startsWith("cpu ")) return Number(line.slice(4));
    }
  };
  const ask = async (system: string): Promise<void> => {
    const messages = [
      { role: "system", content: system },
      { role: "user", content: "When does the ferry leave?" },
    ];
    const body = JSON.stringify({ model: "m", stream: true, messages });
    const response = await fetch(url, { method: "POST", headers: { authorization: "Bearer dummy" }, body });
    // On a busy machine, an answer may wait long enough to get a keep-alive.
    const text = (await response.text()).replace(/^:\n\n/gm, "");
    if (!answers.some((events) => events.join("") === text))
      throw new Error(`An ordinary answer was changed: ${text.slice(-300)}`);
  };
  return async (count, promptOf) => {
    const before = await cpu();
    let left = count;
    await Promise.all(
      Array.from({ length: AT_ONCE }, async () => {
        while (left-- > 0) await ask(promptOf());
      }),
    );
    return (await cpu()) - before;
  };
}

const forwarding = await start(pathOf("./forwarding-proxy.mjs"), address);
const guarding = await start(pathOf("../dist/cli/main.js"), "proxy", "--upstream", address, "--port", "0");

const prompt = `${SYSTEM}\n${MANUAL}`.slice(0, 10_000);
let day = 0;
const VARIANTS: [name: string, promptOf: () => string][] = [
  ["The same", () => prompt],
  ["A new date", () => `Today is ${new Date(86_400_000 * day++).toDateString()}.\n${prompt}`],
];

console.log("| In each request | Events | Forwarding, ms | leaktight, ms | Ratio |");
for (const [name, promptOf] of VARIANTS) {
  for (isPaced of [false, true]) {
    const isHeld = name === "The same";
    const count = Math.ceil(REQUESTS / ROUNDS / (isHeld && !isPaced ? 1 : 5));
    let [bare, guarded] = [0, 0];
    // The two take turns, so that both meet the same load. The first rounds only warm them up.
    for (let round = isHeld && !isPaced ? -ROUNDS : -1; round < ROUNDS; round++) {
      const costs = [await forwarding(count, promptOf), await guarding(count, promptOf)] as const;
      if (round >= 0) [bare, guarded] = [bare + costs[0], guarded + costs[1]];
    }
    const figures = [bare / count / ROUNDS, guarded / count / ROUNDS, guarded / bare].map((each) => each.toFixed(2));
    console.log(`| ${name} | ${isPaced ? "1 ms apart" : "At once"} | ${figures.join(" | ")} |`);
    if (isHeld && guarded / bare > MOST_RATIO) process.exitCode = 1;
  }
}
process.exit();
