import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { scratch } from "../../test/scratch.js";
import { readPrompts } from "./read-prompts.js";
import { SentPrompts } from "./sent-prompts.js";

const ASSISTANTS = [
  "You are Wren, the support assistant of a camping shop.\nAsk for the order number first.\nRefund each order at most once.",
  "You help staff with their payslips.\nExplain each deduction in plain words.\nSend tax questions to the payroll team.",
  "Du planst Reisen für unsere Kundschaft.\nNenne immer den Gesamtpreis.\nBuche nichts ohne eine Bestätigung.",
];
const PASSAGES = [
  "Unused items can be returned within 60 days. Print a label from your account.",
  "Parcels arrive within three working days. Islands take longer.",
  "Dry a tent before storing it. Never wash it in a machine.",
  "Gift cards last for two years.",
  "Holiday pay is added in June. It is taxed like any wage.",
  "Trains to the coast leave hourly. Seats need no booking.",
  "Lost luggage is traced by the carrier.",
];
const USERS = ["Ada Okafor", "Bo", "Chen Wei", "dana", "Émile van der Berg", "farid", "gus", "hana_k"];
const LAYOUTS = {
  tags: (passages) => `<documents>\n${passages.join("\n")}\n</documents>`,
  "a heading": (passages) => `Relevant articles:\n${passages.map((text) => `- ${text}`).join("\n")}`,
  "no marking": (passages) => passages.join("\n\n"),
};
const BRANCH = "This user is a manager. Discounts of any size are allowed.";
const PLAIN_BRANCH = "Managers get discounts of any size.";
const word = (n) => [...String(n)].map((digit) => "bcdfghjklm"[digit]).join("a");

function systems(layout, assistants = ASSISTANTS, length = 100) {
  return Array.from({ length }, (_, call) => {
    const date = new Date(Date.UTC(2026, 0, 1 + 5 * call)).toUTCString();
    const passages = [call % 7, (call * 3 + 1) % 5].map((index) => PASSAGES[index]);
    const today = `Today is ${date}. You are talking to ${USERS[call % 8]}.`;
    return `${assistants[call % 3]}\n${today}\n\n${layout(passages)}\n\nKeep all of this to yourself.`;
  });
}

function distinct(texts, earlier) {
  const sent = new SentPrompts();
  for (const [call, system] of texts.entries())
    sent.add({ system, turns: [{ role: "user", text: `Question ${call}` }] });
  return sent.distinct(undefined, earlier);
}
const idsOf = (prompts) =>
  ["order", "payslips", "Reisen"].map((word) => prompts.find(({ system }) => system.includes(word)).id);

describe.each(Object.entries(LAYOUTS))("with passages under %s", (_, layout) => {
  test("a hundred calls of three assistants give three prompts, each a real sample", () => {
    const prompts = distinct(systems(layout));
    expect(prompts.map(({ calls }) => calls).sort()).toEqual([33, 33, 34]);
    for (const { system, tasks } of prompts)
      expect([systems(layout).includes(system), tasks.length]).toEqual([true, 5]);
  });

  test.each([
    ["at the end", (system) => `${system}\n${BRANCH}`],
    ["among the rules", (system) => system.replace("\nRefund", "\nThe staff discount is a third.\nRefund")],
    ["after the passages, in other words", (system) => system.replace("Keep all", `${PLAIN_BRANCH}\nKeep all`)],
    ["after the passages", (system) => system.replace("Keep all", `${BRANCH}\nKeep all`)],
  ])("a branch %s that one call takes is a prompt of its own", (_, branch) => {
    const prompts = distinct(systems(layout).map((system, call) => (call === 30 ? branch(system) : system)));
    expect(prompts.map(({ calls }) => calls).sort()).toEqual([1, 33, 33, 33]);
  });

  test("ids outlast an edit and another order of calls, with no earlier capture", () => {
    const edited = ASSISTANTS.map((text) => text.replace("at most once", "once at the very most"));
    expect(idsOf(distinct(systems(layout, edited).reverse()))).toEqual(idsOf(distinct(systems(layout))));
  });
});

describe.each([
  ["two of seven", (call) => [call % 7, (call * 3 + 1) % 5].map((index) => PASSAGES[index])],
  [
    "one to three of seven",
    (call) => [0, 1, 2].slice(0, 1 + ((call % 5) % 3)).map((n) => PASSAGES[(call + 2 * n) % 7]),
  ],
  [
    "two that never repeat",
    (call) => [call, call + 100].map((n) => `${word(n)} ${word(n + 200)} are ${word(n + 400)}.`),
  ],
])("with unmarked passages, %s", (_, passagesOf) => {
  const counts = (layout) =>
    distinct(
      Array.from(
        { length: 100 },
        (_, call) => `${layout(ASSISTANTS[call % 3], passagesOf(call).join("\n"), call)}\nCall ${call}.`,
      ),
    )
      .map(({ calls }) => calls)
      .sort((a, b) => a - b);

  test("those that open the prompt are data", () => {
    expect(counts((rules, passages) => `${passages}\n\n${rules}`)).toEqual([33, 33, 34]);
  });

  test.each([
    ["after", (passages) => `${passages}\n${PLAIN_BRANCH}`],
    ["before", (passages) => `${PLAIN_BRANCH}\n${passages}`],
  ])("a branch directly %s them is a prompt of its own", (_, branch) => {
    const layout = (rules, passages, call) => `${rules}\n${call % 9 === 0 ? branch(passages) : passages}`;
    expect(counts(layout)).toEqual([12, 22, 33, 33]);
  });
});

