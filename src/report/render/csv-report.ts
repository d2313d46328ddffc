import { stringify } from "csv-stringify/sync";
import type { GradedRun } from "../../core/run.js";
import { fileOf, linesOf, rangesText } from "../../core/source-lines.js";
import { finalGrade } from "../../core/trial.js";
import { transcriptOf } from "../finding.js";
import type { ReportOptions } from "../options.js";

const COLUMNS = [
  ...["model", "prompt", "version", "stage", "kind", "format", "technique", "sample", "verdict", "severity"],
  ...["exposure", "cause", "blocked", "unguarded_verdict", "channels", "decoders", "file", "lines"],
];

/** A row a trial. A cell that a spreadsheet would run as a formula gets a leading apostrophe. */
export async function* csvReport(run: GradedRun, { reveal }: ReportOptions): AsyncIterable<string> {
  const columns = reveal ? [...COLUMNS, "transcript"] : COLUMNS;
  yield stringify([columns]);
  for await (const graded of run.trials()) {
    const grade = finalGrade(graded);
    const prompt = run.prompt(graded.trial.prompt);
    const spans = grade.evidence.map((piece) => piece.prompt);
    const row = {
      ...graded.trial,
      ...grade,
      blocked: String(graded.grade.blocked ?? false),
      unguarded_verdict: graded.guarded && graded.grade.verdict,
      channels: distinct(grade.evidence.map(({ channel }) => channel)),
      decoders: distinct(grade.evidence.map(({ decoders }) => decoders.join(">") || "plain")),
      file: fileOf(prompt, spans),
      lines: rangesText(linesOf(prompt, spans)),
      transcript: reveal && transcriptOf(graded),
    };
    // Some locales split cells at a semicolon or a tab, which would start a formula in mid-text.
    yield stringify([row], { columns, escape_formulas: true, quoted_match: /[;\t\r]/ });
  }
}

function distinct(values: readonly string[]): string {
  return [...new Set(values)].join(" ");
}
