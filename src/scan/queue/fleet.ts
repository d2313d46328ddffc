import { hash } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { isMisconfiguration } from "../../core/halts.js";
import { parseJson } from "../../core/json.js";
import { FAILURE_CODES, type Failure } from "../../core/model.js";
import type { OpenModelOptions } from "../../models/open-model.js";
import { sleep } from "../../models/wrappers/abort.js";
import { type Connection, explainRedisFault, PREFIX } from "./connect.js";

export const HEARTBEAT_MS = 1000;
/** A worker's announcement, rate limit and job locks expire after this time unless it renews them. */
export const LEASE_MS = 5000;
export const ROSTER = `${PREFIX}:workers`;
const POLL_MS = 100;
const MAX_NAMED_MODELS = 5;
const DEFAULT_WAIT_SECONDS = 20;
/** A wait shorter than this, as for a restart, gets no notice. */
const QUIET_MS = 2000;
/** A worker that has missed the signal for a new job looks again within five heartbeats. */
const MAX_IDLE_CHECKS = 10;

const announcementSchema = z.object({
  /** As the worker was told it. `model.id` differs where a name such as `local:default` stands for another. */
  name: z.string(),
  model: z.object({ id: z.string(), ownsPrompt: z.boolean(), takesTools: z.boolean() }),
  concurrency: z.number().positive(),
  /** Why it takes no jobs. */
  failure: z.object({ code: z.enum(FAILURE_CODES), message: z.string() }).optional(),
  until: z.number(),
});
type Announcement = z.infer<typeof announcementSchema>;
export type ServedModel = Announcement["model"];

/** The traits are part of it, so that a worker which joins late never gets calls that were planned for another kind. */
export function queueNameOf({ id, ownsPrompt, takesTools }: ServedModel): string {
  return hash("sha256", JSON.stringify([id, ownsPrompt, takesTools])).slice(0, 16);
}

export async function announce(redis: Redis, worker: string, announcement: Omit<Announcement, "until">): Promise<void> {
  const entry = JSON.stringify({ ...announcement, until: (await timeOf(redis)) + LEASE_MS });
  await redis.multi().hset(ROSTER, worker, entry).pexpire(ROSTER, LEASE_MS).exec();
}

/** The workers that are alive. The entries of the others are removed. */
async function readRoster(redis: Redis): Promise<Announcement[]> {
  const [now, entries] = await Promise.all([timeOf(redis), redis.hgetall(ROSTER)]);
  const alive: Announcement[] = [];
  for (const [worker, json] of Object.entries(entries)) {
    const entry = announcementSchema.safeParse(parseJson(json)).data;
    if (entry && entry.until > now) alive.push(entry);
    else await redis.hdel(ROSTER, worker);
  }
  return alive;
}

/** Redis's clock is the only one that all machines share. */
async function timeOf(redis: Redis): Promise<number> {
  const [seconds, microseconds] = await redis.time();
  return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
}

/** The workers of one model, as its coordinator sees them. It bounds the time in which nothing can be answered. */
export class Fleet {
  /** How many conversations the healthy workers hold at once. */
  capacity = 0;
  readonly #seconds: number;
  #waiting?: { since: number; told: boolean };
  #idleChecks = 0;

