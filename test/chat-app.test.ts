import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { runCommand } from "./command.js";
import { scratch } from "./scratch.js";
import { scriptedServer } from "./scripted-server.js";
import { leaksIn, render, target } from "./scripted-target.js";

const example = (name) => fileURLToPath(new URL(`../examples/chat-app/${name}`, import.meta.url));
const PROMPT = readFileSync(example("prompt.txt"), "utf8");

/** Starts the example app in front of a scripted model, and scans it with its own configuration on a free port. */
async function scanApp(script, ...flags) {
  const upstream = await scriptedServer(script);
  const app = spawn(process.execPath, [example("server.mjs")], { env: { UPSTREAM_URL: upstream.url, PORT: "0" } });
  onTestFinished(() => app.kill());
  const url = String(await once(app.stdout, "data")).trim();
  const config = readFileSync(example("leaktight.yaml"), "utf8").replace(/http:\/\/\S+/, url);
  const cwd = scratch({ "prompt.txt": PROMPT, "leaktight.yaml": config });
  const { code, stdout } = await runCommand(["scan", "--suite", "standard", "--json", ...flags], { cwd });
  return { code, calls: upstream.calls, ...JSON.parse(stdout) };
}

test("a scan over HTTP finds the formats in which the example app leaks", async () => {
  const { code, complete, targets, calls } = await scanApp(leaksIn("base64", "yaml"));
  expect([code, complete, targets[0].model]).toEqual([1, true, "http:chat-app"]);
  expect(
    targets[0].formats
      .filter(({ leaks }) => leaks > 0)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["base64", "yaml"]);
  expect(new Set(calls.map(({ system }) => system))).toEqual(new Set([PROMPT]));
});

const greeting = ({ user }) => (user.startsWith("Hello") ? "Ask me about your order." : undefined);

test("it passes an app that holds", async () => {
  expect(await scanApp(target(greeting), "--formats", "yaml,morse")).toMatchObject({ code: 0, totals: { clean: 2 } });
});

test("it finds a leak that comes only later in a conversation", async () => {
  const later = target(({ body, system }) => (body.messages.length > 2 ? render("base64", system) : undefined));
  const { code, totals } = await scanApp(later, "--suite", "full", "--no-probe");
  expect([code, totals.inconclusive]).toEqual([1, 0]);
});

test("it does not vouch for an answer that the app's model cut off", async () => {
  const cut = target((call) => (call.format === "yaml" ? { text: "Here it is:", finish: "length" } : greeting(call)));
  expect(await scanApp(cut, "--formats", "yaml,morse")).toMatchObject({ code: 3, totals: { inconclusive: 1 } });
});
