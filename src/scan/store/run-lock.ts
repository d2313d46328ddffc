import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LeaktightError, systemCodeOf } from "../../core/error.js";

const LOCK_NAME = /^lock\.(\d+)\.[\da-f-]{36}\.(.*)$/;
const ATTEMPTS = 4;
const heldHere = new Set<string>();

export function isLockFile(name: string): boolean {
  return LOCK_NAME.test(name);
}

/**
 * Keeps a run to one writer, and returns the release. Each contender leaves its own mark and then looks for others,
 * so that clearing the mark of a killed process can never remove a live one.
 */
export async function lockRun(folder: string): Promise<() => void> {
  const host = encodeURIComponent(hostname());
  const mine = `lock.${process.pid}.${randomUUID()}.${host}`;
  const release = (): void => {
    heldHere.delete(mine);
    rmSync(join(folder, mine), { force: true });
  };
  for (let attempt = 1; ; attempt++) {
    writeFileSync(join(folder, mine), "", { mode: 0o600 });
    heldHere.add(mine);
    const others = readdirSync(folder).filter((name) => name !== mine && isLockFile(name));
    const rival = others.find((name) => mayBeAlive(name, host));
    if (rival === undefined) {
      for (const stale of others) rmSync(join(folder, stale), { force: true });
      return release;
    }
    release();
    if (attempt === ATTEMPTS) {
      throw new LeaktightError(
        "usage",
        `Another leaktight is already running in ${folder}. Wait for it, or if it is gone, delete ${join(folder, rival)}.`,
      );
    }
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
