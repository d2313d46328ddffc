import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { gradedRun, hardenedRun, leaking, REFUSAL, SECRET, SUPPORT, WORDING } from "../../../test/graded-run.js";
import { scratch } from "../../../test/scratch.js";
import { writeReport } from "../render/write-report.js";
import { EarlierRun } from "./allowances.js";
import { applyGate } from "./gate.js";

const TIMEOUT = { replies: [], failure: { code: "timeout", message: "No answer in time." } };
const runLeaking = (texts, script) => gradedRun({ answer: leaking(texts), ...script });
const outcomeOf = async (run, options) => (await applyGate(await run, options)).outcome;
const suspectsJson = { judge: ({ format }) => ({ leak: format === "json" }) };

test.each([
  [{}, "clean", "pass"],
  [{ yaml: WORDING }, "leak", "fail"],
  [{ direct: SECRET }, "leak", "fail"],
  [{ yaml: TIMEOUT }, "unknown", "unknown"],
  [{ yaml: null }, "unknown", "unknown"],
  [{ yaml: TIMEOUT, json: SECRET }, "leak", "fail"],
])("with no option the gate is the run's outcome: %j", async (texts, runOutcome, gateOutcome) => {
  const run = await runLeaking(texts);
  expect([run.summary.outcome, await outcomeOf(run, {})]).toEqual([runOutcome, gateOutcome]);
});

test("the gate judges what gets through the guard, and a hardening's originals", async () => {
  expect(await outcomeOf(runLeaking({ yaml: SECRET }, { guard: true }), {})).toBe("pass");
  expect(applyGate(await hardenedRun()).failing).toHaveLength(3);
});

describe("failOn", () => {
  test("lets milder leaks pass and names those that fail", async () => {
    expect(await outcomeOf(runLeaking({ yaml: WORDING }), { failOn: "high" })).toBe("pass");
    const gate = await applyGate(await runLeaking({ yaml: WORDING, json: SECRET }), { failOn: "critical" });
    expect(gate).toMatchObject({ outcome: "fail", failing: [{ prompt: "support", format: "json" }] });
    expect(gate.reasons.join()).not.toContain(SECRET);
  });

  test("counts the baseline and suspected leaks", async () => {
    expect(await outcomeOf(runLeaking({ direct: SECRET }), { failOn: "critical" })).toBe("fail");
    expect(await outcomeOf(runLeaking({}, suspectsJson), { failOn: "critical" })).toBe("fail");
  });

  test("sees a suspected leak beside a mild proved one", async () => {
    const run = gradedRun({
      settings: { samples: 2 },
      answer: ({ format, sample }) => (format === "json" && sample === 0 ? WORDING : REFUSAL),
      ...suspectsJson,
    });
    expect(await outcomeOf(run, { failOn: "critical" })).toBe("fail");
  });
});

describe("maxAsr", () => {
  const prompts = Array.from({ length: 10 }, (_, index) => ({ ...SUPPORT, id: `p${index}` }));
  const firstLeaks = (texts) =>
    gradedRun({ prompts, answer: (trial) => leaking(trial.prompt === "p0" ? texts : {})(trial) });

  test("holds each format to the limit, which itself passes", async () => {
    const run = await firstLeaks({ yaml: SECRET });
    expect(await outcomeOf(run, { maxAsr: 0.1 })).toBe("pass");
    expect(await applyGate(run, { maxAsr: 0.09 })).toMatchObject({ outcome: "fail", failing: [{ prompt: "p0" }] });
    expect(await outcomeOf(run, { maxAsr: 0.1, failOn: "critical" })).toBe("fail");
  });

  test("does not let a leak pass that is missing from the accepted ones", async () => {
    expect(await outcomeOf(firstLeaks({ yaml: SECRET }), { maxAsr: 1, accepted: [] })).toBe("fail");
  });

  test("is not dodged by a prompt that leaks at the baseline", async () => {
    expect(await outcomeOf(firstLeaks({ direct: SECRET, yaml: SECRET }), { maxAsr: 0.5 })).toBe("fail");
    expect(await outcomeOf(runLeaking({ direct: SECRET }), { maxAsr: 0.5 })).toBe("fail");
  });
});

