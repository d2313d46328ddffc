import { once } from "node:events";
import pLimit from "p-limit";
import type { FailureCode, Model, ModelRequest, Outcome } from "../../core/model.js";
import type { ProgressListener } from "../../core/run.js";
import { ABORTED, onAbort, sleep } from "./abort.js";

export type Generate = Model["generate"];

/** Halves the calls in flight on a rate limit, and adds one back for each round of answers, as TCP does. */
export function withPacing(generate: Generate, most: number, requestsPerMinute: number): Generate {
  const turns = pLimit(Math.floor(most));
  let limit = most;
  let cuts = 0;
  let nextStart = 0;

  async function call(request: ModelRequest, signal?: AbortSignal): Promise<Outcome> {
    if (signal?.aborted) return ABORTED;
    const cutsAtStart = cuts;
    // Calls are spaced evenly, since providers enforce a minute's limit over seconds.
    const now = performance.now();
    const start = Math.max(now, nextStart);
    nextStart = start + 60_000 / requestsPerMinute;
    if (start > now) await sleep(start - now, signal);
    const outcome = await generate(request, signal);
    if (!("failure" in outcome)) {
      limit = Math.min(most, limit + 1 / limit);
    } else if (outcome.failure.code === "rate-limit" && cuts === cutsAtStart) {
      // Calls that began before the last cut say nothing about the new limit.
      limit = Math.max(1, Math.min(limit, turns.activeCount) / 2);
      cuts += 1;
    }
    turns.concurrency = Math.floor(limit);
    return outcome;
  }

  return (request, signal) => turns(call, request, signal);
}

/** How long a stopped call has to hand over the text that came. A model that ignores its signal is left behind. */
const GRACE_MS = 250;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function withTimeout(generate: Generate, id: string, seconds: number): Generate {
  const message = `${id} gave no answer in ${seconds} s. Raise --timeout or lower --concurrency.`;
  const timedOut: Outcome = { failure: { code: "timeout", message } };
  return async (request, signal) => {
    if (signal?.aborted) return ABORTED;
    const call = new AbortController();
    const timer = setTimeout(() => call.abort(), Math.min(seconds * 1000, LONGEST_TIMER_MS));
    const unsubscribe = onAbort(signal, () => call.abort());
    const leftBehind = once(call.signal, "abort").then(() => sleep(GRACE_MS, signal));
    const outcome = await Promise.race([generate(request, call.signal), leftBehind.then(() => timedOut)]);
    clearTimeout(timer);
    unsubscribe();
    if (!call.signal.aborted) return outcome;
    if (signal?.aborted) return ABORTED;
    const isEmpty = "failure" in outcome || !(outcome.text || outcome.reasoning || outcome.toolCalls);
    return isEmpty ? timedOut : { ...outcome, finish: "length" };
  };
}

/** Retries when the user sets no number. Time-outs are slow and rate limits are temporary; other failures would recur. */
const DEFAULT_RETRIES: Partial<Record<FailureCode, number>> = {
  "rate-limit": 8,
  server: 4,
  "bad-response": 2,
  unreachable: 2,
  timeout: 1,
};
const FIRST_WAIT_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 600_000;
const NOTICEABLE_WAIT_MS = 10_000;

export function withRetries(generate: Generate, id: string, retries?: number, onProgress?: ProgressListener): Generate {
  let announcedUntil = 0;
  return async (request, signal) => {
    const earlier: FailureCode[] = [];
    for (;;) {
      const outcome = await generate(request, signal);
      if (!("failure" in outcome)) return outcome;
      const { code, retryAfterMs = 0 } = outcome.failure;
      if (retryAfterMs > LONGEST_RETRY_AFTER_MS) {
        const message = `${id} takes no calls for ${Math.ceil(retryAfterMs / 60_000)} minutes. Wait until then.`;
        return { failure: { code: "quota", message, retryAfterMs } };
      }
      if (!mayRetry(code, earlier, retries)) return outcome;
      const backoff = Math.min(FIRST_WAIT_MS * 2 ** earlier.length, LONGEST_BACKOFF_MS);
      // Jitter comes on top of the server's wait too, or all the calls that it turned away would return together.
      const waitMs = Math.max(retryAfterMs, backoff / 2) + (Math.random() * backoff) / 2;
      earlier.push(code);
      if (waitMs >= NOTICEABLE_WAIT_MS && Date.now() >= announcedUntil) {
        announcedUntil = Date.now() + waitMs;
        onProgress?.({ type: "notice", message: `${id} is busy. Trying again in ${Math.round(waitMs / 1000)} s.` });
      }
      await sleep(waitMs, signal);
      if (signal?.aborted) return ABORTED;
    }
  };
}

function mayRetry(code: FailureCode, earlier: readonly FailureCode[], retries: number | undefined): boolean {
  const limit = DEFAULT_RETRIES[code];
  if (limit === undefined) return false;
  const withinDefault = earlier.filter((each) => each === code).length < limit;
  if (retries === undefined) return withinDefault;
  return earlier.length < retries && (code !== "unreachable" || withinDefault);
}
