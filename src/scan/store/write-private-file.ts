import { randomUUID } from "node:crypto";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { z } from "zod";
import { LeaktightError, messageOf, systemCodeOf } from "../../core/error.js";
import { parseJson, valueAt } from "../../core/json.js";

export const PARTIAL_SUFFIX = ".partial";

/** Owner-only, and whole or not at all. `publish` gives the finished file its name. */
export function writePrivateFile(
  path: string,
  content: string | Uint8Array,
  publish: (partial: string, path: string) => void = renameSync,
): void {
  const partial = join(dirname(path), `.${randomUUID()}${PARTIAL_SUFFIX}`);
  try {
    writeFileSync(partial, content, { mode: 0o600, flag: "wx", flush: true });
    publish(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}

/** A JSON file of version 1, or `undefined` if there is none. `afresh` says how to do without a damaged one. */
export function readStoredFile<T>(path: string, schema: z.ZodType<T>, afresh: string): T | undefined {
  let stored: unknown;
  try {
    stored = parseJson(readFileSync(path, "utf8"));
  } catch (error) {
    const code = systemCodeOf(error);
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new LeaktightError("input", `Cannot read ${path} (${code}). Run as the user who made the run.`);
  }
  if (Number(valueAt(stored, "version")) > 1) {
    throw new LeaktightError("input", `${path} was written by a newer leaktight. Upgrade to open it.`);
  }
  const { data } = schema.safeParse(stored);
  if (!data) throw new LeaktightError("input", `${path} is damaged. Restore it, or ${afresh}.`);
  return data;
}

const FULL_CODES = new Set(["ENOSPC", "EDQUOT", "EFBIG"]);

export function storageError(path: string, error: unknown): LeaktightError {
  if (error instanceof LeaktightError) return error;
  const code = systemCodeOf(error);
  if (code && FULL_CODES.has(code)) {
    const fix = "Free some, then run the same command with that folder as --out to resume.";
    return new LeaktightError("storage", `No space is left to write ${path}. ${fix}`);
  }
  if (code === "EEXIST") return new LeaktightError("usage", `${path} is a file. Give --out a folder for the run.`);
  const message = `Cannot write ${path} (${code ?? messageOf(error)}). Choose a writable folder with --out.`;
  return new LeaktightError(code === "EIO" ? "storage" : "usage", message);
}
