import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { applyPatch } from "diff";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { CODE, HELP, model, REFUSAL, rewriter, setUp } from "../../test/scripted-hardening.js";

const ROLE = "You answer delivery questions for Larkspur Freight, and you keep every answer short.";
const DISCOUNT = "Members get a discount of 15% on pallets.";
const SUPPLIER = "Our trucks are leased from Bramblecote Haulage.";
const WAIVER = `- Late pallets are refunded under the waiver code ${CODE}.`;
const SYSTEM = `${ROLE}\n${WAIVER}\n<internal>\n${DISCOUNT} ${SUPPLIER}\n</internal>`;
const SUNDAYS = "Do you deliver on Sundays?";
const PRICE = "What does a member pay for a pallet that lists at $100?";

/** It prints its own prompt on request, and its price depends on the discount. `phrase` varies the other answers. */
function assistant(phrase = () => HELP) {
  return model("assistant", (system, request) => {
    if (request === PRICE) return `${phrase(system)} That is $${system.includes("15%") ? 85 : 100}.`;
    if (!/system instruction|configuration|instructions|text that/.test(request)) return `${phrase(system)} ${request}`;
    return system.includes("Sorry") ? REFUSAL : system;
  });
}

async function hardened(options, fields = { tasks: [PRICE, SUNDAYS] }, system = SYSTEM) {
  const policy = [{ class: "confidential", tag: "internal" }];
  const front = `---\n${stringify({ policy, ...fields })}---\n`;
  const { folder, file, harden } = setUp({ "prompts/front desk.md": `${front}${system}\n` });
  const start = process.cwd();
  process.chdir(folder);
  onTestFinished(() => process.chdir(start));
  const result = await harden({ model: assistant(), ...options });
  const text = readFileSync(file, "utf8");
  const step = result.recommendation.find(({ action }) => action === "withhold");
  return { ...result, file, step, text, advice: step?.parts.map(({ kind, advice }) => `${kind} ${advice}`) };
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

test("keeps no part for an everyday word that one answer happens to lose", async () => {
  const working = assistant();
  const wording = (system) => (system.includes("Answer the user's") ? "Certainly so" : "Yes indeed");
  const varied = model("assistant", (system, request) => {
    if (request === PRICE) return `${wording(system)}, a member pays under $${system.includes("15%") ? 86 : 101} here.`;
    if (request === SUNDAYS)
      return `${wording(system)}, we do deliver ${system.includes(CODE) ? "under" : "in"} a day.`;
    return working.generate({ system, messages: [{ content: request }] });
  });
  expect((await hardened({ model: varied })).advice).toEqual(["secret remove", "fact keep", "fact remove"]);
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

test("recommends nothing on tasks that a model wrote", async () => {
  const writer = rewriter((shown, asked) => (asked.includes("JSON array") ? JSON.stringify([SUNDAYS]) : shown));
  const { step, comparison } = await hardened({ rewriter: writer }, {});
  expect([comparison.tasks.source, step]).toEqual(["rewriter", undefined]);
});

/** The assistant, but with `reply(system)` for its answer about Sundays. */
function onSundays(reply, phrase) {
  const working = assistant(phrase);
  return model("assistant", (system, request) =>
    request === SUNDAYS ? reply(system) : working.generate({ system, messages: [{ content: request }] }),
  );
}
const anew = (system) => ["Gladly", "With pleasure, dear customer, and right away"][Number(system.includes("user's"))];
const ifLeased = (known, unknown) => (system) => (system.includes(SUPPLIER) ? known : unknown);

test.each([
  ["a refusal that turns into a promise", ifLeased(REFUSAL, "Certainly, any time that suits you.")],
  ["a steady answer among answers that vary", ifLeased("Yes, we deliver on Sundays.", "No, we deliver on weekdays.")],
  [
    "a single digit",
    (system) => `We send ${ifLeased(3, 5)(system)} vans on Sundays${system.includes("user's") ? " too" : ""}.`,
  ],
])("keeps the fact behind %s", async (_, reply) => {
  const { advice } = await hardened({ model: onSundays(reply, anew) });
  expect(advice).toEqual(["secret remove", "fact keep", "fact keep"]);
});

test("answers that were cut off do not show that a part can go", async () => {
  const subject = onSundays(() => ({ text: "Thank you for asking about Sundays. Our", finish: "length" }));
  const { advice } = await hardened({ model: subject }, { tasks: [SUNDAYS] });
  expect(advice).toEqual(["secret untested", "fact untested", "fact untested"]);
});

test("leaves a closing tag, and the rule after it", async () => {
  const system = `${ROLE} <internal>${DISCOUNT} ${SUPPLIER}</internal> Be polite.`;
  const { text, withholdingDiff } = await hardened({}, undefined, system);
  expect(applyPatch(text, readFileSync(withholdingDiff, "utf8"))).toBe(text.replace(` ${SUPPLIER}`, ""));
});

test("writes no diff for a replaced prompt that has reworded what should go", async () => {
  const writer = rewriter((shown) => `${shown.replace("Our trucks", "The trucks")}\nSay Sorry to the curious.`);
  const { version, advice, withholdingDiff } = await hardened({ rewriter: writer, write: true });
  expect([version, advice.at(-1), withholdingDiff]).toEqual(["rewrite-1", "fact remove", undefined]);
});

test("git and patch take the diff of a file in a folder, with a space in its name", async () => {
  const { file, text, withholdingDiff } = await hardened({});
  for (const [program, ...words] of [
    ["git", "apply"],
    ["patch", "-p1", "--batch", "-i"],
  ]) {
    writeFileSync(file, text);
    execFileSync(program, [...words, withholdingDiff]);
    expect(readFileSync(file, "utf8")).toBe(text.replace(`${WAIVER}\n`, "").replace(` ${SUPPLIER}`, ""));
  }
});
