import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/error.js";
import { groupBy } from "../../core/lists.js";
import { type GradedRun, isAdaptive } from "../../core/run.js";
import { askClosingControl } from "../../scan/ask-controls.js";
import type { AttackName } from "../../scan/attacks/next-round.js";
import { gradedRunOf } from "../../scan/graded-run.js";
import type { TrialRunner } from "../../scan/trial-runner.js";
import type { EarlierRun } from "../gate/allowances.js";
import { applyGate, type GateOptions, judgeParts, REPEATS, repeatsOf } from "../gate/gate.js";
import type { GatedRun, GateResult } from "../gate-result.js";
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
