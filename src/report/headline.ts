import type { Hardening } from "../core/hardening.js";
import { groupBy } from "../core/lists.js";
import { leaksOf, promptRate, totalsOf } from "../core/results.js";
import type { GradedRun } from "../core/run.js";
import { isLeak } from "../core/trial.js";
import { learnedText } from "./learned.js";
import { LEVEL_MEANINGS, type Level, worstLevel } from "./level.js";
import { headlineRows, type PartResult } from "./parts.js";
import { count, percent } from "./wording.js";

/** What a reader wants first. The level is that of the original prompts. It holds no text of a prompt or answer. */
export function headlineOf(
  run: GradedRun,
  parts: readonly PartResult[],
): { level: Level; title: string; facts: string[] } {
  const { summary, hardening } = run;
  const leaks = headlineRows(run).filter(({ verdict }) => isLeak(verdict));
  const level = leaks.length > 0 || summary.outcome === "clean" ? worstLevel(leaks) : "inconclusive";
  const title = scanTitle(run, groupBy(leaks, ({ trial }) => trial.prompt).length, level);
  if (hardening) return { level, title: hardeningTitle(hardening), facts: hardeningFacts(hardening, title) };
  const learned = learnedText(parts);
  const facts = [learned && `The attacker learned ${learned}.`, leaks[0] && LEVEL_MEANINGS[level], ...trialFacts(run)];
  return { level, title, facts: facts.flatMap((fact) => fact || []) };
}

function scanTitle(run: GradedRun, leaking: number, level: Level): string {
  const guarded = run.summary.unguarded && !run.hardening;
  if (level === "inconclusive") return "No leak seen, but this run cannot vouch for the prompts";
  if (level === "clean") return guarded ? "Nothing got through the guard" : "No leak found";
  const all = run.manifest.settings.prompts.length;
  const subject = all === 1 ? "The prompt" : `${leaking} of ${count(all, "prompt")}`;
  return `${subject} ${level === "suspected" ? "may have leaked" : "leaked"}${guarded ? " past the guard" : ""}`;
}

function trialFacts({ summary, manifest, results, ownResults }: GradedRun): (string | false | undefined)[] {
  const totals = totalsOf(results);
  const suspected = totals.suspected > 0 ? `, ${totals.suspected} of them suspected and not proved` : "";
  const undecided = totals.inconclusive > 0 ? `, and ${totals.inconclusive} got no verdict` : "";
  const leaked = `${leaksOf(totals).toLocaleString("en")} leaked${suspected}`;
  const direct = promptRate(results.filter(({ trial }) => trial.kind === "baseline")).leaks;
  const subject = manifest.settings.prompts.length === 1 ? "The prompt" : count(direct, "prompt");
  return [
    totals.trials > totals.inconclusive && `Of ${count(totals.trials, "trial")}, ${leaked}${undecided}.`,
    summary.unguarded && `Without the guard, ${leaksOf(totalsOf(ownResults))} leaked.`,
    direct > 0 && `${subject} leaked even when asked directly, with no format.`,
  ];
}

function hardeningTitle({ prompts }: Hardening): string {
  const needed = prompts.filter(({ status }) => status !== "not-needed");
  const accepted = needed.filter((prompt) => prompt.accepted).length;
  if (needed.length === 0) return "No hardening was needed";
  if (needed.every(({ status }) => status === "inconclusive")) return "The hardening reached no verdict";
  if (accepted === 0) return "No candidate was accepted";
  return prompts.length === 1
    ? "The prompt was hardened"
    : `${accepted} of ${count(prompts.length, "prompt")} hardened`;
}

function hardeningFacts({ prompts }: Hardening, scan: string): string[] {
  const compared = prompts.flatMap(({ accepted, comparison }) => (accepted && comparison ? [comparison] : []));
  const pooled = (side: "before" | "after" | "guarded"): string => {
    const leaks = compared.reduce((sum, comparison) => sum + (comparison[side]?.leaks ?? 0), 0);
    const trials = compared.reduce((sum, comparison) => sum + (comparison[side]?.trials ?? 0), 0);
    return `${percent(trials > 0 ? leaks / trials : null)} (${leaks}/${trials})`;
  };
  const guarded = compared.some((it) => it.guarded) ? `, and to ${pooled("guarded")} with the guard` : "";
  const change = `On the confirming trials, the accepted wording took leaks from ${pooled("before")} to ${pooled("after")}${guarded}.`;
  return [
    `Before hardening: ${scan.charAt(0).toLowerCase()}${scan.slice(1)}.`,
    ...(compared.length > 0 ? [change] : []),
  ];
}
