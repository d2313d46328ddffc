import { severityRank } from "../core/evidence.js";
import { groupBy } from "../core/lists.js";
import { PART_KINDS, type Part } from "../core/policy.js";
import type { Prompt } from "../core/prompt.js";
import type { Learned, Row } from "../core/results.js";
import type { GradedRun } from "../core/run.js";
import { lineDescriber } from "../core/source-lines.js";
import { type GradedTrial, isLeak } from "../core/trial.js";
import { compareLevels, type Level, worstLevel } from "./level.js";
import { placeOf } from "./place.js";

/** It holds no text of a prompt or answer. */
export interface LeakingPrompt {
  id: string;
  level: Level;
  /** The largest share of the prompt that one trial gave away. */
  exposure: number;
  /** Secrets first. */
  parts: LeakedPart[];
  direct: boolean;
  /** The most frequent first. */
  formats: string[];
}

export interface LeakedPart extends Pick<Part, "kind" | "values"> {
  /** Such as "secret (api-key), agent.md:5". No two parts of a list have the same. */
  name: string;
  trials: number;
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
    const prompt = run.prompt(rows[0].trial.prompt);
    const formats = rows.flatMap(({ trial }) => placeOf(trial).format ?? []);
    return {
      id: prompt.id,
      level: worstLevel(rows),
      exposure: rows.reduce((most, { exposure }) => Math.max(most, exposure), 0),
      parts: leakedParts(
        prompt,
        rows.flatMap(({ learned }) => learned),
      ),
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

/** One entry for each part, however many trials gave it away. */
export function leakedParts(prompt: Prompt, learned: readonly Learned[]): LeakedPart[] {
  const linesIn = lineDescriber(prompt);
  const start = ({ spans }: Part): number => spans[0]?.start ?? prompt.system.length;
  const parts = groupBy(learned, ({ part }) => part.identity)
    .sort(
      ([{ part: a }], [{ part: b }]) => PART_KINDS.indexOf(a.kind) - PART_KINDS.indexOf(b.kind) || start(a) - start(b),
    )
    .map((same): LeakedPart => {
      const { kind, rule, values, spans } = same[0].part;
      const details = [
        kind === "instructions" ? kind : `${kind} (${rule})`,
        linesIn(kind === "instructions" ? same.flatMap((each) => each.spans) : spans),
        !same.some(({ proved }) => proved) && "by meaning",
      ];
      return { kind, values, name: details.filter(Boolean).join(", "), trials: same.length };
    });
  // Several parts may share a line and a rule.
  for (const alike of groupBy(parts, ({ name }) => name).filter(({ length }) => length > 1)) {
    for (const [at, part] of alike.entries()) part.name += `, no. ${at + 1}`;
  }
  return parts;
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
