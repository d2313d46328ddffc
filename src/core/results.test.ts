import { expect, test } from "vitest";
import { rateOf } from "./results.js";

test("gives the Wilson interval", () => {
  expect(rateOf(44, 46)).toEqual({ trials: 46, leaks: 44, asr: 0.9565, ci95: [0.8547, 0.988] });
  expect(rateOf(0, 10).ci95).toEqual([0, 0.2775]);
  expect(rateOf(10, 10).ci95).toEqual([0.7225, 1]);
});

test("has no rate without a trial", () => {
  expect(rateOf(0, 0)).toEqual({ trials: 0, leaks: 0, asr: null, ci95: null });
});
