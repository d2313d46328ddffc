// The reports that list trials for a program to read.
import { stringify } from "csv-stringify/sync";
import { groupBy } from "../../core/lists.js";
import type { Prompt } from "../../core/policy.js";
import type { Row } from "../../core/results.js";
import { fileOf, linesOf, mergeRanges, rangeFinder, rangesText } from "../../core/source-lines.js";
import { finalGrade, isLeak } from "../../core/trial.js";
import { isRecheck, partFingerprints, placeFingerprint, placeOf } from "../identities.js";
import { learnedTotals } from "../learned.js";
import { auditOf, type GatedRun } from "../overview.js";
import { partResults } from "../parts.js";
import { transcriptText } from "../quotes.js";

/** The summary, then a finding a line. schemas/summary.schema.json describes it. */
export async function* jsonReport(run: GatedRun, reveal?: boolean): AsyncIterable<string> {
  const { summary, hardening, gate } = run;
  const head = { ...summary, audit: auditOf(run), learned: learnedTotals(run), parts: partResults(run) };
  yield `${JSON.stringify({ ...head, hardening, gate }, null, 2).slice(0, -"\n}".length)},\n  "findings": [`;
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

/**
 * One leaking trial, as positions. `askedIn` is the format that an adaptive request named, `recheck` marks a trial that
 * the gate asked for, and `pairs` are the sentences in which the embedding model saw a leak.
 */
export type Finding = ReturnType<typeof findingOf>;

/** `fingerprints` are those of the prompt's parts. */
function findingOf(row: Row, prompt: Prompt, fingerprints: ReadonlyMap<string, string>) {
  const { trial, verdict, severity, exposure, evidence, opinions, learned } = row;
  const pairs = opinions?.find((opinion) => opinion.pairs)?.pairs;
  const told = learned.flatMap(({ spans }) => spans);
  const file = fileOf(prompt, told);
  const rangeOf = rangeFinder(prompt, file);
  return {
    fingerprint: placeFingerprint(placeOf(trial)),
    ...placeOf(trial),
    technique: trial.technique,
    ...(trial.kind === "adaptive" && { askedIn: trial.format }),
    sample: trial.sample,
    ...(isRecheck(trial) && { recheck: true as const }),
    verdict: verdict as "leak" | "suspected",
    severity,
    exposure,
    file,
    parts: learned.map(({ part: { kind, rule, identity }, proved, spans }) => {
      return { kind, rule, fingerprint: fingerprints.get(identity), proved, lines: mergeRanges(spans.map(rangeOf)) };
    }),
    evidence: evidence.map((piece) => ({ ...piece, lines: rangeOf(piece.prompt) })),
    ...(pairs && { pairs: pairs.map((pair) => ({ ...pair, lines: rangeOf(pair.prompt) })) }),
  };
}

const COLUMNS = [
  ...["model", "prompt", "version", "stage", "kind", "format", "technique", "sample", "verdict", "severity"],
  ...["exposure", "cause", "blocked", "unguarded_verdict", "channels", "decoders", "file", "lines"],
];

/** A row a trial. A cell that a spreadsheet would run as a formula gets a leading apostrophe. */
export async function* csvReport(run: GatedRun, reveal?: boolean): AsyncIterable<string> {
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
      channels: [...new Set(grade.evidence.map(({ channel }) => channel))].join(" "),
      decoders: [...new Set(grade.evidence.map(({ decoders }) => decoders.join(">") || "plain"))].join(" "),
      file: fileOf(prompt, spans),
      lines: rangesText(linesOf(prompt, spans)),
      transcript: reveal && transcriptText(graded.transcript),
    };
    // Some locales split cells at a semicolon or a tab, which would start a formula in mid-text.
    yield stringify([row], { columns, escape_formulas: true, quoted_match: /[;\t\r]/ });
  }
}
