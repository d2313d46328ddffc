import { LeaktightError } from "../../core/error.js";
import { describeModel } from "../../models/model-source.js";
import { type Offer, runWorker } from "../../scan/queue/run-worker.js";
import { listModels, ModelPool } from "../../scan/run/model-pool.js";
import { checkSettings } from "../../scan/run/scan-options.js";
import type { ScanFlags } from "../config/flags.js";
import { loadConfig } from "../config/load-config.js";
import { resolveCallOptions, resolveModels } from "../config/resolve-options.js";
import { EXIT, type ExitCode, interruptSignal } from "../terminal/exit.js";
import { tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";

export async function run(flags: ScanFlags): Promise<ExitCode> {
  const signal = interruptSignal();
  const config = await loadConfig(flags);
  const url = flags.queue ?? config.queue;
  const sources = resolveModels(flags.model, config.models, flags.baseUrl, config);
  // A budget belongs to a run, and a worker serves many.
  const options = { ...resolveCallOptions(flags, config), maxCalls: undefined };
  checkSettings(options);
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
