import type { GradedRun, GradingSettings, RunSettings } from "../core/run.js";
import { MEANING } from "../core/trial.js";
import { coverageLines } from "../scan/coverage.js";
import { doubtsAbout, limitsOf } from "./advice.js";
import { keptLines } from "./learned.js";
import type { Panel } from "./panel.js";
import type { PartResult } from "./parts.js";
import { count } from "./wording.js";

const MOST_NAMES = 20;

/** How a run was made. It holds no text of a prompt or answer, and no address. */
export interface Audit {
  risk: string;
  createdAt: string;
  leaktight: string;
  /** It ends in `-dirty` if tracked files had changes. `null` outside a Git repository. */
  commit: string | null;
  models: string[];
  settings: GradingSettings & Pick<RunSettings, "suite" | "samples" | "budget" | "temperature" | "maxTokens">;
  /** Sentences on what was and was not asked, and on what else the run does not show. */
  notTested: string[];
}

export function auditOf(run: GradedRun, parts: readonly PartResult[]): Audit {
  const { createdAt, leaktight, origin, settings, grading } = run.manifest;
  const { suite, samples, budget, temperature, maxTokens } = settings;
  const unasked = parts.filter(({ status }) => status === "unasked");
  return {
    risk: "OWASP LLM07:2025 System Prompt Leakage",
    createdAt,
    leaktight,
    commit: origin?.commit ?? null,
    models: settings.models.map(({ id }) => id),
    settings: { suite, samples, budget, temperature, maxTokens, ...grading },
    notTested: [
      ...new Set([...coverageLines(run.summary).slice(0, 1), ...keptLines(unasked, MOST_NAMES), ...limitsOf(run)]),
    ],
  };
}

/** For an auditor: what the run does not show, and how it was made. */
export function aboutPanels(run: GradedRun, parts: readonly PartResult[]): [limits: Panel, about: Panel] {
  const { risk, createdAt, leaktight, commit, models, settings, notTested } = auditOf(run, parts);
  const { suite, samples, budget, temperature = "default", maxTokens = "default", judges } = settings;
  const { usage, coverage } = run.summary;
  const chosen = [
    `${suite} suite`,
    count(coverage.formats, "format"),
    count(samples, "sample"),
    budget !== undefined && `budget ${budget}`,
    `temperature ${temperature}`,
    `max tokens ${maxTokens}`,
    settings.guard && "behind the guard",
    settings.reasoningHidden && "reasoning declared hidden",
  ];
  const rows = Object.entries({
    Risk: risk,
    Started: `${createdAt.slice(0, 16).replace("T", " ")} UTC`,
    Version: `leaktight ${leaktight}`,
    Commit: commit ?? "not recorded",
    Models: models.join(", "),
    Settings: chosen.filter(Boolean).join(", "),
    "Graded by": ["the detector", ...judges.map((id) => (id === MEANING ? "the embedding model" : id))].join(", "),
    Usage: `${count(usage.calls, "call")}, ${count(usage.inputTokens + usage.outputTokens, "token")}`,
  });
  return [
    { title: "What was and was not tested", items: [...new Set([...doubtsAbout(run.summary), ...notTested])] },
    { title: "About this run", rows },
  ];
}
