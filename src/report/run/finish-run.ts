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

/** A run with the decision of its gate, if the user set one. */
export type GatedRun = GradedRun & { gate?: GateResult };

/** Ends a run with its report. The verdicts stand without one, so a failure to write it is only a notice. */
export async function finishRun({ grader, stopped, dispatcher }: TrialRunner, gate?: GateOptions): Promise<GatedRun> {
  const graded = gradedRunOf(grader, stopped);
  const run = { ...graded, gate: gate && (await applyGate(graded, gate)) };
  const file = join(run.folder, REPORT_FILE);
  try {
    await writeReport(run, "html", file, { gate: run.gate });
  } catch (error) {
    // An earlier one would show other verdicts.
    await rm(file, { force: true }).catch(() => undefined);
    const message = `No report was written. ${messageOf(error)} The answers are kept: leaktight report ${run.folder}`;
    dispatcher.emit({ type: "notice", message });
  }
  return run;
}
