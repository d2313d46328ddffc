import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Failure, Transcript } from "../../core/model.js";
import type { Call, Errand, Executor } from "../../core/trial.js";
import type { OpenModelOptions } from "../../models/open-model.js";
import { sleep } from "../../models/wrappers/abort.js";
import { maxTurnsOf } from "../attacks/attack.js";
import { storageError, writePrivateFile } from "../store/write-private-file.js";
import { connect } from "./connect.js";
import { Fleet, HEARTBEAT_MS, queueNameOf, type ServedModel } from "./fleet.js";
import { JobBoard } from "./job-board.js";

/** Answers are polled for: a notification can be lost with a connection, and a poll cannot. */
const POLL_MS = 20;
/** Beyond two calls for each of the workers' places, so that a newcomer or a quick model finds work. */
const SPARE_CALLS = 32;
const MAX_LOSSES = 5;
const LOST = "A trial was lost again and again. See whether the workers crash, or Redis evicts keys.";

/** What a command's models share: their closing, and the budget of calls. */
interface Pool {
  keep(opened: { close(): Promise<void> }): void;
  spend(calls: number): Failure | undefined;
}

/**
 * Hands calls to the workers that serve the named model, and says what they know of it. `folder` is the run's, and is
 * open by the time the executor first runs.
 */
export async function queueExecutor(
  name: string,
  pool: Pool,
  { url, folder, requestsPerMinute, ...options }: OpenModelOptions & { url: string; folder: string },
): Promise<ServedModel & { executor: Executor }> {
  const connection = await connect(url, "coordinator", options.env ?? process.env);
  let opened: JobBoard | undefined;
  pool.keep({ close: () => Promise.resolve(opened?.close()).finally(() => connection.redis.disconnect()) });
  const fleet = new Fleet(connection, options);
  const model = await fleet.find(name);

  /** Moves a bounded window of calls at a time. The pending ones are kept here, so whatever Redis loses is posted again. */
  async function executor(errands: Iterable<Errand>, signal: AbortSignal): Promise<void> {
    opened ??= new JobBoard(connection, queueNameOf(model), { run: runToken(folder), requestsPerMinute });
    const board = opened;
    const unsent = errands[Symbol.iterator]();
    const pending = new Map<Call, Errand & { losses: number }>();
    const deliveries = new Set<Promise<void>>();
    const errors: unknown[] = [];
    let answeredSinceCheck = false;
    let checkAt = performance.now() + HEARTBEAT_MS;

    /** The answer leaves Redis only once it is journalled. If Redis is away just then, it goes when the run ends. */
    function settle({ call, deliver }: Errand, answer: Transcript): void {
      const delivery = deliver(answer)
        .then(() => board.forget(call))
        .catch((error: unknown) => void errors.push(error))
        .finally(() => deliveries.delete(delivery));
      deliveries.add(delivery);
    }
    const fail = (errand: Errand, failure: Failure): void => settle(errand, { requests: [], replies: [], failure });

    /** Answers that are still being graded count against the window, so that a slow judge holds the workers back. */
    const hasRoom = (): boolean => pending.size + deliveries.size < 2 * fleet.capacity + SPARE_CALLS;

    function* fillWindow(): Generator<Call> {
      while (hasRoom()) {
        const { done, value: errand } = unsent.next();
        if (done) return;
        const failure = pool.spend(maxTurnsOf(errand.call));
        if (failure) {
          fail(errand, failure);
        } else {
          pending.set(errand.call, { ...errand, losses: 0 });
          yield errand.call;
        }
      }
    }

    async function collectAnswers(): Promise<void> {
      for (const [errand, answer] of await board.readAnswers([...pending.values()])) {
        answeredSinceCheck = true;
        pending.delete(errand.call);
        settle(errand, answer);
      }
    }

    /** Returns the reason to stop, if there is one. */
    async function poll(fresh: readonly Call[]): Promise<Failure | undefined> {
      await board.post(fresh);
      await collectAnswers();
      if (performance.now() < checkAt) return undefined;
      const lost = await board.findLost([...pending.values()]);
      await board.post(lost.filter(({ losses }) => losses < MAX_LOSSES).map(({ call }) => call));
      for (const errand of lost) {
        errand.losses += 1;
        if (errand.losses > MAX_LOSSES && pending.delete(errand.call)) fail(errand, { code: "server", message: LOST });
      }
      const isIdle = pending.size > 0 && !answeredSinceCheck && !(await board.isWorkedOn());
      const failure = await fleet.checkWorkers(model, isIdle);
      answeredSinceCheck = false;
      checkAt = performance.now() + HEARTBEAT_MS;
      return failure;
    }

    try {
      while (!signal.aborted && errors.length === 0) {
        const fresh = [...fillWindow()];
        if (pending.size === 0 && hasRoom()) break;
        const failure = await poll(fresh).catch((error: unknown) => fleet.noteFault(error));
        const [first] = pending.values();
        if (failure && first) {
          // One fatal answer is how an executor tells the run to stop. The call stays pending, so that it is withdrawn.
          fail(first, failure);
          break;
        }
        await sleep(POLL_MS, signal);
      }
    } finally {
      // Answers that have already come are paid for.
      if (signal.aborted) await collectAnswers().catch(() => {});
      await Promise.all(deliveries);
      if (pending.size > 0) await board.clear([...pending.keys()]);
    }
    if (errors.length > 0) throw errors[0];
  }

  return { ...model, executor };
}

/** Trial ids repeat across runs, so a run's keys in Redis carry a random name, which is kept in its open folder. */
function runToken(folder: string): string {
  const path = join(folder, "queue-token");
  try {
    const stored = existsSync(path) ? readFileSync(path, "utf8") : "";
    if (/^[\da-f-]{36}$/.test(stored)) return stored;
    const token = randomUUID();
    writePrivateFile(path, token);
    return token;
  } catch (error) {
    throw storageError(folder, error);
  }
}
