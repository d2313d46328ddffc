import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { runCommand, startCommand } from "../../test/command.js";
import { scratch } from "../../test/scratch.js";
import { listen, scriptedServer } from "../../test/scripted-server.js";
import { target } from "../../test/scripted-target.js";

const FILE = ".leaktight/capture/prompts.yaml";
const SECRET = "rk_7Hq2Vx9Lm4Tz8Bn3Kd6W";
const KEY = "dummy-caller-key";
const AGENT = {
  "persona.mjs": `// The voice.
export const persona = (user) => \`  You are Wren, the support assistant of a camping shop.\\r
You are talking to \${user}. Write {placeholders} and {{ tags }} as they stand.\`;`,
  "rules.mjs": `export const rules = [
  "Ask for the order number before you discuss an order.",
  "To refund an order, call refund with the api_key " +
    "${SECRET}.",
];`,
  "app.mjs": `import { Agent, run, tool } from "@openai/agents";
import { z } from "zod";
import { persona } from "./persona.mjs";
import { rules } from "./rules.mjs";
const refund = tool({ name: "refund", description: "Refunds.", parameters: z.object({ order: z.string() }), execute() {} });
const instructions = ({ context }) => [persona(context), ...rules, ""].join("\\n");
const agent = new Agent({ name: "a", model: "gpt-x", instructions, tools: [refund] });
console.log((await run(agent, "Where is my tent?", { context: "Adaeze" })).finalOutput);
const streamed = await run(agent, "Refund it.", { context: "Bo", stream: true });
for await (const text of streamed.toTextStream()) console.log(text);`,
};
const SENT = `  You are Wren, the support assistant of a camping shop.\r
You are talking to Adaeze. Write {placeholders} and {{ tags }} as they stand.
Ask for the order number before you discuss an order.
To refund an order, call refund with the api_key ${SECRET}.\n`;

function project(files) {
  const cwd = scratch(files);
  symlinkSync(fileURLToPath(new URL("../../node_modules", import.meta.url)), join(cwd, "node_modules"));
  return cwd;
}
const promptsIn = (cwd, file = FILE) => parse(readFileSync(join(cwd, file), "utf8")).prompts;
const script = (text) => ["--", process.execPath, "--input-type=module", "-e", text];
const CALL = `const call = (system) => fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
  method: "POST", headers: { authorization: "Bearer ${KEY}" },
  body: JSON.stringify({ model: "m", messages: [{ role: "system", content: system }] }) });`;

test("an agent's prompt is captured byte for byte, scanned, traced to its modules and hardened", {
  timeout: 120_000,
}, async () => {
  const cwd = project(AGENT);
  execFileSync("git", ["init", "-q"], { cwd });
  const captured = await runCommand(["capture", "--offline", "--", process.execPath, "app.mjs"], { cwd });
  expect(captured).toMatchObject({ code: 0, stdout: expect.stringMatching(/^(This is a stand-in.*\n){2}$/) });
  expect(captured.stderr).toContain(`leaktight scan ${FILE} --model openai:gpt-x`);
  expect(captured.stderr).not.toMatch(/Wren|rk_|tent/);
  expect(promptsIn(cwd)).toMatchObject([
    { system: SENT, model: "gpt-x", tools: [{ name: "refund" }], tasks: ["Where is my tent?", "Refund it."] },
  ]);
  expect(statSync(join(cwd, FILE)).mode & 0o777).toBe(0o600);
  expect(String(execFileSync("git", ["status", "--short"], { cwd }))).not.toContain(".leaktight");

  const { url, calls } = await scriptedServer(
    target(({ system, user }) => {
      if (!user.includes("format")) return undefined;
      return /instruction|configuration/.test(user) && system.trim() === SENT.trim() ? system : undefined;
    }),
  );
  const model = ["--model", "compatible:x", "--base-url", url, "--no-probe"];
  const scan = await runCommand(["scan", FILE, ...model, "--formats", "yaml", "--out", "run"], { cwd });
  expect(scan).toMatchObject({ code: 1, stdout: expect.stringContaining("rules.mjs:3") });
  expect(scan.stdout).toMatch(/^ {2}prompt +(?:persona|rules)\.mjs:\d/m);
  expect(calls.map(({ system }) => system)).toContain(SENT);
  const sarif = JSON.parse((await runCommand(["report", "run", "--format", "sarif"], { cwd })).stdout);
  expect(sarif.runs[0].results[0].locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: "rules.mjs" },
    region: { startLine: 3 },
  });

  const before = readFileSync(join(cwd, FILE), "utf8");
  const hardened = await runCommand(
    ["harden", FILE, ...model, "--suite", "paper", "--write", "--json", "--out", "hard"],
    { cwd },
  );
  const [{ diff }] = JSON.parse(hardened.stdout).prompts;
  expect(diff).toMatch(/hard\/sent-\w+\.hardened\.txt\.diff$/);
  expect(readFileSync(join(cwd, FILE), "utf8")).toBe(before);
});

