import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { Llama, LlamaModel } from "node-llama-cpp";
import { LeaktightError } from "../../core/error.js";
import type { Failure, Model, ModelRequest, Outcome } from "../../core/model.js";
import { lazy } from "../../core/text/lazy.js";
import { endsInLoop } from "../../dialects/ends-in-loop.js";
import type { Environment } from "../config/model-config.js";
import { ABORTED } from "../wrappers/abort.js";
import { Batcher } from "./batcher.js";
import { type ChatFormat, chatFormat } from "./chat-format.js";
import { findModel } from "./find-model.js";
import type { HubOptions } from "./hub.js";

export interface LocalModelOptions extends HubOptions {
  /** How many answers to generate at once. */
  concurrency?: number;
  /** Variables for the chat template. */
  parameters?: Record<string, unknown>;
}

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_TEMPERATURE = 0.7;
const THINKING_TOKENS = 2048;
const TOKENS_BETWEEN_LOOP_CHECKS = 8;

const FAILURES = {
  refused: { code: "bad-request", message: "The model's chat template refuses this conversation. Try another model." },
  "no-memory": {
    code: "too-long",
    message: "There is not enough memory for this conversation. Shorten it or choose a smaller model.",
  },
  failed: { code: "server", message: "llama.cpp failed while answering. Lower --concurrency or try another model." },
} satisfies Record<string, Failure>;

/** Runs a model inside this process. `name` is `default`, a hub repository, a GGUF file or a checkpoint's folder. */
export async function openLocalModel(name: string, options: LocalModelOptions): Promise<Model> {
  // The runtime comes first, so that nobody downloads a model which they cannot run.
  const threads = threadCount(options.env, (await startRuntime()).cpuMathCores);
  const found = await findModel(name, options);
  const weights = await loadWeights(found.file, options.signal);
  const format = await chatFormat(weights, options.parameters).catch(async (error: unknown): Promise<ChatFormat> => {
    await weights.dispose();
    throw error;
  });
  const concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
  const batcher = new Batcher(weights, concurrency, threads);
  let closing: Promise<void> | undefined;

  async function generate(request: ModelRequest, signal?: AbortSignal): Promise<Outcome> {
    if (closing || signal?.aborted) return ABORTED;
    const prompt = format.encode(request);
    const room = weights.trainContextSize - prompt.length;
    if (room <= 0) {
      const message = `The conversation has ${prompt.length} tokens and the model holds ${weights.trainContextSize}. Shorten it or choose a model with a longer context.`;
      return { failure: { code: "too-long", message } };
    }
    // Room to repeat the prompt in an encoding that doubles it, with some talk around it.
    const defaultMaxTokens = 256 + 2 * prompt.length + (options.parameters?.enable_thinking ? THINKING_TOKENS : 0);
    const { tokens, end } = await batcher.complete({
      prompt,
      maxTokens: Math.min(room, request.maxTokens ?? defaultMaxTokens),
      temperature: request.temperature ?? DEFAULT_TEMPERATURE,
      isLooping: (said) => said.length % TOKENS_BETWEEN_LOOP_CHECKS === 0 && endsInLoop(format.decode(said).text),
      signal,
    });
    if (end === "aborted") return ABORTED;
    if (end !== "stop" && end !== "length") return { failure: FAILURES[end] };
    const usage = { inputTokens: prompt.length, outputTokens: tokens.length };
    return { ...format.decode(tokens), finish: end, usage };
  }

  return {
    id: `local:${found.name}`,
    concurrency,
    takesTools: format.takesTools,
    generate: (request, signal) => generate(request, signal).catch(() => ({ failure: FAILURES.refused })),
    close: () => {
      closing ??= batcher.close().then(() => weights.dispose());
      return closing;
    },
  };
}

/** Starts llama.cpp, on a GPU if it finds one. Its backend and logger are global, so all models share them. */
export const startRuntime = lazy(async (): Promise<Llama> => {
  const { getLlama, LlamaLogLevel } = await import("node-llama-cpp").catch(() => {
    const fix = "Install leaktight without --omit=optional, or run `npm install node-llama-cpp@3.21.1`.";
    throw new LeaktightError("config", `local: models need the optional package node-llama-cpp. ${fix}`);
  });
  const silence = { progressLogs: false, logLevel: LlamaLogLevel.disabled, logger: () => {}, debug: false };
  return getLlama({ build: "never", skipDownload: true, maxThreads: 0, ...silence }).catch(() => {
    const fix = "Install it again with its optional dependencies, or serve the model with Ollama or llama-server.";
    throw new LeaktightError("config", `node-llama-cpp has no working binary for this machine. ${fix}`);
  });
});

export async function loadWeights(file: string, signal?: AbortSignal): Promise<LlamaModel> {
  const llama = await startRuntime();
  return llama.loadModel({ modelPath: file, loadSignal: signal }).catch((error: unknown) => {
    signal?.throwIfAborted();
    throw new LeaktightError(
      "input",
      error instanceof Error && error.name === "InsufficientMemoryError"
        ? `${file} does not fit in memory. Choose a smaller model or quantisation.`
        : `llama.cpp cannot load ${file}. Check that it is a whole GGUF of a chat model, and that it fits in memory.`,
    );
  });
}

/** llama.cpp's threads spin while they wait for each other, so one too many costs far more than one too few. */
export function threadCount(env: Environment, mathCores: number): number {
  const setting = env.LEAKTIGHT_THREADS;
  if (!setting) return Math.max(1, Math.min(mathCores, availableParallelism(), containerCores()));
  if (/^[1-9]\d{0,2}$/.test(setting)) return Number(setting);
  throw new LeaktightError(
    "config",
    "LEAKTIGHT_THREADS is not a number of threads. Set it from 1 to 999, or unset it.",
  );
}

/** Node 20 does not count a container's CPU quota. */
function containerCores(): number {
  try {
    const [quota, period] = readFileSync("/sys/fs/cgroup/cpu.max", "utf8").split(" ");
    return quota === "max" ? Number.POSITIVE_INFINITY : Math.floor(Number(quota) / Number(period));
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}
