import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { MessageChannel } from "node:worker_threads";
import pLimit from "p-limit";
import { Tinypool } from "tinypool";
import { holdsCredential } from "../detect/tool-credentials.js";
import { failed, type Gate, type GateInput, type GateOptions, SLICE_MS } from "../guard/gate/gate.js";
import { ProxyError } from "../guard/http/proxy-error.js";
import { type Work, type WorkSettings, workHere } from "../guard/http/work.js";
import type { ThreadSettings } from "./thread.js";

/** The main thread takes work up to these sizes, which it gets through in a few hundred milliseconds at worst. */
const LIGHT = { bodyBytes: 512 * 1024, textChars: 72_000, toolChars: 16_000, stepMs: 400 };
/** A user's message takes about this share of the time of a prompt of its size. */
const REQUEST_WEIGHT = 1 / 4;
const CRASHED = failed(new Error("The guard's thread has stopped."), "crash");

export type Threads = Work & { close(): Promise<void> };

/** Does light work on the main thread, where it costs least, and the rest in a pool of threads. */
export function openThreads(settings: WorkSettings, timeoutMs: number): Threads {
  const { seals, ...plain } = settings;
  const here = workHere(settings);
  const pool = new Tinypool({
    // The path holds from the source too, where there is no JavaScript beside this file.
    filename: new URL("../../dist/proxy/thread.js", import.meta.url).href,
    workerData: { ...plain, sealed: seals && [seals.named, seals.values] } satisfies ThreadSettings,
    minThreads: 0,
    maxThreads: 4,
    idleTimeout: 60_000,
    // A gate is a task for as long as its answer lasts, and mostly waits for the model.
    concurrentTasksPerWorker: 10_000,
    useAtomics: false,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 256, maxYoungGenerationSizeMb: 8 },
  });
  /** Parsing takes several times a body's size in memory. */
  const inTurn = pLimit(1);

  const run: Work["run"] = async (task, dialect, body) => {
    if (body.length <= LIGHT.bodyBytes) return here.run(task, dialect, body);
    const { result, refusal } = await inTurn(() => pool.run({ task, dialect, body }, { name: "runTask" }));
    if (refusal) throw new ProxyError(refusal.status, refusal.code, refusal.message);
    return result;
  };

  /** A gate decides by its inputs alone, so one that outgrows the main thread starts again in the pool. */
  function openGate(prompt: string, options: GateOptions): Gate {
    const given: GateInput[] = [];
    let chars: number | undefined;
    let gate = here.openGate(prompt, { ...options, timeLimitMs: LIGHT.stepMs });
    let [isInPool, isClosed] = [false, false];
    const push: Gate["push"] = async (inputs) => {
      if (isInPool) return gate.push(inputs);
      chars ??= await charsToRead(prompt, options);
      for (const input of inputs) {
        given.push(input);
        if (typeof input !== "string") for (const { text } of input) chars += text.length;
      }
      const state = chars <= LIGHT.textChars ? await gate.push(inputs) : undefined;
      if (state && state.cause !== "timeout") return state;
      if (isClosed) return CRASHED;
      [gate, isInPool] = [openInPool(pool, prompt, { ...options, timeLimitMs: timeoutMs }), true];
      return gate.push(given.splice(0));
    };
    const close = (): void => {
      isClosed = true;
      gate.close();
    };
    return { push, close };
  }

  return { run, openGate, close: () => pool.destroy() };
}

function openInPool(pool: Tinypool, prompt: string, options: GateOptions): Gate {
  const { port1: own, port2: port } = new MessageChannel();
  const ended = new AbortController();
  const end = (): void => ended.abort();
  pool.run({ prompt, options, port }, { name: "serveGate", transferList: [port] }).then(end, end);
  const push: Gate["push"] = async (inputs) => {
    own.postMessage(inputs);
    const [state] = await once(own, "message", { signal: ended.signal }).catch(() => [CRASHED]);
    return state;
  };
  return { push, close: () => own.close() };
}

/**
 * How much text a gate reads in one go. Earlier answers are left out, since they are read in steps with a time limit. So is
 * a tool's short text that holds no credential: it is searched here, with pauses for other requests, and then remembered.
 */
async function charsToRead(prompt: string, options: GateOptions): Promise<number> {
  const { request = [], toolDefinitions = [], toolResults = [] } = options;
  const sizeOf = (texts: readonly string[]): number => texts.reduce((sum, { length }) => sum + length, 0);
  const tools = [...toolDefinitions, ...toolResults];
  if (sizeOf(tools) > LIGHT.bodyBytes) return Infinity;
  let chars = prompt.length + REQUEST_WEIGHT * sizeOf([request].flat());
  let resumed = performance.now();
  for (const text of tools) {
    if (chars > LIGHT.textChars) break;
    if (text.length > LIGHT.toolChars || holdsCredential(text)) chars += text.length;
    if (performance.now() - resumed > SLICE_MS) resumed = await setImmediate().then(() => performance.now());
  }
  return chars;
}
