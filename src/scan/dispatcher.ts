import type { Halts } from "../core/halts.js";
import type { Model, Transcript } from "../core/model.js";
import type { ProgressListener, RunSettings } from "../core/run.js";
import { runPool } from "../core/run-pool.js";
import type { Call, Errand, Executor, Trial, TrialResult } from "../core/trial.js";
import { holdConversation } from "./attacks/attack.js";
import type { ProbeCache } from "./store/probe-cache.js";

/** A model under test, here or on the workers of a queue. */
export type Target = RunSettings["models"][number] & {
  executor: Executor;
  /** Only for a model whose probe results may be kept between runs. */
  probeCache?: ProbeCache;
};

export interface Phase {
  name: string;
  /** It is asked more than once, so that the trials need not be held in memory. */
  trialsOf(model: string): Iterable<Trial>;
  isDone?(trial: Trial): boolean;
  callOf(trial: Trial): Call;
  /** Resolves to the verdict, if the trial has one. */
  deliver(trial: Trial, transcript: Transcript): Promise<TrialResult | undefined>;
}

/** Hands trials to each model's executor, stops when a model has failed for good, and reports the progress. */
export class Dispatcher {
  constructor(
    readonly targets: readonly Target[],
    readonly halts: Halts,
    readonly emit: ProgressListener = () => {},
  ) {}

  async run(phase: Phase): Promise<void> {
    let [total, done] = [0, 0];
    for (const { id } of this.targets) {
      for (const trial of phase.trialsOf(id)) {
        total += 1;
        if (phase.isDone?.(trial)) done += 1;
      }
    }
    if (done === total) return;
    this.emit({ type: "phase", name: phase.name, total, done });
    const { targets, halts } = this;
    await runPool(targets, targets.length, (target) => target.executor(this.#errands(phase, target), halts.signal));
  }

  *#errands(phase: Phase, target: Target): Generator<Errand> {
    for (const trial of phase.trialsOf(target.id)) {
      if (!this.halts.mayCall(target)) return;
      const deliver = async (transcript: Transcript): Promise<void> => {
        this.halts.note(target, transcript.failure);
        const result = await phase.deliver(trial, transcript);
        this.emit(result ? { type: "trial", ...result } : { type: "step" });
      };
      if (!phase.isDone?.(trial)) yield { call: phase.callOf(trial), deliver };
    }
  }
}

/** This share of extra calls waits in the model's queue, so that one can start while an answer is being graded. */
const WAITING_SHARE = 1 / 8;

/** Calls one model from this process. The model itself limits the calls in flight. */
export function poolExecutor(model: Model): Executor {
  const size = Math.floor((model.concurrency ?? 1) * (1 + WAITING_SHARE));
  return (errands, signal) =>
    runPool(errands, size, async ({ call, deliver }) => {
      if (signal.aborted) return;
      const transcript = await holdConversation(model, call, signal);
      if (transcript.failure?.code !== "aborted" || transcript.replies.length > 0) await deliver(transcript);
    });
}
