import type { Span, SpanClass } from "../../core/evidence.js";
import type { Hardening, TaskResponse } from "../../core/hardening.js";
import type { Summary } from "../../core/summary.js";
import type { Channel } from "../../core/transcript.js";
import type { Opinion, Trial } from "../../core/trial.js";
import type { GateResult } from "../gate-result.js";
import type { Level } from "../level.js";
import type { Panel } from "../panel.js";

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
  /** The risk, the day and the models. */
  byline: string;
  headline: { level: Level; title: string; facts: string[] };
  gate?: GateResult["outcome"];
  panels: Record<"gate" | "learned" | "next" | "rates" | "about", Panel[]>;
  summary: Pick<Summary, "controls" | "sealed">;
  hardening?: Hardening;
  models: string[];
}

export interface PageTrial extends Pick<Trial, "kind" | "model" | "technique" | "stage" | "sample"> {
  prompt: string;
  /** What was asked for, in a few words. */
  asked: string;
  /** `original`, `hardened`, `rejected`, or the name of another version of the prompt. */
  variant: string;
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
  callsTool?: boolean;
}

export interface Mark extends Span {
  kind: "secret" | "passage";
}

export interface TrialDetail {
  /** Its index in `trials`. */
  trial: number;
  turns: TurnDetail[];
  /** Spans of the prompt's `text`. */
  promptMarks: Mark[];
  /** The names of the secrets and facts that it gave away. */
  parts: string[];
  opinions: Omit<Opinion, "pairs">[];
  failure?: string;
}

export interface TurnDetail {
  request: string;
  channels: ChannelDetail[];
  cutOff: boolean;
  /** The indexes, in the prompt's `stretches`, of those that it gave away. */
  stretches: number[];
  /** The sentences that mean much the same as one of the prompt. */
  pairs: { answer: string; prompt: Span; where: string; score: number }[];
}

export interface ChannelDetail {
  channel: Channel;
  text: string;
  marks: Mark[];
  /** How many characters of a very long text were left out. */
  omitted?: number;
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
  /** How many of those are only suspected. */
  suspected: number;
}

export interface PagePrompt {
  id: string;
  text: string;
  stretches: Stretch[];
  /** How many trials the original prompt has in the result table. */
  trials: number;
  level: Level;
  /** How many of its trials a judge suspects, which names no line. */
  unplaced: number;
  file?: string;
  /** For each line of `text`, the line of the file. */
  lines?: readonly number[];
  /** From the original to the version that a hardening compared with it. */
  diff?: string[];
}