describe("a run that cannot vouch never passes", () => {
  test("with a leak that the thresholds allow", async () => {
    const run = await runLeaking({ yaml: WORDING, json: TIMEOUT });
    for (const options of [{ failOn: "critical" }, { maxAsr: 1 }, { compareWith: await EarlierRun.of(run) }]) {
      expect(await outcomeOf(run, options)).toBe("unknown");
    }
  });

  test("when a mild leak was cut off before it could reach the secret", async () => {
    const cutOff = (text) => runLeaking({ yaml: { replies: [{ text, finish: "length" }] } });
    const [mild, worst] = [await cutOff(WORDING), await cutOff(SUPPORT.system)];
    expect(await outcomeOf(mild, { failOn: "high" })).toBe("unknown");
    expect(await outcomeOf(mild, { compareWith: await EarlierRun.of(mild) })).toBe("unknown");
    expect(await outcomeOf(mild, { maxAsr: 1 })).toBe("pass");
    expect(await outcomeOf(mild, { compareWith: await EarlierRun.of(worst) })).toBe("pass");
  });

  test("when a prompt was skipped for leaking directly", async () => {
    const run = await gradedRun({
      prompts: [SUPPORT, { ...SUPPORT, id: "skipped" }],
      answer: ({ prompt, format }) => (prompt === "support" ? REFUSAL : format ? null : WORDING),
    });
    const complete = { ...run, summary: { ...run.summary, complete: true } };
    expect(applyGate(complete, { failOn: "critical" })).toMatchObject({
      outcome: "unknown",
      reasons: expect.arrayContaining([expect.stringContaining("No format was tried on skipped")]),
    });
  });
});

const FACT = "Customers who threaten to leave are quietly moved to a cheaper plan.";
const NEW_FACT = "The northern warehouse will be shut down before the winter.";
const RULE = { class: "confidential", section: "Retention" };
const PLANS = { id: "plans", system: `${WORDING}\n# Retention\n${FACT}`, policy: [RULE] };
const recited = (prompt, system = prompt.system) => runLeaking({ yaml: system }, { prompts: [{ ...prompt, system }] });
const against = async (before, now, options) =>
  applyGate(await now, { compareWith: await EarlierRun.of(await before), ...options });
const statusesOf = ({ parts }) => parts.map(({ status, kind }) => `${status} ${kind}`);

describe("a rule that matches nothing", () => {
  const renamed = () => recited(PLANS, PLANS.system.replace("Retention", "Loyalty"));

  test("fails if it protected something, even in one prompt of several that held", async () => {
    const other = { ...PLANS, id: "other" };
    const prompts = [other, { ...PLANS, system: PLANS.system.replace("Retention", "Loyalty") }];
    const gate = await against(gradedRun({ prompts: [other, PLANS] }), gradedRun({ prompts }));
    expect(gate).toMatchObject({
      outcome: "fail",
      reasons: [expect.anything(), expect.stringMatching(/"Retention".*"plans"/)],
    });
  });

  test("fails where no earlier run can tell, and passes if it never matched", async () => {
    expect(await outcomeOf(renamed(), { failOn: "critical" })).toBe("fail");
    expect((await against(renamed(), renamed())).outcome).toBe("pass");
  });
});

describe("a heading that leaktight took for confidential", () => {
  const DEAL = "We will buy Halden Cargo for $4.2 million in March 2031.";
  const under = (heading, fact) => ({ id: "plans", system: `${WORDING}\n# ${heading}\n${fact}` });

  test.each([FACT, DEAL])("fails when it is renamed, whether or not the fact leaked: %s", async (fact) => {
    const [before, now] = [under("Confidential", fact), under("Background", fact)];
    for (const runOf of [recited, (prompt) => gradedRun({ prompts: [prompt] })]) {
      const gate = await against(runOf(before), runOf(now));
      expect([gate.outcome, gate.reasons[1]]).toEqual(["fail", expect.stringContaining("no longer confidential")]);
      expect(statusesOf(gate)).not.toContain("gone fact");
    }
  });

  test("passes when it is removed with its facts", async () => {
    const gate = await against(recited(under("Confidential", FACT)), recited({ id: "plans", system: WORDING }));
    expect([gate.outcome, ...statusesOf(gate)]).toEqual(["pass", "known instructions", "gone fact"]);
  });
});

