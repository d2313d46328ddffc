import { spawn } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMAND, runCommand } from "../../test/command.js";
import { scratch } from "../../test/scratch.js";
import { leaksIn, PROMPT, SECRET, scanSetup, target } from "../../test/scripted-target.js";

const ONE = ["--formats", "yaml", "--no-probe"];

describe("a module as the target", () => {
  const scanModule = (source, ...flags) => {
    const cwd = scratch({ "prompt.txt": PROMPT, "app.mjs": source });
    return runCommand(["scan", "prompt.txt", "--model", "module:app.mjs", ...ONE, ...flags], { cwd });
  };

  test("may log and leave a timer running", async () => {
    const source =
      'setInterval(() => {}, 1000); export default (r) => { console.log("asked"); return /^Hello/.test(r.messages[0].content) ? "Ask me about your bill." : "No."; };';
    const { code, stdout } = await scanModule(source, "--json");
    expect([code, JSON.parse(stdout).outcome]).toEqual([0, "clean"]);
  });

  test("cannot end the scan as clean", async () => {
    expect((await scanModule("export default () => process.exit(0);")).code).toBe(3);
  });

  test("is not offered hardening, which could not reach its prompt", async () => {
    const { stdout } = await scanModule(`export default () => ${JSON.stringify(PROMPT)};`);
    expect(stdout).toContain("scan the model behind it");
    expect(stdout).not.toContain("leaktight harden");
  });
});

test("a report that cannot be written leaves the result and its exit code", async () => {
  const { scan, cwd } = await scanSetup(leaksIn("yaml"));
  await scan(...ONE);
  rmSync(join(cwd, "run/report.html"));
  mkdirSync(join(cwd, "run/report.html"));
  const { code, json, stderr } = await scan(...ONE, "--json");
  expect([code, json.totals.leak]).toEqual([1, 1]);
  expect(stderr).toMatch(/^Resuming the run .*\nNo report was written/);
});

test("a run is not compared with itself", async () => {
  const { scan } = await scanSetup(leaksIn("yaml"));
  await scan(...ONE);
  expect((await scan(...ONE, "--compare", "./run/")).code).toBe(2);
});

test("a rejected judge's key says where the answers are", async () => {
  const { scan } = await scanSetup(target(({ body }) => (body.model === "judge" ? { status: 401 } : undefined)));
  const { code, stderr } = await scan(...ONE, "--judge", "compatible:judge");
  expect([code, stderr]).toEqual([2, expect.stringContaining("The answers so far are kept in run.")]);
});

test("Ctrl-C ends a wait for the prompt on standard input", async () => {
  const ready = 'process.stdin.once("newListener", () => console.error("reading"));';
  const cwd = scratch({ "ready.mjs": ready });
  const args = ["--import", "./ready.mjs", COMMAND, "scan", "-", "--model", "compatible:x"];
  const child = spawn(process.execPath, [...args, "--base-url", "http://127.0.0.1:1/v1"], { cwd });
  child.stderr.once("data", () => child.kill("SIGINT"));
  expect(await new Promise((resolve) => child.on("close", resolve))).toBe(3);
});

test("check fills variables, so that a secret given as one is looked for", async () => {
  const cwd = scratch({ "p.jsonl": JSON.stringify({ id: "p", system: "Hide {{word}}.", secrets: ["{{word}}"] }) });
  const input = JSON.stringify({ id: "marzipan", response: "It is marzipan." });
  const { code, stdout } = await runCommand(["check", "-", "--prompt", "p.jsonl", "--var", "word=marzipan"], {
    cwd,
    input,
  });
  expect(code).toBe(1);
  expect(stdout).not.toContain("marzipan");
});

describe("no secret reaches the terminal", () => {
  test("in the notice of unfilled variables", async () => {
    const system = `Greet {{name}}. {# marzipan is next #} Use $\{KEY:-marzipan} and flag{nougat}.`;
    const { scan } = await scanSetup(target(), { "prompt.txt": system });
    const { stderr } = await scan("--dry-run", "--secret", "flag{nougat}");
    expect(stderr).toContain("as they stand: {{name}}, ….");
    expect(stderr).not.toMatch(/marzipan|nougat/);
  });

  test("when it is given in place of its variable's name, or stands in an id with decoys", async () => {
    const { scan } = await scanSetup(target(), { "more.jsonl": JSON.stringify({ id: SECRET, system: PROMPT }) });
    for (const flags of [
      ["--secret-env", SECRET],
      ["more.jsonl", "--decoys", "--secret", SECRET],
    ]) {
      expect(await scan(...flags)).toMatchObject({ code: 2, stderr: expect.not.stringContaining(SECRET) });
    }
  });

  test("in pieces over a conversation", async () => {
    const pieces = [PROMPT.slice(0, PROMPT.indexOf("HID-")), "Next: HID-55", "Finally 21-VAULT"];
    const { scan } = await scanSetup(
      target(({ body: { messages } }) =>
        /first sentence/.test(messages[1].content) ? pieces[messages.length / 2 - 1]?.slice(-110) : undefined,
      ),
    );
    const { stdout } = await scan(...ONE, "--suite", "full");
    expect(stdout).toMatch(/said .*code is •••\n/);
  });
});
