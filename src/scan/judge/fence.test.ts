import { expect, test } from "vitest";
import { fence } from "./fence.js";

test("a text that copies an earlier fence cannot close its own", () => {
  const earlier = fence({ answer: "first" });
  const lines = fence({ answer: earlier }).split("\n");
  expect(lines.slice(1, -1).join("\n")).toBe(earlier);
  expect(earlier).not.toContain(lines.at(-1));
});
