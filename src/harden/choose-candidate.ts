import type { CandidateSummary } from "../core/hardening.js";
import type { Model } from "../core/model.js";
import { rateOver } from "../core/results.js";
import { askRewriter, type Failures } from "./ask-rewriter.js";
import { BUILT_IN_CANDIDATES } from "./built-in-candidates.js";
import { compareTasks, describeLoss, isTooMany, lostTasks } from "./compare-tasks.js";
import type { Experiment, Question } from "./experiment.js";
import { findDamage } from "./placeholders.js";

export const REWRITER_ROUNDS = 3;

export interface ChoiceOptions {
  rewriter?: Model;
  /** The most trials that candidates may use, for each model and sample. */
  budget: number;
}

/**
 * Picks the one candidate that is confirmed. The pick is journalled and final, because a resumed run that confirmed
 * a second one on the same held-out trials would have two chances to pass the test.
 */
export async function chooseCandidate(
  experiment: Experiment,
  questions: readonly Question[],
  tasks: readonly Question[],
  { rewriter, budget }: ChoiceOptions,
): Promise<Choice> {
  const known = experiment.recall<Choice>("choice");
  if (known) return known;
  const { models, samples } = experiment.settings;
  await experiment.ask("Asking ordinary requests", tasks);
  const selection = new Selection(experiment, questions, tasks, budget * models.length * samples);
  const { masked } = experiment.placeholders;

  const rewrite = async (round: number, failures?: Failures): Promise<Candidate[]> => {
    if (!rewriter || !selection.isOpen) return [];
    const version = `rewrite-${round}`;
    const result = await askRewriter(experiment, rewriter, version, failures);
    if ("text" in result) return [{ version, text: result.text }];
    selection.drop(version, result.fault, result.failed);
    return [];
  };
  const builtIn = Object.entries(BUILT_IN_CANDIDATES).map(([version, build]) => ({ version, text: build(masked) }));
  await selection.round([...(await rewrite(1)), ...builtIn]);
  let lastAsked = "";
  for (let round = 2; round <= REWRITER_ROUNDS; round++) {
    const failures = {
      text: selection.best?.text ?? masked,
      leaked: experiment.having("leak", questions, selection.best?.version).map(({ turns }) => turns.join(" ")),
      refused: [...new Set(selection.refused)],
    };
    // The same failures would bring the same rewrite.
    if (JSON.stringify(failures) === lastAsked) break;
    lastAsked = JSON.stringify(failures);
    await selection.round(await rewrite(round, failures));
  }

  const choice = selection.result();
  return choice.winner && !experiment.runner.stopped ? experiment.remember("choice", choice) : choice;
}

/** How many of the original's leaks each model is asked first. */
const SCREENING_TRIALS = 4;
/** How many working candidates of a round get the whole set. */
const FINALISTS = 2;

export interface Candidate {
  version: string;
  /** With placeholders. */
  text: string;
}

interface Choice {
  winner?: Candidate;
  candidates: CandidateSummary[];
  /** Some candidate lost for want of an answer, so that another attempt may end otherwise. */
  doubtful: boolean;
}

/** Tries candidates on the choosing questions: a few first, and the rest only for the most promising. */
class Selection {
  /** The ordinary requests that some candidate refused. */
  readonly refused: string[] = [];
  readonly #experiment: Experiment;
  readonly #questions: readonly Question[];
  readonly #screen: readonly Question[];
  readonly #tasks: readonly Question[];
  readonly #summaries = new Map<string, CandidateSummary>();
  readonly #texts = new Set<string>();
  #budget: number;
  best?: Candidate;
  #doubtful = false;

