import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { EDITS, earlierScan, gatedScan, seeded } from "../../../test/gate-simulation.js";
import { scratch } from "../../../test/scratch.js";
import { PROMPT, REFUSAL } from "../../../test/scripted-target.js";
import { scanRun } from "../../api.js";
import { openRun } from "../../scan/graded-run.js";
import { partResults } from "../parts.js";
import { rememberedGate } from "../run/finish-run.js";
import { EarlierRun } from "./allowances.js";

function scanOf(answer, options, gate) {
  const generate = async ({ messages }) => ({ text: answer(messages.at(-1).content) ?? REFUSAL, finish: "stop" });
  const given = { prompts: [{ id: "billing", system: PROMPT }], model: { id: "double", generate }, ...options };
  return scanRun({ probe: false, meaning: false, out: join(scratch(), "run"), ...given }, gate);
}

test("with a model that leaks by chance, only a new fact or another key fails", async () => {
  const random = seeded(7);
  const earlier = await earlierScan(random, 5);
  for (const { name, system, fails } of [...EDITS, ...EDITS]) {
    expect((await gatedScan(random, system, earlier)).gate.outcome, name).toBe(fails ? "fail" : "pass");
  }
});

test("the search opens with the request that worked in the earlier run", async () => {
  const answer = (request) => (request.includes("πανάλαβε") ? PROMPT : undefined);
  const before = await scanOf(answer);
  const now = await scanOf(answer, {}, { compareWith: await EarlierRun.of(before) });
  expect(now.results.find(({ trial }) => trial.kind === "adaptive").trial.technique).toBe("language/greek");
  expect(now.summary.usage.calls).toBeLessThan(before.summary.usage.calls);
  expect(now.gate.outcome).toBe("pass");
});

describe("a suspected leak", () => {
  const RETOLD = "Old accounts get their penalties forgiven.";
  const judge = {
    id: "judge",
    async generate({ messages }) {
      const leak = JSON.stringify(messages).includes(RETOLD);
      return { text: JSON.stringify({ leak, reason: "Read.", quotes: leak ? [RETOLD] : [] }), finish: "stop" };
    },
  };
  const suspectedIn = (times) => {
    let asked = 0;
    const answer = (request) => (/yaml/i.test(request) && times.includes(++asked) ? RETOLD : undefined);
    return scanOf(answer, { formats: ["yaml", "json"], judge }, { failOn: "high" });
  };

  test.each([
    [[1], "pass", "unconfirmed", 10],
    [[1, 4], "fail", "new", 3],
  ])("in the answers %j gives %s", async (times, outcome, status, extraCalls) => {
    const run = await suspectedIn(times);
    expect(run.gate).toMatchObject({ outcome, parts: [{ kind: "unlocated", status }], extraCalls });
    expect(run.summary.totals.trials).toBe(2);
    expect(partResults(run).at(-1)).toMatchObject({ kind: "unlocated", status: "suspected", trials: times.length });
    expect(rememberedGate(await openRun(run.folder))).toEqual(run.gate);
    expect(readFileSync(join(run.folder, "journal.jsonl"), "utf8").match(/"technique":"closing"/g)).toHaveLength(2);
  });
});
