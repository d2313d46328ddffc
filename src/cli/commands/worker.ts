import { LeaktightError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import { describeModel } from "../../models/model-source.js";
import { type Offer, runWorker } from "../../scan/queue/run-worker.js";
import { listModels, ModelPool } from "../../scan/run/model-pool.js";
import { loadConfig } from "../config/load-config.js";
import { resolveOptions } from "../config/resolve-options.js";
import { EXIT, type ExitCode, interruptSignal } from "../terminal/exit.js";
import { tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";

export async function run(flags: Flags): Promise<ExitCode> {
  const signal = interruptSignal();
  // A budget belongs to a run, and a worker serves many.
  const options = { ...resolveOptions(flags, await loadConfig(flags)), maxCalls: undefined };
  const { queue: url, model: sources } = options;
  if (url === undefined) throw new LeaktightError("usage", "No queue was given. Add --queue redis://HOST:PORT.");
  if (listModels(sources).length === 0) {
    throw new LeaktightError("usage", "No model was given. Add --model PROVIDER:NAME.");
  }

  await withProgress(async (onProgress) => {
    const pool = new ModelPool({ ...options, signal, onProgress });
    const openModels = async (): Promise<Offer[]> => {
      const offers: Offer[] = [];
      for (const source of sources) {
        const requestsPerMinute = options.requestsPerMinute ?? source.requestsPerMinute;
        offers.push({ name: describeModel(source).id, model: await pool.open(source), requestsPerMinute });
      }
      return offers;
    };
    try {
      await runWorker({ url, openModels, env: process.env, notify: tell, signal });
    } catch (error) {
      // Being stopped during a download is no fault.
      if (!signal.aborted) throw error;
    } finally {
      await pool.close();
    }
  });
  return EXIT.clean;
}
