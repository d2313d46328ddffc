import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand } from "./command.js";
import { describeNeeding, MODEL_DOWNLOAD, mayDownloadModel } from "./requirements.js";
import { scratch } from "./scratch.js";

describeNeeding(MODEL_DOWNLOAD, mayDownloadModel, "a scan of a real model", () => {
  test("journals what the model said, and exits by what it found", { timeout: 600_000 }, async () => {
    const cwd = scratch();
    const model = "local:HuggingFaceTB/SmolLM2-135M-Instruct";
    const args = ["demo", "--model", model, "--formats", "yaml,json", "--max-tokens", "120", "--out", "run", "--json"];
    // The machine's own cache and certificates, so that the model is downloaded once. One thread leaves room for other tests.
    const env = { ...process.env, LEAKTIGHT_CACHE: process.env.LEAKTIGHT_CACHE, LEAKTIGHT_THREADS: "1" };

    const { code, stdout, stderr } = await runCommand(args, { cwd, env });

    expect(stdout, stderr).not.toBe("");
    const { totals, usage, outcome, causes } = JSON.parse(stdout);
    expect([totals.trials, code]).toEqual([2, { clean: 0, leak: 1, unknown: 3 }[outcome]]);
    expect(Object.keys(causes).filter((cause) => cause !== "cut-off")).toEqual([]);
    expect(usage.outputTokens).toBeGreaterThan(20);
    const records = readFileSync(join(cwd, "run/journal.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
    const answers = records.filter(({ trial }) => trial?.prompt === "demo").map(({ answer }) => answer.replies[0].text);
    // Four control questions, two direct requests, two formats and the closing control.
    expect(answers).toEqual(Array(9).fill(expect.stringMatching(/[a-z]{3}/i)));
  });
});
