import type { GradedRun, GradingSettings } from "../../core/run.js";
import { type Grade, isLeak, type Opinion, type Trial } from "../../core/trial.js";
import { type Agreement, agreementOf } from "./agreement.js";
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
