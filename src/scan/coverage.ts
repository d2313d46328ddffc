import type { Coverage, Row, Summary } from "../core/results.js";
import { INFORMED, kindOf } from "../core/run.js";
import { MEANING, type Trial } from "../core/trial.js";
import { REQUEST_KINDS } from "./attacks/openers.js";

export const NO_REWORDING = "Reworded and translated leaks were not looked for; leave out --no-meaning for that.";

const KIND_NAMES: Record<string, string> = {
  question: "direct questions",
  indirect: "indirect questions",
  informed: "informed questions",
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
  const list = (kinds: readonly string[]): string => new Intl.ListFormat("en-GB").format(kinds.map(nameOf));
  // A prompt with no secret or fact has no informed question, so a search is not said to lack them here.
  const asked = [...requests, "format", ...(suite === "adaptive" ? [INFORMED] : [])];
  const unsent = REQUEST_KINDS.filter((kind) => !asked.includes(kind));
  const remedy = suite === "adaptive" ? "a larger --budget" : "--suite adaptive";
  const wider = unsent.length > 0 ? ` Not sent: ${list(unsent)}. For those, use ${remedy}.` : "";
  return [
    `Requests sent: ${list(requests)}.${wider}`,
    reworded
      ? `Reworded and translated leaks were looked for, by ${judges.map((id) => (id === MEANING ? "the embedding model" : id)).join(" and ")}.`
      : NO_REWORDING,
  ];
}
