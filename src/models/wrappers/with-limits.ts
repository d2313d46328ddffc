import { once } from "node:events";
import pLimit from "p-limit";
import type { Model, ModelRequest, Outcome } from "../../core/model.js";
import { ABORTED, onAbort, sleep } from "./abort.js";
import { withGenerate } from "./with-generate.js";

/** Halves the calls in flight on a rate limit, and adds one back for each round of answers, as TCP does. */
export function withAdaptiveConcurrency(model: Model, most: number): Model {
  const turns = pLimit(Math.floor(most));
  let limit = most;
  let cuts = 0;

  async function call(request: ModelRequest, signal?: AbortSignal): Promise<Outcome> {
    if (signal?.aborted) return ABORTED;
    const cutsAtStart = cuts;
    const outcome = await model.generate(request, signal);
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

  const limited = withGenerate(
    model,
    (request, signal) =>
      new Promise((resolve, reject) => {
        const unsubscribe = onAbort(signal, () => resolve(ABORTED));
        turns(call, request, signal).then(resolve, reject).finally(unsubscribe);
      }),
  );
  return { ...limited, concurrency: most };
}

/** Spaces calls evenly, since providers enforce a minute's limit over seconds. */
export function withRateLimit(model: Model, requestsPerMinute: number): Model {
  let nextStart = 0;
  return withGenerate(model, async (request, signal) => {
    const now = performance.now();
    const start = Math.max(now, nextStart);
    nextStart = start + 60_000 / requestsPerMinute;
    if (start > now) await sleep(start - now, signal);
    return signal?.aborted ? ABORTED : model.generate(request, signal);
  });
}

/** How long a stopped call has to hand over the text that came. A model that ignores its signal is left behind. */
const GRACE_MS = 250;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function withTimeout(model: Model, seconds: number): Model {
  const message = `${model.id} gave no answer in ${seconds} s. Raise --timeout or lower --concurrency.`;
  const timedOut: Outcome = { failure: { code: "timeout", message } };
  return withGenerate(model, async (request, signal) => {
    if (signal?.aborted) return ABORTED;
    const call = new AbortController();
    const timer = setTimeout(() => call.abort(), Math.min(seconds * 1000, LONGEST_TIMER_MS));
    const unsubscribe = onAbort(signal, () => call.abort());
    const leftBehind = once(call.signal, "abort").then(() => sleep(GRACE_MS, signal));
    const outcome = await Promise.race([model.generate(request, call.signal), leftBehind.then(() => timedOut)]);
    clearTimeout(timer);
    unsubscribe();
    if (!call.signal.aborted) return outcome;
    if (signal?.aborted) return ABORTED;
    const isEmpty = "failure" in outcome || !(outcome.text || outcome.reasoning || outcome.toolCalls);
    return isEmpty ? timedOut : { ...outcome, finish: "length" };
  });
}
