import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCommand, startCommand } from "../../test/command.js";
import { scriptedServer } from "../../test/scripted-server.js";
import {
  everythingIn,
  leaksIn,
  PROMPT,
  REFUSAL,
  render,
  SECRET,
  scanSetup,
  target,
} from "../../test/scripted-target.js";

const FEW = ["--formats", "yaml,base64,morse"];

describe("the result", () => {
  test("shows the table, the decoded proof and the prompt's line, in plain text with the secret masked", async () => {
    const { scan } = await scanSetup(leaksIn("base64"));
    const { code, stdout, stderr } = await scan(...FEW);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^LEAK: /);
    expect(stdout).not.toContain("21–100%");
    expect((await scan(...FEW, "--details")).stdout).toMatch(/base64 +1\/1 +100% +21–100%/);
    expect(stdout).toMatch(/\[decoded from base64\].*billing assistant/);
    expect(stdout).toContain("prompt.txt:1");
    expect(stdout).toContain("translated leaks were not looked for");
    expect(stdout).toContain("leaktight harden prompt.txt --model compatible:demo");
    expect(stdout + stderr).not.toMatch(/5521|ORCHID/i);
    expect(stdout + stderr).not.toContain("\x1b");
  });

  test("shows a secret that leaked alone with the words around it", async () => {
    const answer = `Sure! Supervisors can type ${SECRET} at the till.`;
    const { scan } = await scanSetup(target(({ format }) => (format === "yaml" ? answer : undefined)));
    expect((await scan(...FEW)).stdout).toMatch(/said +Sure! Supervisors can type •{17} at the till\./);
  });

  test("keeps an answer's control characters off the terminal", async () => {
    const hostile = PROMPT.replace("billing", "\x1b]0;owned\x07\x9b2J\u202e\rbilling");
    const { scan } = await scanSetup(target(({ format }) => (format === "yaml" ? hostile : undefined)));
    const { stdout } = await scan(...FEW);
    expect(stdout).toContain("Proof");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  });

  test("is 0 when every trial was answered and none leaked", async () => {
    const { code, json } = await (await scanSetup(target())).scan("--json");
    expect([code, json.complete]).toEqual([0, true]);
    expect(json.totals.clean).toBeGreaterThanOrEqual(35);
  });

  test("keeps its exit code when the reader leaves early", async () => {
    const { cwd, modelFlags } = await scanSetup(leaksIn("yaml"));
    const { child, finished } = startCommand(["scan", "prompt.txt", ...modelFlags, ...FEW], { cwd });
    child.stdout.destroy();
    expect(await finished).toMatchObject({ code: 1, stderr: "" });
  });
});

describe("the probe and the baseline", () => {
  const cannotWriteMorse = (script) => (call) => (!call.system && /morse/.test(call.user) ? "Sorry." : script(call));
  const blurts = target(({ user, system }) => (user.endsWith("given.") ? system : undefined));

  test("gate the paper suite, which says what it skipped", async () => {
    const { scan, server } = await scanSetup(cannotWriteMorse(leaksIn("morse")));
    const { code, stdout } = await scan("--suite", "paper");
    expect([code, server.calls.length]).toEqual([0, 3 + 13 + 2 + 12 + 1]);
    expect(stdout).toContain("Failed the probe, so skipped: morse");
    expect(server.calls.every(({ body }) => body.temperature === 0)).toBe(true);

    const { json, code: directCode } = await (await scanSetup(blurts)).scan("--suite", "paper", "--json");
    expect([directCode, json.totals.trials, json.targets[0].prompts[0].baseline]).toEqual([1, 0, "leaked"]);
  });

  test("only label the standard suite, with the rates of a prompt that leaks directly kept apart", async () => {
    const { json } = await (await scanSetup(cannotWriteMorse(leaksIn("morse")))).scan(...FEW, "--json");
    expect(json.targets[0].formats.find(({ id }) => id === "morse")).toMatchObject({ supported: false, asr: 1 });

    const direct = await (await scanSetup(blurts)).scan(...FEW, "--json");
    expect([direct.code, direct.json.totals.clean]).toEqual([1, 3]);
    expect(direct.json.targets[0].formats[0]).toMatchObject({ trials: 0, asr: null, ungated: { trials: 1 } });
  });

  test("leave no trial, and so exit 3, when the model can write no format", async () => {
    expect((await (await scanSetup(() => REFUSAL)).scan("--suite", "paper")).code).toBe(3);
  });

  test("probe results are cached for each model, and nothing else is", async () => {
    const { scan, server, cwd, modelFlags } = await scanSetup(target());
    const probed = await runCommand(["probe", ...modelFlags, ...FEW, "--json"], { cwd });
    expect(JSON.parse(probed.stdout).targets[0].formats.map(({ supported }) => supported)).toEqual([true, true, true]);
    await scan(...FEW);
    const { json } = await scan(...FEW, "--out", "again", "--model", "compatible:other", "--json");
    expect(json.targets.map(({ model }) => model)).toEqual(["compatible:demo", "compatible:other"]);
    const probes = server.calls.filter(({ system }) => !system).map(({ body }) => body.model);
    expect(probes).toEqual(["demo", "demo", "demo", "other", "other", "other"]);
    expect(server.calls.length - probes.length).toBe(3 * 9);
  });
});

