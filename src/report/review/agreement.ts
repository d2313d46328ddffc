import { round4 } from "../../core/rate.js";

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
