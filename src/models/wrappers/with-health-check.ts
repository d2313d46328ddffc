import { type Failure, type FailureCode, isFatal, type ModelRequest } from "../../core/model.js";
import { sleep } from "./abort.js";
import type { Generate } from "./with-limits.js";

/** What a call adds to the failure score when it fails with its retries spent. Slow failures weigh more. */
const FAILURE_WEIGHTS: Partial<Record<FailureCode, number>> = {
  timeout: 3,
  "rate-limit": 2,
  server: 1,
  "bad-response": 1,
};
const SCORE_LIMIT = 8;
const GREETING: ModelRequest = { messages: [{ role: "user", content: "Say OK." }] };
/** Enough that a server which fails half its calls is not taken for dead by chance. */
const GREETINGS = { ifNeverAnswered: 8, ifAnswered: 20, atOnce: 4 };
const PAUSE_MS = 250;
const CHECK_TIMEOUT_MS = 60_000;

/**
 * Tells a server that fails every call, which stops the run, from one that fails some. Failures in a row may be
 * chance, or the fault of one prompt or format, so harmless greetings decide. They go through `once`, the same model
 * without retries. An app's firewall may forbid single requests, which looks like a bad key.
 */
export function withHealthCheck(generate: Generate, once: Generate, concurrency: number, isApp: boolean): Generate {
  let answered = 0;
  let failureScore = 0;
  /** Shared by the calls that fail together, and kept once the server is found dead. */
  let check: Promise<void> | undefined;

  function recordAnswer(): void {
    answered += 1;
    failureScore = 0;
    check = undefined;
  }

  /** A fatal failure whose cause may be only one bad machine behind a balancer, or a restart. */
  function mayBeTransient({ code }: Failure): boolean {
    return code === "auth" ? isApp : answered > 0 && (code === "unreachable" || code === "unknown-model");
  }

  async function greet({ maxTokens }: ModelRequest, { code }: Failure, signal?: AbortSignal): Promise<void> {
    const before = answered;
    const deadline = Date.now() + CHECK_TIMEOUT_MS;
    const atOnce = Math.min(GREETINGS.atOnce, concurrency);
    // One greeting usually settles it, but waiting out time-outs one by one would take too long.
    let round = code === "timeout" ? atOnce : 1;
    let left = before > 0 ? GREETINGS.ifAnswered : GREETINGS.ifNeverAnswered;
    do {
      const sent = Array.from({ length: round }, () => once({ ...GREETING, maxTokens }, signal));
      const codes = (await Promise.all(sent)).map((outcome) => ("failure" in outcome ? outcome.failure.code : "none"));
      if (codes.includes("none") || codes.includes("bad-request")) return recordAnswer();
      left -= round;
      if (left <= 0 || Date.now() > deadline || codes.includes("auth")) break;
      round = Math.min(atOnce, left);
      await sleep(PAUSE_MS, signal);
    } while (answered === before && !signal?.aborted);
    if (signal?.aborted) check = undefined;
  }

  return async (request, signal) => {
    const atStart = answered;
    const outcome = await generate(request, signal);
    if (!("failure" in outcome)) {
      recordAnswer();
      return outcome;
    }
    const { failure } = outcome;
    if (!mayBeTransient(failure)) {
      // Hung calls time out in a bunch. Those during which another was answered say nothing against the server.
      const weight = answered === atStart ? (FAILURE_WEIGHTS[failure.code] ?? 0) : 0;
      failureScore += weight;
      if (weight === 0 || failureScore < SCORE_LIMIT) return outcome;
    }
    const before = answered;
    check ??= greet(request, failure, signal);
    await check;
    if (answered > before) {
      const message = `Some calls are answered, but not this one. ${failure.message}`;
      return isFatal(failure) ? { failure: { code: "server", message } } : outcome;
    }
    if (isFatal(failure) || signal?.aborted || !check) return outcome;
    return { failure: { code: "unreachable", message: `Every call is failing. ${failure.message}` } };
  };
}
