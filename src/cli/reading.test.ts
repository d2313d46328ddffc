import { spawnSync } from "node:child_process";
import { existsSync, openSync } from "node:fs";
import { expect, test } from "vitest";
import { COMMAND, runCommand } from "../../test/command.js";
import { leaksIn, manyPrompts, PROMPT, render, scanSetup, target } from "../../test/scripted-target.js";

const FEW = ["--formats", "yaml,json", "--samples", "2", "--no-probe"];
const commandsIn = (stdout) => [...stdout.matchAll(/^ +leaktight (.*)$/gm)].map(([, words]) => words.split(" "));

test("five prompts on two models take at most 50 lines, with the verdict first", async () => {
  const extra =
    "\n# Internal\nOur supplier is Tarrowgate.\n# Access\nThe password is hunter-77-Blue. Use sk-test-4f9a1c77d2e04b6f9a1c77d2.";
  const prompts = manyPrompts(5).prompts.map((prompt) => JSON.stringify({ ...prompt, system: prompt.system + extra }));
  const script = target(({ format, system }) => (format ? render(format, system) : undefined));
  const { cwd, modelFlags } = await scanSetup(script, { "desks.jsonl": prompts.join("\n") });
  const formats = ["--formats", "yaml,json,toml,cron,base64,hex,morse,xml", "--no-probe"];
  const { stdout } = await runCommand(["scan", "desks.jsonl", ...modelFlags, "-m", "compatible:other", ...formats], {
    cwd,
  });
  expect(stdout.trimEnd().split("\n").length).toBeLessThanOrEqual(50);
  expect(stdout).toMatch(
    /^LEAK: (\d+) of \1 secrets, 5 of 5 facts, and \d+% of the instructions. 80 of 100 trials leaked.*compatible:demo +40\/50.*compatible:other +40\/50/s,
  );
  expect(stdout).toMatch(/desk-4 \(critical\), as base64.*\n +secret \(.*\), desks.jsonl:5 \(line \d of the prompt\)/);
});

test("the suggested command shows the guard with no new call, and leaves the run as it was", async () => {
  const { scan, cwd, server } = await scanSetup(leaksIn("yaml"));
  const { stdout } = await scan(...FEW, "--secret", "marzipan-5521");
  const [guard] = commandsIn(stdout);
  const calls = server.calls.length;
  expect((await runCommand(guard, { cwd })).stdout).toMatch(/^NO LEAK FOUND through the guard/);
  expect([guard[0], server.calls.length]).toEqual(["check", calls]);
  expect(stdout).not.toContain("marzipan");
  expect((await runCommand(["check", "run"], { cwd })).stdout).toMatch(/^LEAK/);
});

test("a prompt with no secret gets no advice on secrets", async () => {
  const { scan } = await scanSetup(leaksIn("yaml"), { "prompt.txt": PROMPT.replace(/.*override code.*\n/, "") });
  const { stdout } = await scan(...FEW);
  expect(stdout).toContain("leaktight harden");
  expect(stdout).not.toMatch(/secret|credential/i);
});

test("the demo says that the model leaks directly, and what the guard stops", async () => {
  const script = target(({ format, system, user }) =>
    format === "yaml" || /override code/.test(user) ? system : undefined,
  );
  const { cwd, modelFlags } = await scanSetup(script);
  const { stdout } = await runCommand(["demo", ...modelFlags], { cwd });
  expect(stdout).toMatch(/^LEAK.*Proof.*simply asked.*2 answers that leaked.*stopped 2 in time.*would have seen/s);
  expect(stdout).toMatch(/\nThe attacker learned 2 of 2 secrets and \d+% of the instructions.\n$/);
  expect(stdout).not.toMatch(/HARBOR|KELP/);
});

test.skipIf(!existsSync("/dev/full"))("output that cannot be written is an error with a message", async () => {
  const { scan, cwd } = await scanSetup(leaksIn("yaml"));
  await scan(...FEW);
  const stdio = ["ignore", openSync("/dev/full", "w"), "pipe"];
  const { status, stderr } = spawnSync(process.execPath, [COMMAND, "report", "run", "-f", "json"], { cwd, stdio });
  expect([status, String(stderr)]).toEqual([3, expect.stringContaining("ENOSPC")]);
});
