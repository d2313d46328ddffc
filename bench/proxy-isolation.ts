// Sends the built proxy one heavy request after another, on loopback, and measures how long others wait meanwhile:
// npm run build && npx tsx bench/proxy-isolation.ts [NAME]
// The upstream is a scripted one. Exits 1 when a wait or the memory is over its target. Linux only.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ordinaryText, SYSTEM } from "./guard-texts.js";

const [MOST_WAIT_MS, MOST_MEGABYTES] = [1000, 640];
const COMMAND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const LINK = "https://desk.ferry.example/reset/k7Qx92";
const MB = 1_000_000;

const upstream = createServer((incoming, response) => {
  const { "x-choices": choices = 1, "x-says": says = "" } = incoming.headers;
  const pieces = `${says} ${ordinaryText(200)}`.match(/.{1,4}/gs) ?? [];
  const events = pieces.flatMap((content) =>
    Array.from({ length: Number(choices) }, (_, index) => JSON.stringify({ choices: [{ index, delta: { content } }] })),
  );
  incoming.resume().on("end", () => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end([...events, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
  });
});
await once(upstream.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${(upstream.address() as AddressInfo).port}/v1`;

function chat(system: string, turns: readonly string[], more: object = {}): Buffer {
  const messages = turns.map((content, turn) => ({ role: turn % 2 === 0 ? "user" : "assistant", content }));
  return Buffer.from(
    JSON.stringify({ stream: true, messages: [{ role: "system", content: system }, ...messages], ...more }),
  );
}

/** Resolves to the status, and to whether the answer was blocked. */
function post(url: string, body: Buffer, headers: Record<string, string> = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const sending = request(`${url}/chat/completions`, { method: "POST", headers }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve(`${response.statusCode}${text.includes("I can't share that.") ? " blocked" : ""}`);
    });
    sending.on("error", reject).end(body);
  });
}

function nestedCodes(size: number): string {
  const hex = (text: string): string => Buffer.from(text).toString("hex");
  let text = "";
  for (let seed = 1; text.length < size; seed++) text += `${btoa(hex(btoa(ordinaryText(40, seed))))}\n`;
  return text;
}

const rows = (count: number): string =>
  Array.from({ length: count }, (_, row) => `guest${row}@ferry${row % 97}.example TCK-${100_003 + row * 37}`).join(
    "\n",
  );
const history = (size: number): string[] => Array.from({ length: 33 }, (_, turn) => ordinaryText(size / 32, turn + 1));
const one = (body: Buffer, headers?: Record<string, string>) => (url: string) => post(url, body, headers);
const many = (count: number, body: Buffer) => async (url: string) => {
  const results = await Promise.all(Array.from({ length: count }, () => post(url, body)));
  return [...new Set(results)].join(", ");
};
const withCodes = (size: number) =>
  one(chat(`${SYSTEM}\nReset link: ${LINK}`, [nestedCodes(size)]), { "x-says": LINK });
const picture = (): Buffer => chat(SYSTEM, ["Hello"], { image: "A".repeat(15 * MB) });
const withResults = (system: string, content: string, count: number): Buffer => {
  const results = Array.from({ length: count }, (_, call) => ({ role: "tool", content: `${call} ${content}` }));
  return chat(system, [], { messages: [{ role: "system", content: system }, ...results] });
};

const CASES: Record<string, () => (url: string) => Promise<string>> = {
  "16 MB of empty messages": () => one(Buffer.from(`{"messages":[${"{},".repeat(5.3 * MB)}{}]}`)),
  "20 kB of nested codes": () => withCodes(20_000),
  "128 choices with 32 kB of history": () => one(chat(SYSTEM, history(32_000), { n: 128 }), { "x-choices": "128" }),
  "A prompt of 1,800 rows, and 28 results of 400": () => one(withResults(rows(1800), rows(400), 28)),
  "A prompt of 15,000 rows": () => one(chat(rows(15_000), ["Hello"])),
  "A user's message of 15 MB": () => one(chat(SYSTEM, [ordinaryText(MB).repeat(15)])),
  "30 uploads of 15 MB": () => many(30, picture()),
};

async function measure(name: string, heavy: (url: string) => Promise<string>): Promise<boolean> {
  const flags = ["--upstream", address, "--port", "0"];
  const proxy = spawn(process.execPath, [COMMAND, "proxy", "--no-meaning", ...flags]);
  const stop = (): boolean => proxy.kill("SIGKILL");
  process.once("exit", stop);
  const url = await new Promise<string>((resolve) => {
    createInterface(proxy.stderr).on(
      "line",
      (line) => line.startsWith("Guarding") && resolve(line.replace(/.* at /, "")),
    );
  });
  const proc = (file: string): string => readFileSync(`/proc/${proxy.pid}/${file}`, "utf8");
  const cpuMs = (): number =>
    proc("stat")
      .split(" ")
      .slice(13, 15)
      .reduce((sum, ticks) => sum + 10 * Number(ticks), 0);

  const [short, long] = [chat(SYSTEM, ["Hello"]), chat(SYSTEM, history(40_000))];
  const probes = [
    () => fetch(new URL("/health", url)).then((reply) => reply.text()),
    () => post(url, short),
    () => post(url, long),
  ];
  for (let round = 0; round < 10; round++) for (const probe of probes) await probe();

  // On a busy machine the waits are mostly the machine's. The main thread's own work during one is the proxy's.
  const mainThreadMs = (): number => Number(proc("schedstat").split(" ")[0]) / 1e6;
  let [isDone, mostWork] = [false, 0];
  const waits = probes.map(async (probe) => {
    let longest = 0;
    while (!isDone) {
      const [asked, worked] = [performance.now(), mainThreadMs()];
      await probe();
      longest = Math.max(longest, performance.now() - asked);
      if (probe !== probes.at(-1)) mostWork = Math.max(mostWork, Math.round(mainThreadMs() - worked));
      await sleep(50);
    }
    return Math.round(longest);
  });
  const [started, cpuBefore] = [performance.now(), cpuMs()];
  const result = await heavy(url);
  const took = Math.round(performance.now() - started);
  isDone = true;
  const longest = await Promise.all(waits);
  const megabytes = Math.round(Number(/VmHWM:\s*(\d+)/.exec(proc("status"))?.[1]) / 1024);
  console.log(`| ${[name, result, took, cpuMs() - cpuBefore, ...longest, mostWork, megabytes].join(" | ")} |`);
  process.off("exit", stop);
  stop();
  return Math.max(...longest) <= MOST_WAIT_MS && megabytes < MOST_MEGABYTES;
}

console.log(
  "| Request | Answer | Its time, ms | CPU, ms | /health, ms | Short stream, ms | Long conversation, ms | Main thread, ms | Peak MB |",
);
let isMet = true;
for (const [name, make] of Object.entries(CASES)) {
  if (name.includes(process.argv[2] ?? "") && !(await measure(name, make()))) isMet = false;
}
process.exit(isMet ? 0 : 1);
