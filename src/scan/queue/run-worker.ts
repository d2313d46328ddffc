import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Job } from "bullmq";
import type { Redis } from "ioredis";
import { type Failure, type FailureCode, isFatal, type Model } from "../../core/model.js";
import type { Transcript } from "../../core/transcript.js";
import type { Call } from "../../core/trial.js";
import type { Environment } from "../../models/config/model-config.js";
import { ABORTED, onAbort, sleep } from "../../models/wrappers/abort.js";
import { withGenerate } from "../../models/wrappers/with-generate.js";
import { holdConversation } from "../attacks/attack.js";
import { type Connection, connect, PREFIX } from "./connect.js";
import { readCall, storeAnswer, ticketSchema } from "./job-board.js";
import { announce, HEARTBEAT_MS, LEASE_MS, queueNameOf, withdraw } from "./roster.js";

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

/** Binds the queue's other workers to a rate. The lowest stands for as long as the worker that asks for it repeats it. */
const DECLARE = `
local standing = tonumber(redis.call("GET", KEYS[1]))
if not standing or tonumber(ARGV[1]) <= standing then redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2]) end`;

/** Books the next free start by Redis's clock, and returns the milliseconds until then. */
const BOOK = `
local rate = math.min(tonumber(redis.call("GET", KEYS[1])) or math.huge, tonumber(ARGV[1]) or math.huge)
if rate == math.huge then return 0 end
local time = redis.call("TIME")
local now = time[1] * 1000 + time[2] / 1000
local start = math.max(now, tonumber(redis.call("GET", KEYS[2])) or 0)
local free = start + 60000 / rate
redis.call("SET", KEYS[2], string.format("%.3f", free), "PX", math.ceil(free - now))
return math.ceil(start - now)`;

const RECHECK_MS = 10_000;
/** These would be the same on any worker. */
const FAULTS_OF_THE_CALL: ReadonlySet<FailureCode> = new Set(["too-long", "bad-request"]);

interface ModelHealth {
  /** Why the model cannot be called from here, for as long as that lasts. */
  failure?: Failure;
  /** `undefined` when the call is better left to another worker. */
  answer(call: Call, model: Model): Promise<Transcript | undefined>;
}

/** Serves the models until the signal aborts. Once it has started, it outlasts any outage of Redis. */
export async function runWorker({ url, openModels, env, notify, signal }: WorkerOptions): Promise<void> {
  const connection = await connect(url, "worker", env);
  const { redis, address } = connection;
  let isLost = false;
  redis.on("reconnecting", () => {
    if (!isLost) notify(`Lost Redis at ${address}. Waiting for it.`);
    isLost = true;
  });
  redis.on("ready", () => {
    if (isLost) notify("Redis is back.");
    isLost = false;
  });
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
    const declared = requestsPerMinute && redis.eval(DECLARE, 1, rateKey(queue), requestsPerMinute, LEASE_MS);
    return Promise.allSettled([declared, announce(redis, workerId, announcement)]);
  }

  void heartbeat().then(() => notify(`Serving ${id} from ${address}, ${concurrency} at a time.`));
  while (!signal.aborted) {
    await sleep(HEARTBEAT_MS, signal);
    // During an outage the commands would pile up.
    if (!signal.aborted && redis.status === "ready") void heartbeat();
  }

  // Every wait is bounded, since Redis may be away.
  const atMost = (ms: number, work: Promise<unknown>): Promise<unknown> =>
    Promise.race([work.catch(() => {}), setTimeout(ms, undefined, { ref: false })]);
  await worker.pause(true);
  await atMost(FINISH_MS, Promise.allSettled(busy));
  conversations.abort();
  await atMost(HAND_BACK_MS, Promise.allSettled(busy));
  await atMost(HAND_BACK_MS, withdraw(redis, workerId));
  await atMost(HAND_BACK_MS, worker.close(true));
  notify(`Stopped serving ${id}. Trials answered: ${answered}.`);
}

/** One pace for all the workers of a model. BullMQ's own limiter counts jobs, and a job may make several calls. */
function withSharedRate(model: Model, redis: Redis, queue: string, limits: (number | undefined)[]): Model {
  const given = limits.filter((limit) => limit !== undefined);
  const limit = given.length > 0 ? Math.min(...given) : "";
  return withGenerate(model, async (request, signal) => {
    const waitMs = Number(await redis.eval(BOOK, 2, rateKey(queue), `${PREFIX}:next-start:${queue}`, limit));
    if (waitMs > 0) await sleep(waitMs, signal);
    return signal?.aborted ? ABORTED : model.generate(request, signal);
  });
}

const rateKey = (queue: string): string => `${PREFIX}:rate:${queue}`;

/** Tells a worker that cannot call its model from a call that fails anywhere, by sending a harmless greeting. */
function watchHealth(model: Model, signal: AbortSignal, onChange: (failure?: Failure) => void): ModelHealth {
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
