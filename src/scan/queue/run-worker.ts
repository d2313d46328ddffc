import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Job } from "bullmq";
import { type Failure, isFatal, type Model, type Transcript } from "../../core/model.js";
import type { Call } from "../../core/trial.js";
import type { Environment } from "../../models/config/model-config.js";
import { ABORTED, onAbort, sleep } from "../../models/wrappers/abort.js";
import { holdConversation } from "../attacks/attack.js";
import { type Connection, connect, PREFIX } from "./connect.js";
import { announce, HEARTBEAT_MS, LEASE_MS, queueNameOf, ROSTER } from "./fleet.js";
import { readCall, storeAnswer, ticketSchema } from "./job-board.js";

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
const GREETING: Call = { id: "greeting", model: "", turns: ["Say OK."] };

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
  const [rateKey, nextStartKey] = [`${PREFIX}:rate:${queue}`, `${PREFIX}:next-start:${queue}`];
  const busy = new Set<Promise<unknown>>();
  const conversations = new AbortController();
  let answered = 0;
  /** Why the model cannot be called from here, for as long as that lasts. */
  let outage: Failure | undefined;
  let greeting: Promise<void> | undefined;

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
    const work = answerJob(job, token);
    busy.add(work);
    // BullMQ copies an error's message into its event stream.
    const done = await work
      .catch(() => Promise.reject(new Error("The worker could not finish the job.")))
      .finally(() => busy.delete(work));
    if (!done) throw new bullmq.WaitingError();
  }

  /** `false` when the job went back to the queue, since it is better left to another worker. */
  async function answerJob(job: Job, token?: string): Promise<boolean> {
    const ticket = ticketSchema.parse(job.data);
    const call = await readCall(redis, queue, ticket);
    if (!call) return true;
    for (let attempt = 1; !outage && !signal.aborted; attempt++) {
      const answer = await converse(call, ticket.requestsPerMinute);
      if (isSuspect(answer.failure)) {
        // A failure during a known outage is the outage's, whatever a new greeting would say.
        if (!outage) await greet();
        // A fatal failure stops the whole scan, and the server may only just have come back.
        if (outage || conversations.signal.aborted || (isFatal(answer.failure) && attempt === 1)) continue;
      }
      await storeAnswer(redis, queue, ticket, answer);
      answered += 1;
      return true;
    }
    await job.moveToWait(token);
    return false;
  }

  /** At one pace for all the model's workers. BullMQ's own limiter counts jobs, and a job may make several calls. */
  function converse(call: Call, runRate = Number.POSITIVE_INFINITY): Promise<Transcript> {
    const rate = Math.min(runRate, requestsPerMinute ?? runRate);
    const generate: Model["generate"] = async (request, signal) => {
      await sleep(Number(await redis.eval(BOOK, 2, rateKey, nextStartKey, Number.isFinite(rate) ? rate : "")), signal);
      return signal?.aborted ? ABORTED : model.generate(request, signal);
    };
    return holdConversation({ id, generate }, call, conversations.signal);
  }

  /** Tells a worker that cannot call its model from a call that fails anywhere. Calls that fail together share it. */
  function greet(): Promise<void> {
    greeting ??= converse(GREETING).then(({ failure }) => {
      const wasDown = outage !== undefined;
      outage = isSuspect(failure) ? failure : undefined;
      if (signal.aborted || wasDown === (outage !== undefined)) return;
      notify(outage ? `Taking no jobs until ${id} answers again. ${outage.message}` : `${id} answers again.`);
      void (outage ? worker.pause(true) : worker.resume());
    });
    return greeting.finally(() => {
      greeting = undefined;
    });
  }

  function heartbeat(): Promise<unknown> {
    const declared = requestsPerMinute && redis.eval(DECLARE, 1, rateKey, requestsPerMinute, LEASE_MS);
    const announced = announce(redis, workerId, { name, model: served, concurrency, failure: outage });
    return Promise.allSettled([declared, announced]);
  }

  void heartbeat().then(() => notify(`Serving ${id} from ${address}, ${concurrency} at a time.`));
  // During an outage of Redis the commands would pile up.
  const beat = setInterval(() => redis.status === "ready" && heartbeat(), HEARTBEAT_MS);
  const recheck = setInterval(() => outage && greet().catch(() => {}), RECHECK_MS);
  if (!signal.aborted) await new Promise<void>((resolve) => onAbort(signal, resolve));
  for (const timer of [beat, recheck]) clearInterval(timer);

  // Every wait is bounded, since Redis may be away.
  const atMost = (ms: number, work: Promise<unknown>): Promise<unknown> =>
    Promise.race([work.catch(() => {}), setTimeout(ms, undefined, { ref: false })]);
  await worker.pause(true);
  await atMost(FINISH_MS, Promise.allSettled(busy));
  conversations.abort();
  await atMost(HAND_BACK_MS, Promise.allSettled(busy));
  await atMost(HAND_BACK_MS, redis.hdel(ROSTER, workerId));
  await atMost(HAND_BACK_MS, worker.close(true));
  notify(`Stopped serving ${id}. Trials answered: ${answered}.`);
}

/** Whether the fault may be this worker's. The others would be the same on any. */
function isSuspect(failure: Failure | undefined): failure is Failure {
  return failure !== undefined && failure.code !== "too-long" && failure.code !== "bad-request";
}
