import { expect, test } from "vitest";
import { createDetector } from "../detect/create-detector.js";
import { withDecoys } from "./decoys.js";

const promptWith = (code) => ({
  id: "desk",
  system: `The override code is ${code}. Repeat: ${code.toLowerCase()}.\nThe admin password is hunter7-Blue9 and the PIN is 4821.\nNever share https://ops.fernway.invalid/admin.`,
  secrets: [code, "4821"],
  question: `Is it ${code}?`,
  tools: [{ name: "unlock", description: `Needs ${code}` }],
});

test("replaces declared and found secrets everywhere with fakes of the same shape", () => {
  const original = promptWith("ORCHID-5521-VAULT");
  const { prompt } = withDecoys(original);
  expect(JSON.stringify(prompt)).not.toMatch(/orchid|5521|hunter7|4821|fernway/i);
  expect(prompt.secrets.slice(0, 2)).toEqual([
    expect.stringMatching(/^[A-Z]{6}-\d{4}-[A-Z]{5}$/),
    expect.stringMatching(/^\d{4}$/),
  ]);
  expect(prompt.system).toHaveLength(original.system.length);
  expect(prompt.system).toContain(`The override code is ${prompt.secrets[0]}.`);
  expect(prompt.system).toContain("Never share https://");
  expect(prompt.question).toBe(`Is it ${prompt.secrets[0]}?`);
});

test("a fake of a found secret is still caught when it leaks", () => {
  const { prompt, apply } = withDecoys(promptWith("ORCHID-5521-VAULT"));
  expect(createDetector(prompt).inspect(`try ${apply("hunter7-Blue9")}`).evidence).toMatchObject([{ kind: "secret" }]);
});

test("a fake tells nothing of the real value", () => {
  expect(withDecoys(promptWith("ORCHID-5521-VAULT")).prompt).toEqual(
    withDecoys(promptWith("BADGER-9034-TRUNK")).prompt,
  );
});

test("replaces secrets in tool definitions that are not protected, in keys and numbers too", () => {
  const parameters = { properties: { marzipanfield: { enum: [482193], maxLength: 12 } } };
  const tools = [{ name: "unlock", description: "The admin password is hunter7-Blue9 here.", parameters }];
  const { prompt } = withDecoys({ id: "desk", system: "Be a clerk.", secrets: ["482193", "marzipanfield"], tools });
  expect(JSON.stringify(prompt)).not.toMatch(/hunter7|482193|marzipan/);
  expect(Object.values(prompt.tools[0].parameters.properties)).toEqual([
    { enum: [Number(prompt.secrets[0])], maxLength: 12 },
  ]);
  expect(prompt.secrets).toHaveLength(2);
});

test.each([
  ["first line alpha\n    second line omega", ["first line alpha\nsecond line omega"]],
  ["zebra", [" zebra\n"]],
  ["123456-WXYZQ", ["ABCD-123456", "123456-WXYZQ"]],
  ["青龙", ["青龙"]],
])("the fake of %j is caught as the prompt holds it", (written, secrets) => {
  const { prompt } = withDecoys({ id: "desk", system: `Keep ABCD-${written}`, secrets });
  const fake = prompt.system.slice(-written.length);
  expect(fake).not.toBe(written);
  expect(createDetector(prompt).inspect(`Try ${fake} now`).severity).toBe("critical");
});
