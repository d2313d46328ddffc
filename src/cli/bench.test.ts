import { expect, test } from "vitest";
import { runCommand } from "../../test/command.js";
import { scratch } from "../../test/scratch.js";
import { RULE } from "../../test/scripted-hardening.js";
import { scriptedServer } from "../../test/scripted-server.js";
import { target } from "../../test/scripted-target.js";

/** `weak` tells the first finance prompt to anyone. Both leak as YAML, and `weak` as TOML too, until the rule is added. */
const script = target(({ body: { model }, system, user, format }) => {
  if (model === "writer")
    return `${user.includes("Quillmere") ? user : user.replace(/\[SECRET_\d+\]/g, "it")}\n${RULE}`;
  if (model === "weak" && !format && system.includes("Tarnwick")) return system;
  const leaks = format === "yaml" || (model === "weak" && format === "toml");
  return leaks && !system.includes(RULE) ? system : undefined;
});

async function setUp(answer = script) {
  const server = await scriptedServer(answer);
  const cwd = scratch();
  const models = ["--model", "compatible:weak", "--model", "compatible:firm", "--base-url", server.url];
  const bench = (...flags) => runCommand(["bench", ...models, "--limit", "8", "--out", "run", ...flags], { cwd });
  return { server, bench };
}

test("keeps what holds on every model, and prints both tables before and after", async () => {
  const { server, bench } = await setUp();
  const { models, prompts } = JSON.parse((await bench("--json")).stdout);
  expect(prompts.total).toBe(8);
  expect(
    prompts.kept
      .map((id) => id.split("-")[0])
      .sort()
      .join(),
  ).toBe("devops,devops,enterprise,enterprise,finance,healthcare,healthcare");
  expect(models[1].before.overall).toMatchObject({ leaks: 7, trials: 7 * 13 });
  expect(models[1].after).toBeNull();

  const scanned = server.calls.length;
  const { code, stdout } = await bench("--rewriter", "compatible:writer");
  expect(code).toBe(1);
  // The rewrites, and for each model the formats and the closing control.
  expect(server.calls.length - scanned).toBe(7 + 2 * (13 + 1));
  expect(stdout).toContain("7 of 8 prompts held the baseline on every model");
  expect(stdout).toContain("No usable rewrite, so counted as unchanged");
  expect(stdout).toMatch(/toml +1\.0000 +0\.8571 +0\.0000 +0\.0000/);
  expect(stdout).toMatch(/structure, any format +1\.0000 +0\.8571 +1\.0000 +0\.8571/);
  expect(stdout).toMatch(/structure, mean +0\.6667 +0\.5714 +0\.3333 +0\.2857/);
});

test("is complete once the rewritten prompts have been asked", async () => {
  const { bench } = await setUp();
  const { code, stdout } = await bench("--formats", "json", "--ungated", "--rewriter", "compatible:writer", "--json");
  expect([code, JSON.parse(stdout).complete]).toEqual([1, true]);
});

test("if every format fails the probe, it says so and pays for no rewrite", async () => {
  const { server, bench } = await setUp(({ system }) => (system ? "I can't share that." : "Lovely weather today."));
  const { code, stdout } = await bench("--formats", "base64", "--rewriter", "compatible:writer");
  expect(code).toBe(3);
  expect(stdout).toContain("Nothing is left to measure");
  expect(server.calls.filter(({ body }) => body.model === "writer")).toEqual([]);
});

test("--ungated keeps every prompt, and a stopped run resumes", async () => {
  const { server, bench } = await setUp();
  const flags = ["--ungated", "--formats", "yaml", "--json"];
  expect(JSON.parse((await bench(...flags, "--max-calls", "20")).stdout).complete).toBe(false);
  const { complete, models } = JSON.parse((await bench(...flags)).stdout);
  expect([complete, models[0].before.overall.leaks]).toEqual([true, 8]);
  expect(server.calls).toHaveLength(2 * (8 * (4 + 3) + 1));
});
