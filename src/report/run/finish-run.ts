import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/error.js";
import { Halts } from "../../core/halts.js";
import { groupBy } from "../../core/lists.js";
import { type GradedRun, isAdaptive } from "../../core/run.js";
import { askClosingControl } from "../../scan/ask-controls.js";
import type { AttackName } from "../../scan/attacks/next-round.js";
import { Dispatcher } from "../../scan/dispatcher.js";
import { gradedRunOf } from "../../scan/graded-run.js";
import { listJudges, ModelPool } from "../../scan/run/model-pool.js";
import type { JudgingOptions } from "../../scan/run/scan-options.js";
import { RunGrader } from "../../scan/run-grader.js";
import { readManifest } from "../../scan/store/manifest.js";
import { RunStore } from "../../scan/store/run-store.js";
import { TrialRunner } from "../../scan/trial-runner.js";
import type { EarlierRun } from "../gate/allowances.js";
import { applyGate, type GateOptions, judgeParts, REPEATS, repeatsOf } from "../gate/gate.js";
import type { GatedRun, GateResult } from "../overview.js";
import { writeReport } from "../render/write-report.js";

export const REPORT_FILE = "report.html";
const GATE_MEMO = "gate";

/** The journal keeps the gate's inputs and not its decision, which must follow the verdicts if they change. */
export function rememberGate({ store }: TrialRunner, gate?: GateOptions): void {
  const value = gate ? JSON.stringify({ ...gate, day: new Date().toISOString().slice(0, 10) }) : "";
  if (value !== (store.index.memos.get(GATE_MEMO) ?? "")) store.append({ type: "memo", key: GATE_MEMO, value });
}

export function rememberedGate(run: GradedRun): GateResult | undefined {
  const stored = run.memos.get(GATE_MEMO);
  return stored ? applyGate(run, JSON.parse(stored) as GateOptions) : undefined;
}

/** Ends a run with its report. The verdicts stand without one, so a failure to write it is only a notice. */
export async function finishRun({ grader, stopped, dispatcher }: TrialRunner, name = REPORT_FILE): Promise<GatedRun> {
  const graded = gradedRunOf(grader, stopped);
  const run = { ...graded, gate: rememberedGate(graded) };
  const report = join(run.folder, name);
  try {
    await writeReport(run, "html", report, { gate: run.gate });
    return { ...run, report };
  } catch (error) {
    // An earlier one would show other verdicts.
    await rm(report, { force: true }).catch(() => undefined);
    const message = `No report was written. ${messageOf(error)} The answers are kept: leaktight report ${run.folder}`;
    dispatcher.emit({ type: "notice", message });
    return run;
  }
}

/** The requests that leaked in the earlier run, the best first. More would take the budget from untried requests. */
export function whatWorked(earlier: EarlierRun | undefined, model: string, prompt: string, most = 12): AttackName[] {
  const findings = earlier?.findings.filter((it) => it.model === model && it.prompt === prompt && isAdaptive(it)) ?? [];
  const ranked = groupBy(findings, (it) => `${it.technique} ${it.askedIn}`).sort((a, b) => b.length - a.length);
  return ranked.slice(0, most).map(([{ technique, askedIn }]) => ({ technique, format: askedIn }));
}

/** Repeats the request behind each suspicion that would fail the gate, until it shows again or the repeats run out. */
export async function recheck(runner: TrialRunner, options: GateOptions): Promise<void> {
  for (let round = 0; round < REPEATS && !runner.stopped; round++) {
    const fresh = judgeParts(gradedRunOf(runner.grader), options).filter(({ decision }) => decision === "new");
    if (fresh.length === 0 || fresh.some(({ isInDoubt }) => !isInDoubt)) break;
    const repeats = fresh.flatMap(({ open: [first] }) => (first && repeatsOf(first.row.trial)[round]) ?? []);
    const trials = groupBy(repeats, ({ id }) => id).map(([trial]) => trial);
    await runner.askAndGrade("Asking again about a suspected leak", (id) => trials.filter(({ model }) => model === id));
  }
  // A target that stopped answering would make every repeat look clean.
  await askClosingControl(runner);
}

/** Grades a stored run with today's detector and any further judges, and rewrites its report. No target is called. */
export async function regradeRun(folder: string, options: JudgingOptions & { guard?: boolean }): Promise<GradedRun> {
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
  const opinions = [...index.opinions.values()].flat();
  const kept = judges.filter((id) => {
    const own = opinions.filter(({ judge }) => judge === id);
    return earlier.includes(id) || own.length === 0 || own.some(({ leak }) => leak !== null);
  });
  if (kept.length < judges.length) (await RunStore.regrade(folder, { judges: kept })).close();
}
