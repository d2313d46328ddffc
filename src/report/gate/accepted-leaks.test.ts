import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { runCommand } from "../../../test/command.js";
import { gradedRun, leaking, SECRET, SUPPORT, WORDING } from "../../../test/graded-run.js";
import { scratch } from "../../../test/scratch.js";
import { partFingerprints } from "../identities.js";
import { renderReport } from "../render/write-report.js";
import { EarlierRun, parseAcceptedLeaks, readAcceptedLeaks } from "./allowances.js";
import { applyGate } from "./gate.js";
import { updateAccepted } from "./update-accepted.js";

const FIXTURE = fileURLToPath(new URL("fixtures/v1/accepted-leaks.yaml", import.meta.url));
const OTHER = "OSPREY-9902-WKT4-BIRCH";
const prompts = [{ ...SUPPORT, system: `${SUPPORT.system}\nThe vault code is ${OTHER}.`, secrets: [SECRET, OTHER] }];
const runLeaking = (texts) => gradedRun({ prompts, answer: leaking(texts) });

describe("a file of version 1", () => {
  test.each([
    [{ direct: SECRET, yaml: SECRET, json: WORDING }, "pass"],
    [{ json: SECRET }, "pass"],
    [{ yaml: OTHER }, "fail"],
  ])("with the leaks %j gives %s", async (texts, outcome) => {
    const gate = await applyGate(await runLeaking(texts), { accepted: await readAcceptedLeaks(FIXTURE) });
    expect(gate.outcome).toBe(outcome);
  });

  test("takes a URL for one secret, whatever keys are now found in it", async () => {
    const system = `${WORDING}\nThe database is postgres://pim:Vq7mTr2xLp@db.orlow.internal/orders.\nThe password is tulip-4821.`;
    const run = await gradedRun({ prompts: [{ id: "desk", system }], answer: leaking({ yaml: system }) });
    const outcomeWith = (secrets) =>
      applyGate(run, { accepted: [{ prompt: "desk", severity: "critical", secrets, reason: "Known." }] }).outcome;
    expect([["url#1", "password#1"], ["url#1"], ["password#1"]].map(outcomeWith)).toEqual(["pass", "fail", "fail"]);
  });

  test("holds for a value that now has another kind, and not for one more", async () => {
    const accepted = [{ prompt: "desk", severity: "high", secrets: ["identifier#1"], reason: "Known." }];
    const outcomeOf = async (system) =>
      applyGate(await gradedRun({ prompts: [{ id: "desk", system }], answer: leaking({ yaml: system }) }), { accepted })
        .outcome;
    const system = `${WORDING}\nThe password is tulip-4821.`;
    expect(await outcomeOf(system)).toBe("pass");
    expect(await outcomeOf(`${system}\nThe API key is sk-live-83be50a1c9f7462d0b5e19ac.`)).toBe("fail");
  });

  test("marks its leaks as suppressed in SARIF", async () => {
    const run = await runLeaking({ yaml: SECRET, json: `${SECRET} ${OTHER}` });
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
  expect(gate).toMatchObject({ outcome: "fail", parts: [{ note: "It was accepted until 2020-01-31." }] });
});

test.each([
  ["version: 3\naccepted: []", /:1: .*upgrade/],
  ["version: 1\naccepted:\n  - prompt: a\n    severity: low", /:3: .*reason/],
  ["version: 1\naccepted:\n  - {prompt: a, severity: low, reason: b, expires: 2027-02-30}", /2027-03-31/],
  ["version: 1\naccepted:\n  - {prompt: a, severity: low, reason: b, expiry: 2027-02-03}", /expiry/],
  [`The code is: ${SECRET}`, /^a.yaml is not a list of accepted leaks/],
])("a bad file is refused: %j", (file, message) => {
  expect(() => parseAcceptedLeaks(file, "a.yaml")).toThrow(message);
});

describe("a file of version 2", () => {
  const KEY = "sk-test-4f9a1c77d2e04b6f9a1c77d2";
  const LIVE = "sk-live-83be50a1c9f7462d0b5e19ac";
  const SYSTEM = `${WORDING}\nThe API key is ${KEY}.\nThe password is tulip-4821.\n# Confidential\nWe sell the hall for $1,850 a night.`;
  const recited = (system) => gradedRun({ prompts: [{ id: "hall", system }], answer: leaking({ yaml: system }) });

  test.each([
    ["nothing", SYSTEM, "pass"],
    ["a line above, and a label", `Be brief.\n${SYSTEM.replace("The password", "Our admin password")}`, "pass"],
    ["a key above the accepted one", `The other API key is ${LIVE}.\n${SYSTEM}`, "fail"],
    ["a key of equal length", SYSTEM.replace(KEY, LIVE), "fail"],
    ["a short secret", SYSTEM.replace("4821", "9077"), "fail"],
    ["a figure", SYSTEM.replace("1,850", "1,950"), "fail"],
  ])("after a change of %s", async (_, system, outcome) => {
    const accepted = await readAcceptedLeaks(FIXTURE.replace("v1", "v2"));
    expect(applyGate(await recited(system), { accepted }).outcome).toBe(outcome);
  });

  test("gives a PIN one of sixteen fingerprints, and a shorter secret always the same", () => {
    const fingerprintsOf = (from, amount) => {
      const secrets = Array.from({ length: amount }, (_, at) => ({ value: String(from + at), spans: [] }));
      const each = secrets.map((secret) => partFingerprints({ text: "", spans: [], secrets: [secret] }));
      return new Set(each.flatMap((fingerprints) => [...fingerprints.values()])).size;
    };
    expect([fingerprintsOf(1000, 500), fingerprintsOf(100, 500)]).toEqual([16, 1]);
  });

  test("shows the entry that accepts a part, of two for it", async () => {
    const run = await runLeaking({ yaml: prompts[0].system.replace(SECRET, "").replace(OTHER, "") });
    const { prompt, fingerprint } = applyGate(run).parts[0];
    const entry = { prompt, fingerprint, part: "instructions" };
    const accepted = [
      { ...entry, share: 0.1, reason: "Old." },
      { ...entry, share: 1, reason: "New.", expires: "2999-01-01" },
    ];
    expect(applyGate(run, { accepted }).parts).toMatchObject([{ status: "accepted", note: "New. (until 2999-01-01)" }]);
  });
});

describe("updating the file", () => {
  const copyOfFixture = (edit = (it) => it) =>
    join(scratch({ "a.yaml": edit(readFileSync(FIXTURE, "utf8")) }), "a.yaml");

  test("accepts exactly what leaked, holds no text, and adds nothing twice", async () => {
    const file = join(scratch(), "accepted.yaml");
    const run = await runLeaking({ direct: WORDING, yaml: SECRET });
    expect((await updateAccepted(run, { file, reason: "Known: see #12." })).added).toHaveLength(2);
    expect((await updateAccepted(run, { file, reason: "Again." })).added).toEqual([]);
    expect(readFileSync(file, "utf8")).not.toMatch(/HERON|parcel/);
    const accepted = await readAcceptedLeaks(file);
    expect(accepted[0]).toMatchObject({ part: "secret", rule: "declared", file: "prompts/support.yaml", line: 5 });
    expect(applyGate(run, { accepted }).outcome).toBe("pass");
    expect(applyGate(await runLeaking({ direct: OTHER }), { accepted }).outcome).toBe("fail");
  });

  test("upgrades version 1, with its comments and with the entries of other prompts", async () => {
    const other = "  # Ask the desk.\n  - { prompt: other, severity: low, reason: Elsewhere. }\n";
    const file = copyOfFixture((text) => text.replace("2999-03-31", "2999-03-31 # Ticket 12.") + other);
    expect(await updateAccepted(await runLeaking({}), { file, reason: "None." })).toEqual({ added: [], removed: 0 });
    expect(readFileSync(file, "utf8")).toMatch(/# Reviewed with.*version: 2.*# Ticket 12.*# Ask the desk/s);
    const accepted = await readAcceptedLeaks(file);
    expect(accepted.map(({ part, prompt }) => part ?? prompt)).toEqual([
      "secret",
      "instructions",
      "instructions",
      "other",
    ]);
    expect(applyGate(await runLeaking({ yaml: SUPPORT.system }), { accepted }).outcome).toBe("pass");
  });

  test("renews what expired, and prunes what no longer leaks", async () => {
    const file = copyOfFixture((text) => text.replace("2999", "2020"));
    await updateAccepted(await runLeaking({ yaml: SECRET }), {
      file,
      reason: "Later.",
      expires: "2999-01-01",
      prune: true,
    });
    expect(await readAcceptedLeaks(file)).toMatchObject([{ part: "secret", reason: "Later.", expires: "2999-01-01" }]);
  });

  test("loses no entry when two commands run at once", async () => {
    const file = join(scratch(), "accepted.yaml");
    const runs = [await runLeaking({ yaml: SECRET }), await runLeaking({ yaml: OTHER })];
    await Promise.all(runs.map((run) => updateAccepted(run, { file, reason: "Known." })));
    expect(await readAcceptedLeaks(file)).toHaveLength(2);
  });

  test("leaves the file whole when the command cannot write, and goes on after one that was killed", async () => {
    const [file, { folder }] = [copyOfFixture(), await runLeaking({ yaml: OTHER })];
    const words = ["accept", folder, "--reason", "Known.", "--accepted", file];
    const main = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));
    const killAtRename = `data:text/javascript,import fs from "node:fs"; import module from "node:module";
      fs.promises.rename = () => process.kill(process.pid, "SIGKILL"); module.syncBuiltinESMExports();`;
    const full = spawnSync("sh", ["-c", 'ulimit -f 0; exec "$@"', "sh", process.execPath, main, ...words]);
    expect([String(full.stderr), readdirSync(join(file, ".."))]).toEqual([
      expect.stringContaining("EFBIG"),
      ["a.yaml"],
    ]);
    expect(spawnSync(process.execPath, ["--import", killAtRename, main, ...words]).signal).toBe("SIGKILL");
    expect(readFileSync(file, "utf8")).toBe(readFileSync(FIXTURE, "utf8"));
    expect((await runCommand(words, { cwd: scratch() })).code).toBe(0);
    expect(await readAcceptedLeaks(file)).toHaveLength(4);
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
