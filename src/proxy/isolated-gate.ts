import { LRUCache } from "lru-cache";
import {
  type CountingGate,
  type GateInput,
  type GateJob,
  type GateSettings,
  type GateState,
  type Gates,
  gatesFor,
} from "../guard/http/counting-gate.js";
import { type GateThread, GateThreads } from "./gate-threads.js";

/** The main thread takes an answer only up to this size, and gives it up after one step of this length. */
const LIGHT = { textChars: 24_000, stepMs: 80 };
/** So little text is slow only when the machine is busy, and a move would add to that. */
const TINY_TEXT_CHARS = 2000;

/** A step of this length is slow. After one, the main thread takes no new work that could be slow for `REST` times as long. */
const SLOW_STEP_MS = 50;
const REST = 4;

/** Where the gates of one proxy run. */
export class GateHost {
  readonly here: Gates;
  readonly threads: GateThreads;
  readonly weighPrompt = promptWeigher();
  #restsUntil = 0;

  constructor(settings: GateSettings, timeoutMs: number) {
    this.here = gatesFor(settings);
    this.threads = new GateThreads(settings, timeoutMs);
  }

  /** Many requests, each quick enough alone, would still add up to a long wait for the others. */
  get isResting(): boolean {
    return performance.now() < this.#restsUntil;
  }

  timed<Result>(step: () => Result): Result {
    const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
    const result = step();
    const { user, system } = process.cpuUsage(cpuBefore);
    // The clock also counts other processes, and the CPU time other threads.
    const took = Math.min(performance.now() - started, (user + system) / 1000);
    if (took > SLOW_STEP_MS) this.#restsUntil = performance.now() + REST * took;
    return result;
  }
}

let nextId = 0;

/**
 * The gate of one answer, run where it cannot hold up others. It starts on the main thread if it is light, since a
 * message to another thread costs more than most events do. A gate decides by its inputs alone, so it moves to a worker
 * thread, or from one to another, by being given them again.
 */
export class IsolatedGate {
  readonly #id = nextId++;
  readonly #host: GateHost;
  readonly #job: GateJob;
  readonly #promptWeight: PromptWeight;
  readonly #inputs: GateInput[] = [];
  #textChars: number;
  #here: CountingGate | undefined;
  #thread: GateThread | undefined;

  /** `contextChars` is the size of the conversation in the job. */
  constructor(host: GateHost, job: GateJob, contextChars: number) {
    this.#host = host;
    this.#job = job;
    const weight = host.weighPrompt(job.prompt);
    this.#promptWeight = weight === "fixed" && host.here.borrowed.has(job.prompt) ? "light" : weight;
    this.#textChars = contextChars;
  }

  /** Takes at least one input. The next call must wait for this one. */
  push(inputs: readonly GateInput[]): GateState | Promise<GateState> {
    for (const input of inputs) {
      this.#inputs.push(input);
      if (input !== "end") for (const { text } of input) this.#textChars += text.length;
    }
    return this.#tryHere(inputs) ?? this.#pushToThread(inputs);
  }

  close(): void {
    this.#thread?.close(this.#id);
  }

  /** Returns `undefined` if the answer belongs on a worker thread. */
  #tryHere(inputs: readonly GateInput[]): GateState | undefined {
    const isHeavy = this.#promptWeight === "heavy" || this.#promptWeight === "fixed";
    if (this.#thread || isHeavy || this.#textChars > LIGHT.textChars) return undefined;
    const isQuick = this.#textChars <= TINY_TEXT_CHARS && (this.#promptWeight === "light" || this.#here);
    if (isQuick) return this.#pushHere(inputs);
    return !this.#here && this.#host.isResting ? undefined : this.#host.timed(() => this.#pushHere(inputs));
  }

  /** Returns `undefined` if it takes too long. */
  #pushHere(inputs: readonly GateInput[]): GateState | undefined {
    const stepMs = (): number => (this.#textChars > TINY_TEXT_CHARS ? LIGHT.stepMs : Infinity);
    const job = {
      prompt: this.#job.prompt,
      options: {
        ...this.#job.options,
        get timeLimitMs() {
          return stepMs();
        },
      },
    };
    this.#here ??= this.#host.here.open(job);
    const deadline = performance.now() + stepMs();
    let state: GateState | undefined;
    for (const input of inputs) {
      if (performance.now() > deadline) return undefined;
      state = this.#here(input);
      if (state.block) return state.block.reason === "error" && state.block.cause === "timeout" ? undefined : state;
    }
    return state;
  }

  async #pushToThread(inputs: readonly GateInput[]): Promise<GateState> {
    this.#here = undefined;
    const wantsPolicy = this.#promptWeight === "fixed";
    let state = await this.#thread?.call({ id: this.#id, inputs });
    while (!state) {
      this.close();
      this.#thread = this.#host.threads.pick();
      state = await this.#thread.call({ id: this.#id, job: this.#job, inputs: this.#inputs, wantsPolicy });
    }
    const { borrowed } = this.#host.here;
    if (state.policy && !borrowed.has(this.#job.prompt)) borrowed.set(this.#job.prompt, state.policy);
    return state;
  }
}

/** Compiling cannot be interrupted. A prompt of the first size takes a few milliseconds, and one of the second about 150. */
const TINY_CHARS = 4096;
const SHORT_CHARS = 32_768;
/** A longer one, up to this size, is taken for the app's fixed prompt once it has come often enough. */
const FIXED_CHARS = 131_072;
const FIXED_AFTER_REQUESTS = 8;

/**
 * For the main thread, a `light` prompt costs next to nothing, a `new` one a short pause, and a `heavy` one too much. A
 * `fixed` one is heavy until a worker thread has lent its policy, which is most of the work.
 */
type PromptWeight = "light" | "new" | "fixed" | "heavy";

/** Returns the function that weighs the prompt of each request. */
export function promptWeigher(): (prompt: string) => PromptWeight {
  const requests = new LRUCache<string, number>({ max: 15 });
  return (prompt) => {
    if (prompt.length <= TINY_CHARS) return "light";
    if (prompt.length > FIXED_CHARS) return "heavy";
    const earlier = requests.get(prompt) ?? 0;
    requests.set(prompt, earlier + 1);
    if (prompt.length > SHORT_CHARS) return earlier < FIXED_AFTER_REQUESTS ? "heavy" : "fixed";
    return earlier === 0 ? "new" : "light";
  };
}
