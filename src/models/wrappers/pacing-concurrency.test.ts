import { expect, test } from "vitest";
import { failing, HELLO, request } from "../../../test/model-calls.js";
import { withPacing } from "./with-limits.js";

test("concurrency shrinks under rate limits and recovers", async () => {
  let [active, peak, outcome] = [0, 0, failing("rate-limit")];
  const generate = async () => {
    peak = Math.max(peak, ++active);
    await new Promise(setImmediate);
    active -= 1;
    return outcome;
  };
  const limited = withPacing(generate, 8, Number.POSITIVE_INFINITY);
  const peakOf = async (calls) => {
    peak = 0;
    await Promise.all(Array.from({ length: calls }, () => limited(request)));
    return peak;
  };
  await peakOf(8);
  outcome = HELLO;
  expect(await peakOf(6)).toBeLessThan(5);
  expect(await peakOf(100)).toBe(8);
});
