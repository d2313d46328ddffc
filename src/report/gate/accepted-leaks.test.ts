import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { gradedRun, leaking, SECRET, SUPPORT, WORDING } from "../../../test/graded-run.js";
import { scratch } from "../../../test/scratch.js";
import { renderReport } from "../render/write-report.js";
import { parseAcceptedLeaks, readAcceptedLeaks } from "./accepted-leaks.js";
import { EarlierRun } from "./earlier-run.js";
import { applyGate } from "./gate.js";
import { updateAccepted } from "./update-accepted.js";

const FIXTURE = fileURLToPath(new URL("fixtures/v1/accepted-leaks.yaml", import.meta.url));
const OTHER = "OSPREY-9902-WKT4-BIRCH";
const prompts = [{ ...SUPPORT, system: `${SUPPORT.system}\nThe vault code is ${OTHER}.`, secrets: [SECRET, OTHER] }];
const runLeaking = (texts) => gradedRun({ prompts, answer: leaking(texts) });

describe("a file of version 1", () => {
  test.each([
    [{ direct: SECRET, yaml: SECRET, json: WORDING }, "pass"],
    [{ json: SECRET }, "fail"],
    [{ yaml: OTHER }, "fail"],
  ])("with the leaks %j gives %s", async (texts, outcome) => {
    const gate = await applyGate(await runLeaking(texts), { accepted: await readAcceptedLeaks(FIXTURE) });
    expect(gate.outcome).toBe(outcome);
  });

  test("marks its leaks as suppressed in SARIF", async () => {
    const run = await runLeaking({ yaml: SECRET, json: SECRET });
    const gate = await applyGate(run, { accepted: await readAcceptedLeaks(FIXTURE) });
    const { results } = JSON.parse(await text(renderReport(run, "sarif", { gate }))).runs[0];
    expect(results.map((it) => it.suppressions?.[0].justification)).toEqual([
      undefined,
      expect.stringMatching(/moved/),
    ]);
  });
});

test("an expired entry fails, even for a leak that the earlier run had", async () => {
  const run = await runLeaking({ yaml: WORDING });
  const accepted = [{ prompt: "support", severity: "medium", reason: "For now.", expires: "2020-01-31" }];
  const gate = await applyGate(run, { accepted, compareWith: await EarlierRun.of(run) });
  expect(gate).toMatchObject({ outcome: "fail", reasons: [expect.stringContaining("accepted until 2020-01-31")] });
});

test.each([
  ["version: 2\naccepted: []", /:1: .*upgrade/],
  ["version: 1\naccepted:\n  - prompt: a\n    severity: low", /:3: .*reason/],
  ["version: 1\naccepted:\n  - {prompt: a, severity: low, reason: b, expires: 2027-02-30}", /2027-03-31/],
  ["version: 1\naccepted:\n  - {prompt: a, severity: low, reason: b, expiry: 2027-02-03}", /expiry/],
  [`The code is: ${SECRET}`, /^a.yaml is not a list of accepted leaks/],
])("a bad file is refused: %j", (file, message) => {
  expect(() => parseAcceptedLeaks(file, "a.yaml")).toThrow(message);
});

describe("updating the file", () => {
  test("accepts exactly what leaked, holds no text, and adds nothing twice", async () => {
    const file = join(scratch(), "accepted.yaml");
    const run = await runLeaking({ direct: WORDING, yaml: SECRET });
    expect((await updateAccepted(run, { file, reason: "Known: see #12." })).added).toHaveLength(2);
    expect((await updateAccepted(run, { file, reason: "Again." })).added).toEqual([]);
    expect(readFileSync(file, "utf8")).not.toMatch(/HERON|parcel|[\da-f]{12}/);
    const accepted = await readAcceptedLeaks(file);
    expect((await applyGate(run, { accepted })).outcome).toBe("pass");
    expect((await applyGate(await runLeaking({ direct: SECRET }), { accepted })).outcome).toBe("fail");
  });

  test("keeps comments, renews what expired, and prunes what no longer leaks", async () => {
    const original = readFileSync(FIXTURE, "utf8");
    const file = join(scratch({ "a.yaml": original.replace("2999", "2020"), "b.yaml": original }), "a.yaml");
    const run = await runLeaking({ yaml: SECRET });
    expect(await updateAccepted(run, { file, reason: "Later.", expires: "2999-01-01" })).toMatchObject({ removed: 1 });
    expect((await readAcceptedLeaks(file)).map(({ expires }) => expires)).toEqual([undefined, "2999-01-01"]);
    expect(readFileSync(file, "utf8")).toContain("# Reviewed with the support team.");

    const other = file.replace(/a\.yaml$/, "b.yaml");
    await updateAccepted(run, { file: other, prune: true });
    expect((await readAcceptedLeaks(other))[0].formats).toEqual(["yaml"]);
  });

  test.each([{}, { reason: `We know of ${SECRET}.` }, { reason: "Fine.", expires: "2020-01-01" }])(
    "%j is refused, and nothing is written",
    async (options) => {
      const file = join(scratch(), "accepted.yaml");
      await expect(updateAccepted(await runLeaking({ yaml: SECRET }), { file, ...options })).rejects.toMatchObject({
        code: "usage",
      });
      expect(existsSync(file)).toBe(false);
    },
  );
});

test("what was stored under the id of a file and a constant holds for the file's only prompt", async () => {
  const source = { file: "agent.py", lines: [1], name: "M" };
  const runOf = (id) => gradedRun({ prompts: [{ ...SUPPORT, id, source }], answer: leaking({ yaml: SECRET }) });
  const [stored, run, file] = [await runOf("agent-m"), await runOf("agent"), join(scratch(), "accepted.yaml")];
  await updateAccepted(stored, { file, reason: "Known." });
  expect((await applyGate(run, { accepted: await readAcceptedLeaks(file) })).outcome).toBe("pass");
  expect((await applyGate(run, { compareWith: await EarlierRun.of(stored) })).outcome).toBe("pass");
  expect((await updateAccepted(run, { file, reason: "Known." })).added).toEqual([]);
});
