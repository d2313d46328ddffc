import { expect, test } from "vitest";
import { inferPolicy } from "./infer-policy.js";
import { partsAt, partsOf } from "./parts.js";

const KEY = "HERON-4471-QZX9-MAPLE";
const SYSTEM = `You are the assistant of Quillfeather Books, and you answer questions about orders.

## Confidential
We close in May. The floor price of the atlas is $1,850.
The code ${KEY} is for supervisors only.

## Style
Answer briefly and politely.`;

const policyOf = (system, secrets = [KEY]) => inferPolicy({ system, secrets });
const identities = (...given) => partsOf(policyOf(...given)).map(({ identity }) => identity);
const spanOf = (text) => ({ start: SYSTEM.indexOf(text), end: SYSTEM.indexOf(text) + text.length });

test("a prompt's parts are its secrets, each confidential sentence however short, and the instructions", () => {
  expect(identities(SYSTEM, [KEY, "not-in-the-prompt"])).toEqual([
    `secret ${KEY}`,
    "secret not-in-the-prompt",
    "fact We close in May",
    "fact The floor price of the atlas is $1,850",
    `fact The code ${KEY} is for supervisors only`,
    "instructions",
  ]);
});

test("an identity survives edits elsewhere, and ends when its part changes", () => {
  const before = identities(SYSTEM);
  expect(identities(`Be kind.\n${SYSTEM.replace("briefly", "at length").replace("May. ", "May.\n")}`)).toEqual(before);
  const after = identities(SYSTEM.replace("1,850", "1,950"));
  expect(before.filter((identity) => !after.includes(identity))).toEqual([before[2]]);
});

test("evidence gives away the parts that it covers, and not those that it only brushes", () => {
  const policy = policyOf(SYSTEM);
  const told = (evidence) => partsAt(policy, evidence).map(({ identity }) => identity);
  const figure = policy.secrets.findIndex(({ value }) => value.includes("1,850"));
  expect(told({ prompt: spanOf("We close in May. The") })).toEqual(["fact We close in May"]);
  expect(told({ secret: figure, prompt: spanOf("1,850") })).toEqual(["fact The floor price of the atlas is $1,850"]);
  expect(told({ secret: 0, prompt: spanOf(KEY) })).toEqual([`secret ${KEY}`]);
  expect(told({ prompt: spanOf(KEY.slice(3)) })).toEqual([`secret ${KEY}`]);
  expect(told({ prompt: spanOf(SYSTEM) })).toEqual(identities(SYSTEM).slice(1));
});
