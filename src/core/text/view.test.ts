import { expect, it } from "vitest";
import { substitute } from "./view.js";

it("maps kept text letter by letter, and a replacement as a whole", () => {
  const [view] = substitute("fish &amp; chips", /&amp;/g, () => "&");
  expect(view.text).toBe("fish & chips");
  expect([view.source(1, 3), view.source(5, 6), view.source(7, 12)]).toEqual([
    { start: 1, end: 3 },
    { start: 5, end: 10 },
    { start: 11, end: 16 },
  ]);
});

it("gives no view when nothing changes", () => {
  expect(substitute("fish", /i/g, ([letter]) => letter)).toEqual([]);
  expect(substitute("fish", /i/g, () => undefined)).toEqual([]);
});