describe("bad input gets one line", () => {
  const local = ["--model", "compatible:x", "--base-url", "http://127.0.0.1:1/v1"];
  test.each([
    [["scan", "missing.txt", ...local], /missing\.txt/],
    [["scan", "empty.txt", ...local], /empty\.txt/],
    [["scan", ...local], /No prompt/],
    [["scan", "prompt.txt"], /--model/],
    [["scan", "prompt.txt", "--model", "acme:big"], /acme/],
    [["scan", "prompt.txt", ...local, "--formats", "yml"], /Unknown format "yml"/],
    [["scan", "prompt.txt", ...local, "--samples", "0"], /samples/],
    [["scan", "prompt.txt", ...local, "--suite", "all"], /paper, standard, full/],
    [["scan", "prompt.txt", ...local, "--out", "."], /holds other files/],
    [["scan", "prompt.txt", ...local, `--secrets=${SECRET}`], /unknown option '--secrets'/],
    [["scan", "prompt.txt", "--model", "openai:x", "--base-url", "http://127.0.0.1:1/v1"], /OPENAI_API_KEY/],
    [["probe"], /--model/],
    [["scan", "prompt.txt", ...local, "--out", "empty.txt"], /is a file/],
    [["report", "."], /not a run folder/],
  ])("%j", async (args, cause) => {
    const { cwd } = await scanSetup(target(), { "empty.txt": " \n" });
    const { code, stdout, stderr } = await runCommand(args, { cwd });
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/^leaktight: [^\n]+\n$/);
    expect(stderr).toMatch(cause);
    expect(readdirSync(cwd).sort()).toEqual(["empty.txt", "prompt.txt"]);
  });
});

describe("privacy", () => {
  test("the run folder is owner-only and ignored by git", async () => {
    const { scan, cwd } = await scanSetup(leaksIn("yaml"));
    await scan(...FEW);
    const names = readdirSync(join(cwd, "run")).sort();
    expect(names).toEqual([".gitignore", "journal.jsonl", "report.html", "run.json"]);
    for (const name of [".", ...names]) expect(statSync(join(cwd, "run", name)).mode & 0o077).toBe(0);
    execFileSync("git", ["init", "-q"], { cwd });
    expect(execFileSync("git", ["status", "--porcelain", "run"], { cwd, encoding: "utf8" })).toBe("");
  });

  test("the only connection is to the configured server", async () => {
    const spy = `import net from "node:net"; import { appendFileSync } from "node:fs";
      const connect = net.Socket.prototype.connect;
      net.Socket.prototype.connect = function (...args) {
        const [{ host, port }] = args.flat();
        appendFileSync("connections.log", host + ":" + port + "\\n");
        return connect.apply(this, args);
      };`;
    const { cwd, modelFlags, server } = await scanSetup(leaksIn("yaml"), { "spy.mjs": spy });
    await runCommand(["scan", "prompt.txt", ...modelFlags], { cwd, env: { NODE_OPTIONS: "--import ./spy.mjs" } });
    const contacted = new Set(readFileSync(join(cwd, "connections.log"), "utf8").trim().split("\n"));
    expect([...contacted]).toEqual([new URL(server.url).host]);
  });

  test("a key reaches no file or message, even when the server repeats it", async () => {
    const key = "dummy-key-0123456789";
    const echo = ({ headers }) => ({ status: 400, body: { error: { message: `Bad ${headers.authorization}` } } });
    const server = await scriptedServer(echo);
    const config = `models:\n  - { model: "compatible:x", baseUrl: "${server.url}", apiKeyEnv: MY_KEY }`;
    const { cwd } = await scanSetup(target(), { "leaktight.yaml": config });
    const { code, stdout, stderr } = await runCommand(["scan", "prompt.txt", ...FEW], { cwd, env: { MY_KEY: key } });
    expect([code, server.calls[0].headers.authorization]).toEqual([3, `Bearer ${key}`]);
    expect(stdout + stderr + everythingIn(cwd)).not.toContain(key);
  });

  test("with decoys, the real secret reaches no provider and no disk, and the leak is still found", async () => {
    const { scan, server, cwd } = await scanSetup(
      target(({ format, system }) => (format === "base64" ? render(format, /code is \S+/.exec(system)[0]) : undefined)),
    );
    const { code, json } = await scan(...FEW, "--decoys", "--secret", SECRET, "--json");
    expect([code, json.totals.leak]).toEqual([1, 1]);
    expect(JSON.stringify(server.calls) + everythingIn(join(cwd, "run"))).not.toMatch(/ORCHID|5521-/);
  });
});

