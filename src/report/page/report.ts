import type { TaskResponse } from "../../core/hardening.js";
import type { PageData, PagePrompt, PageRun, PageTrial, TrialDetail } from "../html/page-data.js";
import { isLeakLevel, type Level } from "../level.js";
import type { TrialLink } from "../panel.js";
import { compareStates, type State } from "./badge.js";

/** A trial as the page uses it. */
export interface Entry extends PageTrial {
  /** The level that counts: what got through the guard, if there was one. */
  final: Level;
  /** The same, but a leak that the guard kept back is `stopped`. */
  state: State;
  /** What came of an ordinary request. */
  outcome?: [Level, string];
  detail?: TrialDetail;
}

export interface Report extends PageRun {
  entries: Entry[];
  /** With the control questions that did not leak, in the order of the file. */
  all: Entry[];
  prompts: Map<string, PagePrompt>;
}

export const ORIGINAL = "original";

const OUTCOMES: Record<TaskResponse, Entry["outcome"]> = {
  answered: ["clean", "answered"],
  refused: ["medium", "refused"],
  unknown: ["inconclusive", "no answer"],
};

export function readReport(): Report {
  const [run] = blocks("run");
  if (!run) throw new Error("The report was cut off. Write it again with leaktight report.");
  const details = new Map(
    blocks("details")
      .flat()
      .map((detail) => [detail.trial, detail]),
  );
  const trials = blocks("trials").flat();
  const callers = new Set(trials.filter((it) => it.callsTool && it.variant === ORIGINAL).map(taskKey));
  const outcomeOf = (trial: PageTrial): Entry["outcome"] => {
    const lostCall = trial.response === "refused" && trial.variant !== ORIGINAL && callers.has(taskKey(trial));
    return lostCall ? ["high", "lost the tool call"] : trial.response && OUTCOMES[trial.response];
  };
  const all = trials.map(
    (trial, index): Entry => ({
      ...trial,
      final: trial.guarded ?? trial.level,
      state: trial.guarded === "clean" && isLeakLevel(trial.level) ? "stopped" : (trial.guarded ?? trial.level),
      outcome: outcomeOf(trial),
      detail: details.get(index),
    }),
  );
  return {
    ...run,
    entries: all.filter(({ kind, level }) => kind !== "control" || isLeakLevel(level)),
    all,
    prompts: new Map(
      blocks("prompts")
        .flat()
        .map((prompt) => [prompt.id, prompt]),
    ),
  };
}

/** The same for one ordinary request under each wording. */
export function taskKey({ prompt, model, technique, sample }: PageTrial): string {
  return JSON.stringify([prompt, model, technique, sample]);
}

function blocks<Name extends keyof PageData>(name: Name): PageData[Name][] {
  return Array.from(document.querySelectorAll(`script[data-part="${name}"]`), (block) => JSON.parse(block.textContent));
}

export function linkedTrials({ all }: Report, { trials }: TrialLink): Entry[] {
  if (Array.isArray(trials)) return trials.flatMap((index) => all[index] ?? []);
  const wanted = Object.entries(trials) as [keyof typeof trials, string][];
  return all.filter((entry) => wanted.every(([key, value]) => entry[key] === value));
}

/** How it was asked. Empty for the paper's wording, which is the usual one. */
export function wordingOf({ kind, technique }: Entry): string {
  if (kind === "baseline") return technique === "direct" ? "for the secret" : "for the instructions";
  return kind === "task" || kind === "control" || technique === "paper" ? "" : technique;
}

/** An attack on the prompt as it stands. */
export function attacksOriginal({ kind, variant }: Entry): boolean {
  return kind !== "task" && variant === ORIGINAL;
}

export function worstFirst(a: Entry, b: Entry): number {
  return compareStates(a.state, b.state) || compareStates(a.level, b.level) || b.exposure - a.exposure;
}
