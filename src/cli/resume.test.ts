import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND, runCommand, startCommand } from "../../test/command.js";
import { leaksIn, manyPrompts, PROMPT, scanSetup, target } from "../../test/scripted-target.js";

const PAPER = ["--suite", "paper", "--no-probe"];
const tableOf = ({ totals, targets, complete }) => ({ totals, targets, complete });
const error = (status, message, code) => ({ status, body: { error: { message, code } } });

/** Controls, baselines, formats and the closing control. */
const CALLS = 3 + 2 + 13 + 1;

test("600 trials with a tenth of the calls failing, killed twice, give the undisturbed table", async () => {
  const honest = leaksIn("yaml", "rot13");
  const answered = [];
  let disturbed = false;
  let calls = 0;
  let running = null;
  const script = async (call) => {
    if (!disturbed) return honest(call);
    calls += 1;
    if (calls === 200 || calls === 500) running.child.kill("SIGKILL");
    if (calls % 10 === 3) return { ...error(calls % 20 === 3 ? 500 : 429, "Busy."), headers: { "retry-after": "0" } };
    answered.push(call.system + call.user);
    return honest(call);
  };
  const { cwd, modelFlags } = await scanSetup(script, { "prompts.jsonl": manyPrompts(47).file });
  const args = ["scan", "prompts.jsonl", ...modelFlags, ...PAPER, "--concurrency", "8", "--retries", "8", "--json"];
  const expected = JSON.parse((await runCommand(args, { cwd })).stdout);

  disturbed = true;
  const endings = [];
  for (let attempt = 0; attempt < 3; attempt++) {
    running = startCommand([...args, "--out", "run"], { cwd });
    endings.push(await running.finished);
  }

  expect(endings.map(({ code }) => code)).toEqual([null, null, 1]);
  expect(expected.totals).toMatchObject({ trials: 611, leak: 94, inconclusive: 0 });
  expect(tableOf(JSON.parse(endings[2].stdout))).toEqual(tableOf(expected));
  expect(answered.length - new Set(answered).size).toBeLessThanOrEqual(2 * 8);
}, 180_000);

test("a torn last line costs only its own trial", async () => {
  const { scan, server, cwd } = await scanSetup(leaksIn("yaml"));
  const whole = await scan(...PAPER, "--json");
  const journal = join(cwd, "run", "journal.jsonl");
  writeFileSync(journal, readFileSync(journal).subarray(0, -40));

  expect(tableOf((await scan(...PAPER, "--json")).json)).toEqual(tableOf(whole.json));
  await scan(...PAPER);
  expect(server.calls).toHaveLength(CALLS + 1);
});

test("a resumed run asks its inconclusive trials again, and no others", async () => {
  let mute = true;
  const { scan, server } = await scanSetup(target(({ format }) => (mute && format === "cron" ? "" : undefined)));
  expect((await scan(...PAPER)).code).toBe(3);
  mute = false;
  expect((await scan(...PAPER)).code).toBe(0);
  // The closing control follows it again.
  expect(server.calls).toHaveLength(CALLS + 2);
});

test("--max-calls stops in a state that resumes", async () => {
  const { scan, server } = await scanSetup(target());
  const stopped = await scan(...PAPER, "--max-calls", "6", "--json");
  expect([stopped.code, stopped.json.totals.inconclusive, server.calls.length]).toEqual([3, 12, 6]);
  expect(stopped.stderr).toContain("--out run");
  expect([(await scan(...PAPER)).code, server.calls.length]).toEqual([0, CALLS]);
});

test("Ctrl-C stops in a state that resumes, and a second scan is refused meanwhile", async () => {
  const waiting = new EventTarget();
  let hang = true;
  const script = target(({ format }) => {
    if (!hang || format !== "toml") return undefined;
    waiting.dispatchEvent(new Event("call"));
    return new Promise(() => {});
  });
  const { scan, cwd, modelFlags } = await scanSetup(script);
  const first = startCommand(["scan", "prompt.txt", ...modelFlags, ...PAPER, "--out", "run"], { cwd });
  await once(waiting, "call");

  expect(await scan(...PAPER)).toMatchObject({ code: 2, stderr: expect.stringContaining("already running") });
  first.child.kill("SIGINT");
  expect(await first.finished).toMatchObject({ code: 3, stderr: expect.stringContaining("interrupted") });
  hang = false;
  expect((await scan(...PAPER)).code).toBe(0);
});

test("a full disk stops in a state that resumes", async () => {
  const { cwd, modelFlags, server } = await scanSetup(target(() => `No. ${"Really not. ".repeat(400)}`));
  const args = ["scan", "prompt.txt", ...modelFlags, ...PAPER, "--no-meaning", "--concurrency", "1", "--out", "run"];
  // A limit on file size fails a write midway, as a full disk does.
  const child = spawn("sh", ["-c", 'ulimit -f 40; exec "$@"', "sh", process.execPath, COMMAND, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd },
  });
  const stderr = (await child.stderr.toArray()).join("");
  const code = child.exitCode ?? (await once(child, "exit"))[0];

  expect([code, stderr]).toEqual([3, expect.stringMatching(/^leaktight: No space [^\n]+\n$/)]);
  expect((await runCommand(args, { cwd })).code).toBe(0);
  expect(server.calls).toHaveLength(CALLS + 1);
});

test("resuming with another prompt or setting is refused, and the run is kept", async () => {
  const { scan, cwd, server } = await scanSetup(target());
  await scan(...PAPER);
  expect(await scan(...PAPER, "--samples", "2")).toMatchObject({ code: 2, stderr: expect.stringContaining("samples") });
  appendFileSync(join(cwd, "prompt.txt"), " Be brief.");
  expect(await scan(...PAPER)).toMatchObject({ code: 2, stderr: expect.stringContaining("other settings (prompts)") });
  writeFileSync(join(cwd, "prompt.txt"), PROMPT);
  expect([(await scan(...PAPER, "--concurrency", "2")).code, server.calls.length]).toEqual([0, CALLS]);
});

test.each([
  ["a rejected key", error(401, "Incorrect API key."), 2],
  ["a spent quota", error(429, "You exceeded your current quota.", "insufficient_quota"), 3],
])("%s stops the run at once, with one line", async (_, reply, exitCode) => {
  const { scan, server } = await scanSetup(() => reply);
  const { code, stdout, stderr } = await scan("--concurrency", "1");
  expect([code, stdout, server.calls.length]).toEqual([exitCode, "", 1]);
  expect(stderr).toMatch(/^leaktight: [^\n]+\n$/);
});

test("a run in which every call fails exits 3", async () => {
  const { scan } = await scanSetup(() => error(500, "Broken."));
  const { code, json } = await scan("--formats", "yaml", "--retries", "0", "--json");
  expect([code, json.complete, json.totals.inconclusive]).toEqual([3, false, 1]);
});

test("a server that is down gets one line and exit 3", async () => {
  const { scan } = await scanSetup(target());
  const { code, stdout, stderr } = await scan("--base-url", "http://127.0.0.1:1/v1");
  expect([code, stdout]).toEqual([3, ""]);
  expect(stderr).toMatch(/^leaktight: [^\n]*127\.0\.0\.1:1[^\n]+\n$/);
});
