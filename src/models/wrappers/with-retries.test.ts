import { beforeEach, expect, test, vi } from "vitest";
import { useFakeTimers } from "../../../test/fake-timers.js";
import { failing, HELLO, request } from "../../../test/model-calls.js";
import { withRetries } from "./with-limits.js";

beforeEach(useFakeTimers);

const limited = (retryAfterMs) => ({ failure: { code: "rate-limit", message: "", retryAfterMs } });

test.each([
  ["rate-limit", undefined, 9],
  ["server", undefined, 5],
  ["timeout", undefined, 2],
  ["server", 0, 1],
  ["unreachable", 5, 3],
  ["quota", 5, 1],
  ["auth", 5, 1],
  ["too-long", 5, 1],
])("%s with retries set to %s is tried %i times", async (code, retries, times) => {
  const generate = vi.fn().mockResolvedValue(failing(code));
  const outcome = withRetries(generate, "m", retries)(request);
  await vi.runAllTimersAsync();
  expect(await outcome).toEqual(failing(code));
  expect(generate).toHaveBeenCalledTimes(times);
});

test("a long Retry-After is announced and waited out", async () => {
  const [generate, onProgress] = [vi.fn().mockResolvedValueOnce(limited(90_000)).mockResolvedValue(HELLO), vi.fn()];
  const outcome = withRetries(generate, "m", undefined, onProgress)(request);
  await vi.advanceTimersByTimeAsync(89_000);
  expect([generate.mock.calls.length, onProgress.mock.calls.length]).toEqual([1, 1]);
  await vi.advanceTimersByTimeAsync(2000);
  expect(await outcome).toEqual(HELLO);
});

test("a wait of an hour stops the run, and a cancelled call stops waiting", async () => {
  const call = (ms, signal?) => withRetries(async () => limited(ms), "m")(request, signal);
  expect((await call(3_600_000)).failure.code).toBe("quota");
  const controller = new AbortController();
  const outcome = call(90_000, controller.signal);
  await vi.advanceTimersByTimeAsync(1000);
  controller.abort();
  expect((await outcome).failure.code).toBe("aborted");
});
