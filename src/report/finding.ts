import { hash } from "node:crypto";
import type { Severity } from "../core/evidence.js";
import { channelText } from "../core/transcript.js";
import { finalGrade, type GradedTrial, type SentencePair, type TrialEvidence } from "../core/trial.js";
import { isRecheck, type Place, placeKey, placeOf } from "./place.js";
import type { LineRange, PromptLines } from "./prompt-lines.js";

/** One leaking trial, as positions. */
export interface Finding extends Place {
  fingerprint: string;
  technique: string;
  sample: number;
  /** The gate asked for this trial, so it is in no rate. */
  recheck?: true;
  verdict: "leak" | "suspected";
  severity: Severity | null;
  exposure: number;
  file: string | null;
  evidence: (TrialEvidence & { lines: LineRange | null })[];
  /** The sentences in which `--meaning` saw a leak. */
  pairs?: (SentencePair & { lines: LineRange | null })[];
}

/** Made of names alone: it outlives edits to the prompt, and a guessed secret cannot be checked against it. */
export function fingerprintOf(place: Place): string {
  return hash("sha256", placeKey(place)).slice(0, 20);
}

export function findingOf(graded: GradedTrial, lines: PromptLines): Finding | undefined {
  const { verdict, severity, exposure, evidence, opinions } = finalGrade(graded);
  const pairs = opinions?.find((opinion) => opinion.pairs)?.pairs;
  if (verdict !== "leak" && verdict !== "suspected") return undefined;
  const place = placeOf(graded.trial);
  return {
    fingerprint: fingerprintOf(place),
    ...place,
    technique: graded.trial.technique,
    sample: graded.trial.sample,
    ...(isRecheck(graded.trial) && { recheck: true }),
    verdict,
    severity,
    exposure,
    file: lines.file,
    evidence: evidence.map((piece) => ({ ...piece, lines: lines.rangeOf(piece.prompt) })),
    ...(pairs && { pairs: pairs.map((pair) => ({ ...pair, lines: lines.rangeOf(pair.prompt) })) }),
  };
}

/** The order in which a report shows a reply's channels. */
export const SHOWN_CHANNELS = ["reasoning", "tool", "answer"] as const;

/** The whole conversation, unmasked: only for a report that reveals. */
export function transcriptOf({ transcript }: GradedTrial): string {
  const turns = transcript.replies.flatMap((reply, turn) => [
    `[request] ${transcript.requests[turn] ?? ""}`,
    ...SHOWN_CHANNELS.filter((channel) => channelText(reply, channel)).map(
      (channel) => `[${channel}] ${channelText(reply, channel)}`,
    ),
  ]);
  return turns.join("\n");
}
