import { setMaxListeners } from "node:events";
import timers from "node:timers/promises";
import type { Outcome } from "../../core/model.js";

export const ABORTED: Outcome = { failure: { code: "aborted", message: "The call was cancelled." } };

/** Returns a function that removes the listener. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  // Every call in flight listens to the run's signal, and Node would warn of a leak at the eleventh.
  if (signal) setMaxListeners(0, signal);
  signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/** Ends early, without an error, when the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal) setMaxListeners(0, signal);
  return timers.setTimeout(ms, undefined, { signal }).catch(() => {});
}
