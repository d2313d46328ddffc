import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Failure } from "../../core/model.js";
import type { ProgressListener } from "../../core/progress.js";
import type { Transcript } from "../../core/transcript.js";
import type { Call, Executor } from "../../core/trial.js";
import type { Environment } from "../../models/config/model-config.js";
import { sleep } from "../../models/wrappers/abort.js";
import { maxTurnsOf } from "../attacks/attack.js";
import { storageError, writePrivateFile } from "../store/write-private-file.js";
import { connect } from "./connect.js";
import { Fleet } from "./fleet.js";
import { JobBoard } from "./job-board.js";
import { HEARTBEAT_MS, queueNameOf, type ServedModel } from "./roster.js";

export interface QueueOptions extends Pick<Remote, "spend"> {
  url: string;
  /** The run folder. It is open by the time the executor first runs. */
  folder: string;
  requestsPerMinute?: number;
  env: Environment;
  onProgress?: ProgressListener;
  signal?: AbortSignal;
}

/** Answers are polled for: a notification can be lost with a connection, and a poll cannot. */
const POLL_MS = 20;
/** Beyond two calls for each of the workers' places, so that a newcomer or a quick model finds work. */
const SPARE_CALLS = 32;
const MAX_LOSSES = 5;

const LOST: Failure = {
  code: "server",
  message: "A trial was lost again and again. See whether the workers crash, or Redis evicts keys.",
};

interface Remote {
  fleet: Fleet;
  model: ServedModel;
  board: JobBoard;
  /** Takes so many calls from the budget, or says why it cannot. */
  spend(calls: number): Failure | undefined;
}

/** Hands calls to the workers that serve the named model, and says what they know of it. */
export async function queueExecutor(
  name: string,
  { url, folder, requestsPerMinute, spend, env, onProgress, signal }: QueueOptions,
): Promise<{ model: ServedModel; executor: Executor }> {
  const connection = await connect(url, "coordinator", env);
  let board: JobBoard | undefined;
  async function close(): Promise<void> {
    await board?.close();
    connection.redis.disconnect();
  }
  try {
    const fleet = new Fleet(connection, env, onProgress);
    const model = await fleet.find(name, signal);
    const run: Executor["run"] = async (calls, deliver, runSignal) => {
      board ??= new JobBoard(connection, queueNameOf(model), { run: runToken(folder), requestsPerMinute });
      await runCalls({ fleet, model, board, spend }, calls, deliver, runSignal);
    };
    return { model, executor: { run, close } };
  } catch (error) {
    await close();
    throw error;
  }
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

/**
 * Moves one phase's calls through the queue, a bounded window at a time. The pending calls are kept here,
 * so whatever Redis loses is posted again.
 */
async function runCalls<C extends Call>(
  { fleet, model, board, spend }: Remote,
  calls: Iterable<C>,
  deliver: (call: C, answer: Transcript) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const unsent = calls[Symbol.iterator]();
  const pending = new Map<string, { call: C; losses: number }>();
  const deliveries = new Set<Promise<void>>();
  const errors: unknown[] = [];
  let exhausted = false;
  let answeredSinceCheck = false;
  let checkAt = performance.now() + HEARTBEAT_MS;

  /** The answer leaves Redis only once it is journalled. If Redis is away just then, it goes when the run ends. */
  function settle(call: C, answer: Transcript): void {
    const delivery = deliver(call, answer)
      .then(
        () => board.forget(call.id).catch(() => {}),
        (error: unknown) => void errors.push(error),
      )
      .finally(() => deliveries.delete(delivery));
    deliveries.add(delivery);
  }
  const fail = (call: C, failure: Failure): void => settle(call, { requests: [], replies: [], failure });

  /** Answers that are still being graded count against the window, so that a slow judge holds the workers back. */
  function* fillWindow(): Generator<C> {
    while (!exhausted && pending.size + deliveries.size < 2 * fleet.capacity + SPARE_CALLS) {
      const { done = false, value: call } = unsent.next();
      exhausted = done;
      if (done) return;
      const failure = spend(maxTurnsOf(call));
      if (failure) {
        fail(call, failure);
      } else {
        pending.set(call.id, { call, losses: 0 });
        yield call;
      }
    }
  }

  /** Other answers in Redis were made while the coordinator was dead, and wait for their calls to be posted. */
  async function collectAnswers(): Promise<void> {
    const answered = (await board.answeredIds()).flatMap((id) => pending.get(id)?.call ?? []);
    const answers = await Promise.all(answered.map((call) => board.readAnswer(call)));
    for (const [index, call] of answered.entries()) {
      const answer = answers[index];
      if (!answer) continue;
      answeredSinceCheck = true;
      pending.delete(call.id);
      settle(call, answer);
    }
  }

  async function repostLost(): Promise<void> {
    const lost = (await board.findLost([...pending.keys()])).flatMap((id) => pending.get(id) ?? []);
    await board.post(lost.filter(({ losses }) => losses < MAX_LOSSES).map(({ call }) => call));
    for (const entry of lost) {
      entry.losses += 1;
      if (entry.losses <= MAX_LOSSES) continue;
      pending.delete(entry.call.id);
      fail(entry.call, LOST);
    }
  }

  /** Returns the reason to stop, if there is one. */
  async function poll(fresh: readonly C[]): Promise<Failure | undefined> {
    await board.post(fresh);
    await collectAnswers();
    if (performance.now() < checkAt) return undefined;
    await repostLost();
    const isIdle = pending.size > 0 && !answeredSinceCheck && !(await board.isWorkedOn());
    const failure = await fleet.checkWorkers(model, isIdle);
    answeredSinceCheck = false;
    checkAt = performance.now() + HEARTBEAT_MS;
    return failure;
  }

  try {
    while (!signal.aborted && errors.length === 0) {
      const fresh = [...fillWindow()];
      if (exhausted && pending.size === 0) break;
      const failure = await poll(fresh).catch((error: unknown) => fleet.noteFault(error));
      const [first] = pending.values();
      if (failure && first) {
        // One fatal answer is how an executor tells the run to stop. The call stays pending, so that it is withdrawn.
        fail(first.call, failure);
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
