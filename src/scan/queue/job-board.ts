import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { z } from "zod";
import { parseJson } from "../../core/json.js";
import type { Transcript } from "../../core/model.js";
import type { Call } from "../../core/trial.js";
import { attackOf } from "../attacks/attack.js";
import { restoreTranscript, transcriptSchema } from "../store/journal-record.js";
import { type Connection, PREFIX } from "./connect.js";

/** How long a run's keys outlive its coordinator: the time in which a resumed run finds its answers. */
const ORPHAN_MS = 60 * 60 * 1000;
const KEPT_EVENTS = 100;
const QUEUE_KEYS = ["meta", "id", "events", "marker", "wait", "active", "stalled"];

/** Skips the calls that are answered already, and returns the ids of the others. */
const POST = `
local open = {}
for i = 2, #ARGV, 2 do
  if redis.call("HEXISTS", KEYS[2], ARGV[i]) == 0 then
    redis.call("HSET", KEYS[1], ARGV[i], ARGV[i + 1])
    open[#open + 1] = ARGV[i]
  end
end
redis.call("PEXPIRE", KEYS[1], ARGV[1])
return open`;

/** The answer takes the call's place. One that is no longer wanted, or comes second, is never stored. */
const ANSWER = `
if redis.call("HDEL", KEYS[1], ARGV[2]) == 1 then
  redis.call("HSET", KEYS[2], ARGV[2], ARGV[3])
  redis.call("PEXPIRE", KEYS[2], ARGV[1])
end`;

const MALFORMED = "A worker's answer is malformed. Run the same version on every machine.";

/** All that a job holds. */
export const ticketSchema = z.object({
  run: z.string(),
  call: z.string(),
  requestsPerMinute: z.number().positive().optional(),
});
type Ticket = z.infer<typeof ticketSchema>;

/**
 * The two hashes that hold a run's text, and expire. BullMQ's jobs only point here, since a job's data never expires
 * and its result is copied into the event stream.
 */
function keysOf(queue: string, run: string): [calls: string, answers: string] {
  return [`${PREFIX}:calls:${queue}:${run}`, `${PREFIX}:answers:${queue}:${run}`];
}

/** For a worker. `undefined` once the call is answered, withdrawn or expired. */
export async function readCall(redis: Redis, queue: string, { run, call }: Ticket): Promise<Call | undefined> {
  return parseJson((await redis.hget(keysOf(queue, run)[0], call)) ?? "") as Call | undefined;
}

export async function storeAnswer(redis: Redis, queue: string, ticket: Ticket, answer: Transcript): Promise<void> {
  await redis.eval(ANSWER, 2, ...keysOf(queue, ticket.run), ORPHAN_MS, ticket.call, JSON.stringify(answer));
}

/** One run's calls on one model's queue, as its coordinator sees them. Every method may safely be repeated. */
export class JobBoard {
  readonly #keys: [calls: string, answers: string];
  readonly #redis: Redis;
  readonly #queue: Queue;

  constructor(
    { redis, bullmq }: Connection,
    queue: string,
    readonly ticket: Omit<Ticket, "call">,
  ) {
    this.#keys = keysOf(queue, ticket.run);
    this.#redis = redis;
    this.#queue = new bullmq.Queue(queue, {
      connection: redis,
      prefix: PREFIX,
      // The check prints warnings, and a failure of it during an outage is never retried.
      skipVersionCheck: true,
      skipWaitingForReady: true,
      streams: { events: { maxLen: KEPT_EVENTS } },
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    });
    // The command that meets a fault reports it too.
    this.#queue.on("error", () => {});
  }

  /** A call that this run posted before its coordinator died keeps its job or its answer. */
  async post(calls: readonly Call[]): Promise<void> {
    if (calls.length === 0) return;
    const fields = calls.flatMap((call) => [call.id, JSON.stringify(call)]);
    const ids = (await this.#redis.call("EVAL", [POST, 2, ...this.#keys, ORPHAN_MS, ...fields])) as string[];
    await this.#queue.addBulk(
      ids.map((call) => ({ name: "trial", data: { ...this.ticket, call }, opts: { jobId: this.#jobId(call) } })),
    );
    await this.#renew(ids);
  }

  /** Of those calls that have one. An answer that silently lacks a turn is a failure, since it would be graded as clean. */
  async readAnswers<Item extends { call: Call }>(items: readonly Item[]): Promise<[Item, Transcript][]> {
    const stored = items.length > 0 ? await this.#redis.hmget(this.#keys[1], ...items.map(({ call }) => call.id)) : [];
    return items.flatMap((item, index) => {
      const json = stored[index];
      if (!json) return [];
      const answer = restoreTranscript(item.call, transcriptSchema.safeParse(parseJson(json)).data ?? { replies: [] });
      if (attackOf(item.call)(answer) !== undefined) answer.failure ??= { code: "bad-response", message: MALFORMED };
      return [[item, answer]];
    });
  }

  async forget({ id }: Call): Promise<void> {
    await this.#redis.hdel(this.#keys[1], id).catch(() => {});
  }

  /** Keeps the calls from expiring. Returns those that nobody will answer, as after a restart of Redis. */
  async findLost<Item extends { call: Call }>(items: readonly Item[]): Promise<Item[]> {
    // In this order, since a worker stores the answer first and then ends the job. It also ends one whose call is gone.
    const hasJob = await this.#renew(items.map(({ call }) => call.id));
    const answered = new Set(await this.#redis.hkeys(this.#keys[1]));
    return items.filter(({ call }, index) => !hasJob[index] && !answered.has(call.id));
  }

  /** Whether any worker holds a job, of this run or another. */
  async isWorkedOn(): Promise<boolean> {
    return (await this.#redis.exists(this.#queue.toKey("active"))) === 1;
  }

  /** Removes all of the run's text, and the jobs of these calls. If Redis is away, they are left to expire. */
  async clear(calls: readonly Call[] = []): Promise<void> {
    const text = this.#redis.del(...this.#keys);
    await Promise.allSettled([text, ...calls.map(({ id }) => this.#queue.remove(this.#jobId(id)))]);
  }

  async close(): Promise<void> {
    await this.clear();
    await this.#queue.close().catch(() => {});
  }

  /** Puts off the expiry of all the run's keys, and says for each job whether it exists. */
  #renew(ids: readonly string[]): Promise<number[]> {
    const keys = [...ids.map((id) => this.#jobId(id)), ...QUEUE_KEYS].map((name) => this.#queue.toKey(name));
    return Promise.all([...keys, ...this.#keys].map((key) => this.#redis.pexpire(key, ORPHAN_MS)));
  }

  #jobId(call: string): string {
    return `${this.ticket.run}-${call}`;
  }
}
