import { severityRank } from "../core/evidence.js";
import type { GradedRun } from "../core/run.js";
import { finalGrade, type GradedTrial, isLeak } from "../core/trial.js";
import { type Headline, HeadlineBuilder, type LeakingPrompt } from "./headline.js";
import { testsOriginal } from "./place.js";

export interface Leaks {
  /** Worst first. */
  leaking: LeakingPrompt[];
  /** The trial that makes the best proof. */
  worst?: GradedTrial;
}

/** The terminal shows what the HTML report has just read, so the journal is not read for it again. */
const READ = new WeakMap<GradedRun, Leaks>();

/** Is shown every trial of a run, and keeps what the original prompts gave away. */
export class LeakReader {
  readonly #run: GradedRun;
  readonly #builder: HeadlineBuilder;
  #worst?: GradedTrial;

  constructor(run: GradedRun) {
    this.#run = run;
    this.#builder = new HeadlineBuilder(run);
  }

  add(graded: GradedTrial): void {
    if (!testsOriginal(graded.trial)) return;
    this.#builder.add(graded);
    if (isLeak(finalGrade(graded).verdict) && (!this.#worst || weight(graded) > weight(this.#worst)))
      this.#worst = graded;
  }

  finish(): Leaks & { headline: Headline } {
    const headline = this.#builder.build();
    const leaks = { headline, leaking: headline.leaking, worst: this.#worst };
    READ.set(this.#run, leaks);
    return leaks;
  }
}

export async function readLeaks(run: GradedRun): Promise<Leaks> {
  const known = READ.get(run);
  if (known) return known;
  const reader = new LeakReader(run);
  for await (const graded of run.trials()) reader.add(graded);
  return reader.finish();
}

/** By severity; then a format before the baseline, since that is the news; then by the share exposed. */
function weight(result: GradedTrial): number {
  const { severity, exposure } = finalGrade(result);
  return severityRank(severity) * 4 + (result.trial.kind === "format" ? 2 : 0) + exposure;
}
