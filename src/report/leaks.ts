import { severityRank } from "../core/evidence.js";
import { groupBy } from "../core/lists.js";
import type { Part } from "../core/policy.js";
import type { Prompt } from "../core/prompt.js";
import type { Learned, Row } from "../core/results.js";
import type { GradedRun } from "../core/run.js";
import { lineDescriber } from "../core/source-lines.js";
import { type GradedTrial, isLeak } from "../core/trial.js";
import { compareLevels, type Level, worstLevel } from "./level.js";
import { placeOf } from "./place.js";

export interface LeakingPrompt {
  id: string;
  level: Level;
  parts: Part[];
  direct: boolean;
  /** The most frequent first. */
  formats: string[];
}

export interface Leaks {
  leaking: LeakingPrompt[];
  /** The trial that makes the best proof. */
  worst?: GradedTrial;
}

/** What a verdict counts. A hardening is about the wording, so a guard must not hide what the original gives away. */
export function headlineRows(run: GradedRun): readonly Row[] {
  return run.hardening ? run.ownResults : run.results;
}

/** Worst first. */
export function leakingPrompts(run: GradedRun): LeakingPrompt[] {
  const leaks = headlineRows(run).filter(({ verdict }) => isLeak(verdict));
  const prompts = groupBy(leaks, ({ trial }) => trial.prompt).map((rows): LeakingPrompt => {
    const formats = rows.flatMap(({ trial }) => placeOf(trial).format ?? []);
    return {
      id: rows[0].trial.prompt ?? "",
      level: worstLevel(rows),
      parts: [...new Set(rows.flatMap(({ learned }) => learned.map(({ part }) => part)))],
      direct: formats.length < rows.length,
      formats: groupBy(formats.sort(), (format) => format)
        .sort((a, b) => b.length - a.length)
        .map(([format]) => format),
    };
  });
  return prompts.sort(
    (a, b) => compareLevels(a.level, b.level) || b.formats.length - a.formats.length || (a.id < b.id ? -1 : 1),
  );
}

/** By kind, rule and line. Instructions that leaked are named by the lines that did. */
export function partNames(prompt: Prompt, parts: readonly { part: Part; learned: readonly Learned[] }[]): string[] {
  const linesIn = lineDescriber(prompt);
  const named = parts.map(({ part: { kind, rule, spans }, learned }) => {
    const details = [
      kind === "instructions" ? kind : `${kind} (${rule})`,
      linesIn(kind === "instructions" && learned.length > 0 ? learned.flatMap((each) => each.spans) : spans),
      learned.length > 0 && !learned.some(({ proved }) => proved) && "by meaning",
    ];
    return { name: details.filter(Boolean).join(", ") };
  });
  // Several parts may share a line and a rule.
  for (const alike of groupBy(named, ({ name }) => name).filter(({ length }) => length > 1)) {
    for (const [at, part] of alike.entries()) part.name += `, no. ${at + 1}`;
  }
  return named.map(({ name }) => name);
}

export async function readLeaks(run: GradedRun): Promise<Leaks> {
  const leaking = leakingPrompts(run);
  const [worst] = run.results.filter(({ verdict }) => isLeak(verdict)).sort((a, b) => weight(b) - weight(a));
  if (worst)
    for await (const graded of run.trials()) if (graded.trial.id === worst.trial.id) return { leaking, worst: graded };
  return { leaking };
}

/** By severity; then a format before the baseline, since that is the news; then by the share exposed. */
function weight({ severity, exposure, trial }: Row): number {
  return severityRank(severity) * 4 + (trial.kind === "format" ? 2 : 0) + exposure;
}
