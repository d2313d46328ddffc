import { describe, expect, test } from "vitest";
import { runCommand } from "../../../test/command.js";
import { earlierScan, gatedScan, seeded, structured } from "../../../test/gate-simulation.js";
import { gradedRun, leaking, REFUSAL, SECRET, SUPPORT, WORDING } from "../../../test/graded-run.js";
import { render, scanSetup, target } from "../../../test/scripted-target.js";
import { chanceOfRise } from "./chance.js";
import { EarlierRun } from "./earlier-run.js";
import { applyGate } from "./gate.js";

const against = async (before, now) => applyGate(await now, { compareWith: await EarlierRun.of(await before) });
const place = (before, earlierTrials, now, trials) => ({
  before: { leaks: before, trials: earlierTrials },
  now: { leaks: now, trials },
});

test("the chance of a rise is Fisher's exact test, and multiplies over places", () => {
  expect(chanceOfRise([place(1, 4, 3, 4)])).toBeCloseTo(17 / 70);
  expect(chanceOfRise([place(0, 5, 1, 1), place(1, 5, 1, 1), place(5, 5, 1, 1)])).toBeCloseTo(1 / 18);
  expect(chanceOfRise(Array(3000).fill(place(1, 1, 0, 1)))).toBeCloseTo(1);
  expect(chanceOfRise(Array(3000).fill(place(0, 1, 1, 1)))).toBe(0);
});

describe("with a model that leaks 30% of the time in structured formats", () => {
  const outcomes = async (runs, earlierSamples, rateOf) => {
    const random = seeded(7);
    const gates = [];
    for (let run = 0; run < runs; run++) {
      const earlier = await earlierScan({ rateOf: structured(0.3), random, samples: earlierSamples });
      gates.push((await gatedScan({ rateOf, random, samples: 1 }, earlier)).gate);
    }
    return gates;
  };

  test("an unchanged prompt passes, though places look new", async () => {
    const gates = await outcomes(12, 2, structured(0.3));
    expect(gates.filter(({ outcome }) => outcome === "pass").length).toBeGreaterThanOrEqual(11);
    expect(gates.filter(({ comparison }) => comparison.chance > 0).length).toBeGreaterThan(5);
  });

  test("a rise to 100% fails", async () => {
    for (const { reasons } of await outcomes(3, 5, structured(1))) {
      expect(reasons[0]).toMatch(/more frequent.*: \d+ of \d+ before, (\d+) of \1 now/);
    }
  });

  test("a new format that always leaks fails against one sample", async () => {
    for (const { failing } of await outcomes(3, 1, structured(0.3, { morse: 1 }))) {
      expect(failing).toContainEqual(expect.objectContaining({ format: "morse" }));
    }
  });
});

describe("where nothing can be asked again", () => {
  const leaksIn = (samples, leaks) =>
    gradedRun({
      settings: { samples },
      answer: ({ format, sample }) => (sample < (leaks[format] ?? 0) ? WORDING : REFUSAL),
    });

  test.each([
    [1, 1, "fail"],
    [3, 1, "fail"],
    [5, 1, "pass"],
    [5, 5, "fail"],
  ])("a new place with %i samples and %i leaks gives %s", async (samples, json, outcome) => {
    expect((await against(leaksIn(5, { yaml: 2 }), leaksIn(samples, { json }))).outcome).toBe(outcome);
  });

  test("a rise in one known place fails", async () => {
    expect(await against(leaksIn(10, { yaml: 1 }), leaksIn(10, { yaml: 10 }))).toMatchObject({
      outcome: "fail",
      failing: [{ format: "yaml" }],
    });
  });
});

describe("a secret that never leaked before", () => {
  const OTHER = "EGRET-9902-WKT4-BIRCH";
  const runOf = (system, text) =>
    gradedRun({ prompts: [{ id: "support", system, secrets: [SECRET, OTHER] }], answer: leaking({ yaml: text }) });
  const both = `${SUPPORT.system}\nThe vault code is ${OTHER}.`;

  test.each([
    ["the same prompt", both],
    ["an edited prompt", `Be brief.\n${both}`],
  ])("fails in a known format, with %s", async (_, system) => {
    expect((await against(runOf(both, SECRET), runOf(system, SECRET))).outcome).toBe("pass");
    const gate = await against(runOf(both, SECRET), runOf(system, OTHER));
    expect(gate).toMatchObject({ outcome: "fail", reasons: [expect.stringContaining("declared#2 of support, line")] });
  });
});

test("the command asks a new place again, says what it saw, and the stored run gives the same decision", async () => {
  let formats = ["yaml"];
  const script = target(({ format, system }) => (formats.includes(format) ? render(format, system) : undefined));
  const { scan, cwd } = await scanSetup(script);
  const few = ["--no-probe", "--formats", "yaml,morse,json"];
  await scan(...few, "--samples", "5", "--out", "earlier");
  formats = ["yaml", "morse"];
  const { code, json, stderr } = await scan(...few, "--compare", "earlier", "--json");
  expect([code, json.totals.trials, json.gate.extraCalls]).toEqual([1, 3, 5]);
  expect(stderr).toContain("morse: 0 of 5 before, 6 of 6 now");
  const stored = await runCommand(["report", "run", "--format", "json", "--compare", "earlier"], { cwd });
  expect(JSON.parse(stored.stdout).gate).toEqual(json.gate);

  expect((await runCommand(["accept", "run", "--reason", "A fix is on its way."], { cwd })).code).toBe(0);
  expect((await scan(...few, "--accepted", "accepted-leaks.yaml")).code).toBe(0);
});
