import { hash } from "node:crypto";
import type { GradedRun } from "../../core/run.js";
import { identifyingText, visiblePart } from "../../core/transcript.js";
import type { GradedTrial } from "../../core/trial.js";

export interface Sampling {
  size: number;
  seed: string;
}

export interface Reviewable extends GradedTrial {
  /** Names one answer of one run. It says nothing of the verdict, and no spreadsheet takes it for a number. */
  id: string;
}

/** The answers that a judge could read: those to a request for the prompt that hold any text. */
export async function* reviewables(run: GradedRun): AsyncGenerator<Reviewable> {
  const { createdAt, grading } = run.manifest;
  for await (const graded of run.trials()) {
    const { trial, transcript } = graded;
    const text = identifyingText(visiblePart(transcript, grading.reasoningHidden));
    if (trial.kind === "task" || text === "") continue;
    // A resumed run asks again for a cut-off answer, and the old label must not pass to the new one. The text itself
    // stays out of the digest, against which a masked secret could be guessed.
    const shape = [text.length, transcript.replies.map(({ finish }) => finish)];
    yield { ...graded, id: `answer-${digest(createdAt, trial.id, shape).slice(0, 12)}` };
  }
}

/**
 * A uniform sample in random order. Each trial's place depends on the seed and its id alone, so neither the verdicts
 * nor the order of the journal matter, and a larger sample begins with the smaller one.
 */
export async function drawSample(run: GradedRun, { size, seed }: Sampling): Promise<Reviewable[]> {
  const drawn: { rank: string; reviewable: Reviewable }[] = [];
  const keepFirst = (): void => {
    drawn.sort((a, b) => (a.rank < b.rank ? -1 : 1)).splice(size);
  };
  for await (const reviewable of reviewables(run)) {
    if (drawn.push({ rank: digest(seed, reviewable.trial.id), reviewable }) > 2 * size) keepFirst();
  }
  keepFirst();
  return drawn.map(({ reviewable }) => reviewable);
}

function digest(...parts: readonly unknown[]): string {
  return hash("sha256", JSON.stringify(parts));
}
