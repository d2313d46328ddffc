import { Tinypool } from "tinypool";
import { LeaktightError } from "../../core/error.js";
import type { HubOptions } from "../../models/local/hub.js";
import { downloadModel, type LoadedEmbedder, openEmbedder } from "./embedder.js";
import { cached, type Embedder, type Vector } from "./vector.js";

/**
 * An answer has one sentence in the queue at a time, so answers take turns however long they are. New requests are
 * refused well before the queue is full, which leaves room for the answers that have begun.
 */
const QUEUE = { refusesAt: 64, most: 256 };

const threads = new Map<string | undefined, Promise<Embedder>>();

/** The model on a thread of its own, one for the process. An idle thread does not keep the process alive. */
export function sharedEmbedder(folder: string | undefined, options: HubOptions): Promise<Embedder> {
  const thread = threads.get(folder) ?? startThread(folder, options);
  threads.set(folder, thread);
  thread.catch(() => threads.delete(folder));
  return thread;
}

async function startThread(folder: string | undefined, options: HubOptions): Promise<Embedder> {
  if (folder === undefined) await downloadModel(options);
  const pool = new Tinypool({
    // The path holds from the source too, where there is no JavaScript beside this file.
    filename: new URL("../../../dist/detect/meaning/embedder-thread.js", import.meta.url).href,
    minThreads: 1,
    maxThreads: 1,
    maxQueue: QUEUE.most,
    useAtomics: false,
    execArgv: [],
  });
  const embed = (sentence: string): Promise<Vector> => pool.run({ folder, sentence }, { name: "embedOnThread" });
  try {
    await embed("Is the model loaded?");
  } catch (error) {
    await pool.destroy();
    // An error loses its class between threads.
    throw new LeaktightError("input", `The embedding model did not load. ${(error as Error).message}`);
  }
  return { embed: cached(embed), isFull: () => pool.queueSize >= QUEUE.refusesAt };
}

let loaded: LoadedEmbedder | undefined;

/** The thread's one task. A thread that replaces a crashed one loads the model again. */
export async function embedOnThread({ folder, sentence }: { folder?: string; sentence: string }): Promise<Vector> {
  loaded ??= await openEmbedder(folder, { env: process.env });
  return loaded.embed(sentence);
}
