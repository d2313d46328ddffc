// The program of a thread in the pool.
import { on } from "node:events";
import { type MessagePort, workerData } from "node:worker_threads";
import type { Dialect } from "../dialects/dialect.js";
import type { GateOptions } from "../guard/gate/gate.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import { type BodyTask, type WorkSettings, workHere } from "../guard/http/work.js";
import { Seals } from "../guard/seal/seals.js";

export interface ThreadSettings extends Omit<WorkSettings, "seals"> {
  sealed?: ConstructorParameters<typeof Seals>;
}

// Tinypool puts its own data first.
const { sealed, ...settings }: ThreadSettings = workerData[1];
const work = workHere({ ...settings, seals: sealed && new Seals(...sealed) });

/** An error loses its class and its fields between threads, so a refusal is returned. */
export async function runTask(given: { task: BodyTask; dialect: Dialect["id"]; body: Uint8Array }): Promise<object> {
  try {
    return { result: await work.run(given.task, given.dialect, given.body) };
  } catch (error) {
    if (!(error instanceof ProxyError)) throw error;
    return { refusal: { status: error.status, code: error.code, message: error.message } };
  }
}

/** Answers each message of inputs with the gate's state, until the port is closed. */
export async function serveGate(given: { prompt: string; options: GateOptions; port: MessagePort }): Promise<void> {
  const [{ port }, gate] = [given, work.openGate(given.prompt, given.options)];
  for await (const [inputs] of on(port, "message", { close: ["close"] })) port.postMessage(await gate.push(inputs));
}
