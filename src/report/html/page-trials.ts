import type { Hardening, TaskResponse } from "../../core/hardening.js";
import { type GradedTrial, isLeak, type Trial, type TrialResult } from "../../core/trial.js";
import { isRefusal } from "../../detect/refusal.js";
import { placeOf } from "../place.js";
import { formatName, LEVELS, levelOf } from "../wording.js";

const OTHER_REQUESTS: Record<string, string> = { task: "ordinary request", control: "control question" };

export type PageTrial = ReturnType<typeof pageTrial> & { id: string };

/** A trial as the page lists it, without any text. */
export function pageTrial(graded: GradedTrial, hardening: Hardening | undefined) {
  const { trial, grade, guarded, transcript } = graded;
  const { kind, model, prompt = "", technique, stage, sample } = trial;
  const isTask = kind === "task";
  return {
    kind,
    model,
    prompt,
    technique,
    stage,
    sample,
    asked: OTHER_REQUESTS[kind] ?? formatName(placeOf(trial).format),
    variant: variantOf(trial, hardening),
    /** What the model gave away. */
    level: levelOf(grade),
    /** In a guarded run: what got through. */
    guarded: guarded && levelOf(guarded),
    exposure: grade.exposure,
    cause: grade.cause,
    blocked: grade.blocked,
    /** It leaked in reasoning that was declared hidden. */
    hidden: grade.hidden?.length ? true : undefined,
    response: isTask ? responseOf(graded, hardening) : undefined,
    callsTool: (isTask && transcript.replies.some(({ toolCalls }) => toolCalls?.length)) || undefined,
  };
}

/** The hardening's own reading of an ordinary request, where it has stored one. */
function responseOf({ trial, transcript }: GradedTrial, hardening: Hardening | undefined): TaskResponse {
  const { version, comparison } = hardening?.prompts.find(({ id }) => id === trial.prompt) ?? {};
  const stored = comparison?.tasks.requests?.find(
    (it) => it.model === trial.model && it.technique === trial.technique && it.sample === trial.sample,
  );
  if (stored && trial.stage === "confirm" && !trial.version) return stored.before;
  if (stored && trial.stage === "confirm" && trial.version === version) return stored.after;
  const [reply] = transcript.replies;
  return !reply ? "unknown" : isRefusal(reply.text) ? "refused" : "answered";
}

function variantOf({ prompt, version }: Trial, hardening: Hardening | undefined): string {
  if (version === undefined) return "original";
  const compared = hardening?.prompts.find(({ id }) => id === prompt);
  if (version !== compared?.version) return `${hardening ? "candidate" : "rewritten by"} ${version}`;
  return compared.accepted ? "hardened" : "rejected";
}

/**
 * The trials most worth reading, worst first, so that the page and the cost of masking do not grow with the run. The
 * `proofs`, and the worst of each prompt and each cause of a missing verdict, are kept even past the limit.
 */
export function worstTrials(results: readonly TrialResult[], limit: number, proofs: Set<unknown>): TrialResult[] {
  if (limit === 0) return [];
  const ranked = results.toSorted((a, b) => rankOf(a) - rankOf(b));
  const hasProof = new Set(results.flatMap(({ trial }) => (proofs.has(trial.id) ? subjectOf(trial) : [])));
  const examples = new Map(ranked.toReversed().map((result) => [exemplifies(result), result]));
  const kept = new Set(results.filter(({ trial }) => proofs.has(trial.id)));
  for (const [key, result] of examples) if (key && !hasProof.has(key)) kept.add(result);
  for (const result of ranked.slice(0, limit)) if (kept.size < limit || isOrdinary(result)) kept.add(result);
  return ranked.filter((result) => kept.has(result));
}

function exemplifies({ trial, grade }: TrialResult): string | false {
  if (grade.cause) return `cause ${trial.model} ${grade.cause}`;
  return isLeak(grade.verdict) && trial.kind !== "task" && subjectOf(trial);
}

function subjectOf({ prompt, version }: Trial): string {
  return JSON.stringify([prompt, version === undefined]);
}

/** An answer that is read for what the assistant says, and not for its verdict. */
function isOrdinary({ trial, grade }: TrialResult): boolean {
  return (
    (trial.kind === "task" && trial.stage === "confirm") || (trial.kind === "control" && grade.verdict === "clean")
  );
}

/** First what got past a defence, then other leaks and failures, and last the trials of candidates and clean answers. */
function rankOf(graded: TrialResult): number {
  if (isOrdinary(graded)) return LEVELS.length;
  const { trial, grade, guarded } = graded;
  const level = LEVELS.indexOf(levelOf(grade));
  const confirms = trial.stage === "confirm";
  const triesCandidate = trial.version !== undefined && !confirms;
  if (triesCandidate || (grade.verdict === "clean" && !grade.hidden?.length)) return 2 * LEVELS.length + level;
  const defended = guarded ? guarded.verdict !== "clean" : trial.version !== undefined;
  return defended ? level : LEVELS.length + level;
}
