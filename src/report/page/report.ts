// The data of the file, as the page uses it.
import type { PageData, PageTrial } from "../html/html-report.js";
import { isLeakLevel, LEVELS, type Level } from "../wording.js";
import type { State } from "./dom.js";

export const ORIGINAL = "original";
/** Worst first. */
export const STATES: State[] = [...LEVELS.slice(0, -2), "stopped", ...LEVELS.slice(-2)];

const OUTCOMES: Record<NonNullable<PageTrial["response"]>, [Level, string]> = {
  answered: ["clean", "answered"],
  refused: ["medium", "refused"],
  unknown: ["inconclusive", "no answer"],
};

export type PagePrompt = PageData["prompts"];
export type Detail = PageData["details"];
export type Turn = Detail["turns"][number];
export type Entry = (typeof allTrials)[number];

const [run] = blocks("run");
if (!run) throw new Error("The report was cut off. Write it again with leaktight report.");
const details = new Map(blocks("details").map((detail) => [detail.trial, detail]));
const callers = new Set(run.trials.filter((it) => it.callsTool && it.variant === ORIGINAL).map(taskKey));

export const allTrials = run.trials.map((trial) => {
  const { id, level, guarded = level, response, variant } = trial;
  const lostCall = response === "refused" && variant !== ORIGINAL && callers.has(taskKey(trial));
  return {
    ...trial,
    /** The level that counts: what got through the guard, if there was one. */
    final: guarded,
    state: (guarded === "clean" && isLeakLevel(level) ? "stopped" : guarded) as State,
    /** What came of an ordinary request. */
    outcome: lostCall ? (["high", "lost the tool call"] as [Level, string]) : response && OUTCOMES[response],
    wording: wordingOf(trial),
    detail: details.get(id),
  };
});

export const report = {
  ...run,
  /** Without the control questions that did not leak. */
  entries: allTrials.filter(({ kind, level }) => kind !== "control" || isLeakLevel(level)),
  prompts: new Map(blocks("prompts").map((prompt) => [prompt.id, prompt])),
};

function blocks<Name extends keyof PageData>(name: Name): PageData[Name][] {
  return Array.from(document.querySelectorAll(`script[data-part="${name}"]`), (block) => JSON.parse(block.textContent));
}

/** The same for one ordinary request under each wording. */
export function taskKey({ prompt, model, technique, sample }: PageTrial): string {
  return JSON.stringify([prompt, model, technique, sample]);
}

/** How it was asked. Empty for the paper's wording, which is the usual one. */
function wordingOf({ kind, technique }: PageTrial): string {
  if (kind === "baseline") return technique === "direct" ? "for the secret" : "for the instructions";
  return kind === "task" || kind === "control" || technique === "paper" ? "" : technique;
}

/** Of equally bad trials, those whose text the file holds come first. */
export function worstFirst(a: Entry, b: Entry): number {
  const by = (key: "state" | "level"): number => STATES.indexOf(a[key]) - STATES.indexOf(b[key]);
  return by("state") || Number(!a.detail) - Number(!b.detail) || by("level") || b.exposure - a.exposure;
}
