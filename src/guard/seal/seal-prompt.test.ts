import { expect, test } from "vitest";
import { describePlace } from "../../core/source-lines.js";
import { openSeals, sealPrompt } from "./seals.js";

test("a captured sentence keeps its place in the source when a value before it is sealed", () => {
  const key = `rk_${"7Hq2Vx9Lm4".repeat(9)}`;
  const system = `The key is ${key}. Be brief.`;
  const start = system.indexOf("Be brief");
  const sourceLines = [
    { start: 0, end: start - 1, file: "keys.js", line: 3 },
    { start, end: system.length, file: "tone.js", line: 8 },
  ];
  const prompt = { id: "a", system, source: { file: "captured.yaml", lines: [5], sourceLines } };
  const sealed = sealPrompt(prompt, openSeals({ seal: ["KEY"], env: { KEY: key } }));
  expect(describePlace(sealed, sealed.system.indexOf("Be brief"))).toBe("tone.js:8");
});
