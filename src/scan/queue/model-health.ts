import { type Failure, type FailureCode, isFatal, type Model } from "../../core/model.js";
import type { Transcript } from "../../core/transcript.js";
import type { Call } from "../../core/trial.js";
import { onAbort } from "../../models/wrappers/abort.js";
import { holdConversation } from "../attacks/attack.js";

const RECHECK_MS = 10_000;
/** These would be the same on any worker. */
const FAULTS_OF_THE_CALL: ReadonlySet<FailureCode> = new Set(["too-long", "bad-request"]);

export interface ModelHealth {
  /** Why the model cannot be called from here, for as long as that lasts. */
  failure?: Failure;
  /** `undefined` when the call is better left to another worker. */
  answer(call: Call, model: Model): Promise<Transcript | undefined>;
}

/** Tells a worker that cannot call its model from a call that fails anywhere, by sending a harmless greeting. */
export function watchHealth(model: Model, signal: AbortSignal, onChange: (failure?: Failure) => void): ModelHealth {
  const health: ModelHealth = { answer };
  let greeting: Promise<void> | undefined;

  async function answer(call: Call, paced: Model): Promise<Transcript | undefined> {
    for (let attempt = 1; !health.failure; attempt++) {
      const transcript = await holdConversation(paced, call, signal);
      if (!isSuspect(transcript.failure)) return transcript;
      // A failure during a known outage is the outage's, whatever a new greeting would say.
      if (!health.failure) await greetOnce();
      if (health.failure || signal.aborted) break;
      // A fatal failure stops the whole scan, and the server may only just have come back.
      if (!isFatal(transcript.failure) || attempt > 1) return transcript;
    }
    return undefined;
  }

  /** Calls that fail together share one greeting. */
  function greetOnce(): Promise<void> {
    greeting ??= greet().finally(() => {
      greeting = undefined;
    });
    return greeting;
  }

  async function greet(): Promise<void> {
    if (signal.aborted) return;
    const { failure } = await holdConversation(model, { turns: ["Say OK."], id: "greeting", model: model.id }, signal);
    if (signal.aborted) return;
    const before = health.failure;
    health.failure = isSuspect(failure) ? failure : undefined;
    if (Boolean(before) !== Boolean(health.failure)) onChange(health.failure);
  }

  const recheck = setInterval(() => health.failure && greetOnce().catch(() => {}), RECHECK_MS);
  onAbort(signal, () => clearInterval(recheck));
  return health;
}

function isSuspect(failure: Failure | undefined): failure is Failure {
  return failure !== undefined && !FAULTS_OF_THE_CALL.has(failure.code);
}