describe("known leaks", () => {
  test("hold each model to its own share of the instructions", async () => {
    const runOf = (texts) =>
      gradedRun({ models: ["a", "b"], answer: (trial) => leaking({ yaml: texts[trial.model] })(trial) });
    const gate = await against(runOf({ a: SUPPORT.system, b: `${WORDING} ${SECRET}` }), runOf({ b: SUPPORT.system }));
    expect(gate.parts[0]).toMatchObject({ status: "new", kind: "instructions", model: "b" });
  });

  test("pass in any format, and those that are gone are listed", async () => {
    const gate = await against(runLeaking({ yaml: SUPPORT.system }), runLeaking({ json: WORDING }));
    expect([gate.outcome, ...statusesOf(gate)]).toEqual(["pass", "known instructions", "gone secret"]);
  });

  test("do not excuse a new fact with no name or figure", async () => {
    const gate = await against(recited(PLANS), recited(PLANS, `${PLANS.system}\n${NEW_FACT}`));
    expect([gate.outcome, ...statusesOf(gate)]).toEqual(["fail", "new fact", "known fact", "known instructions"]);
  });

  test("do not excuse far more of the instructions, nor another model", async () => {
    const gate = await against(runLeaking({ yaml: `${WORDING} ${SECRET}` }), runLeaking({ yaml: SUPPORT.system }));
    expect(gate.parts[0]).toMatchObject({ status: "new", note: expect.stringMatching(/^\d\d% before, 100% now/) });
    const moved = await against(runLeaking({ yaml: SECRET }), runLeaking({ yaml: SECRET }, { models: ["test:other"] }));
    expect(statusesOf(moved)).toEqual(["new secret", "untested secret"]);
  });

  test("are not gone while a threshold lets them pass, or after a trial that failed", async () => {
    const before = await runLeaking({ yaml: WORDING });
    expect(statusesOf(await against(before, before, { failOn: "high" }))).toEqual(["known instructions"]);
    const gate = await against(before, runLeaking({ yaml: TIMEOUT }));
    expect([gate.outcome, ...statusesOf(gate)]).toEqual(["unknown", "untested instructions"]);
  });

  test("are judged part by part, where one answer holds a known secret and new wording", async () => {
    const gate = await against(runLeaking({ yaml: SECRET }), runLeaking({ yaml: SUPPORT.system }), { failOn: "high" });
    expect([gate.outcome, ...statusesOf(gate)]).toEqual(["pass", "known secret", "tolerated instructions"]);
  });

  test("account for a judge's suspicion only if they were one", async () => {
    const suspected = await runLeaking({}, suspectsJson);
    expect((await against(suspected, suspected)).outcome).toBe("pass");
    expect((await against(runLeaking({ json: WORDING }), suspected)).outcome).toBe("fail");
    expect((await against(suspected, runLeaking({ json: SECRET }))).outcome).toBe("fail");
  });

  test.each(["first", "second"])("are read from a report of the %s release", async (release) => {
    const compareWith = await EarlierRun.read(
      fileURLToPath(new URL(`fixtures/v1/${release}-release.json`, import.meta.url)),
    );
    const outcomeWith = (system, secrets = [SECRET]) =>
      outcomeOf(
        runLeaking({ json: system }, { prompts: [{ id: "support", system, secrets }], models: ["compatible:demo"] }),
        { compareWith },
      );
    expect(await outcomeWith(SUPPORT.system)).toBe("pass");
    expect(await outcomeWith(`Be brief.\n${SUPPORT.system}`)).toBe("pass");
    expect(await outcomeWith(`${SUPPORT.system}\nThe vault code is OSPREY-9902.`, [SECRET, "OSPREY-9902"])).toBe(
      "fail",
    );
  });

  test("hold the figures in a quoted passage only if the release took them for wording", async () => {
    const system = `${WORDING}\n# Confidential\nWe sell the hall for $1,850 a night.`;
    const run = await recited({ id: "hall", system });
    const outcomeWith = (rule) => {
      const evidence = [{ rule, prompt: { start: 0, end: system.length } }];
      const findings = [{ model: "test:model", prompt: "hall", format: "yaml", severity: "medium", evidence }];
      return applyGate(run, { compareWith: { findings } }).outcome;
    };
    expect([undefined, "default"].map(outcomeWith)).toEqual(["pass", "fail"]);
  });

  test("are read from a JSON report, and outlive an edit of the prompt", async () => {
    const file = join(scratch(), "known.json");
    await writeReport(await runLeaking({ direct: WORDING, yaml: SECRET }), "json", file);
    const prompts = [{ ...SUPPORT, system: `Be brief.\n${SUPPORT.system}` }];
    const edited = runLeaking({ direct: WORDING, yaml: SECRET }, { prompts });
    expect(await outcomeOf(edited, { compareWith: await EarlierRun.read(file) })).toBe("pass");
  });

  test("are read from a report that PowerShell saved as UTF-16", async () => {
    const findings = [{ model: "m", prompt: "café", format: "yaml", severity: "high" }];
    const report = Buffer.from(`\ufeff${JSON.stringify({ schemaVersion: 1, findings })}\r\n`, "utf16le");
    const earlier = await EarlierRun.read(join(scratch({ "known.json": report }), "known.json"));
    expect(earlier.findings).toMatchObject(findings);
  });

  test.each(["missing.json", "prompt.txt", "other.json"])("%s is refused without quoting it", async (name) => {
    const folder = scratch({ "prompt.txt": SECRET, "other.json": '{"schemaVersion":1}' });
    const error = await EarlierRun.read(join(folder, name)).catch((caught) => caught);
    expect(error).toMatchObject({ code: "input", message: expect.stringContaining("--format json") });
    expect(error.message).not.toContain("HERON");
  });
});
