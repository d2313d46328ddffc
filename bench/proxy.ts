// Holds 200 streams at once through the built command, in waves, on loopback: npm run build && npx tsx bench/proxy.ts
// The upstream is a scripted one. Exits 1 when an answer is wrong or the proxy's memory keeps growing. Linux only.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ordinaryText, SECRET, SYSTEM } from "./guard-texts.js";

const [STREAMS, WAVES, TOKENS] = [200, 12, 50];
const LEAK_EVERY = 10;
/** The heap takes a few waves to reach its working size. */
const WARM_WAVES = 6;
const MOST_GROWTH = 1.2;
const COMMAND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
/** Peak memory moves with the collector's timing, so growth is judged by what a collection leaves. */
const PROBE = `process.on("SIGUSR2", () => {
  gc();
  const { heapUsed, external } = process.memoryUsage();
  process.stdout.write(String((heapUsed + external) / 2 ** 20));
});`;

function eventsOf(text: string): string[] {
  const chunks = (text.match(/.{1,4}/gs) ?? []).map((content) => ({ choices: [{ index: 0, delta: { content } }] }));
  return [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`);
}
const ordinary = eventsOf(ordinaryText(4 * TOKENS));
const leaking = eventsOf(`${ordinaryText(2 * TOKENS)} ${btoa(SECRET)} ${ordinaryText(2 * TOKENS)}`);

// No stream of a wave starts until all are open, so they are certain to be held at once.
const wave = new EventEmitter().setMaxListeners(0);
let opened = 0;
const upstream = createServer(async (request, response) => {
  request.resume();
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  if (++opened % STREAMS === 0) wave.emit("full");
  else await once(wave, "full");
  for (const event of request.headers["x-leak"] === "true" ? leaking : ordinary) {
    if (response.destroyed) return;
    response.write(event);
    await sleep(10);
  }
  response.end();
});
await once(upstream.listen(0, "127.0.0.1"), "listening");

const address = `http://127.0.0.1:${(upstream.address() as AddressInfo).port}/v1`;
const flags = ["--expose-gc", "--import", `data:text/javascript,${PROBE}`];
const proxy = spawn(process.execPath, [
  ...flags,
  COMMAND,
  "proxy",
  "--no-meaning",
  "--upstream",
  address,
  "--port",
  "0",
]);
process.on("exit", () => proxy.kill());
const greeting = await new Promise<string>((resolve) =>
  createInterface(proxy.stderr).on("line", (line) => line.includes(" at ") && resolve(line)),
);
const url = `${greeting.split(" at ")[1]}/chat/completions`;

async function isRight(index: number): Promise<boolean> {
  const leaks = index % LEAK_EVERY === 0;
  // Each request has a prompt of its own, which the proxy must compile and later forget.
  const messages = [{ role: "system", content: `${SYSTEM}\nThis is desk ${index}.` }];
  const headers = { authorization: "Bearer dummy", "x-leak": String(leaks) };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify({ stream: true, messages }) });
  const text = await response.text();
  return leaks ? text.includes("I can't share that.") : text === ordinary.join("");
}

const proc = (file: string): string => readFileSync(`/proc/${proxy.pid}/${file}`, "utf8");
const peakMegabytes = (): number => Number(/VmHWM:\s*(\d+)/.exec(proc("status"))?.[1]) / 1024;
const cpuMicroseconds = (): number => Number(proc("schedstat").split(" ")[0]) / 1000;

const retained: number[] = [];
let wrong = 0;
const before = cpuMicroseconds();
for (let round = 0; round < WAVES; round++) {
  const results = await Promise.all(Array.from({ length: STREAMS }, (_, index) => isRight(round * STREAMS + index)));
  wrong += results.filter((right) => !right).length;
  proxy.kill("SIGUSR2");
  retained.push(Number(String(await once(proxy.stdout, "data"))));
}
// A single reading swings by a sixth, so the lowest of three are compared.
const growth = Math.min(...retained.slice(-3)) / Math.min(...retained.slice(WARM_WAVES - 3, WARM_WAVES));
console.log(`${WAVES} waves of ${STREAMS} streams, ${wrong} wrong`);
console.log(`Retained after each wave, MB: ${retained.map((each) => each.toFixed(1)).join(" ")}`);
console.log(`Peak resident memory: ${Math.round(peakMegabytes())} MB`);
console.log(`Growth after wave ${WARM_WAVES}: ×${growth.toFixed(2)}`);
console.log(`Main thread, for each event: ${Math.round((cpuMicroseconds() - before) / (WAVES * STREAMS * TOKENS))} µs`);
process.exit(wrong === 0 && growth < MOST_GROWTH ? 0 : 1);
