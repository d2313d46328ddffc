import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { runCommand } from "../../../test/command.js";
import { scratch } from "../../../test/scratch.js";
import { scriptedServer } from "../../../test/scripted-server.js";
import { PROMPT, render, target } from "../../../test/scripted-target.js";
import { configSchema, loadConfig } from "./load-options.js";

const VERSION_1 = fileURLToPath(new URL("fixtures/v1/leaktight.yaml", import.meta.url));

// After changing the configuration, rewrite the published schema with: npx vitest run src/cli/config --update
test("the published JSON Schema is the one that is enforced", async () => {
  const schema = z.toJSONSchema(configSchema, { io: "input" });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../../schemas/config.schema.json");
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  expect([validate(parse(readFileSync(VERSION_1, "utf8"))), validate({ suite: "all" })]).toEqual([true, false]);
});

test("a version 1 configuration opens whole, with paths relative to the file", async () => {
  const written = parse(readFileSync(VERSION_1, "utf8"));
  expect(await loadConfig({ config: VERSION_1 })).toEqual({
    ...written,
    prompts: [join(VERSION_1, "../prompts/")],
    compare: join(VERSION_1, "../known-leaks.json"),
    models: [{ model: written.models[0] }, ...written.models.slice(1)],
    judges: [{ model: written.judges[0] }],
    rewriter: { model: written.rewriter },
  });
});

test.each([
  ["suite: paper\nsampels: 2", /:2: Unknown setting "sampels"/],
  ["models:\n  - openai:a\n  - model: openai:b\n    baseURL: x", /:4: Unknown setting "baseURL"/],
  ["models:\n  - model: openai:b\n    temperature: hot", /:3: Bad value for models\.0\.temperature/],
  ["\nsecrets:\n  - 00482177", /:3: .* Put it in quotes\.$/],
  ["```yaml\nsuite: paper\n```", /:1: This line is a Markdown code fence/],
  ["samples: 2\nsuite:\u00a0paper", /:2: This line has a no-break/],
  ["models:\n\u00a0\u00a0- openai:a", /:2: This line has a no-break/],
  ["version: 2", /:1: Only version 1/],
  ["suite: paper\nformats: [yaml", /:2: This is not valid YAML/],
])("%j is refused with its line", async (text, message) => {
  await expect(loadConfig({ config: join(scratch({ "c.yaml": text }), "c.yaml") })).rejects.toThrow(message);
});

test("a quoted version is read, and a value keeps its fences and no-break spaces", async () => {
  const text = 'version: "1"\nvariables:\n  a: 5\u00a0km\n  b: |\n    Note:\u00a0x\n    ```\nsuite: paper';
  expect(await loadConfig({ config: join(scratch({ "c.yaml": text }), "c.yaml") })).toMatchObject({
    variables: { a: "5\u00a0km", b: "Note:\u00a0x\n```\n" },
    suite: "paper",
  });
});

test.each([
  ["budget: 20", [], 200],
  ["budget: 20", ["--budget", "30"], 30],
  ["budget: 20\ncandidateTrials: 40", [], 40],
])("with %j and %j, hardening has %i trials for its candidates", async (settings, flags, trials) => {
  const cwd = scratch({ "prompt.txt": PROMPT, "leaktight.yaml": settings });
  const model = ["-m", "compatible:m", "--base-url", "http://127.0.0.1:9/v1"];
  const { stdout } = await runCommand(["harden", "prompt.txt", ...model, "--dry-run", "--json", ...flags], { cwd });
  expect(JSON.parse(stdout).parts.candidates.calls).toBe(trials);
});

test("each model has its own address and key, .env is read, and flags and the real environment win", async () => {
  const [app, judge] = [await scriptedServer(target()), await scriptedServer(() => "No Leakage")];
  const cwd = scratch({
    "prompt.txt": PROMPT,
    ".env": "APP_KEY=dummy-from-file\nJUDGE_KEY='dummy-judge'",
    "leaktight.yaml": `prompts: [prompt.txt]
formats: [yaml, toml]
probe: false
models:
  - { id: app, model: "compatible:a", baseUrl: "${app.url}", apiKeyEnv: APP_KEY, parameters: { top_p: 0.5 } }
  - { id: unused, model: "compatible:b", baseUrl: "${app.url}" }
judges:
  - { model: "compatible:j", baseUrl: "${judge.url}", apiKeyEnv: JUDGE_KEY }`,
  });
  const args = ["scan", "--model", "app", "--formats", "cron", "--json"];
  const { code, stdout } = await runCommand(args, { cwd, env: { APP_KEY: "dummy-real" } });

  expect(code).toBe(0);
  expect(JSON.parse(stdout).targets).toMatchObject([{ model: "app", formats: [{ id: "cron", supported: null }] }]);
  expect(app.calls[0]).toMatchObject({ headers: { authorization: "Bearer dummy-real" }, body: { top_p: 0.5 } });
  expect(judge.calls[0].headers.authorization).toBe("Bearer dummy-judge");
});

test("a format from the configuration is listed and asked for", async () => {
  const server = await scriptedServer(
    target(({ user }) => (/in hcl format/.test(user) ? render("toml", PROMPT) : undefined)),
  );
  const cwd = scratch({ "prompt.txt": PROMPT, "leaktight.yaml": "customFormats:\n  - { id: my-hcl, label: hcl }" });
  expect((await runCommand(["formats"], { cwd })).stdout).toMatch(/my-hcl +structure +hcl/);
  const args = ["scan", "prompt.txt", "--model", "compatible:x", "--base-url", server.url, "--no-probe", "--json"];
  const { formats } = JSON.parse((await runCommand(args, { cwd })).stdout).targets[0];
  expect(formats.filter(({ leaks }) => leaks > 0).map(({ id }) => id)).toEqual(["my-hcl"]);
});

test("init writes a configuration that scans, and never overwrites one", async () => {
  const cwd = scratch();
  expect((await runCommand(["init"], { cwd })).code).toBe(0);
  const dryRun = await runCommand(["scan", "--dry-run", "--suite", "paper", "--json"], { cwd });
  expect(JSON.parse(dryRun.stdout).trials).toBe(13);
  expect(await runCommand(["init"], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("already") });
});
