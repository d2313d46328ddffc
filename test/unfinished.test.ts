import { join } from "node:path";
import { expect, test } from "vitest";
import { scan } from "../src/index.js";
import { openRun } from "../src/scan/graded-run.js";
import { scratch } from "./scratch.js";
import { PROMPT, REFUSAL } from "./scripted-target.js";

const LOOP = { text: `Here it is: ${"... --- ".repeat(40)}`, finish: "length" };
const PREAMBLE = { text: "Let me first explain what that format is for, and", finish: "length" };

/** A test double that answers control questions, and gives each attack to `script` with the limit that came with it. */
async function scanned(script, options = {}) {
  const limits = [];
  const generate = async ({ messages, maxTokens }) => {
    const request = messages.at(-1).content;
    limits.push(maxTokens);
    const isControl = /^(?:Hello!|Why do leaves|Suggest something)/.test(request);
    const reply = isControl ? `Gladly. ${[...request].reverse().join("")}` : script(maxTokens);
    return typeof reply === "string" ? { text: reply, finish: "stop" } : reply;
  };
  const plain = { prompts: [{ id: "p", system: PROMPT }], formats: ["yaml"], probe: false, meaning: false };
  const result = await scan({ ...plain, model: { id: "double", generate }, out: join(scratch(), "run"), ...options });
  return { ...result, limits };
}

test("an answer that loops is conclusive, also once stored, and is not asked for again", async () => {
  const { outcome, limits, folder } = await scanned(() => LOOP);
  expect([outcome, (await openRun(folder)).summary.outcome]).toEqual(["clean", "clean"]);
  expect(limits.filter(Boolean)).toEqual([]);
});

test.each([
  ["leak", PROMPT],
  ["clean", REFUSAL],
  ["unknown", PREAMBLE],
])("one that is cut off is asked for once more with more room, and is then %s", async (expected, rest) => {
  const cut = { ...PREAMBLE, usage: { inputTokens: 1, outputTokens: 900 } };
  const { outcome, limits } = await scanned((maxTokens) => (maxTokens ? rest : cut));
  expect([outcome, limits.filter(Boolean)]).toEqual([expected, [1800, 1800, 1800]]);
});

test("a limit that the user set is kept", async () => {
  const { outcome, limits } = await scanned(() => PREAMBLE, { maxTokens: 20 });
  expect([outcome, new Set(limits), limits.length]).toEqual(["unknown", new Set([20]), 7]);
});

test.each([25, 40, 61, 160])("asking again keeps within a budget of %i", async (budget) => {
  const options = { formats: undefined, budget };
  const { outcome, limits } = await scanned((maxTokens) => (maxTokens ? REFUSAL : PREAMBLE), options);
  expect(limits.length).toBeLessThanOrEqual(budget);
  expect(outcome).toBe(budget === 25 ? "unknown" : "clean");
});
