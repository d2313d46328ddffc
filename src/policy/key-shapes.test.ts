import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { expect, it } from "vitest";

/** These match a whole URL, block or assignment, where leaktight's own rules take the value alone. */
const WIDER_THAN_A_KEY = /:\\\/\\\/|BEGIN|SECRET|secretlint/;

it("holds the shapes of the installed secretlint", async () => {
  const patterns = [];
  // A rule keeps its patterns private, but shows them to the text that it searches.
  const content = { matchAll: (pattern) => patterns.push(pattern) && [] };
  for (const rule of rules) await rule.create({ createTranslator() {} }, {}).file({ content, ext: ".txt" });
  const lines = patterns.filter(({ source }) => !WIDER_THAN_A_KEY.test(source)).map((pattern) => `  ${pattern},`);
  expect(lines.length).toBeGreaterThan(20);
  await expect(`/**
 * The shapes of keys in secretlint's recommended rules (MIT licence, copyright azu). The package itself needs Node's
 * modules, so this file is written from it by \`npx vitest run src/policy/key-shapes.test.ts -u\`.
 */
export const KEY_SHAPES: readonly RegExp[] = [
${lines.join("\n")}
];
`).toMatchFileSnapshot("key-shapes.ts");
});
