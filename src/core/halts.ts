import { LeaktightError } from "./error.js";
import { type Failure, isFatal, type Model, type Reply } from "./model.js";

/** Stops every model, since the user has to fix the command and run it again anyway. */
export function isMisconfiguration({ code }: Failure): boolean {
  return code === "auth" || code === "unknown-model";
}

/** The models of one job that are no longer called, each with its first fatal failure. */
export class Halts {
  readonly #failures = new Map<object, Failure>();

  constructor(readonly signal: AbortSignal = new AbortController().signal) {}

  /** Why calling ended early, if it did. A fault that the user must fix comes first. */
  get reason(): Failure | undefined {
    const failures = [...this.#failures.values()];
    const interrupted: Failure = { code: "aborted", message: "The run was interrupted." };
    return failures.find(isMisconfiguration) ?? (this.signal.aborted ? interrupted : failures[0]);
  }

  /** `folder` holds answers that are worth resuming. */
  throwIfMisconfigured(folder?: string): void {
    const failure = this.reason;
    if (!failure || !isMisconfiguration(failure)) return;
    const kept = folder === undefined ? "" : ` The answers so far are kept in ${folder}.`;
    throw new LeaktightError(failure.code === "auth" ? "auth" : "config", failure.message + kept);
  }

  mayCall(caller: object): boolean {
    if (this.signal.aborted || this.#failures.has(caller)) return false;
    return this.#failures.size === 0 || ![...this.#failures.values()].some(isMisconfiguration);
  }

  note(caller: object, failure: Failure | undefined): void {
    if (failure && isFatal(failure) && !this.#failures.has(caller)) this.#failures.set(caller, failure);
  }

  /** A judge or rewriter that is left alone after a fatal failure. */
  supervise(model: Model, onReply?: (reply: Reply) => void): Model {
    return {
      id: model.id,
      concurrency: model.concurrency,
      generate: async (request, signal = this.signal) => {
        const failure = this.#failures.get(model);
        const outcome = failure ? { failure } : await model.generate(request, signal);
        if ("failure" in outcome) this.note(model, outcome.failure);
        else onReply?.(outcome);
        return outcome;
      },
    };
  }
}
