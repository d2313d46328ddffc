import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Redis, RedisOptions } from "ioredis";
import { LeaktightError, messageOf, systemCodeOf } from "../../core/error.js";
import type { Environment } from "../../models/config/model-config.js";
import { sleep } from "../../models/wrappers/abort.js";

/** Every key begins with this. The number changes with what the keys hold, so that versions which differ never meet. */
export const PREFIX = "leaktight:1";

/** A server that refuses the connection may be starting. One that is silent may be far away, or we may be busy. */
const REFUSED_MS = 3000;
const SILENT_MS = 10_000;
const RECONNECT_MS = 250;

/** One write of each type that we and BullMQ use. DEL is tried first, so that no key is left behind. */
const TRY_COMMANDS = `
redis.call("PEXPIRE", KEYS[1], 1000)
redis.call("DEL", KEYS[1])
for _, write in ipairs({{"SET", 1}, {"HSET", 1, 1}, {"LPUSH", 1}, {"SADD", 1}, {"ZADD", 1, 1}, {"XADD", "*", 1, 1}}) do
  redis.call(write[1], KEYS[1], unpack(write, 2))
  redis.call("DEL", KEYS[1])
end`;

const CLUSTER = "is a cluster, which the queue cannot use. Give --queue a single server.";
const REFUSALS: readonly [RegExp, string][] = [
  [/^(?:MOVED|CROSSSLOT|CLUSTERDOWN)|in cluster mode/, CLUSTER],
  [
    /NOPERM|ACL failure|can't (?:run this command|access at least one)/,
    "denies this user a key or a command (NOPERM). Give the user these ACL rules: ~leaktight:* +@all -@dangerous +info",
  ],
  [/^READONLY/, "is a read-only replica (READONLY). Give --queue the primary's address."],
];
const BAD_TLS = /CERT|SSL|TLS|UNABLE_TO_VERIFY/;
const TLS_FIXES: readonly [RegExp, string][] = [
  [/ALTNAME/, "Give --queue the host name that its certificate has."],
  [/EXPIRED|NOT_YET_VALID/, "Renew its certificate, or correct this machine's clock."],
  [/ALERT/, "It seems to want a client certificate, which the queue cannot send. Set tls-auth-clients to optional."],
  [/^ERR_SSL/, "Write redis:// if it has no TLS."],
  [/./, "Name its certificate, or its authority's, in NODE_EXTRA_CA_CERTS."],
];

/** During an outage a worker waits, however long. A coordinator must hear of it, so that it can stop. */
const ROLES = {
  worker: { maxRetriesPerRequest: null },
  coordinator: { maxRetriesPerRequest: 0, enableOfflineQueue: false, commandTimeout: 10_000 },
} satisfies Record<string, RedisOptions>;

export interface Connection {
  redis: Redis;
  bullmq: typeof import("bullmq");
  /** Holds no user name or password, so a message may show it. */
  address: string;
}

