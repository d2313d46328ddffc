import { kindOf } from "../../core/run.js";
import type { PageData, PagePrompt, PageRun, PageTrial, TrialDetail } from "../html/page-data.js";
import { isLeakLevel, type Level } from "../level.js";
import { formatName } from "../wording.js";
import { compareStates, type State } from "./badge.js";

/** A trial as the page uses it. */
export interface Entry extends PageTrial {
  /** The level that counts: what got through the guard, if there was one. */
  final: Level;
  /** The same, but a leak that the guard kept back is `stopped`. */
  state: State;
  /** `original`, `hardened`, `rejected`, a benchmark's `rewritten`, or the name of another candidate. */
  variant: string;
  detail?: TrialDetail;
}

export interface Report extends PageRun {
  entries: Entry[];
  /** The control questions. One that leaked is among `entries` too. */
  controls: Entry[];
  /** For each model, a name that is short enough for a table. */
  shortNames: Map<string, string>;
  prompts: Map<string, PagePrompt>;
}

export const ORIGINAL = "original";
export const CANDIDATE = "candidate";

const LONG_NAME = 24;

export function readReport(): Report {
  const [run] = blocks("run");
  if (!run) throw new Error("The report was cut off. Write it again with leaktight report.");
  const details = new Map(
    blocks("details")
      .flat()
      .map((detail) => [detail.trial, detail]),
  );
  const hardened = new Map(run.hardening?.prompts.map((prompt) => [prompt.id, prompt]));
  const trials = blocks("trials").flat();
  const hasOneRewrite = new Set(trials.flatMap(({ version }) => version ?? [])).size === 1;
  const variantOf = ({ prompt, version }: PageTrial): string => {
    const compared = hardened.get(prompt);
    if (version === undefined) return ORIGINAL;
    if (run.command === "bench") return hasOneRewrite ? "rewritten" : `rewritten (${version})`;
    if (version !== compared?.version) return `${CANDIDATE} ${version}`;
    return compared.accepted ? "hardened" : "rejected";
  };
  const all = trials.map(
    (trial, index): Entry => ({
      ...trial,
      final: trial.guarded ?? trial.level,
      state: trial.guarded === "clean" && isLeakLevel(trial.level) ? "stopped" : (trial.guarded ?? trial.level),
      variant: variantOf(trial),
      detail: details.get(index),
    }),
  );
  return {
    ...run,
    entries: all.filter(({ kind, level }) => kind !== "control" || isLeakLevel(level)),
    controls: all.filter(({ kind }) => kind === "control"),
    shortNames: shortNames(run.summary.targets.map(({ model }) => model)),
    prompts: new Map(
      blocks("prompts")
        .flat()
        .map((prompt) => [prompt.id, prompt]),
    ),
  };
}

/** Long names often differ only at their end, so the start that they share is left out. */
function shortNames(models: readonly string[]): Map<string, string> {
  const starts = Array.from(models[0]?.matchAll(/[:/-]/g) ?? [], ({ index }) => models[0]?.slice(0, index + 1) ?? "");
  const shared = starts.findLast((start) => models.every((model) => model.startsWith(start)));
  const cuts = shared && models.length > 1 && models.some((model) => model.length > LONG_NAME);
  return new Map(models.map((model) => [model, cuts ? `…${model.slice(shared.length)}` : model]));
}

function blocks<Name extends keyof PageData>(name: Name): PageData[Name][] {
  return Array.from(document.querySelectorAll(`script[data-part="${name}"]`), (block) => JSON.parse(block.textContent));
}

/** What was asked for, in a few words. */
export function askedFor({ kind, format, technique }: Entry): string {
  if (kind === "adaptive") return `adaptive:${kindOf({ technique })}`;
  if (kind === "task") return "ordinary request";
  if (kind === "control") return "control question";
  return formatName(kind === "format" ? format : null);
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
