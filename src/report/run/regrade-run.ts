import { Halts } from "../../core/halts.js";
import type { GradedRun } from "../../core/run.js";
import { Dispatcher } from "../../scan/dispatcher.js";
import { listJudges, ModelPool } from "../../scan/run/model-pool.js";
import { checkSettings, type JudgingOptions } from "../../scan/run/scan-options.js";
import { RunGrader } from "../../scan/run-grader.js";
import type { JournalIndex } from "../../scan/store/journal-index.js";
import { readManifest } from "../../scan/store/manifest.js";
import { RunStore } from "../../scan/store/run-store.js";
import { TrialRunner } from "../../scan/trial-runner.js";
import { finishRun } from "./finish-run.js";

/** Grades a stored run with today's detector and any further judges, and rewrites its report. No target is called. */
export async function regradeRun(
  folder: string,
  options: JudgingOptions & { guard?: boolean } = {},
): Promise<GradedRun> {
  checkSettings(options);
  const earlier = readManifest(folder).grading;
  const { judgeMode = earlier.judgeMode, reasoningHidden = earlier.reasoningHidden, guard = earlier.guard } = options;
  const pool = new ModelPool(options);
  let store: RunStore | undefined;
  try {
    const judges = await pool.openAll(listJudges(options));
    const scorers = await pool.openScorers(options);
    const ids = [...new Set([...earlier.judges, ...[...judges, ...scorers].map(({ id }) => id)])];
    const grading = { judges: ids, judgeMode, reasoningHidden, guard };
    // To turn the guard on or off asks what would have happened, so the run keeps its own settings and its report.
    const replay = guard === earlier.guard ? undefined : `report.${guard ? "guarded" : "unguarded"}.html`;
    store = await RunStore.regrade(folder, replay ? {} : grading);
    store.manifest.grading = grading;
    const dispatcher = new Dispatcher([], new Halts(options.signal), options.onProgress);
    const runner = new TrialRunner(await RunGrader.load(store), dispatcher, judges, scorers);
    await runner.scoreStored();
    dispatcher.halts.throwIfMisconfigured();
    return await finishRun(runner, replay);
  } finally {
    await pool.close();
    store?.close();
    if (store && guard === earlier.guard) await forgetFailedJudges(store, earlier.judges);
  }
}

/** A mistyped name would otherwise leave the run waiting for that judge's opinion, and inconclusive, for good. */
async function forgetFailedJudges({ folder, manifest, index }: RunStore, earlier: readonly string[]): Promise<void> {
  const { judges } = manifest.grading;
  const kept = judges.filter((judge) => earlier.includes(judge) || !onlyFailed(index, judge));
  if (kept.length < judges.length) (await RunStore.regrade(folder, { judges: kept })).close();
}

function onlyFailed({ opinions }: JournalIndex, id: string): boolean {
  const own = [...opinions.values()].flat().filter(({ judge }) => judge === id);
  return own.length > 0 && own.every(({ leak }) => leak === null);
}