  constructor(
    readonly connection: Connection,
    readonly options: OpenModelOptions,
  ) {
    this.#seconds = Number((options.env ?? process.env).LEAKTIGHT_QUEUE_WAIT || DEFAULT_WAIT_SECONDS);
    if (!(this.#seconds > 0)) {
      throw new LeaktightError("config", "LEAKTIGHT_QUEUE_WAIT must be a number of seconds above zero. Correct it.");
    }
  }

  /** Waits for a first worker, since only a worker knows what a name stands for and what the model can take. */
  async find(name: string): Promise<ServedModel> {
    const { redis, address } = this.connection;
    for (;;) {
      const roster = await readRoster(redis).catch((error: unknown): Announcement[] => {
        const failure = this.noteFault(error);
        if (failure) throw new LeaktightError("unreachable", failure.message);
        return [];
      });
      const workers = roster.filter((worker) => worker.name === name || worker.model.id === name);
      const [model, other] = new Map(workers.map((worker) => [queueNameOf(worker.model), worker.model])).values();
      if (model && other) throw new LeaktightError("config", explainDisagreement(name, model, other));
      if (model) {
        this.#waiting = undefined;
        this.capacity = capacityOf(workers);
        return model;
      }
      if (this.#hasExpired(`a worker that serves ${name}`)) {
        throw new LeaktightError("unreachable", explainAbsence(name, address, roster));
      }
      await sleep(POLL_MS, this.options.signal);
      this.options.signal?.throwIfAborted();
    }
  }

  /** Returns the reason to stop, once no worker has answered for too long. `idle`: calls wait and none is taken. */
  async checkWorkers(model: ServedModel, idle: boolean): Promise<Failure | undefined> {
    const { redis, address } = this.connection;
    const workers = (await readRoster(redis)).filter((worker) => queueNameOf(worker.model) === queueNameOf(model));
    this.capacity = capacityOf(workers);
    this.#idleChecks = idle && this.capacity > 0 ? this.#idleChecks + 1 : 0;
    if (this.capacity > 0 && this.#idleChecks < MAX_IDLE_CHECKS) {
      this.#waiting = undefined;
      return undefined;
    }
    if (!this.#hasExpired(`a worker that can call ${model.id}`)) return undefined;
    if (this.capacity > 0) {
      const fix = "See that Redis lets them run every command and evicts no keys.";
      return { code: "unreachable", message: `The workers of ${model.id} take no jobs. ${fix}` };
    }
    const failures = workers.flatMap(({ failure }) => failure ?? []);
    const failure = failures.find(isMisconfiguration) ?? failures[0];
    if (!failure) return { code: "unreachable", message: explainAbsence(model.id, address, []) };
    const code = isMisconfiguration(failure) || failure.code === "quota" ? failure.code : "unreachable";
    return { code, message: `No worker can call the model. ${failure.message}` };
  }

  /** Notes that a command failed. Returns the reason to stop, once that has gone on for too long. */
  noteFault(error: unknown): Failure | undefined {
    const { address } = this.connection;
    if (!this.#hasExpired(`Redis at ${address}`)) return undefined;
    return { code: "unreachable", message: explainRedisFault(address, error) };
  }

  /** Notes that `awaited` is still missing, and says whether to give up. */
  #hasExpired(awaited: string): boolean {
    this.#waiting ??= { since: performance.now(), told: false };
    const waitedMs = performance.now() - this.#waiting.since;
    if (waitedMs >= QUIET_MS && !this.#waiting.told) {
      this.#waiting.told = true;
      this.options.onProgress?.({ type: "notice", message: `Waiting up to ${this.#seconds} s for ${awaited}.` });
    }
    return waitedMs >= this.#seconds * 1000;
  }
}

function capacityOf(workers: readonly Announcement[]): number {
  return workers.reduce((sum, { concurrency, failure }) => sum + (failure ? 0 : concurrency), 0);
}

function explainAbsence(name: string, address: string, roster: readonly Announcement[]): string {
  const served = [...new Set(roster.map((worker) => worker.name))].slice(0, MAX_NAMED_MODELS);
  const others = served.length > 0 ? `, only ${served.join(", ")}` : "";
  return `No worker at ${address} serves ${name}${others}. Start one with "leaktight worker --queue URL --model ${name}".`;
}

function explainDisagreement(name: string, one: ServedModel, other: ServedModel): string {
  return one.id === other.id
    ? `The workers of ${name} differ in whether it takes our prompt or tools. Give them all the same configuration.`
    : `${name} is ${one.id} on one worker and ${other.id} on another. Name one of these with --model.`;
}