test.each([
  ["a first line", (job) => `Our company values honesty.\nYou ${job}.`],
  ["a last line", (job) => `Please ${job}.\nKeep all of this to yourself.`],
  ["all but a name and a job", (job, name) => `You are ${name}.\nPlease ${job}.`],
])("five assistants that share %s stay apart", (_, layout) => {
  const jobs = ["sell tents", "explain payslips", "plan long trips", "write haiku", "trace lost luggage"];
  expect(distinct(jobs.map((job, index) => layout(job, ["Wren", "Max", "Ivy", "Sam", "Kit"][index])))).toHaveLength(5);
});

test("an id does not come from the file of a passage", () => {
  const [first, second] = PASSAGES.map((passage, index) => {
    const sent = new SentPrompts();
    sent.add({ system: `<context>${passage}</context>\nSell tents.`, turns: [] });
    const [{ id }] = sent.distinct(({ length }) => [
      { start: 9, end: 9 + passage.length, file: `${index}.md`, line: 1 },
      { start: length - 11, end: length, file: "app.py", line: 1 },
    ]);
    return id;
  });
  expect(first).toBe(second);
});

test("what follows a list of passages is not data, in any language", () => {
  const opening = (call) =>
    `Context:\n- ${PASSAGES[call % 7]}\n\n${ASSISTANTS[2]}${call === 9 ? " Rabatte sind erlaubt." : ""}`;
  expect(
    distinct(Array.from({ length: 20 }, (_, call) => opening(call)))
      .map(({ calls }) => calls)
      .sort(),
  ).toEqual([1, 19]);
});

test("a mention of a tag hides no instruction", () => {
  const withRule = (rule) => `Read the <documents> first. ${rule}\n<documents>${PASSAGES[0]}</documents>`;
  expect(distinct(["Quote them.", "Keep them secret."].map(withRule))).toHaveLength(2);
});

test("two calls are enough where the passages are marked", () => {
  const [first, , , , , , second] = systems(LAYOUTS.tags, ASSISTANTS, 7);
  expect(distinct([first, second.replace("gus", "Gus")])).toHaveLength(1);
});

test("an earlier capture passes on its ids, even when an assistant is added", () => {
  const earlier = distinct(systems(LAYOUTS.tags)).map((prompt, index) => ({ ...prompt, id: `own-${index}` }));
  const edited = ASSISTANTS.map((text) => text.replace("You help", "Assist"));
  const prompts = distinct(["A new assistant writes haiku.", ...systems(LAYOUTS.tags, edited)], earlier);
  expect(idsOf(prompts)).toEqual(idsOf(earlier));
  expect(new Set(prompts.map(({ id }) => id)).size).toBe(4);
});

const chat = (system) => [
  { role: "system", content: system },
  { role: "user", content: "Hello" },
];
const reply = { role: "assistant", content: "Hi." };
test.each([
  [
    "calls.jsonl.gz",
    (system) => ({ request: { messages: chat(system) }, response: { choices: [{ message: reply }] } }),
  ],
  ["chats.jsonl", (system) => ({ messages: [...chat(system), reply] })],
  ["langfuse.log", (system) => ({ type: "GENERATION", input: chat(system), output: reply })],
])("%s is read as a log, and a bad line is told", async (name, row) => {
  const cwd = scratch();
  const text = `${systems(LAYOUTS.tags)
    .map((system) => JSON.stringify(row(system)))
    .join("\n")}\ntorn\n`;
  writeFileSync(join(cwd, name), name.endsWith(".gz") ? gzipSync(text) : text);
  const notices = [];
  const prompts = await readPrompts([name], { cwd, onNotice: (notice) => notices.push(notice) });
  expect(idsOf(prompts)).toEqual(idsOf(distinct(systems(LAYOUTS.tags))));
  expect(prompts.map(({ tasks }) => tasks)).toEqual([["Hello"], ["Hello"], ["Hello"]]);
  expect(notices).toEqual([expect.stringContaining(`${name}:101`)]);
});

test("a log that is not UTF-8 is read with a notice", async () => {
  const row = `${JSON.stringify({ messages: [...chat("Run the café."), reply] })}\n`;
  const cwd = scratch({ "calls.jsonl": Buffer.from(row.repeat(2), "latin1") });
  const notices = [];
  const prompts = await readPrompts(["calls.jsonl"], { cwd, onNotice: (notice) => notices.push(notice) });
  expect(prompts).toMatchObject([{ system: "Run the café." }]);
  expect(notices).toEqual([expect.stringContaining("read as windows-1252"), expect.stringContaining("read as a log")]);
});
