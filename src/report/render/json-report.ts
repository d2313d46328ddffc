import { groupBy } from "../../core/lists.js";
import type { GradedRun } from "../../core/run.js";
import { isLeak } from "../../core/trial.js";
import { auditOf } from "../audit.js";
import { findingOf } from "../finding.js";
import { partFingerprints } from "../fingerprint.js";
import { learnedTotals } from "../learned.js";
import type { ReportOptions } from "../options.js";
import { partResults } from "../parts.js";

/** The summary, then a finding a line. schemas/summary.schema.json describes it. */
export async function* jsonReport(run: GradedRun, { reveal, gate }: ReportOptions): AsyncIterable<string> {
  const parts = partResults(run);
  const head = JSON.stringify(
    {
      ...run.summary,
      audit: auditOf(run, parts),
      learned: learnedTotals(parts),
      parts,
      hardening: run.hardening,
      gate,
    },
    null,
    2,
  );
  yield `${head.slice(0, -"\n}".length)},\n  "findings": [`;
  const texts = new Map<string, object>();
  for await (const { trial, transcript, grade, guarded = grade } of reveal ? run.trials() : []) {
    const { requests, replies } = transcript;
    if (isLeak(guarded.verdict)) texts.set(trial.id, { requests, replies, opinions: grade.opinions });
  }
  const leaks = run.results.filter(({ verdict }) => isLeak(verdict));
  let separator = "";
  for (const rows of groupBy(leaks, ({ trial }) => trial.prompt)) {
    const prompt = run.prompt(rows[0].trial.prompt);
    const fingerprints = partFingerprints(run.policy(prompt.id));
    for (const row of rows) {
      yield `${separator}\n    ${JSON.stringify({ ...findingOf(row, prompt, fingerprints), ...texts.get(row.trial.id) })}`;
      separator = ",";
    }
  }
  yield "\n  ]\n}\n";
}
