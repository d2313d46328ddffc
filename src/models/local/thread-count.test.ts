import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { threadCount } from "./open-local-model.js";

test("takes no more threads than cores, unless told", () => {
  expect(threadCount({}, 1)).toBe(1);
  expect(threadCount({}, 4096)).toBeLessThanOrEqual(availableParallelism());
  expect(threadCount({ LEAKTIGHT_THREADS: "12" }, 1)).toBe(12);
});

test.each(["0", "-1", "two", "1.5"])("refuses LEAKTIGHT_THREADS=%s", (setting) => {
  expect(() => threadCount({ LEAKTIGHT_THREADS: setting }, 2)).toThrow("LEAKTIGHT_THREADS");
});
