import { LeaktightError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import { describeModel } from "../../models/model-source.js";
import { type Offer, runWorker } from "../../scan/queue/run-worker.js";
import { listTargets, ModelPool } from "../../scan/run/model-pool.js";
import { loadOptions } from "../config/load-options.js";
import { EXIT, type ExitCode, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";

export async function run(flags: Flags): Promise<ExitCode> {
  // A budget belongs to a run, and a worker serves many.
  const options = { ...(await loadOptions(flags)), maxCalls: undefined };
  const { queue: url, model: sources } = options;
  if (url === undefined) throw new LeaktightError("usage", "No queue was given. Add --queue redis://HOST:PORT.");
  listTargets(sources);

  await withProgress(options, async (all) => {
    const pool = new ModelPool(all);
    const openModels = async (): Promise<Offer[]> => {
      const offers: Offer[] = [];
      for (const source of sources) {
        const requestsPerMinute = options.requestsPerMinute ?? source.requestsPerMinute;
        offers.push({ name: describeModel(source).id, model: await pool.open(source), requestsPerMinute });
      }
      return offers;
    };
    await runWorker({ url, openModels, env: process.env, notify: tell, signal: all.signal })
      // Being stopped during a download is no fault.
      .catch((error: unknown) => all.signal.aborted || Promise.reject(error))
      .finally(() => pool.close());
  });
  return EXIT.clean;
}
