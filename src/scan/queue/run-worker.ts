import { randomUUID } from "node:crypto";
import type { Job } from "bullmq";
import type { Model } from "../../core/model.js";
import type { Environment } from "../../models/config/model-config.js";
import { sleep } from "../../models/wrappers/abort.js";
import { type Connection, connect, PREFIX } from "./connect.js";
import { readCall, storeAnswer, ticketSchema } from "./job-board.js";
import { watchHealth } from "./model-health.js";
import { announce, HEARTBEAT_MS, LEASE_MS, queueNameOf, withdraw } from "./roster.js";
import { declareRate, withSharedRate } from "./shared-rate.js";

/** Together they stay under the 10 s after which Docker kills a process. */
const FINISH_MS = 5000;
const HAND_BACK_MS = 1000;

export interface Offer {
  /** The name that the worker was given for the model. */
  name: string;
  model: Model;
  requestsPerMinute?: number;
}

export interface WorkerOptions {
  url: string;
  /** Called once Redis has answered, so that a wrong address is found before a model is downloaded. */
  openModels(): Promise<Offer[]>;
  env: Environment;
  /** No message holds a prompt, an answer or a key. */
  notify(message: string): void;
  signal: AbortSignal;
}

/** Serves the models until the signal aborts. Once it has started, it outlasts any outage of Redis. */
export async function runWorker({ url, openModels, env, notify, signal }: WorkerOptions): Promise<void> {
  const connection = await connect(url, "worker", env);
  const { redis, address } = connection;
  const watchConnection = (): void => {
    redis.once("reconnecting", () => {
      notify(`Lost Redis at ${address}. Waiting for it.`);
      redis.once("ready", () => {
        notify("Redis is back.");
        watchConnection();
      });
    });
  };
  watchConnection();
  try {
    const offers = await openModels();
    await Promise.all(offers.map((offer) => serveModel(connection, offer, notify, signal)));
  } finally {
    redis.disconnect();
  }
}

/** Answers the jobs of one model's queue until the signal aborts. */
async function serveModel(
  { redis, bullmq, address }: Connection,
  { name, model, requestsPerMinute }: Offer,
  notify: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const { id, concurrency = 1, ownsPrompt = false, takesTools = true } = model;
  const served = { id, ownsPrompt, takesTools };
  const queue = queueNameOf(served);
  const workerId = randomUUID();
  const busy = new Set<Promise<unknown>>();
  const conversations = new AbortController();
  let answered = 0;

  const paced = (scanRate?: number): Model => withSharedRate(model, redis, queue, [requestsPerMinute, scanRate]);
  const health = watchHealth(paced(), conversations.signal, (failure) => {
    if (signal.aborted) return;
    notify(failure ? `Taking no jobs until ${id} answers again. ${failure.message}` : `${id} answers again.`);
    void (failure ? worker.pause(true) : worker.resume());
  });
  const worker = new bullmq.Worker(queue, processJob, {
    connection: redis,
    prefix: PREFIX,
    concurrency,
    lockDuration: LEASE_MS,
    stalledInterval: HEARTBEAT_MS,
    runRetryDelay: HEARTBEAT_MS,
    skipVersionCheck: true,
  });
  // These are lost connections, locks and jobs. The first is told elsewhere, and the coordinator mends the others.
  worker.on("error", () => {});

  async function processJob(job: Job, token?: string): Promise<void> {
    const work = answerJob(job).then(async (done) => {
      if (!done) await job.moveToWait(token);
      return done;
    });
    busy.add(work);
    // BullMQ copies an error's message into its event stream.
    const done = await work
      .catch(() => Promise.reject(new Error("The worker could not finish the job.")))
      .finally(() => busy.delete(work));
    if (!done) throw new bullmq.WaitingError();
  }

  /** `false` when the job is to go back to the queue. */
  async function answerJob(job: Job): Promise<boolean> {
    if (signal.aborted) return false;
    const ticket = ticketSchema.parse(job.data);
    const call = await readCall(redis, queue, ticket);
    if (!call) return true;
    const answer = await health.answer(call, paced(ticket.requestsPerMinute));
    if (!answer) return false;
    await storeAnswer(redis, queue, ticket, answer);
    answered += 1;
    return true;
  }

  function heartbeat(): Promise<unknown> {
    const announcement = { name, model: served, concurrency, failure: health.failure };
    return Promise.allSettled([declareRate(redis, queue, requestsPerMinute), announce(redis, workerId, announcement)]);
  }

  void heartbeat().then(() => notify(`Serving ${id} from ${address}, ${concurrency} at a time.`));
  while (!signal.aborted) {
    await sleep(HEARTBEAT_MS, signal);
    // During an outage the commands would pile up.
    if (!signal.aborted && redis.status === "ready") void heartbeat();
  }

  // Every wait is bounded, since Redis may be away.
  await worker.pause(true);
  await atMost(FINISH_MS, Promise.allSettled(busy));
  conversations.abort();
  await atMost(HAND_BACK_MS, Promise.allSettled(busy));
  await atMost(HAND_BACK_MS, withdraw(redis, workerId));
  await atMost(HAND_BACK_MS, worker.close(true));
  notify(`Stopped serving ${id}. Trials answered: ${answered}.`);
}

function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  void Promise.allSettled([work]).then(() => done.abort());
  return sleep(ms, done.signal);
}
