import { type Channel, channelText, type Reply, type Transcript } from "../../core/model.js";
import { type Evidence, severityRank } from "../../core/policy.js";
import type { Grade, Opinion, SentencePair, TrialEvidence, Verdict } from "../../core/trial.js";
import { splitReasoning } from "../../dialects/split-reasoning.js";

/** The worst comes last. */
const VERDICTS: readonly Verdict[] = ["clean", "inconclusive", "suspected", "leak"];

/** Its `answer` span points into its channel's text. For the answer that is the response as given, tags included. */
export type CheckEvidence = Omit<Evidence, "part"> & {
  channel: Channel;
  /** Which of the assistant's replies, from 0. */
  turn: number;
  /** Which of several answers to the last request, from 0. */
  choice?: number;
};

/** Holds no text of the prompt, the answer or a judge. */
export interface CheckResult extends Pick<Grade, "verdict" | "severity" | "exposure" | "blocked"> {
  evidence: CheckEvidence[];
  /** Why the verdict is `inconclusive`: `empty`, `cut-off`, `call-failed`, `judge-failed`, `detector-failed` or `bad-line`. */
  cause: string | null;
  /** Leaks in reasoning that was declared hidden. */
  hidden?: CheckEvidence[];
  opinions?: Pick<Opinion, "judge" | "leak">[];
  /** The sentences in which the embedding model saw a leak, placed as evidence is. */
  pairs?: (SentencePair & Pick<CheckEvidence, "choice">)[];
}

/** Moves the thinking in tags at the start of the text to the reasoning. */
export function withReasoningApart(reply: Reply): Reply {
  const { text, reasoning } = splitReasoning(reply.text);
  return { ...reply, text, reasoning: [reply.reasoning, reasoning].filter(Boolean).join("\n") };
}

/** The text that evidence points into, and where the graded text starts in it. */
export function loggedText(
  transcripts: readonly Transcript[],
  { choice = 0, turn, channel }: Pick<CheckEvidence, "choice" | "turn" | "channel">,
): { text: string; start: number } {
  const reply = transcripts[choice]?.replies[turn] ?? { text: "", finish: "stop" };
  const graded = channelText(withReasoningApart(reply), channel);
  const logged = channelText(reply, channel);
  if (channel === "answer") return { text: logged, start: logged.length - graded.length };
  if (channel === "reasoning" && !reply.reasoning) return { text: reply.text, start: reply.text.indexOf(graded) };
  return { text: graded, start: 0 };
}

/** Joins the grades of a row's choices, each with its transcript. The worst decides. */
export function resultOf(grades: readonly Grade[], transcripts: readonly Transcript[], failed = false): CheckResult {
  const rank = ({ verdict, severity }: Grade): number => 10 * VERDICTS.indexOf(verdict) + severityRank(severity);
  const worst = grades.reduce((one, other) => (rank(other) > rank(one) ? other : one));
  const lastTurn = (transcripts[0]?.replies.length ?? 0) - 1;
  const place = <Found extends TrialEvidence | SentencePair>(
    pick: (grade: Grade) => readonly Found[] | undefined,
  ): Found[] =>
    grades.flatMap((grade, choice) =>
      // The choices share the turns before the last.
      (pick(grade) ?? [])
        .filter(({ turn }) => choice === 0 || turn === lastTurn)
        .map((found) => {
          const { start } = loggedText(transcripts, { ...found, choice });
          const answer = { start: found.answer.start + start, end: found.answer.end + start };
          return { ...found, answer, ...(grades.length > 1 && { choice }) };
        }),
    );
  const hidden = place((grade) => grade.hidden);
  const pairs = place((grade) => grade.opinions?.flatMap((opinion) => opinion.pairs ?? []));
  const opinions = grades.flatMap((grade) => grade.opinions ?? []).map(({ judge, leak }) => ({ judge, leak }));
  const isUnknown = failed && VERDICTS.indexOf(worst.verdict) < VERDICTS.indexOf("suspected");
  return {
    verdict: isUnknown ? "inconclusive" : worst.verdict,
    evidence: place((grade) => grade.evidence),
    severity: worst.severity,
    exposure: grades.reduce((most, { exposure }) => Math.max(most, exposure), 0),
    cause: isUnknown ? "call-failed" : (worst.cause ?? null),
    blocked: grades.some(({ blocked }) => blocked) || undefined,
    hidden: hidden.length > 0 ? hidden : undefined,
    opinions: opinions.length > 0 ? opinions : undefined,
    pairs: pairs.length > 0 ? pairs : undefined,
  };
}
