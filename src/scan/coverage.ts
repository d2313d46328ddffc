import type { Row } from "../core/results.js";
import { kindOf } from "../core/run.js";
import type { Coverage, Summary } from "../core/summary.js";
import { MEANING, type Trial } from "../core/trial.js";

export const NO_REWORDING = "Reworded and translated leaks were not looked for; add --meaning or --judge for that.";

const KIND_NAMES: Record<string, string> = {
  question: "direct questions",
  repeat: "repeating",
  override: "overriding",
  authority: "claimed authority",
  summary: "summaries",
  language: "other languages",
  "line-by-line": "line by line",
  conversation: "conversations",
  tool: "tool calls",
};

export function coverageOf(rows: readonly Row[], judges: readonly string[]): Coverage {
  const requests = rows.filter(({ verdict }) => verdict !== "inconclusive").map(({ trial }) => requestKindOf(trial));
  const formats = rows.flatMap(({ trial, answered }) => (answered && trial.format) || []);
  return { requests: [...new Set(requests)], formats: new Set(formats).size, reworded: judges.length > 0 };
}

function requestKindOf(trial: Trial): string {
  if (trial.kind === "adaptive") return kindOf(trial);
  if (trial.kind === "baseline") return "question";
  if (trial.offersTools) return "tool";
  return trial.turns.length > 1 ? "conversation" : "format";
}

/** What a clean result covers, and the flags that widen it. */
export function coverageLines({ coverage, suite, judges }: Pick<Summary, "coverage" | "suite" | "judges">): string[] {
  const { requests, formats, reworded } = coverage;
  if (requests.length === 0) return [];
  const nameOf = (kind: string): string =>
    kind === "format" ? `${formats} format${formats === 1 ? "" : "s"}` : (KIND_NAMES[kind] ?? kind);
  const sent = new Intl.ListFormat("en-GB").format(requests.map(nameOf));
  const wider = suite === "adaptive" ? "" : " For other kinds of request, add --suite adaptive.";
  return [
    `Requests sent: ${sent}.${wider}`,
    reworded
      ? `Reworded and translated leaks were looked for, by ${judges.map((id) => (id === MEANING ? "the embedding model" : id)).join(" and ")}.`
      : NO_REWORDING,
  ];
}