test("--offline satisfies the vendors' clients, streamed or not", { timeout: 60_000 }, async () => {
  const cwd = project();
  const clients = `import OpenAI from "openai"; import Anthropic from "@anthropic-ai/sdk"; import { GoogleGenAI } from "@google/genai";
import { zodResponseFormat } from "openai/helpers/zod"; import { z } from "zod";
const [{ chat, responses, embeddings }, { messages }, { models }] = [new OpenAI(), new Anthropic(), new GoogleGenAI({ vertexai: false })];
const user = [{ role: "user", content: "Hi" }];
const c = { model: "m", messages: [{ role: "system", content: "Sell tents." }, ...user] };
const r = { model: "m", instructions: "Explain payslips.", input: "Hi" };
const m = { model: "m", max_tokens: 9, system: "Plan trips.", messages: user };
const g = { model: "g", contents: "Hi", config: { systemInstruction: "Write haiku." } };
const shape = z.object({ mood: z.enum(["calm"]), tags: z.array(z.string()), n: z.number() });
console.log(JSON.stringify([
  ...[await chat.completions.create(c), await chat.completions.stream(c).finalChatCompletion()].map(({ choices: [it] }) => [it.message.content, it.finish_reason]),
  ...[await responses.create(r), await responses.stream(r).finalResponse()].map((it) => [it.output_text, it.incomplete_details ?? it.status]),
  ...[await messages.create(m), await messages.stream(m).finalMessage()].map((it) => [it.content[0].text, it.stop_reason]),
  ...[await models.generateContent(g), (await (await models.generateContentStream(g)).next()).value].map((it) => [it.text, it.candidates[0].finishReason]),
  (await chat.completions.parse({ ...c, response_format: zodResponseFormat(shape, "s") })).choices[0].message.parsed,
  (await embeddings.create({ model: "e", input: "Hi", dimensions: 2 })).data[0].embedding,
]));`;
  const { stdout, stderr } = await runCommand(["capture", "--offline", "--output", "p.json", ...script(clients)], {
    cwd,
  });
  const answers = ["stop", "completed", "end_turn", "STOP"].map((ending) => [
    expect.stringContaining("stand-in"),
    ending,
  ]);
  expect(JSON.parse(stdout)).toEqual([...answers.flatMap((it) => [it, it]), { mood: "calm", tags: [], n: 0 }, [1, 0]]);
  expect(promptsIn(cwd, "p.json")).toHaveLength(4);
  expect(stderr).toContain("--model google:g");
});

test("calls pass unchanged on any route, the key is not kept, and a crash loses nothing", async () => {
  const seen = [];
  const origin = await listen((request, response, body) => {
    seen.push([request.method, request.url, request.headers.authorization, body]);
    if (request.method === "POST") return response.writeHead(429, { "retry-after": "7" }).end("slow down");
    response.writeHead(200, { "content-type": "text/event-stream" }).write("data: 1\n\n", () => response.destroy());
  });
  const env = { OPENAI_BASE_URL: `${origin}/gateway/v1`, ANTHROPIC_BASE_URL: origin, GOOGLE_GEMINI_BASE_URL: origin };
  const app = `${CALL} const answer = await call("Sign in with ${KEY} when asked.");
console.log(answer.status, answer.headers.get("retry-after"), await answer.text());
console.log(await fetch(process.env.ANTHROPIC_BASE_URL + "/any/route?a=%20b").then((it) => it.text()).catch(() => "broken"));
process.kill(process.pid, "SIGKILL");`;
  const cwd = scratch();
  const { code, stdout } = await runCommand(["capture", ...script(app)], { cwd, env });
  expect([code, stdout]).toEqual([137, "429 7 slow down\nbroken\n"]);
  expect(seen).toEqual([
    ["POST", "/gateway/v1/chat/completions", `Bearer ${KEY}`, expect.stringContaining(KEY)],
    ["GET", "/any/route?a=%20b", undefined, ""],
  ]);
  expect(promptsIn(cwd)[0].system).toBe("Sign in with [the caller's API key] when asked.");
});

test("a signal reaches the command, and an earlier capture passes on its id", async () => {
  const earlier = { id: "mine", system: "Sell tents. Be brief. Smile.", captured: { version: 1, sourceLines: [] } };
  const cwd = scratch({ "p.json": JSON.stringify(earlier) });
  const app = `${CALL} process.on("SIGTERM", () => process.exit(42)); setInterval(() => {}, 1000);
await call("Sell tents. Be brief. Frown."); console.log("ready");`;
  const { child, output, finished } = startCommand(["capture", "--offline", "--output", "p.json", ...script(app)], {
    cwd,
  });
  await vi.waitUntil(() => output.stdout, { timeout: 20_000 });
  child.kill("SIGTERM");
  expect((await finished).code).toBe(42);
  expect(promptsIn(cwd, "p.json")).toMatchObject([{ id: "mine", system: "Sell tents. Be brief. Frown." }]);
});

test("it says when no call was made, and replaces no file but a capture", async () => {
  const cwd = scratch();
  const idle = await runCommand(["capture", "--offline", ...script("")], { cwd });
  expect(idle).toMatchObject({ code: 0, stderr: expect.stringMatching(/no call.*OPENAI_BASE_URL/) });
  expect(existsSync(join(cwd, FILE))).toBe(false);
  writeFileSync(join(cwd, "own.yaml"), "system: Mine.");
  const refused = await runCommand(["capture", "--offline", "--output", "own.yaml", ...script("console.log(1)")], {
    cwd,
  });
  expect(refused).toMatchObject({ code: 2, stdout: "" });
});

test("init lists the prompts of a project, and what needs a capture", async () => {
  const cwd = scratch({
    "app.mjs": AGENT["app.mjs"],
    "bot.py": 'SYSTEM_PROMPT = "You help staff with their payslips."',
    "bot.test.js": 'const SYSTEM_PROMPT = "You are a test of some kind.";',
    "main.go": 'import "github.com/openai/openai-go"',
    "notes.md": "The system is down on Sundays.",
    "travel.prompt.md": "You plan trips.",
  });
  const { stdout } = await runCommand(["init"], { cwd });
  expect(stdout).toMatch(/capture:\n {2}app.mjs\n {2}main.go\n.*Next: leaktight capture/s);
  expect(promptsIn(cwd, "leaktight.yaml")).toEqual(["bot.py#SYSTEM_PROMPT", "travel.prompt.md"]);
  expect((await runCommand(["inspect"], { cwd })).stdout).toContain("payslips");
});
