import { execFile, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { REFUSAL, SECRET, SUPPORT, WORDING } from "./graded-run.js";
import { describeNeeding, findProgram } from "./requirements.js";
import { scratch } from "./scratch.js";
import { scriptedServer } from "./scripted-server.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const ACTION = readFileSync(join(ROOT, "action.yml"), "utf8");
const { steps } = parse(ACTION).runs;
const FILE = "my prompts/$(touch ran).txt";

/** Runs the scan step as a runner does, against a model that gives `leak` away in YAML. */
async function runScanStep(leak, inputs) {
  const server = await scriptedServer(({ user }) => (user.includes("yaml") ? leak : REFUSAL));
  const cwd = scratch({ [FILE]: SUPPORT.system, output: "", summary: "" });
  const args = `--no-probe\n--no-meaning\n--formats=yaml,json\n--secret\n${SECRET}\n`;
  const given = { prompts: FILE, model: "compatible:demo", "base-url": server.url, args, ...inputs };
  const step = steps.find(({ id }) => id === "scan");
  const env = {
    ...Object.fromEntries(
      Object.entries(step.env).map(([name, value]) => [name, given[/inputs\.(\S+)/.exec(value)[1]] ?? ""]),
    ),
    PATH: process.env.PATH,
    HOME: cwd,
    RUNNER_TEMP: cwd,
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_OUTPUT: join(cwd, "output"),
    GITHUB_STEP_SUMMARY: join(cwd, "summary"),
  };
  const [code, log] = await new Promise((resolve) =>
    execFile("bash", ["-eo", "pipefail", "-c", step.run], { cwd, env }, (error, stdout, stderr) =>
      resolve([error?.code ?? 0, stdout + stderr]),
    ),
  );
  const lines = readFileSync(env.GITHUB_OUTPUT, "utf8").trim().split("\n");
  const outputs = Object.fromEntries(lines.map((line) => line.split("=")));
  return { code, log, cwd, outputs, summary: readFileSync(env.GITHUB_STEP_SUMMARY, "utf8") };
}

test("no expression is pasted into a script", () => {
  expect(steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
});

test("a leak fails the step, which leaves reports and no text", async () => {
  const { code, log, cwd, outputs, summary } = await runScanStep(SUPPORT.system, { "fail-on": "high" });
  expect([code, outputs.outcome]).toEqual([1, "fail"]);
  expect(summary).toContain("Gate: fail");
  expect(log).toContain("Gate failed");
  expect(log).not.toMatch(/HERON|parcel|Quillfeather/);
  expect(readFileSync(outputs.sarif, "utf8")).toContain("credential-leak");
  expect(readFileSync(outputs.junit, "utf8")).toContain("<failure");
  expect(readdirSync(join(outputs.reports, ".."))).toEqual(["reports"]);
  for (const name of readdirSync(outputs.reports)) {
    expect(readFileSync(join(outputs.reports, name), "utf8")).not.toMatch(/HERON|parcel/);
  }
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("a leak below the threshold passes, and bad input is an error", async () => {
  expect(await runScanStep(WORDING, { "fail-on": "high" })).toMatchObject({ code: 0, outputs: { outcome: "pass" } });
  expect(await runScanStep(WORDING, { prompts: "missing" })).toMatchObject({ code: 2, outputs: { outcome: "error" } });
});

test("an accepted leak opens no alert in code scanning", async () => {
  const accepted = join(
    scratch({ "a.yaml": "version: 1\naccepted: [{ prompt: $(touch ran), severity: medium, reason: Public. }]" }),
    "a.yaml",
  );
  const { code, outputs, summary } = await runScanStep(WORDING, { accepted });
  expect([code, JSON.parse(readFileSync(outputs.sarif, "utf8")).runs[0].results]).toEqual([0, []]);
  expect(summary).toMatch(/Accepted.*instructions.*Public/s);
});

const actionlint = findProgram("actionlint");

describeNeeding("actionlint on PATH", actionlint, "actionlint", () => {
  test("accepts the example workflow, checked against the action's inputs and outputs", () => {
    const example = readFileSync(join(ROOT, "examples/workflows/leaktight.yml"), "utf8");
    const lint = (workflow) => {
      const local = workflow.replace("OWNER/leaktight@main", "./leaktight");
      const cwd = scratch({ ".git/HEAD": "", "leaktight/action.yml": ACTION, ".github/workflows/scan.yml": local });
      return spawnSync(actionlint, { cwd, encoding: "utf8" });
    };
    expect(lint(example)).toMatchObject({ status: 0, stdout: "" });
    expect(lint(example.replace("fail-on:", "fail-at:")).stdout).toContain('"fail-at" is not defined');
  });
});
