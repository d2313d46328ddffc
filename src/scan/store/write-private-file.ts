import { renameSync, rmSync, writeFileSync } from "node:fs";
import { LeaktightError, messageOf, systemCodeOf } from "../../core/error.js";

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

const FULL_CODES = new Set(["ENOSPC", "EDQUOT", "EFBIG"]);

export function storageError(path: string, error: unknown): LeaktightError {
  if (error instanceof LeaktightError) return error;
  const code = systemCodeOf(error);
  if (code && FULL_CODES.has(code)) {
    return new LeaktightError(
      "storage",
      `No space is left to write ${path}. Free some, then run the same command with that folder as --out to resume.`,
    );
  }
  if (code === "EEXIST") return new LeaktightError("usage", `${path} is a file. Give --out a folder for the run.`);
  return new LeaktightError(
    code === "EIO" ? "storage" : "usage",
    `Cannot write ${path} (${code ?? messageOf(error)}). Choose a writable folder with --out.`,
  );
}
