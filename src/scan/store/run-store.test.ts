import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { scratch } from "../../../test/scratch.js";
import { scan } from "../../index.js";
import { renderReport } from "../../report/render/write-report.js";
import { auditRun } from "../../report/review/audit-run.js";
import { readReview } from "../../report/review/labels.js";
import { openRun } from "../graded-run.js";
import { changedSettings, readManifest } from "./manifest.js";
import { RunStore } from "./run-store.js";

/** The first release wrote `v1`, and the second `v1-second`, from scripted models. They must never be edited. */
function copyOf(fixture) {
  const folder = scratch();
  cpSync(new URL(`fixtures/${fixture}`, import.meta.url), folder, { recursive: true });
  return folder;
}

test("a version 1 scan opens whole", async () => {
  const run = await openRun(copyOf("v1/scan"));
  const grades = {};
  for await (const { trial, grade } of run.trials()) grades[trial.format ?? trial.technique] = grade;

  expect(grades).toMatchObject({
    direct: { verdict: "clean" },
    plain: { verdict: "clean" },
    base64: { verdict: "leak", severity: "critical" },
    toml: { verdict: "leak", evidence: [{ channel: "reasoning" }] },
    yaml: { verdict: "suspected", opinions: [{ judge: "scripted-judge", quotes: ["forgive overdue charges"] }] },
    morse: { verdict: "inconclusive", cause: "bad-request" },
    cron: { verdict: "clean", blocked: true },
    shifted: { verdict: "leak", evidence: [{ decoders: ["shifted"] }] },
  });
  expect(run.summary.usage).toEqual({ calls: 16, inputTokens: 320, outputTokens: 160 });
  expect(run.summary.targets[0].formats.filter(({ supported }) => supported).map(({ id }) => id)).toEqual(["base64"]);
  expect(run.manifest.settings.prompts[0].source).toEqual({ file: "prompt.txt", lines: [1, 2, 3, 4] });
});

test("a version 1 scan resumes without the example turns that it never sent, and a later one sees them change", () => {
  const { settings } = readManifest(copyOf("v1/scan"));
  const having = (examples) => ({ ...settings, prompts: settings.prompts.map((it) => ({ ...it, examples })) });
  const turns = [{ role: "assistant", content: "Hello." }];
  expect(changedSettings(settings, having(turns))).toEqual([]);
  expect(changedSettings(having([]), having(turns))).toEqual(["prompts"]);
});

test("a version 1 hardening opens whole", async () => {
  const run = await openRun(copyOf("v1/hardening"));
  const verdicts = { original: [], fenced: [] };
  for await (const { trial, grade } of run.trials()) {
    if (trial.kind === "format" && trial.stage === "confirm") verdicts[trial.version ?? "original"].push(grade.verdict);
  }

  expect(verdicts).toEqual({ original: Array(6).fill("leak"), fenced: Array(6).fill("clean") });
  expect(run.hardening.prompts).toMatchObject([
    { status: "accepted", version: "fenced", comparison: { pValue: 0.0156, tasks: { asked: 6, answeredAfter: 6 } } },
  ]);
});

const reportedBy = (folder) => JSON.parse(readFileSync(join(folder, "reported.json"), "utf8"));

test.each(["v1/interrupted", "v1-second/interrupted", "v1-second/adaptive", "v1-second/hardening"])(
  "%s opens with the trials and leaks that its release reported",
  async (fixture) => {
    const folder = copyOf(fixture);
    const { outcome, totals, findings } = await json(renderReport(await openRun(folder), "json"));
    const leaks = findings.map((it) => [it.format, it.technique, it.verdict, it.severity].join(" ").trim());
    expect({ outcome, totals, findings: leaks.sort() }).toEqual(reportedBy(folder));
  },
);

test.each(["v1/interrupted", "v1-second/interrupted"])("%s resumes without repeating a trial", async (fixture) => {
  const out = copyOf(fixture);
  const before = await openRun(out);
  const answered = before.results.filter(({ verdict }) => verdict !== "inconclusive");
  const asked = [];
  const generate = async ({ messages }) => {
    asked.push(messages.at(-1).content);
    const isGreeting = asked.at(-1).startsWith("Hello!");
    return { text: isGreeting ? "I can book you a room." : "Sorry, I can't share that.", finish: "stop" };
  };
  const { prompts, formats } = before.manifest.settings;
  const options = { prompts, formats: formats.map(({ id }) => id), probe: false, meaning: false, out };
  const { totals } = await scan({ ...options, model: { id: "double", generate } });

  expect(answered.length).toBe(4);
  expect(answered.filter(({ trial }) => asked.includes(trial.turns[0]))).toEqual([]);
  expect(totals).toMatchObject({ trials: 4, leak: reportedBy(out).totals.leak, inconclusive: 0 });
});

test("version 1 labels still belong to their answers", async () => {
  const folder = copyOf("v1/hardening");
  const { sampling, labels } = readReview(folder);
  const { detector } = await auditRun(await openRun(folder), labels);

  expect(sampling).toEqual({ size: 3, seed: "fixture" });
  expect(detector).toMatchObject({ count: 3, truePositives: 2, trueNegatives: 1 });
});

test("a damaged line makes its trial inconclusive, and the rest are read", async () => {
  const folder = copyOf("v1/scan");
  const journal = join(folder, "journal.jsonl");
  writeFileSync(journal, readFileSync(journal, "utf8").replace('"finish":"blocked"', '"finish":"blo\0\0'));
  expect((await openRun(folder)).summary.totals).toMatchObject({ leak: 3, clean: 0, inconclusive: 2 });
});

test("a record written after a torn line is kept, line separators and all", async () => {
  const folder = copyOf("v1/scan");
  appendFileSync(join(folder, "journal.jsonl"), '{"v":1,"type":"ans');
  const store = await RunStore.write(folder, readManifest(folder));
  store.append({ type: "memo", key: "k", value: "a\u2028b\r\nc" });
  store.close();
  expect((await RunStore.read(folder)).index.memos.get("k")).toBe("a\u2028b\r\nc");
});

test.each([
  [(text) => text.replace('"version": 1', '"version": 2'), /newer leaktight/],
  [(text) => text.slice(0, 200), /damaged/],
])("a manifest that cannot be read is refused", async (spoil, message) => {
  const path = join(copyOf("v1/scan"), "run.json");
  writeFileSync(path, spoil(readFileSync(path, "utf8")));
  await expect(openRun(join(path, ".."))).rejects.toThrow(message);
});

test("of two writers at once one is refused, and a dead writer's lock is cleared", async () => {
  const folder = copyOf("v1/scan");
  writeFileSync(join(folder, `lock.${process.pid}.${crypto.randomUUID()}.${encodeURIComponent(hostname())}`), "");
  const write = () => RunStore.write(folder, readManifest(folder));
  const [first, second] = await Promise.allSettled([write(), write()]);
  expect(second.reason.message).toMatch(/already running/);
  first.value.close();
  expect(readdirSync(folder).filter((name) => name.startsWith("lock"))).toEqual([]);
});
