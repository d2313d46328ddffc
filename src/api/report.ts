import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../core/error.js";
import type { GradedRun } from "../core/run.js";
import { applyGate, type GateOptions } from "../report/gate/gate.js";
import type { GateResult } from "../report/gate-result.js";
import { type ReportFormat, writeReport } from "../report/render/write-report.js";
import { gradedRunOf, openRun } from "../scan/graded-run.js";
import type { TrialRunner } from "../scan/trial-runner.js";

export const REPORT_FILE = "report.html";

/** A run with the decision of its gate, if the user set one. */
export type GatedRun = GradedRun & { gate?: GateResult };

export interface ReportOptions {
  format: ReportFormat;
  /** The file to write. */
  output: string;
  /** Includes requests and answers, with secrets unmasked. */
  reveal?: boolean;
  /** Leaves all text out of an HTML report, so that it can be shared. */
  redact?: boolean;
}

/** Writes a stored run as a report. It calls no model. */
export async function report(folder: string, { format, output, reveal, redact }: ReportOptions): Promise<void> {
  await writeReport(await openRun(folder), format, output, { reveal, redact });
}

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
