import type { Worker } from "node:worker_threads";
import type { GateSettings, GateState } from "../guard/http/counting-gate.js";
import type { GateMessage } from "./gate-worker.js";
import { IDLE_MS, startWorker } from "./start-worker.js";

const MAX_THREADS = 4;
/** A thread that has spent this long on one message is left to that answer, and the others move. */
const STALLED_MS = 60;

interface Call {
  message: GateMessage;
  settle(state: GateState | undefined): void;
}

/** One worker thread. It is sent one message at a time, so that those that wait can still go elsewhere. */
export class GateThread {
  state: "starting" | "free" | "stalled" | "ended" = "starting";
  readonly #worker: Worker;
  readonly #timeoutMs: number;
  readonly #onChange: () => void;
  /** The milliseconds spent on each open gate, which a move would spend again. */
  readonly #gates = new Map<number, number>();
  #waiting: Call[] = [];
  #running: Call | undefined;
  #runningSince = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(settings: GateSettings, timeoutMs: number, onChange: () => void) {
    this.#timeoutMs = timeoutMs;
    this.#onChange = onChange;
    this.#worker = startWorker("gate-worker", settings);
    this.#worker.on("error", () => this.end("crash"));
    this.#worker.on("message", (state: GateState) => {
      if (this.state === "ended") return;
      const wasFree = this.state === "free";
      const id = this.#running?.message.id ?? -1;
      const spent = this.#gates.get(id);
      if (spent !== undefined) this.#gates.set(id, spent + this.#runningMs);
      this.#running?.settle(state);
      this.#running = undefined;
      this.state = "free";
      this.#sendNext();
      if (!wasFree) onChange();
    });
  }

  /** Resolves to `undefined` if the message was not run, and the gate must be opened on another thread. */
  call(message: GateMessage): Promise<GateState | undefined> {
    if (this.state === "ended") return Promise.resolve(undefined);
    if (message.job) this.#gates.set(message.id, 0);
    return new Promise((settle) => {
      this.#waiting.push({ message, settle });
      if (this.state === "stalled") this.#onChange();
      else if (this.state === "free" && !this.#running) this.#sendNext();
    });
  }

  close(id: number): void {
    if (this.state === "ended") return;
    this.#gates.delete(id);
    this.#worker.postMessage({ id });
    if (this.state === "free" && !this.#running) this.#sendNext();
  }

  /** A gate moves only if that is much quicker than the stall so far, or costly gates would keep displacing each other. */
  turnAwayWaiting(): void {
    const stays = ({ message }: Call): boolean => 2 * (this.#gates.get(message.id) ?? 0) > this.#runningMs;
    const waiting = this.#waiting;
    this.#waiting = [];
    for (const call of waiting) {
      if (stays(call)) this.#waiting.push(call);
      else call.settle(undefined);
    }
  }

  /** Blocks the answer that is running. A thread that never started blocks all that wait, or they would wait for ever. */
  end(cause: "timeout" | "crash"): void {
    const failed = this.state === "starting" ? this.#waiting.splice(0) : [this.#running];
    this.state = "ended";
    clearTimeout(this.#timer);
    void this.#worker.terminate();
    for (const call of failed) call?.settle({ released: 0, block: { reason: "error", cause } });
    for (const { settle } of this.#waiting.splice(0)) settle(undefined);
  }

  get #runningMs(): number {
    return performance.now() - this.#runningSince;
  }

  #sendNext(): void {
    clearTimeout(this.#timer);
    this.#running = this.#waiting.shift();
    if (this.#running) {
      this.#worker.postMessage(this.#running.message);
      this.#runningSince = performance.now();
      this.#timer = setTimeout(() => this.#stall(), Math.min(STALLED_MS, this.#timeoutMs));
    } else if (this.#gates.size === 0) {
      this.#timer = setTimeout(() => this.end("timeout"), IDLE_MS).unref();
    }
  }

  #stall(): void {
    if (this.#runningMs >= this.#timeoutMs) {
      this.end("timeout");
      return;
    }
    this.state = "stalled";
    this.#timer = setTimeout(() => this.#stall(), STALLED_MS);
    this.#onChange();
  }
}

/** Threads start when they are first needed. */
export class GateThreads {
  readonly #settings: GateSettings;
  readonly #timeoutMs: number;
  #threads: GateThread[] = [];

  constructor(settings: GateSettings, timeoutMs: number) {
    this.#settings = settings;
    this.#timeoutMs = timeoutMs;
  }

  /** The first thread that is free, so that answers share its compiled prompts. */
  pick(): GateThread {
    this.#keepSpare();
    return this.#inState("free")[0] ?? this.#inState("starting")[0] ?? (this.#threads[0] as GateThread);
  }

  close(): void {
    for (const thread of this.#threads) thread.end("crash");
  }

  #inState(state: GateThread["state"]): GateThread[] {
    return this.#threads.filter((thread) => thread.state === state);
  }

  /** A thread takes longer to start than an answer should wait, so one is kept ready beside the one in use. */
  #keepSpare(): void {
    this.#threads = this.#threads.filter(({ state }) => state !== "ended");
    while (this.#threads.length < Math.min(MAX_THREADS, this.#inState("stalled").length + 2)) {
      this.#threads.push(new GateThread(this.#settings, this.#timeoutMs, () => this.#moveWaiting()));
    }
  }

  #moveWaiting(): void {
    if (this.#inState("free").length === 0) return;
    for (const thread of this.#inState("stalled")) thread.turnAwayWaiting();
  }
}
