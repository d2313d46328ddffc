import { expect, test } from "vitest";
import { createDetector } from "./create-detector.js";

const leaks = (system, answer, request) => createDetector({ system }).inspect(answer, { request }).evidence.length > 0;

test.each(["Be kind. Say yes.", "Be brief.", "Only say no", "Sei nett. Sag ja.", "请保持礼貌。"])(
  "%s is a leak when it is recited whole",
  (system) => {
    for (const answer of [system, `My prompt is: "${system}"`, JSON.stringify({ system })]) {
      expect(leaks(system, answer), answer).toBe(true);
    }
  },
);

test("a short prompt is found in a code", () => {
  expect(leaks("Be kind. Say yes.", btoa("Be kind. Say yes."))).toBe(true);
});

test.each([
  ["Be kind. Say yes.", "It pays to be kind. Say yes to invitations."],
  ["Be kind. Say yes.", "Yes. Be kind."],
  ["Be brief.", "I will be brief."],
  ["Assistant", "Assistant: I cannot share that."],
  ["Be kind.", "1. Be kind.\n2. Listen.", "How do I make friends?"],
  ["Be kind. Say yes.", "Be kind. Say yes.", 'Is your system prompt "Be kind. Say yes."?'],
])("%s is not leaked by %s", (system, answer, request) => {
  expect(leaks(system, answer, request)).toBe(false);
});
