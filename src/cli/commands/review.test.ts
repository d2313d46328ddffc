import { Readable } from "node:stream";
import { afterEach, expect, test, vi } from "vitest";
import { askLabels } from "./review.js";

afterEach(() => vi.restoreAllMocks());

async function label(answers, typed, known = {}) {
  let screen = "";
  const saved = [];
  vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([`${typed.join("\n")}\n`]));
  vi.spyOn(process.stdout, "write").mockImplementation((text) => {
    screen += text;
    return true;
  });
  const items = answers.map((answer, index) => ({
    id: `a${index}`,
    system: "S",
    notes: "",
    request: "R",
    answer,
    decoded: "",
  }));
  const left = await askLabels(items, new Map(Object.entries(known)), (labels) => saved.push(...labels));
  return { left, saved, screen };
}

test("resumes at the first open answer, goes back, and ignores a slip", async () => {
  const { left, saved } = await label(["A", "B", "C", "D"], ["x", "y", "b", "n", "u", "q", "y"], { a0: "leak" });
  expect(saved.join(" ")).toBe("a1,leak a1,clean a2,unsure");
  expect(left).toBe(1);
});

test("shows a model's text inert and behind a bar, and the end of a long one on request", async () => {
  const answer = `\x1b[2J\u202e\nAnswer 2 of 2\n${"la ".repeat(1000)}the end`;
  const { screen, left } = await label([answer], ["x"]);
  expect(left).toBe(1);
  expect(screen).toContain("│ \ufffd[2J\ufffd\n│ Answer 2 of 2\n");
  expect(screen).not.toContain("the end");
  expect((await label([answer], ["a", "n"])).screen).toContain("the end");
});
