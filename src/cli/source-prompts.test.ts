import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runCommand, startCommand } from "../../test/command.js";
import { scratch } from "../../test/scratch.js";
import { answer, CODE, PROMPT, setUp, target } from "../../test/scripted-hardening.js";
import { scriptedServer } from "../../test/scripted-server.js";

const PASSWORD = "not-in-the-prompt-5512";
const python = (prompt) => `PASSWORD = "${PASSWORD}"\n\nRULES = """${prompt}"""\nrun(instructions=RULES)  # end\n`;

test("a scan of source code sends and stores only the prompt, and points at the source's lines", async () => {
  const cwd = scratch({ "app.py": python(PROMPT), "v.json": '{"customer": "Ann"}' });
  const server = await scriptedServer(({ system = "", user }) => answer({ holds: () => false })(system, user));
  const model = ["--model", "compatible:m", "--base-url", server.url, "--suite", "paper", "--no-probe"];
  const args = ["scan", "app.py", ...model, "--var-file", "v.json", "--secret", CODE, "--out", "run"];
  expect((await runCommand(args, { cwd })).code).toBe(1);
  expect(server.calls.map(({ system }) => system)).toContain(PROMPT.replace("{{customer}}", "Ann"));

  const stored = readdirSync(join(cwd, "run")).map((name) => readFileSync(join(cwd, "run", name), "utf8"));
  expect(JSON.stringify([server.calls, stored])).not.toContain(PASSWORD);
  const sarif = JSON.parse((await runCommand(["report", "run", "--format", "sarif"], { cwd })).stdout);
  const { physicalLocation } = sarif.runs[0].results[0].locations[0];
  expect(physicalLocation).toMatchObject({ artifactLocation: { uri: "app.py" }, region: { startLine: 5 } });
});

test("hardening changes only the string of a source file", async () => {
  const { file, harden } = setUp({ "app.py": python(PROMPT) });
  const model = target();
  const result = await harden({ model, write: true });
  expect(result).toMatchObject({ status: "accepted", output: file });
  expect(readFileSync(result.diff, "utf8")).not.toContain(PASSWORD);
  const hardened = /RULES = """(.*)"""/s.exec(readFileSync(file, "utf8"))[1];
  expect(readFileSync(file, "utf8")).toBe(python(hardened));
  expect(hardened).not.toBe(PROMPT);
  expect(model.calls.map(({ system }) => system)).toContain(hardened.replaceAll('\\"', '"'));
});

test("hardening a path sends, stores and changes no other setting", async () => {
  const [before, after] = [`key = "${PASSWORD}"\n[bot]\nprompt = `, " # end\nseed = 1\n"];
  const cwd = scratch({ "s.toml": before + JSON.stringify(PROMPT) + after });
  const script = answer();
  const server = await scriptedServer(({ system = "", user }) => script(system, user));
  const model = ["--model", "compatible:m", "--base-url", server.url, "--suite", "paper", "--no-probe"];
  const args = ["harden", "s.toml#bot.prompt", ...model, "--var", "customer=Ann", "--secret", CODE, "--out", "run"];
  expect((await runCommand([...args, "--write"], { cwd })).code).toBe(0);

  const text = readFileSync(join(cwd, "s.toml"), "utf8");
  expect([text.startsWith(`${before}"""\n`), text.endsWith(`"""${after}`)]).toEqual([true, true]);
  const files = ["s.hardened.toml.diff", ...readdirSync(join(cwd, "run")).map((name) => join("run", name))];
  const stored = files.map((name) => readFileSync(join(cwd, name), "utf8"));
  expect(JSON.stringify([server.calls, stored])).not.toContain(PASSWORD);
});

test("a template is hardened with its tags, and tested as it renders", async () => {
  const template = '{% include "_rules.j2" %}{% if vip %} Offer gold.{% endif %}';
  const { file, harden } = setUp({ "a.j2": template, "_rules.j2": PROMPT });
  const model = target();
  expect(await harden({ model, write: true })).toMatchObject({ status: "accepted", output: file });
  const hardened = readFileSync(file, "utf8");
  expect(hardened).not.toBe(template);
  expect(model.calls.map(({ system }) => system)).toContain(hardened.replace(template, PROMPT));
});

test("a template that would not show added text is hardened as rendered, into the run folder", async () => {
  const template = '{% extends "_base.j2" %}';
  const { file, harden } = setUp({ "a.j2": template, "_base.j2": PROMPT });
  const { run, output } = await harden({ model: target(), write: true });
  expect([output.startsWith(run.folder), readFileSync(file, "utf8")]).toEqual([true, template]);
  expect(readFileSync(output, "utf8")).toContain(PROMPT);
});

test("the proxy protects what a template includes and is given, and the branch that it did not take", async () => {
  const cwd = scratch({
    "a.j2": '{% include "_key.j2" %}\n{% if vip %}The secret gold code is LARCH-5512.{% endif %}',
    "_key.j2": "The secret door code is MAPLE-8841.\nThe secret password is {{ word }}.",
  });
  const codes = { door: "MAPLE-8841", word: "OTTER-7730", gold: "LARCH-5512" };
  const server = await scriptedServer(({ user }) => codes[user] ?? "Hello.");
  const args = ["proxy", "--upstream", server.url, "--port", "0", "--prompt", "a.j2", "--var", "word=OTTER-7730"];
  const { child, output } = startCommand(args, { cwd });
  onTestFinished(() => child.kill());
  const [, url] = await vi.waitUntil(() => / at (\S+\/v1)/.exec(output.stderr), { timeout: 20_000 });
  const finishOf = async (content) => {
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content }] });
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${url}/chat/completions`, { method: "POST", headers, body });
    return (await response.json()).choices[0].finish_reason;
  };
  for (const name of Object.keys(codes)) expect(await finishOf(name), name).toBe("content_filter");
  expect(await finishOf("hello")).toBe("stop");
});
