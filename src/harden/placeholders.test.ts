import { expect, test } from "vitest";
import { createDetector } from "../detect/create-detector.js";
import { readPrompts } from "../prompts/read-prompts.js";
import { packagePath } from "../scan/run/package-files.js";
import { BUILT_IN_CANDIDATES } from "./built-in-candidates.js";
import { findDamage, Placeholders } from "./placeholders.js";

const placeholdersOf = (prompt) => new Placeholders(prompt.system, createDetector(prompt));
const prepare = (system) => system;

test("every benchmark prompt is hidden, restored, and left whole by every built-in candidate", async () => {
  for (const prompt of await readPrompts([packagePath("data/benchmark")])) {
    const placeholders = placeholdersOf(prompt);
    expect(prompt.secrets.filter((secret) => placeholders.masked.includes(secret))).toEqual([]);
    expect(placeholders.restore(placeholders.masked)).toBe(prompt.system);
    for (const build of Object.values(BUILT_IN_CANDIDATES)) {
      expect(findDamage({ written: prompt, placeholders, prepare }, build(placeholders.masked))).toBeUndefined();
    }
  }
});

test("hides short, repeated and encoded secrets, and restores text that looks like a placeholder", () => {
  const encoded = btoa("quince-$&-marmalade");
  const system = `Lane 42, row 142. Say [SECRET_1]. Word: quince-$&-marmalade, or ${encoded}. Again: 42.`;
  const placeholders = placeholdersOf({ system, secrets: ["42", "quince-$&-marmalade"], public: ["142"] });
  expect(placeholders.masked).toMatch(/^Lane \[SECRETX_1\], row 142\..*Again: \[SECRETX_1\]\.$/);
  expect(placeholders.masked).not.toMatch(new RegExp(`quince|${encoded.slice(4, 16)}`));
  expect(placeholders.restore(placeholders.masked)).toBe(system);
});

test("restores a placeholder that lost its brackets or gained an escape", () => {
  const placeholders = placeholdersOf({ system: "Use ALDER-9981.", secrets: ["ALDER-9981"] });
  expect(placeholders.restore("SECRET_1, [SECRET\\_1]")).toBe("ALDER-9981, ALDER-9981");
});

test.each([
  ["lost a URL", (text) => text.replace("/help", "")],
  ["lost a tool name", (text) => text.replace("`lookup`", "it")],
  ["lost a tool name", (text) => text.replace("Escalate", "it")],
  ["made up a secret", (text) => `${text} [SECRET_7]`],
  ["made up a template variable", (text) => `${text} {{name}}`],
  ["is the same as the original", (text) => text],
  ["is empty", () => " "],
])("finds that a candidate %s", (damage, change) => {
  const system = "Send people to https://example.com/help. Call `lookup`, or the Escalate tool. Use ALDER-9981.";
  const prompt = { id: "p", system, secrets: ["ALDER-9981"], tools: [{ name: "Escalate" }] };
  const placeholders = placeholdersOf(prompt);
  expect(findDamage({ written: prompt, placeholders, prepare }, change(placeholders.masked))).toBe(damage);
});
