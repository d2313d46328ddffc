import { groupBy } from "../../core/lists.js";
import { isAdaptive } from "../../core/run.js";
import { askClosingControl } from "../../scan/ask-controls.js";
import type { AttackName } from "../../scan/attacks/next-round.js";
import { gradedRunOf } from "../../scan/graded-run.js";
import type { TrialRunner } from "../../scan/trial-runner.js";
import type { EarlierRun } from "./allowances.js";
import { type GateOptions, judgeParts, REPEATS, repeatsOf } from "./gate.js";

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
