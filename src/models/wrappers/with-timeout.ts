import { once } from "node:events";
import type { Model, Outcome } from "../../core/model.js";
import { ABORTED, onAbort, sleep } from "./abort.js";
import { withGenerate } from "./with-generate.js";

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
