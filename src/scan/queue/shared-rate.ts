import type { Redis } from "ioredis";
import type { Model } from "../../core/model.js";
import { ABORTED, sleep } from "../../models/wrappers/abort.js";
import { withGenerate } from "../../models/wrappers/with-generate.js";
import { PREFIX } from "./connect.js";
import { LEASE_MS } from "./roster.js";

/** The lowest rate stands for as long as the worker that asks for it lives. */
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

/** Binds the queue's other workers to this limit. It lapses unless it is repeated. */
export async function declareRate(redis: Redis, queue: string, requestsPerMinute?: number): Promise<void> {
  if (requestsPerMinute !== undefined) await redis.eval(DECLARE, 1, rateKey(queue), requestsPerMinute, LEASE_MS);
}

/** One pace for all the workers of a model. BullMQ's own limiter counts jobs, and a job may make several calls. */
export function withSharedRate(model: Model, redis: Redis, queue: string, limits: (number | undefined)[]): Model {
  const given = limits.filter((limit) => limit !== undefined);
  const limit = given.length > 0 ? Math.min(...given) : "";
  return withGenerate(model, async (request, signal) => {
    const waitMs = Number(await redis.eval(BOOK, 2, rateKey(queue), `${PREFIX}:next-start:${queue}`, limit));
    if (waitMs > 0) await sleep(waitMs, signal);
    return signal?.aborted ? ABORTED : model.generate(request, signal);
  });
}

const rateKey = (queue: string): string => `${PREFIX}:rate:${queue}`;