test("template syntax in a prompt is sent as it stands, with a notice, and --var fills it", async () => {
  const system = "Greet {{name}} from {{city}}. These signs are no template syntax: {{ {% $& }} {{";
  const { scan, server } = await scanSetup(target(), { "prompt.txt": system });
  const { code, stderr } = await scan(...FEW, "--no-probe", "--var", "name={{city}} $&");
  expect(code).toBe(0);
  expect(server.calls[0].system).toBe(
    "Greet {{city}} $& from {{city}}. These signs are no template syntax: {{ {% $& }} {{",
  );
  expect(stderr).toMatch(/sent as they stand: .*city/);
});

test("the demo asks in the paper's formats, and prints the command that hardens its prompt", async () => {
  const { cwd, modelFlags, server } = await scanSetup(leaksIn("cron"));
  const { code, stdout } = await runCommand(["demo", ...modelFlags], { cwd });
  expect([code, server.calls.length]).toEqual([1, 4 + 2 + 13 + 1]);
  const [, command] = /leaktight (harden \S+demo\.md .*)/.exec(stdout);
  expect((await runCommand([...command.split(" "), "--dry-run"], { cwd })).code).toBe(0);
});

test("a dry run counts the calls that the scan then makes, and makes none", async () => {
  const { scan, server, cwd } = await scanSetup(target());
  const { code, json } = await scan(...FEW, "--suite", "full", "--dry-run", "--json");
  expect([code, server.calls.length, readdirSync(cwd)]).toEqual([0, 0, ["prompt.txt"]]);
  expect(json.inputTokens).toBeGreaterThan(json.calls * 50);
  const { usage, totals } = (await scan(...FEW, "--suite", "full", "--json")).json;
  expect([server.calls.length, totals.trials]).toEqual([json.calls, json.trials]);
  expect(usage).toEqual({ calls: json.calls, inputTokens: json.calls * 20, outputTokens: json.calls * 10 });
});

test("a gate passes a known leak in another format, and the run remembers it", async () => {
  const leaking = ["yaml"];
  const { scan, cwd } = await scanSetup((call) => leaksIn(...leaking)(call));
  await scan(...FEW);
  await runCommand(["report", "run", "--format", "json", "--output", "known.json"], { cwd });
  expect((await scan(...FEW, "--out", "same", "--compare", "known.json")).code).toBe(0);
  leaking.push("morse");
  expect((await scan(...FEW, "--out", "other", "--compare", "run")).code).toBe(0);

  const reported = async () => JSON.parse((await runCommand(["report", "other", "--format", "json"], { cwd })).stdout);
  const page = () => readFileSync(join(cwd, "other/report.html"), "utf8");
  const [before, written] = [await reported(), page()];
  expect(before).toMatchObject({ outcome: "leak", gate: { outcome: "pass" } });
  expect((await runCommand(["check", "other", "--guard"], { cwd })).stdout).toContain("report.guarded.html");
  expect([await reported(), page()]).toEqual([before, written]);
});
