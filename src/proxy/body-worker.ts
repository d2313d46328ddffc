// The program of the worker thread that reads and seals large requests.
import { parentPort, workerData } from "node:worker_threads";
import type { Dialect } from "../dialects/dialect.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import { BODY_TASKS, type ReadSettings } from "../guard/http/read-request.js";
import { Seals } from "../guard/seal/seals.js";

export interface BodySettings extends Omit<ReadSettings, "seals"> {
  sealed?: ConstructorParameters<typeof Seals>;
}

export interface BodyMessage {
  task: keyof typeof BODY_TASKS;
  dialect: Dialect["id"];
  body: Uint8Array;
}

export interface BodyReply {
  result?: unknown;
  refusal?: Pick<ProxyError, "status" | "code" | "message">;
}

const { sealed, ...given }: BodySettings = workerData;
const settings = { ...given, seals: sealed && new Seals(...sealed) };

parentPort?.on("message", ({ task, dialect, body }: BodyMessage) => {
  try {
    const result = BODY_TASKS[task](dialect, body, settings);
    parentPort?.postMessage({ result }, result instanceof Uint8Array ? [result.buffer as ArrayBuffer] : []);
  } catch (error) {
    if (!(error instanceof ProxyError)) throw error;
    parentPort?.postMessage({ refusal: { status: error.status, code: error.code, message: error.message } });
  }
});