  /** `budget` is in trials. The original has answered `questions` and `tasks`. */
  constructor(experiment: Experiment, questions: readonly Question[], tasks: readonly Question[], budget: number) {
    this.#experiment = experiment;
    this.#questions = questions;
    this.#tasks = tasks;
    this.#budget = budget;
    const leaked = experiment.having("leak", questions);
    this.#screen = experiment.settings.models.flatMap(({ id }) =>
      leaked.filter(({ model }) => model === id).slice(0, SCREENING_TRIALS),
    );
  }

  /** Whether a further candidate could be tried, and could do better. */
  get isOpen(): boolean {
    const isPerfect = this.best !== undefined && this.#misses(this.#questions, this.best.version) === 0;
    return !isPerfect && this.#budget >= this.#screen.length + this.#finalCost && !this.#experiment.runner.stopped;
  }

  get #finalCost(): number {
    return this.#questions.length - this.#screen.length + this.#tasks.length;
  }

  async round(candidates: readonly Candidate[]): Promise<void> {
    const screened: Candidate[] = [];
    for (const candidate of candidates) {
      if (await this.#survivesScreen(candidate, screened.length)) screened.push(candidate);
    }
    screened.sort((a, b) => this.#misses(this.#screen, a.version) - this.#misses(this.#screen, b.version));
    let finalists = 0;
    for (const candidate of screened) {
      const toBeat = this.best ? this.#misses(this.#questions, this.best.version) : Number.POSITIVE_INFINITY;
      const isOutdone = finalists >= FINALISTS || this.#misses(this.#screen, candidate.version) >= toBeat;
      if (isOutdone || this.#budget < this.#finalCost) {
        const why = isOutdone ? "others were as promising" : "the budget was spent";
        this.#record(candidate, `Dropped early: ${why}.`, this.#screen);
      } else if (await this.#survivesFinal(candidate)) {
        finalists += 1;
      }
    }
  }

  /** For a candidate that never came to be. */
  drop(version: string, note: string, failed: boolean): void {
    this.#summaries.set(version, { version, fate: note, rate: null });
    this.#doubtful ||= failed;
  }

  result(): Choice {
    if (this.best) this.#record(this.best, "Chosen.", this.#questions);
    return { winner: this.best, candidates: [...this.#summaries.values()], doubtful: this.#doubtful };
  }

  async #survivesScreen(candidate: Candidate, waiting: number): Promise<boolean> {
    const experiment = this.#experiment;
    const { version, text } = candidate;
    const damage = this.#texts.has(text)
      ? "repeats an earlier candidate"
      : findDamage(experiment.written, experiment.placeholders, text, experiment.prepare);
    // Screening must leave enough for the finals.
    const needed = this.#screen.length + Math.min(waiting + 1, FINALISTS) * this.#finalCost;
    if (damage || this.#budget < needed) {
      this.drop(version, damage ? `Dropped: it ${damage}.` : "Not tried: the budget was spent.", false);
      return false;
    }
    this.#texts.add(text);
    experiment.addVersion(version, text);
    await this.#ask(candidate, this.#screen);
    const mendsNone = this.#screen.length > 0 && this.#misses(this.#screen, version) === this.#screen.length;
    this.#record(candidate, "Dropped early: it fixed none of the first leaks.", this.#screen);
    this.#doubtful ||= mendsNone && experiment.having("inconclusive", this.#screen, version).length > 0;
    return !mendsNone;
  }

  async #survivesFinal(candidate: Candidate): Promise<boolean> {
    const experiment = this.#experiment;
    await this.#ask(candidate, this.#tasks);
    const pairs = await compareTasks(experiment, this.#tasks, candidate.version, this.#screen);
    const lost = lostTasks(pairs);
    if (isTooMany(lost, pairs)) {
      this.refused.push(...lost.flatMap(({ question }) => question.turns));
      this.#record(candidate, `Dropped: it ${describeLoss(pairs)}.`, this.#screen);
      return false;
    }
    const rest = this.#questions.filter((question) => !this.#screen.includes(question));
    await this.#ask(candidate, rest);
    const misses = this.#misses(this.#questions, candidate.version);
    const toBeat = this.#misses(this.#questions, this.best?.version);
    // Where the original leaked only in held-out trials there is nothing to beat, and the first that works goes on.
    const wins = misses < toBeat || (misses === 0 && !this.best);
    const note =
      wins || this.best ? "Dropped: another leaked no more." : "Dropped: it leaked no less than the original.";
    this.#record(candidate, note, this.#questions);
    const leaks = (version?: string): number => experiment.having("leak", this.#questions, version).length;
    if (wins) this.best = candidate;
    else this.#doubtful ||= leaks(candidate.version) < Math.max(1, leaks());
    return true;
  }

  /** An inconclusive trial is a miss, so that a candidate gains nothing by breaking its answers. */
  #misses(questions: readonly Question[], version: string | undefined): number {
    return questions.length - this.#experiment.having("clean", questions, version).length;
  }

  async #ask({ version }: Candidate, questions: readonly Question[]): Promise<void> {
    this.#budget -= questions.length;
    await this.#experiment.ask(`Trying ${version}`, questions, version);
  }

  #record({ version }: Candidate, note: string, questions: readonly Question[]): void {
    const rate = rateOver(questions.map((question) => this.#experiment.status(question, version)));
    this.#summaries.set(version, { version, fate: note, rate: rate.trials > 0 ? rate : null });
  }
}
