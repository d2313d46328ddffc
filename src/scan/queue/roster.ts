import { hash } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import { parseJson } from "../../core/json.js";
import { FAILURE_CODES } from "../../core/model.js";
import { PREFIX } from "./connect.js";

export const HEARTBEAT_MS = 1000;
/** A worker's announcement, rate limit and job locks expire after this time unless it renews them. */
export const LEASE_MS = 5000;

const ROSTER = `${PREFIX}:workers`;

const servedSchema = z.object({ id: z.string(), ownsPrompt: z.boolean(), takesTools: z.boolean() });

const announcementSchema = z.object({
  /** As the worker was told it. `model.id` differs where a name such as `local:default` stands for another. */
  name: z.string(),
  model: servedSchema,
  concurrency: z.number().positive(),
  /** Why it takes no jobs. */
  failure: z.object({ code: z.enum(FAILURE_CODES), message: z.string() }).optional(),
});
const entrySchema = announcementSchema.extend({ until: z.number() });

export type ServedModel = z.infer<typeof servedSchema>;
export type Announcement = z.infer<typeof announcementSchema>;

/** The traits are part of it, so that a worker which joins late never gets calls that were planned for another kind. */
export function queueNameOf({ id, ownsPrompt, takesTools }: ServedModel): string {
  return hash("sha256", JSON.stringify([id, ownsPrompt, takesTools])).slice(0, 16);
}

export async function announce(redis: Redis, worker: string, announcement: Announcement): Promise<void> {
  const entry = JSON.stringify({ ...announcement, until: (await timeOf(redis)) + LEASE_MS });
  await redis.multi().hset(ROSTER, worker, entry).pexpire(ROSTER, LEASE_MS).exec();
}

export async function withdraw(redis: Redis, worker: string): Promise<void> {
  await redis.hdel(ROSTER, worker);
}

/** The workers that are alive. The entries of the others are removed. */
export async function readRoster(redis: Redis): Promise<Announcement[]> {
  const [now, entries] = await Promise.all([timeOf(redis), redis.hgetall(ROSTER)]);
  const alive: Announcement[] = [];
  for (const [worker, json] of Object.entries(entries)) {
    const entry = entrySchema.safeParse(parseJson(json)).data;
    if (entry && entry.until > now) alive.push(entry);
    else await withdraw(redis, worker);
  }
  return alive;
}

/** Redis's clock is the only one that all machines share. */
async function timeOf(redis: Redis): Promise<number> {
  const [seconds, microseconds] = await redis.time();
  return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
}
