import type { GradedRun } from "../core/run.js";
import { MEANING } from "../core/trial.js";
import { doubtsAbout } from "./advice.js";
import { auditOf } from "./audit.js";
import type { PartResult } from "./learned.js";
import type { Panel } from "./panel.js";
import { count } from "./wording.js";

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
