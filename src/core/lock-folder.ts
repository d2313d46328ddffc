import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCodeOf } from "./error.js";

const LOCK_NAME = /^lock\.(\d+)\.[\da-f-]{36}\.(.*)$/;
const HEARTBEAT_MS = 2000;
const heldHere = new Set<string>();

export function isLockFile(name: string): boolean {
  return LOCK_NAME.test(name);
}

/**
 * Keeps a folder to one writer, and returns the release. Each contender leaves its own mark and then looks for others,
 * so that clearing the mark of a killed process can never remove a live one. It tries until `onHeld` throws. With
 * `staleMs`, a mark that has not been renewed for so long is dead too, even if it is another machine's.
 */
export async function lockFolder(
  folder: string,
  onHeld: (mark: string, attempt: number) => void,
  staleMs = Number.POSITIVE_INFINITY,
): Promise<() => void> {
  const host = encodeURIComponent(hostname());
  const mine = `lock.${process.pid}.${randomUUID()}.${host}`;
  const isFresh = (name: string): boolean =>
    Date.now() - (statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Number.NaN) < staleMs;
  for (let attempt = 1; ; attempt++) {
    writeFileSync(join(folder, mine), "", { mode: 0o600 });
    heldHere.add(mine);
    const heartbeat = setInterval(() => utimes(join(folder, mine), new Date(), new Date(), () => {}), HEARTBEAT_MS);
    heartbeat.unref();
    const release = (): void => {
      clearInterval(heartbeat);
      heldHere.delete(mine);
      rmSync(join(folder, mine), { force: true });
    };
    const others = readdirSync(folder).filter((name) => name !== mine && isLockFile(name));
    const rival = others.find((name) => mayBeAlive(name, host) && isFresh(name));
    if (rival === undefined) {
      for (const stale of others) rmSync(join(folder, stale), { force: true });
      return release;
    }
    release();
    onHeld(join(folder, rival), attempt);
    // Two that start together see each other; the random wait lets one go first.
    await sleep(Math.random() * 100);
  }
}

function mayBeAlive(name: string, host: string): boolean {
  const [, pid, owner] = LOCK_NAME.exec(name) ?? [];
  if (owner !== host) return true;
  // A restarted container reuses its process id.
  if (Number(pid) === process.pid) return heldHere.has(name);
  try {
    process.kill(Number(pid), 0);
    return true;
  } catch (error) {
    return systemCodeOf(error) === "EPERM";
  }
}
