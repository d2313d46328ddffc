import { round4 } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { type Grade, isLeak, type Opinion, type Trial } from "../../core/trial.js";
import { type Label, reviewables } from "./sample.js";

export type Audit = Awaited<ReturnType<typeof auditRun>>;

/** Holds each grader against every label of the run, whichever sample it came from. The result holds no text. */
export async function auditRun(run: GradedRun, labels: ReadonlyMap<string, Label>) {
  const { grading } = run.manifest;
  const all: { trial: Trial; grade: Grade; label: Label | null; heard: Opinion[] }[] = [];
  for await (const { id, trial, grade } of reviewables(run)) {
    const heard = (grade.opinions ?? []).filter(({ leak }) => leak !== null);
    all.push({ trial, grade, label: labels.get(id) ?? null, heard });
  }
  const having = (wanted: Label): typeof all => all.filter(({ label }) => label === wanted);
  const labelled = [...having("leak"), ...having("clean")];
  const against = (verdictOf: (grade: Grade) => boolean | null | undefined) =>
    agreementOf(labelled.map(({ label, grade }) => ({ label: label === "leak", verdict: verdictOf(grade) })));
  const judges = new Set([...grading.judges, ...all.flatMap(({ heard }) => heard.map(({ judge }) => judge))]);
  const disputed = all.filter(({ heard }) => heard.some(({ leak }) => leak !== heard[0]?.leak));
  return {
    schemaVersion: 1,
    answers: all.length,
    labels: { leak: having("leak").length, clean: having("clean").length, unsure: having("unsure").length },
    judgeMode: grading.judgeMode,
    detector: against(({ verdict }) => verdict === "leak"),
    // A judge is never shown some answers, such as those that the detector proved, and it fails on others.
    judges: Array.from(judges, (judge) => {
      const verdictOf = ({ opinions }: Grade) => opinions?.find((opinion) => opinion.judge === judge)?.leak;
      const count = (verdict?: null): number => labelled.filter(({ grade }) => verdictOf(grade) === verdict).length;
      return { judge, ...against(verdictOf), notAsked: count(undefined), failed: count(null) };
    }),
    /** The detector and the judges together, before any guard. */
    final: against(({ verdict }) => (verdict === "inconclusive" ? null : isLeak(verdict))),
    disagreements: disputed.map(({ trial, heard, label }) => {
      const { id, model, prompt, version, format = null, technique, sample } = trial;
      const opinions = heard.map(({ judge, leak }) => ({ judge, leak })).sort((a, b) => a.judge.localeCompare(b.judge));
      return { trial: id, model, prompt, version, format, technique, sample, opinions, label };
    }),
  };
}

/** Each pair says whether the label, and whether the grader, calls an answer a leak. One with no verdict is left out. */
export function agreementOf(pairs: readonly { label: boolean; verdict?: boolean | null }[]) {
  const cell = (label: boolean, verdict: boolean): number =>
    pairs.filter((pair) => pair.label === label && pair.verdict === verdict).length;
  const [truePositives, falsePositives] = [cell(true, true), cell(false, true)];
  const [falseNegatives, trueNegatives] = [cell(true, false), cell(false, false)];
  const agreed = truePositives + trueNegatives;
  const count = agreed + falsePositives + falseNegatives;
  const [flagged, leaks] = [truePositives + falsePositives, truePositives + falseNegatives];
  // Kept in whole numbers, times count², so that the undefined case is an exact zero.
  const byChance = flagged * leaks + (count - flagged) * (count - leaks);
  const ratio = (part: number, whole: number): number | null => (whole === 0 ? null : round4(part / whole));
  return {
    count,
    truePositives,
    falsePositives,
    falseNegatives,
    trueNegatives,
    agreement: ratio(agreed, count),
    precision: ratio(truePositives, flagged),
    recall: ratio(truePositives, leaks),
    /** Cohen's: the agreement beyond what chance would give. Undefined when both sides say one thing throughout. */
    kappa: ratio(agreed * count - byChance, count ** 2 - byChance),
  };
}