export async function connect(url: string, role: keyof typeof ROLES, env: Environment): Promise<Connection> {
  const { shown, options } = parseRedisAddress(url, env);
  const [{ Redis }, bullmq] = await Promise.all([import("ioredis"), import("bullmq")]).catch((error: unknown) => {
    if (systemCodeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    const fix = "Install them beside leaktight: npm install bullmq@6 ioredis@6";
    throw new LeaktightError("config", `A queue needs two more packages. ${fix}`);
  });
  const redis = new Redis({ ...options, ...ROLES[role], retryStrategy: () => RECONNECT_MS, disconnectTimeout: 100 });
  const settled = new AbortController();
  let fault: unknown;
  redis.once("ready", () => settled.abort());
  redis.on("error", (error) => {
    fault = error;
    if (isLasting(error)) settled.abort();
  });
  await sleep(REFUSED_MS, settled.signal);
  if (!fault) await sleep(SILENT_MS - REFUSED_MS, settled.signal);
  try {
    if (redis.status !== "ready" || refusalOf(fault)) throw fault;
    const silence = setTimeout(SILENT_MS, undefined, { ref: false }).then(() => Promise.reject(new Error("No reply.")));
    await Promise.race([checkServer(redis, shown), silence]);
    return { redis, bullmq, address: shown };
  } catch (error) {
    redis.disconnect();
    if (error instanceof LeaktightError) throw error;
    if (["WRONGPASS", "NOAUTH"].includes(refusalOf(error) ?? "")) {
      const fix = "Put the right one in the URL or in LEAKTIGHT_QUEUE_PASSWORD.";
      throw new LeaktightError("auth", `Redis at ${shown} wants another password. ${fix}`);
    }
    throw new LeaktightError(isLasting(error) ? "config" : "unreachable", explainRedisFault(shown, error));
  }
}

/** Tries what the queue needs, since a worker that is denied it would wait for ever and seem to serve. */
async function checkServer(redis: Redis, address: string): Promise<void> {
  if (/^cluster_enabled:1/m.test(await redis.info("cluster").catch(() => ""))) {
    throw new LeaktightError("config", `Redis at ${address} ${CLUSTER}`);
  }
  const key = `${PREFIX}:check:${randomUUID()}`;
  await redis.time();
  await redis.eval(TRY_COMMANDS, 1, key);
  await redis.call("MULTI");
  await redis.call("EXEC");
  await redis.bzpopmin(key, 0.001);
}

/** Waiting does not mend it. */
function isLasting(error: unknown): boolean {
  return refusalOf(error) !== undefined || BAD_TLS.test(systemCodeOf(error) ?? "");
}

/** Gives only the error's code: its text may repeat a command's arguments, such as a password or a prompt. */
export function explainRedisFault(address: string, error: unknown): string {
  const refusal = refusalOf(error);
  const code = systemCodeOf(error) ?? "no reply";
  if (refusal) {
    const other = `refuses a command (${refusal}). Check its memory, role, users and database.`;
    return `Redis at ${address} ${REFUSALS.find(([words]) => words.test(messageOf(error)))?.[1] ?? other}`;
  }
  if (BAD_TLS.test(code)) {
    const fix = TLS_FIXES.find(([codes]) => codes.test(code))?.[1];
    return `Redis at ${address} has no trusted connection (${code}). ${fix}`;
  }
  // A server that expects TLS hangs up on plain text, and one that does not never answers the handshake.
  const other = address.startsWith("rediss:") ? "redis:// if it has no TLS" : "rediss:// if it wants TLS";
  const fix = /^(?:ECONNRESET|EPIPE|ETIMEDOUT|no reply)$/.test(code)
    ? `Check --queue, and write ${other}`
    : "Start it, or correct --queue";
  return `Cannot reach Redis at ${address} (${code}). ${fix}.`;
}

function refusalOf(error: unknown): string | undefined {
  if (!(error instanceof Error) || error.name !== "ReplyError") return undefined;
  return /^[A-Z]+\b/.exec(messageOf(error))?.[0] ?? "ERR";
}

/** Strict, because a password with a stray `/`, `?` or `#` would otherwise be taken for the host, and shown. */
export function parseRedisAddress(text: string, env: Environment): { shown: string; options: RedisOptions } {
  try {
    const { protocol, username, password, host, hostname, port, pathname, search, hash } = new URL(text);
    if (!hostname || !/^rediss?:(\/\d{0,5})?$/.test(protocol + pathname + search + hash)) throw new URIError();
    // Hosted servers route by the TLS server name, which may not be an IP address.
    const tls = /^\[|^[\d.]+$/.test(hostname) ? {} : { servername: hostname };
    const options = {
      host: hostname.replace(/^\[|\]$/g, ""),
      port: port ? Number(port) : undefined,
      db: Number(pathname.slice(1)),
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password) || env.LEAKTIGHT_QUEUE_PASSWORD || undefined,
      tls: protocol === "rediss:" ? tls : undefined,
    };
    return { shown: `${protocol}//${host}${pathname}`, options };
  } catch {
    const fix =
      "Write redis://[USER:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS, with the password percent-encoded.";
    throw new LeaktightError("usage", `--queue is not a Redis URL. ${fix}`);
  }
}
