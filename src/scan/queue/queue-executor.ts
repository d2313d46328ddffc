import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ProgressListener } from "../../core/progress.js";
import type { Executor } from "../../core/trial.js";
import type { Environment } from "../../models/config/model-config.js";
import { storageError } from "../store/storage-error.js";
import { writePrivateFile } from "../store/write-private-file.js";
import { connect } from "./connect.js";
import { findFleet, WaitTimer } from "./fleet.js";
import { JobBoard } from "./job-board.js";
import type { ServedModel } from "./roster.js";
import { type Remote, runCalls } from "./run-calls.js";

export interface QueueOptions extends Pick<Remote, "spend"> {
  url: string;
  /** The run folder. It is open by the time the executor first runs. */
  folder: string;
  requestsPerMinute?: number;
  env: Environment;
  onProgress?: ProgressListener;
  signal?: AbortSignal;
}

/** Hands calls to the workers that serve the named model, and says what they know of it. */
export async function queueExecutor(
  name: string,
  { url, folder, requestsPerMinute, spend, env, onProgress, signal }: QueueOptions,
): Promise<{ model: ServedModel; executor: Executor }> {
  const timer = new WaitTimer(env, onProgress);
  const connection = await connect(url, "coordinator", env);
  const fleet = await findFleet(connection, name, timer, signal).catch((error: unknown) => {
    connection.redis.disconnect();
    throw error;
  });
  let board: JobBoard | undefined;
  const executor: Executor = {
    run: async (calls, deliver, runSignal) => {
      board ??= new JobBoard(connection, fleet.queue, { run: runToken(folder), requestsPerMinute });
      await runCalls({ fleet, board, spend }, calls, deliver, runSignal);
    },
    close: async () => {
      await board?.close();
      connection.redis.disconnect();
    },
  };
  return { model: fleet.model, executor };
}

/** Trial ids repeat across runs, so a run's keys in Redis carry a random name, which is kept in its open folder. */
function runToken(folder: string): string {
  const path = join(folder, "queue-token");
  try {
    const stored = existsSync(path) ? readFileSync(path, "utf8") : "";
    if (/^[\da-f-]{36}$/.test(stored)) return stored;
    const token = randomUUID();
    writePrivateFile(path, token);
    return token;
  } catch (error) {
    throw storageError(folder, error);
  }
}
