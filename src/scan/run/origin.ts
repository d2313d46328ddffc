import { spawnSync } from "node:child_process";
import type { Origin } from "../../core/run.js";

const GIT_TIMEOUT_MS = 5000;

export function originHere(): Origin {
  const root = git("rev-parse", "--show-toplevel");
  const commit = root && git("describe", "--always", "--dirty", "--abbrev=40", "--exclude=*");
  return { folder: process.cwd(), root, commit };
}

function git(...words: string[]): string | undefined {
  const { status, stdout } = spawnSync("git", words, { encoding: "utf8", timeout: GIT_TIMEOUT_MS });
  return status === 0 ? stdout.trim() : undefined;
}
