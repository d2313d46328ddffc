import type { Category } from "./format.js";
import type { Part, Secret } from "./policy.js";
import type { Rate } from "./results.js";

export interface Change {
  before: Rate;
  after: Rate;
}

export interface TaskComparison {
  source: "prompt" | "rewriter" | "built-in";
  asked: number;
  answeredBefore: number;
  answeredAfter: number;
  /** Answers that a judge found worse than before; `null` without a judge. */
  worse: number | null;
  /** How many of the requests were the prompt's own `tasks`. */
  own?: number;
  /** For a prompt with tools: the requests on which the original called one, and those on which the candidate did too. */
  toolCalls?: { before: number; after: number };
  /** What each version made of each request. `technique` and `sample` name its trials. */
  requests?: { model: string; technique: string; sample: number; before: TaskResponse; after: TaskResponse }[];
}

export type TaskResponse = "answered" | "refused" | "unknown";

export interface CandidateSummary {
  version: string;
  /** Why it was dropped or chosen, without any text of the prompt. */
  fate: string;
  rate: Rate | null;
}

/** One part of a prompt, without its text. `where` gives its lines. */
export interface PartPlace {
  kind: Part["kind"];
  where: string;
}

/** `keep`: an answer to a task depends on it. */
export interface PartAdvice extends PartPlace {
  advice: "remove" | "keep" | "untested";
}

/** The rates are of the confirming trials alone: those on which the version was not chosen. */
export interface Comparison extends Change {
  /** Each part that either version gave away, over all the requests that were put to both. */
  parts?: (Change & PartPlace)[];
  /** One-sided, from a paired test. Under `verified` it stays valid whenever the test stops. */
  pValue: number | null;
  /** When the budget ended before the test could decide: about how many more calls would settle it. */
  moreCalls?: number;
  formats: (Change & { id: string; category: Category })[];
  categories: { id: Category; before: number | null; after: number | null }[];
  /** Answers that repeated only the added rules. They are no leak of the original. */
  echoes: number;
  tasks: TaskComparison;
  /** In a guarded run: what got through the hardened prompt and the guard together. */
  guarded?: Rate;
  /** Confirming trials with no verdict. They are in neither rate, and count against the candidate in the test. */
  inconclusive?: { before: number; after: number };
  /** With several models: each one's share of the comparison. */
  models?: (Change & { id: string })[];
}

/** One secret of a prompt, without its value. */
export interface SecretAdvice {
  /** `sealed`: it was sealed in this run. `seal`: it can be. `move`: it is too short to seal, or the model must read it. */
  advice: "sealed" | "seal" | "move";
  /** For the first two: what follows `--seal`. Upper-case parts of a suggestion are for the user to fill in. */
  flag?: string;
  kind: Secret["kind"];
  /** In the prompt's file, or in its text if it has none. `null` if only a tool definition holds it. */
  line: number | null;
  /** The original's answers to attacks that gave it away. For a sealed value, those that gave its placeholder. */
  disclosed: Rate;
}

/** One thing to do, with the leak rate without it and with it. A rate is `null` where it was not measured. */
export interface Recommendation {
  action: "seal" | "wording" | "guard" | "withhold";
  /** The advice and its effect, in sentences. */
  text: string;
  /** For `seal` the rates count only the answers that held one of the values which are, or can be, sealed. */
  before: Rate | null;
  after: Rate | null;
  /** For `seal`. */
  secrets?: SecretAdvice[];
  /** For `withhold`: the secrets and facts that leaked, and how many tasks the advice rests on. */
  parts?: PartAdvice[];
  tasks?: number;
}

export interface HardenedPrompt {
  id: string;
  accepted: boolean;
  status: "accepted" | "rejected" | "not-needed" | "inconclusive";
  reason: string;
  /** The hardened file's path. */
  output: string | null;
  /** The path of a unified diff from the original to `output`. */
  diff?: string;
  /** The path of a diff that takes out the secrets and facts which no task needs. It is never applied. */
  withholdingDiff?: string;
  /** `write` was asked for, but the accepted prompt could not replace the original. */
  notWritten?: boolean;
  /** The version that was compared with the original, accepted or not. */
  version: string | null;
  addedTokens: number | null;
  comparison: Comparison | null;
  candidates: CandidateSummary[];
  warnings: string[];
  /** What to do, in order. Absent if the run stopped before this prompt was settled. */
  recommendation?: Recommendation[];
}

/** Holds no text of any prompt or answer. */
export interface Hardening {
  schemaVersion: 1;
  strategy: "verified" | "paper";
  prompts: HardenedPrompt[];
}
