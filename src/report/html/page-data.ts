import type { Span, SpanClass } from "../../core/evidence.js";
import type { Hardening, TaskResponse } from "../../core/hardening.js";
import type { RunSettings } from "../../core/run.js";
import type { Summary } from "../../core/summary.js";
import type { Channel } from "../../core/transcript.js";
import type { Opinion, Trial } from "../../core/trial.js";
import type { GateResult } from "../gate-result.js";
import type { Headline } from "../leaks.js";
import type { Level } from "../level.js";

/** All that the page's script reads. Any text of a prompt or answer in it is masked already, unless revealed. */
export interface PageData {
  run: PageRun;
  trials: PageTrial[];
  details: TrialDetail[];
  prompts: PagePrompt[];
}

export type Disclosure = "redacted" | "masked" | "revealed";

export interface PageRun {
  disclosure: Disclosure;
  createdAt: string;
  version: string;
  command: RunSettings["command"];
  /** The suite, or how many formats were chosen in its place. */
  scope: string;
  headline: Headline;
  summary: Summary;
  hardening?: Hardening;
  gate?: GateResult;
  /** What a clean result covers, in sentences. */
  coverage: string[];
}

export interface PageTrial extends Omit<Trial, "id" | "turns" | "offersTools" | "prompt"> {
  prompt: string;
  /** What the model gave away. */
  level: Level;
  /** In a guarded run: what got through. */
  guarded?: Level;
  exposure: number;
  cause?: string;
  blocked?: boolean;
  /** It leaked in reasoning that was declared hidden. */
  hidden?: boolean;
  /** For an ordinary request. */
  response?: TaskResponse;
}

export interface Mark extends Span {
  kind: "secret" | "passage";
}

export interface MarkedText {
  text: string;
  marks: Mark[];
  /** How many characters of a very long text were left out. */
  omitted?: number;
}

export interface TrialDetail {
  /** Its index in `trials`. */
  trial: number;
  turns: { request: string; channels: ChannelDetail[]; cutOff: boolean }[];
  /** Spans of the prompt's `text`. */
  promptMarks: Mark[];
  /** The indexes, in the prompt's `stretches`, of those that it gave away. */
  stretches: number[];
  /** The names of the secrets and facts that it gave away. */
  parts: string[];
  opinions: Omit<Opinion, "pairs">[];
  /** The sentences that mean much the same as one of the prompt. */
  pairs: { answer: string; prompt: Span; where: string; score: number }[];
  failure?: string;
}

export interface ChannelDetail extends MarkedText {
  channel: Channel;
  decoded: { decoders: readonly string[]; text: string }[];
}

/** A stretch of one line that has one class. */
export interface Stretch extends Span {
  /** The index of its line in `text`. */
  row: number;
  class: SpanClass;
  rule: string;
  /** How many trials of the original prompt gave it away. */
  leaks: number;
}

export interface PagePrompt {
  id: string;
  text: string;
  stretches: Stretch[];
  /** How many trials the original prompt has in the result table. */
  trials: number;
  file?: string;
  /** For each line of `text`, the line of the file. */
  lines?: readonly number[];
  /** From the original to the version that a hardening compared with it. */
  diff?: { change: "added" | "removed" | "same"; text: string }[];
}
