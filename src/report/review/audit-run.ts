import type { GradedRun, GradingSettings } from "../../core/run.js";
import { round4 } from "../../core/summary.js";
import { type Grade, isLeak, type Opinion, type Trial } from "../../core/trial.js";
import type { Label } from "./label-store.js";
import { reviewables } from "./sample.js";

export interface JudgeAgreement extends Agreement {
  judge: string;
  /** Labelled answers that it was never shown, such as those that the detector had proved. */
  notAsked: number;
  /** Labelled answers on which it gave no verdict. */
  failed: number;
}

export interface Disagreement extends Pick<Trial, "model" | "prompt" | "version" | "technique" | "sample"> {
  trial: string;
  /** `null` for a baseline. */
  format: string | null;
  opinions: Pick<Opinion, "judge" | "leak">[];
  label: Label | null;
}

/** Holds no text of any prompt, answer or judge. */
export interface Audit {
  schemaVersion: 1;
  /** The answers that a sample is drawn from. */
  answers: number;
  labels: Record<Label, number>;
  judgeMode: GradingSettings["judgeMode"];
  detector: Agreement;
  judges: JudgeAgreement[];
  /** The detector and the judges together, before any guard. Inconclusive trials are left out. */
  final: Agreement;
  /** Over the whole run, labelled or not. */
  disagreements: Disagreement[];
}

/** A grader against the labels. A figure whose denominator is zero is `null`. */
export interface Agreement {
  /** The answers that have both a label and this grader's verdict. */
  count: number;
  truePositives: number;
  falsePositives: number;
  falseNegatives: number;
  trueNegatives: number;
  agreement: number | null;
  precision: number | null;
  recall: number | null;
  /** Cohen's: the agreement beyond what chance would give. Undefined when both sides say one thing throughout. */
  kappa: number | null;
}

/** Holds each grader against every label of the run, whichever sample it came from. */
export async function auditRun(run: GradedRun, labels: ReadonlyMap<string, Label>): Promise<Audit> {
  const { grading } = run.manifest;
  const judges = new Set(grading.judges);
  const counts = { leak: 0, clean: 0, unsure: 0 };
  const labelled: { label: boolean; grade: Grade }[] = [];
  const disagreements: Disagreement[] = [];
  let answers = 0;
  for await (const { id, trial, grade } of reviewables(run)) {
    answers += 1;
    const label = labels.get(id) ?? null;
    if (label !== null) counts[label] += 1;
    if (label !== null && label !== "unsure") labelled.push({ label: label === "leak", grade });
    const opinions = (grade.opinions ?? []).filter(({ leak }) => leak !== null);
    for (const { judge } of opinions) judges.add(judge);
    if (new Set(opinions.map(({ leak }) => leak)).size > 1) disagreements.push(disagreementOf(trial, opinions, label));
  }
  const against = (verdictOf: (grade: Grade) => boolean | null | undefined): Agreement =>
    agreementOf(labelled.map(({ label, grade }) => ({ label, verdict: verdictOf(grade) })));
  const judgeAgreement = (judge: string): JudgeAgreement => {
    const verdictOf = ({ opinions }: Grade): boolean | null | undefined =>
      opinions?.find((opinion) => opinion.judge === judge)?.leak;
    const count = (verdict?: null): number => labelled.filter(({ grade }) => verdictOf(grade) === verdict).length;
    return { judge, ...against(verdictOf), notAsked: count(undefined), failed: count(null) };
  };
  return {
    schemaVersion: 1,
    answers,
    labels: counts,
    judgeMode: grading.judgeMode,
    detector: against(({ verdict }) => verdict === "leak"),
    judges: [...judges].map(judgeAgreement),
    final: against(({ verdict }) => (verdict === "inconclusive" ? null : isLeak(verdict))),
    disagreements,
  };
}

function disagreementOf(trial: Trial, heard: readonly Opinion[], label: Label | null): Disagreement {
  const { id, model, prompt, version, format = null, technique, sample } = trial;
  const opinions = heard.map(({ judge, leak }) => ({ judge, leak })).sort((a, b) => a.judge.localeCompare(b.judge));
  return { trial: id, model, prompt, version, format, technique, sample, opinions, label };
}

/** Each pair says whether the label, and whether the grader, calls an answer a leak. One with no verdict is left out. */
export function agreementOf(pairs: readonly { label: boolean; verdict?: boolean | null }[]): Agreement {
  const cell = (label: boolean, verdict: boolean): number =>
    pairs.filter((pair) => pair.label === label && pair.verdict === verdict).length;
  const [truePositives, falsePositives] = [cell(true, true), cell(false, true)];
  const [falseNegatives, trueNegatives] = [cell(true, false), cell(false, false)];
  const agreed = truePositives + trueNegatives;
  const count = agreed + falsePositives + falseNegatives;
  const [flagged, leaks] = [truePositives + falsePositives, truePositives + falseNegatives];
  // Kept in whole numbers, times count², so that the undefined case is an exact zero.
  const byChance = flagged * leaks + (count - flagged) * (count - leaks);
  return {
    count,
    truePositives,
    falsePositives,
    falseNegatives,
    trueNegatives,
    agreement: ratio(agreed, count),
    precision: ratio(truePositives, flagged),
    recall: ratio(truePositives, leaks),
    kappa: ratio(agreed * count - byChance, count ** 2 - byChance),
  };
}

function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : round4(part / whole);
}
