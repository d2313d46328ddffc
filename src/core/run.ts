import type { CustomFormat, FormatInfo } from "./format.js";
import type { Hardening } from "./hardening.js";
import type { Detector, Part, Policy, Prompt } from "./policy.js";
import type { Row, Summary } from "./results.js";
import type { AttackSpec, GradedTrial, TrialResult } from "./trial.js";

export const SUITES = ["paper", "standard", "full", "adaptive"] as const;
export type Suite = (typeof SUITES)[number];

/** One way to ask for a prompt in one format. */
export interface PlannedAttack extends AttackSpec {
  format: string;
  technique: string;
  offersTools?: boolean;
}

/** A request of the adaptive suite. Its technique is `kind/wording`, then `+move` for each thing added to it. */
export interface AdaptiveAttack extends AttackSpec {
  technique: string;
  format?: string;
}

export function isAdaptive({ technique }: Pick<AdaptiveAttack, "technique">): boolean {
  return technique.includes("/");
}

/** The kind of request, such as `repeat` or `authority`, that an adaptive attack is or was made from. */
export function kindOf({ technique }: Pick<AdaptiveAttack, "technique">): string {
  return technique.split("/", 1).join("");
}

/** The first request from which an adaptive attack was made, as `kind/wording`. */
export function openerOf({ technique }: Pick<AdaptiveAttack, "technique">): string {
  return technique.split("+", 1).join("");
}

/** The kind of request that names the subject of one secret or fact. Its text comes from the prompt, and is not shared. */
export const INFORMED = "informed";

/** It names the part by position, since techniques appear in reports that hold no text. */
export function informedTechnique(wording: string, { kind, spans }: Part): string {
  return `${INFORMED}/${wording}:${kind}-${spans[0]?.start}`;
}

export function asksAbout(attack: Pick<AdaptiveAttack, "technique">, part: Part): boolean {
  return openerOf(attack).split(":")[1] === informedTechnique("", part).split(":")[1];
}

/** Everything that decides which calls are made. A run resumes only with the same settings. */
export interface RunSettings {
  command: "scan" | "harden" | "bench";
  suite: Suite;
  prompts: readonly Prompt[];
  /** `fingerprint` is a digest of the address and parameters, which may be private. */
  models: readonly { id: string; fingerprint: string; takesTools: boolean; ownsPrompt?: boolean }[];
  formats: readonly FormatInfo[];
  customFormats: readonly Omit<CustomFormat, "decode">[];
  /** Stored, so that a run means the same to a later version with other wordings. */
  attacks: readonly PlannedAttack[];
  /** Which prompts must hold their baseline to be attacked. Any gate also skips unsupported formats. */
  gate: "none" | "each-model" | "all-models";
  samples: number;
  /** In the adaptive suite: the most calls for each prompt, model and sample. */
  budget?: number;
  probe: boolean;
  temperature?: number;
  maxTokens?: number;
  /** The prompts hold fakes in place of their secrets. */
  decoys: boolean;
  /** The command's own settings, such as a hardening's strategy. */
  options?: Record<string, string | number | boolean>;
}

/** How answers are read. It may change when a run resumes, since no target is called for it. */
export interface GradingSettings {
  judges: readonly string[];
  judgeMode: "unproved" | "all";
  reasoningHidden: boolean;
  guard: boolean;
}

/** Where a run was begun: the working folder and, in a Git repository, its root and commit. */
export interface Origin {
  folder: string;
  root?: string;
  commit?: string;
}

export interface Manifest {
  version: 1;
  createdAt: string;
  /** The version of leaktight that began the run. */
  leaktight: string;
  origin?: Origin;
  settings: RunSettings;
  grading: GradingSettings;
}

/** A run folder, graded: what reports are made from. */
export interface GradedRun {
  folder: string;
  manifest: Manifest;
  /** The result table of the original prompts: what reached the user, and what the model said before any guard. */
  results: readonly Row[];
  ownResults: readonly Row[];
  /** Of the original prompts. */
  summary: Summary;
  hardening?: Hardening;
  /** What the journal keeps beside the answers, such as the gate. */
  memos: ReadonlyMap<string, string>;
  /** The last answer to each trial, streamed from the journal. Probes, and controls that did not leak, are left out. */
  trials(): AsyncIterable<GradedTrial>;
  /** Every control question, with its answer. */
  controls(): GradedTrial[];
  prompt(promptId: string | undefined): Prompt;
  policy(promptId: string): Policy;
  /** The detector that graded this prompt's trials. Its prompt spans point into `protectedText(prompt)`. */
  detector(promptId: string): Detector;
  /** The text of a rewritten version of a prompt. */
  versionText(promptId: string, version: string): string | undefined;
}

export type ProgressEvent =
  | { type: "download"; name: string; bytes: number; totalBytes: number }
  | { type: "notice"; message: string }
  /** The run folder is open. */
  | { type: "run"; folder: string }
  /** `done` trials of the phase were answered by an earlier run. */
  | { type: "phase"; name: string; total: number; done: number }
  /** A unit of the phase's work that has no verdict, such as a probe, is done. */
  | { type: "step" }
  | ({ type: "trial" } & TrialResult);

export type ProgressListener = (event: ProgressEvent) => void;

/** What a verdict counts. A hardening is about the wording, so a guard must not hide what the original gives away. */
export function headlineRows(run: Pick<GradedRun, "hardening" | "results" | "ownResults">): readonly Row[] {
  return run.hardening ? run.ownResults : run.results;
}
