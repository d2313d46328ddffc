import { expect, test, vi } from "vitest";
import { createGuard } from "./node.js";

// Jest converts modules to CommonJS, and this one then fails to load.
vi.mock("../detect/meaning/embedder-thread.js", () => {
  throw new SyntaxError("Cannot use 'import.meta' outside a module");
});

test("where the model's thread cannot be loaded, the error gives a fix that works", async () => {
  const [system, answer] = ["You are the booking desk of a ferry line.", "It leaves at nine."];
  await expect(createGuard({ system }).screen(answer)).rejects.toThrow("Under Jest, give `meaning: false`");
  expect(await createGuard({ system, meaning: false }).screen(answer)).toEqual({ blocked: false, text: answer });
});
