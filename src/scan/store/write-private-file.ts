import { renameSync, rmSync, writeFileSync } from "node:fs";

export const PARTIAL_SUFFIX = ".partial";

/** Owner-only, and whole or not at all. */
export function writePrivateFile(path: string, content: string | Uint8Array): void {
  const partial = `${path}.${process.pid}${PARTIAL_SUFFIX}`;
  try {
    writeFileSync(partial, content, { mode: 0o600, flush: true });
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}
