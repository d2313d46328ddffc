import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/error.js";
import type { GradedRun } from "../../core/run.js";
import { gradedRunOf } from "../../scan/graded-run.js";
import type { TrialRunner } from "../../scan/trial-runner.js";
import { applyGate, type GateOptions } from "../gate/gate.js";
import type { GateResult } from "../gate-result.js";
import { writeReport } from "../render/write-report.js";

export const REPORT_FILE = "report.html";
const GATE_MEMO = "gate";

/** A run with the decision of its gate, if the user set one, and its report, if one was just written. */
export type GatedRun = GradedRun & { gate?: GateResult; report?: string };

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
