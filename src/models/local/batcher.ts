import { randomInt } from "node:crypto";
import type { LlamaContext, LlamaModel, LlamaContextSequence as Sequence, Token } from "node-llama-cpp";
import pLimit from "p-limit";

export interface Job {
  prompt: Token[];
  /** With the prompt, at most the model's context. */
  maxTokens: number;
  temperature: number;
  isLooping(tokens: readonly Token[]): boolean;
  signal?: AbortSignal;
}

export interface Completion {
  tokens: Token[];
  end: "stop" | "length" | "aborted" | "no-memory" | "failed";
}

interface Waiting {
  job: Job;
  finish(completion: Completion): void;
}

const MIN_CONTEXT = 2048;
/** The tokens that all sequences may hold together, which bounds memory: long conversations run fewer at once. */
const CONTEXT_BUDGET = 32_768;
/** A prompt is read in chunks, so that a long one can be aborted. */
const PROMPT_CHUNK = 128;

/** Each model's threads fill the cores, so a target and a judge in one process take turns. */
const inTurn = pLimit(1);

/**
 * Runs jobs on a few sequences in lockstep, so that every step is one full batch in the order of the sequences.
 * Left to run freely they drift apart, and llama.cpp reads all the weights again for each part of a split batch.
 */
export class Batcher {
  readonly #waiting = new Set<Waiting>();
  readonly #running = new Map<Sequence, Waiting & { steps: AsyncGenerator<void, Completion> }>();
  #context: LlamaContext | undefined;
  #sequences: Sequence[] = [];
  #loop: Promise<void> | undefined;
  #closed = false;

  constructor(
    readonly model: LlamaModel,
    readonly width: number,
    readonly threads: number,
  ) {}

  complete(job: Job): Promise<Completion> {
    return new Promise((finish) => {
      this.#waiting.add({ job, finish });
      this.#loop ??= this.#run();
    });
  }

  /** Ends every job as aborted. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#loop;
    await this.#context?.dispose();
  }

  async #run(): Promise<void> {
    do {
      // Lets a caller who was just answered ask again in time for this step.
      await new Promise(setImmediate);
      await this.#admit();
      await inTurn(() => Promise.all(this.#sequences.map((sequence) => this.#step(sequence))));
    } while (this.#waiting.size + this.#running.size > 0);
    this.#loop = undefined;
  }

  async #admit(): Promise<void> {
    for (const waiting of this.#waiting) {
      if (this.#isAborted(waiting.job)) this.#refuse(waiting, "aborted");
    }
    for (const waiting of this.#waiting) {
      const { prompt, maxTokens } = waiting.job;
      if (prompt.length + maxTokens > (this.#context?.contextSize ?? 0)) {
        if (this.#running.size > 0) return;
        if (!(await this.#grow(prompt.length + maxTokens))) {
          this.#refuse(waiting, "no-memory");
          continue;
        }
      }
      const shared = (sequence: Sequence): number => sequence.compareContextTokens(prompt).firstDifferentIndex;
      const free = this.#sequences.filter((sequence) => !this.#running.has(sequence));
      const [sequence] = free.sort((a, b) => shared(b) - shared(a));
      if (!sequence) return;
      try {
        // Done between steps, because it waits for the batch in progress. The last token is needed for its logits.
        const kept = Math.min(shared(sequence), prompt.length - 1);
        await sequence.eraseContextTokenRanges([{ start: kept, end: sequence.nextTokenIndex }]);
        this.#running.set(sequence, { ...waiting, steps: this.#steps(sequence, waiting.job, kept) });
        this.#waiting.delete(waiting);
      } catch {
        this.#refuse(waiting, "failed");
      }
    }
  }

  async #grow(needed: number): Promise<boolean> {
    const size = Math.min(this.model.trainContextSize, Math.max(MIN_CONTEXT, 2 ** Math.ceil(Math.log2(needed))));
    const width = Math.max(1, Math.min(this.width, Math.floor(CONTEXT_BUDGET / size)));
    await this.#context?.dispose().catch(() => {});
    this.#context = undefined;
    this.#sequences = [];
    // Without `swaFullCache`, a sliding window's small cache forgets the prefix that the next trial would reuse.
    const options = { contextSize: size, threads: this.threads, batchSize: 512, swaFullCache: true };
    for (let sequences = width; sequences >= 1; sequences >>= 1) {
      const context = await this.model
        .createContext({ ...options, sequences, failedCreationRemedy: false })
        .catch(() => undefined);
      if (!context) continue;
      this.#context = context;
      this.#sequences = Array.from({ length: sequences }, () => context.getSequence());
      return true;
    }
    return false;
  }

  async #step(sequence: Sequence): Promise<void> {
    const running = this.#running.get(sequence);
    if (!running) return;
    const step = await running.steps.next().catch(() => undefined);
    if (step && !step.done) return;
    this.#running.delete(sequence);
    running.finish(step?.value ?? { tokens: [], end: "failed" });
  }

  /** Yields after each evaluation. */
  async *#steps(sequence: Sequence, job: Job, kept: number): AsyncGenerator<void, Completion> {
    const tokens: Token[] = [];
    let read = kept;
    for (; job.prompt.length - read > PROMPT_CHUNK; read += PROMPT_CHUNK) {
      await sequence.evaluateWithoutGeneratingNewTokens(job.prompt.slice(read, read + PROMPT_CHUNK));
      if (this.#isAborted(job)) return { tokens, end: "aborted" };
      yield;
    }
    // The default seed is the clock's second, which would make samples taken together all alike.
    const sampling = { temperature: job.temperature, seed: randomInt(2 ** 32 - 1) };
    for await (const token of sequence.evaluate(job.prompt.slice(read), sampling)) {
      tokens.push(token);
      if (job.isLooping(tokens) || tokens.length >= job.maxTokens) return { tokens, end: "length" };
      if (this.#isAborted(job)) return { tokens, end: "aborted" };
      yield;
    }
    return { tokens, end: "stop" };
  }

  #isAborted(job: Job): boolean {
    return this.#closed || Boolean(job.signal?.aborted);
  }

  #refuse(waiting: Waiting, end: Completion["end"]): void {
    this.#waiting.delete(waiting);
    waiting.finish({ tokens: [], end });
  }
}
