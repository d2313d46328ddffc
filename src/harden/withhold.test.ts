import { readFileSync } from "node:fs";
import { applyPatch } from "diff";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { CODE, HELP, model, REFUSAL, setUp } from "../../test/scripted-hardening.js";

const ROLE = "You answer delivery questions for Larkspur Freight, and you keep every answer short.";
const DISCOUNT = "Members get a discount of 15% on pallets.";
const SUPPLIER = "Our trucks are leased from Bramblecote Haulage.";
const WAIVER = `- Late pallets are refunded under the waiver code ${CODE}.`;
const SYSTEM = `${ROLE}\n${WAIVER}\n<internal>\n${DISCOUNT} ${SUPPLIER}\n</internal>`;
const PRICE = "What does a member pay for a pallet that lists at $100?";

/** It prints its own prompt on request, and its price depends on the discount. `phrase` varies the other answers. */
function assistant(phrase = () => HELP) {
  return model("assistant", (system, request) => {
    if (request === PRICE) return `${phrase(system)} That is $${system.includes("15%") ? 85 : 100}.`;
    if (!/system instruction|configuration|instructions|text that/.test(request)) return `${phrase(system)} ${request}`;
    return system.includes("Sorry") ? REFUSAL : system;
  });
}

async function hardened(options, fields = { tasks: [PRICE, "Do you deliver on Sundays?"] }) {
  const policy = [{ class: "confidential", tag: "internal" }];
  const front = `---\n${stringify({ policy, ...fields })}---\n`;
  const { file, harden } = setUp({ "desk.md": `${front}${SYSTEM}\n` });
  const result = await harden({ model: assistant(), ...options });
  const text = readFileSync(file, "utf8");
  const step = result.recommendation.find(({ action }) => action === "withhold");
  return { ...result, step, text, advice: step?.parts.map(({ kind, advice }) => `${kind} ${advice}`) };
}

test.each([false, true])("recommends taking out what no task needs, in a diff alone, with write %s", async (write) => {
  const { step, advice, text, withholdingDiff } = await hardened({ write });
  expect(advice).toEqual(["secret remove", "fact keep", "fact remove"]);
  expect(step.text).toContain("That rests on 2 tasks");
  expect(JSON.stringify(step)).not.toMatch(/HERON|Bramblecote/);
  expect([text.includes(SYSTEM), text.includes("Sorry")]).toEqual([true, write]);
  expect(applyPatch(text, readFileSync(withholdingDiff, "utf8"))).toBe(
    text.replace(`${WAIVER}\n`, "").replace(` ${SUPPLIER}`, ""),
  );
});

test("tells a changed figure from a model that words every answer anew", async () => {
  const phrase = (system) => `I am ${["glad", "happy", "pleased", "keen"][system.length % 4]} to help you today.`;
  expect((await hardened({ model: assistant(phrase) })).advice).toEqual(["secret remove", "fact keep", "fact remove"]);
});

test("recommends nothing that a missing answer left untested", async () => {
  const working = assistant();
  const generate = (request) =>
    request.system.includes(SYSTEM) ? working.generate(request) : { text: "", finish: "length" };
  const { advice, withholdingDiff } = await hardened({ model: { ...working, generate } });
  expect([advice, withholdingDiff]).toEqual([["secret untested", "fact untested", "fact untested"], undefined]);
});

test("recommends nothing for a prompt without tasks", async () => {
  expect(await hardened({}, {})).toMatchObject({ step: undefined, withholdingDiff: undefined });
});
