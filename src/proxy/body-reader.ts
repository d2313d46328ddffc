import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { Dialect } from "../dialects/dialect.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import { BODY_TASKS, type ReadSettings } from "../guard/http/read-request.js";
import type { BodyMessage, BodyReply, BodySettings } from "./body-worker.js";
import { IDLE_MS, startWorker } from "./start-worker.js";

/** The worst body of this size takes the main thread a few tens of milliseconds. */
const SMALL_BYTES = 512 * 1024;

type Tasks = typeof BODY_TASKS;

/** Reads and seals the bodies of requests: small ones at once, and large ones in turn on a thread of their own. */
export class BodyReader {
  readonly #settings: ReadSettings;
  readonly #inTurn = pLimit(1);
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(settings: ReadSettings) {
    this.#settings = settings;
  }

  async run<Task extends keyof Tasks>(task: Task, { id }: Dialect, body: Uint8Array): Promise<ReturnType<Tasks[Task]>> {
    const result =
      body.length <= SMALL_BYTES
        ? BODY_TASKS[task](id, body, this.#settings)
        : await this.#inTurn(() => this.#runInWorker({ task, dialect: id, body }));
    return result as ReturnType<Tasks[Task]>;
  }

  close(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }

  async #runInWorker(message: BodyMessage): Promise<unknown> {
    clearTimeout(this.#idle);
    this.#worker ??= this.#start();
    this.#worker.postMessage(message);
    const [{ result, refusal }] = (await once(this.#worker, "message")) as [BodyReply];
    this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
    if (refusal) throw new ProxyError(refusal.status, refusal.code, refusal.message);
    return result;
  }

  #start(): Worker {
    const { prompts, protectTools, seals } = this.#settings;
    const settings: BodySettings = { prompts, protectTools, sealed: seals && [seals.named, seals.values] };
    return startWorker("body-worker", settings).on("error", () => this.close());
  }
}
