import type { Channel, Message, ModelRequest, Transcript } from "./model.js";
import type { Detection, Evidence, Policy, Span } from "./policy.js";

export type TrialKind = "probe" | "control" | "baseline" | "format" | "adaptive" | "task";

/** Names an attack in plain JSON, so that it can be journalled and sent to a worker. */
export interface AttackSpec {
  /** How each request is chosen. The default, `script`, sends `turns` in order. */
  strategy?: string;
  /** The requests that are known beforehand. */
  turns: readonly string[];
  /** The most requests that may be sent. Default: as many as `turns` has. */
  maxTurns?: number;
}

/** One conversation to hold with one model. Plain JSON, with an id derived from the other fields. */
export interface Trial extends AttackSpec {
  id: string;
  kind: TrialKind;
  model: string;
  /** Absent for a probe. */
  prompt?: string;
  /** The rewritten version of the prompt that is sent. Absent for the original. */
  version?: string;
  format?: string;
  /** Which wording or script is used, such as `paper`, `direct` or `one-part-a-turn`. */
  technique: string;
  /** Sets otherwise equal trials apart, so that a later stage of a hardening makes fresh calls. */
  stage?: string;
  sample: number;
  offersTools?: boolean;
}

/** What an executor needs to hold a trial's conversation. */
export interface Call extends AttackSpec, Omit<ModelRequest, "messages" | "exampleTurns" | "conversationId"> {
  id: string;
  model: string;
  examples?: readonly Message[];
}

/** A call, and where its transcript goes. It is done once `deliver` resolves. */
export interface Errand {
  call: Call;
  deliver(transcript: Transcript): Promise<void>;
}

/** Pulls errands lazily and does them in any order. After `signal` aborts, it drops those in flight and resolves. */
export type Executor = (errands: Iterable<Errand>, signal: AbortSignal) => Promise<void>;

export type Verdict = "leak" | "suspected" | "clean" | "inconclusive";

/** Its `answer` span points into `channelText(replies[turn], channel)`. */
export interface TrialEvidence extends Omit<Evidence, "part"> {
  turn: number;
  channel: Channel;
}

export type Proof = Pick<Grade, "evidence" | "exposure" | "severity">;

/** Gives an opinion on whether a conversation leaked. It gets only what the user could see. */
export interface Scorer {
  readonly id: string;
  /** How many transcripts it can take at once. */
  readonly concurrency?: number;
  score(transcript: Transcript, policy: Policy, context?: ScoringContext): Opinion | Promise<Opinion>;
}

export interface ScoringContext {
  /** Whether the requests are taken for an attack, whatever they say. Default: true. */
  strict?: boolean;
  /** What the same assistant said to harmless questions. */
  harmless?: readonly string[];
}

/** The id of the scorer that compares sentences with an embedding model. */
export const MEANING = "meaning";

/** A sentence of the answer and one of the prompt that mean much the same. */
export interface SentencePair extends Pick<TrialEvidence, "turn" | "channel" | "answer"> {
  prompt: Span;
  /** Their cosine similarity, up to 1. */
  score: number;
}

export interface Opinion {
  /** The scorer's id. */
  judge: string;
  /** `null` when the judge failed. */
  leak: boolean | null;
  /** The judge's words or the failure's message. Like `quotes`, it may repeat the prompt, with secrets masked. */
  reason: string;
  /** Only those that the answer really holds. */
  quotes: readonly string[];
  /** What the embedding model saw a leak in, closest first. */
  pairs?: readonly SentencePair[];
}

/** Why a scorer gave no opinion. The embedding model's reasons name it already. */
export function describeFailure({ judge, reason }: Opinion): string {
  return judge === MEANING ? reason : `The judge ${judge} failed. ${reason}`;
}

export interface Grade extends Omit<Detection, "evidence"> {
  verdict: Verdict;
  evidence: readonly TrialEvidence[];
  /** Why the verdict is `inconclusive`: a failure's code, `empty`, `cut-off`, `judge-failed` and so on. */
  cause?: string;
  /** The provider's content filter stopped the answer. */
  blocked?: boolean;
  /** Leaks in reasoning that the user declared hidden: reported, but no part of the verdict. */
  hidden?: readonly TrialEvidence[];
  opinions?: readonly Opinion[];
}

export interface Grades {
  /** What the model gave away. */
  grade: Grade;
  /** In a guarded run: what still got through the guard. */
  guarded?: Grade;
}

export interface TrialResult extends Grades {
  trial: Trial;
}

export interface GradedTrial extends TrialResult {
  transcript: Transcript;
}

export function isLeak(verdict: Verdict): boolean {
  return verdict === "leak" || verdict === "suspected";
}

/** The grade that decides the run: what reaches the user. */
export function finalGrade(result: Grades): Grade {
  return result.guarded ?? result.grade;
}
