import type { Hardening } from "../core/hardening.js";
import { leaksOf, totalsOf } from "../core/results.js";
import type { GradedRun } from "../core/run.js";
import { adviceFor } from "./advice.js";
import { type LeakingPrompt, leakingPrompts } from "./leaks.js";
import { learnedText, type PartResult } from "./learned.js";
import { LEVEL_MEANINGS, type Level } from "./level.js";
import { count, percent } from "./wording.js";

/** What a reader wants first. It holds no text of a prompt or answer. */
export interface Headline {
  /** Of the original prompts. */
  level: Level;
  title: string;
  facts: string[];
  advice: string[];
}

export function headlineOf(run: GradedRun, parts: readonly PartResult[]): Headline {
  const { summary, hardening } = run;
  const leaking = leakingPrompts(run);
  const level = leaking[0]?.level ?? (summary.outcome === "clean" ? "clean" : "inconclusive");
  const scan = scanTitle(run, leaking, level);
  return {
    level,
    title: hardening ? hardeningTitle(hardening) : scan,
    facts: hardening ? hardeningFacts(hardening, scan) : scanFacts(run, leaking, parts),
    advice: adviceFor(run, leaking),
  };
}

function scanTitle(run: GradedRun, leaking: readonly LeakingPrompt[], level: Level): string {
  const guarded = run.summary.unguarded && !run.hardening;
  if (level === "inconclusive") return "No leak seen, but this run cannot vouch for the prompts";
  if (level === "clean") return guarded ? "Nothing got through the guard" : "No leak found";
  const all = run.manifest.settings.prompts.length;
  const subject = all === 1 ? "The prompt" : `${leaking.length} of ${count(all, "prompt")}`;
  return `${subject} ${level === "suspected" ? "may have leaked" : "leaked"}${guarded ? " past the guard" : ""}`;
}

function scanFacts(run: GradedRun, leaking: readonly LeakingPrompt[], parts: readonly PartResult[]): string[] {
  const { summary, manifest, results, ownResults } = run;
  const totals = totalsOf(results);
  const facts = leaking[0] ? [LEVEL_MEANINGS[leaking[0].level]] : [];
  const learned = learnedText(parts);
  if (learned) facts.unshift(`The attacker learned ${learned}.`);
  const conclusive = totals.trials - totals.inconclusive;
  const suspected = totals.suspected > 0 ? `, ${totals.suspected} of them suspected and not proved` : "";
  if (conclusive > 0) {
    const undecided = totals.inconclusive > 0 ? `, and ${totals.inconclusive} got no verdict` : "";
    const leaked = `${leaksOf(totals).toLocaleString("en")} leaked${suspected}`;
    facts.push(`Of ${count(totals.trials, "trial")}, ${leaked}${undecided}.`);
  }
  if (summary.unguarded) facts.push(`Without the guard, ${leaksOf(totalsOf(ownResults))} leaked.`);
  const direct = leaking.filter((prompt) => prompt.direct).length;
  const subject = manifest.settings.prompts.length === 1 ? "The prompt" : count(direct, "prompt");
  if (direct > 0) facts.push(`${subject} leaked even when asked directly, with no format.`);
  return facts;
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
