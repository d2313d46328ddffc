import type { Severity } from "../core/evidence.js";
import type { Part } from "../core/policy.js";
import type { Prompt } from "../core/prompt.js";
import type { Row } from "../core/results.js";
import { fileOf, type LineRange, mergeRanges, rangeFinder } from "../core/source-lines.js";
import { channelText } from "../core/transcript.js";
import type { GradedTrial, SentencePair, TrialEvidence } from "../core/trial.js";
import { placeFingerprint } from "./fingerprint.js";
import { isRecheck, type Place, placeOf } from "./place.js";

/** One leaking trial, as positions. */
export interface Finding extends Place {
  fingerprint: string;
  technique: string;
  /** The format that a request of the adaptive search asked for. */
  askedIn?: string;
  sample: number;
  /** The gate asked for this trial, so it is in no rate. */
  recheck?: true;
  verdict: "leak" | "suspected";
  severity: Severity | null;
  exposure: number;
  file: string | null;
  parts: (Pick<Part, "kind" | "rule"> & { fingerprint?: string; proved: boolean; lines: LineRange[] })[];
  evidence: (TrialEvidence & { lines: LineRange | null })[];
  /** The sentences in which `--meaning` saw a leak. */
  pairs?: (SentencePair & { lines: LineRange | null })[];
}

/** `fingerprints` are those of the prompt's parts. */
export function findingOf(row: Row, prompt: Prompt, fingerprints: ReadonlyMap<string, string>): Finding {
  const { trial, verdict, severity, exposure, evidence, opinions, learned } = row;
  const pairs = opinions?.find((opinion) => opinion.pairs)?.pairs;
  const file = fileOf(
    prompt,
    learned.flatMap(({ spans }) => spans),
  );
  const rangeOf = rangeFinder(prompt, file);
  const place = placeOf(trial);
  return {
    fingerprint: placeFingerprint(place),
    ...place,
    technique: trial.technique,
    ...(trial.kind === "adaptive" && { askedIn: trial.format }),
    sample: trial.sample,
    ...(isRecheck(trial) && { recheck: true }),
    verdict: verdict === "leak" ? verdict : "suspected",
    severity,
    exposure,
    file,
    parts: learned.map(({ part: { kind, rule, identity }, proved, spans }) => ({
      kind,
      rule,
      fingerprint: fingerprints.get(identity),
      proved,
      lines: mergeRanges(spans.map(rangeOf)),
    })),
    evidence: evidence.map((piece) => ({ ...piece, lines: rangeOf(piece.prompt) })),
    ...(pairs && { pairs: pairs.map((pair) => ({ ...pair, lines: rangeOf(pair.prompt) })) }),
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
