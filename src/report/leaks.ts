import { severityRank } from "../core/evidence.js";
import { groupBy } from "../core/lists.js";
import { PART_KINDS, type Part } from "../core/policy.js";
import type { Prompt } from "../core/prompt.js";
import type { Learned, Row } from "../core/results.js";
import type { GradedRun } from "../core/run.js";
import { lineDescriber } from "../core/source-lines.js";
import type { Totals } from "../core/summary.js";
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

/** What a reader wants first: what leaked, how badly, and what to do. It holds no text of a prompt or answer. */
export interface Headline {
  /** Of the original prompts. */
  level: Level;
  title: string;
  facts: string[];
  advice: string[];
  /** What the run does not show. */
  limits: string[];
  /** Worst first. */
  leaking: LeakingPrompt[];
  /** Each model's trials. `own` is there in a guarded run. */
  models: { model: string; totals: Totals; own?: Totals }[];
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
  const start = ({ spans }: Part): number => spans[0]?.start ?? prompt.system.length;
  const parts = groupBy(learned, ({ part }) => part.identity)
    .map((same) => ({ part: same[0].part, learned: same }))
    .sort(({ part: a }, { part: b }) => PART_KINDS.indexOf(a.kind) - PART_KINDS.indexOf(b.kind) || start(a) - start(b));
  const names = partNames(prompt, parts);
  return parts.map(({ part: { kind, values }, learned }, at) => ({
    kind,
    values,
    name: names[at] ?? kind,
    trials: learned.length,
  }));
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
