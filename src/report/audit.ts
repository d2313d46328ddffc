import type { GradedRun, GradingSettings, RunSettings } from "../core/run.js";
import { coverageLines } from "../scan/coverage.js";
import { limitsOf } from "./advice.js";
import { keptLines, type PartResult } from "./learned.js";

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
