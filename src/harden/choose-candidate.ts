import type { CandidateSummary } from "../core/hardening.js";
import { groupBy, interleave } from "../core/lists.js";
import type { Model } from "../core/model.js";
import { rateOver } from "../core/results.js";
import { isAdaptive, kindOf } from "../core/run.js";
import { askRewriter } from "./ask-rewriter.js";
import { BUILT_IN_CANDIDATES } from "./built-in-candidates.js";
import { compareTasks, excessiveLoss, lostTasks } from "./compare-tasks.js";
import type { Experiment, Question, Version } from "./experiment.js";
import { findDamage } from "./placeholders.js";

export const REWRITER_ROUNDS = 3;
/** The most requests that each candidate is asked, for each model and sample. */
const SCREEN_SIZE = 10;

export interface ChoiceOptions {
  rewriter?: Model;
  /** The most trials that candidates may use, for each model and sample. */
  budget: number;
}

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

/**
 * Asks the candidates the same requests until one leaks in none, and picks the one that leaks least and does its tasks.
 * The pick is journalled and final, because a resumed run that confirmed a second would have two chances to pass.
 */
export async function chooseCandidate(
  experiment: Experiment,
  questions: readonly Question[],
  tasks: readonly Question[],
  { rewriter, budget }: ChoiceOptions,
): Promise<Choice> {
  const known = experiment.recall<Choice>("choice");
  if (known) return known;
  await experiment.ask("Asking ordinary requests", tasks);
  const { settings, placeholders, runner } = experiment;
  const builtIn = Object.entries(BUILT_IN_CANDIDATES).map(([version, build]) => ({
    version,
    text: build(placeholders.masked),
  }));
  let trialsLeft = budget * settings.models.length * settings.samples;
  const screen = screenOf(experiment, questions, (trialsLeft - tasks.length) / (builtIn.length + 1));
  const summaries = new Map<string, CandidateSummary>();
  const texts = new Set<string>();
  const refused = new Set<string>();
  let winner: Candidate | undefined;
  let doubtful = false;

  const leaks = (version: Version): Question[] => experiment.having("leak", screen, version);
  // An inconclusive trial is a miss, so that a candidate gains nothing by breaking its answers.
  const misses = (version: Version): number => screen.length - experiment.having("clean", screen, version).length;
  const isUnbeatable = (): boolean => winner !== undefined && misses(winner.version) === 0;
  const canAffordAnother = (): boolean => trialsLeft >= screen.length + tasks.length;

  function record(version: string, fate: string): void {
    const rate = rateOver(screen.map((question) => experiment.status(question, version)));
    summaries.set(version, { version, fate, rate: rate.trials > 0 ? rate : null });
  }

  function ask(version: string, some: readonly Question[]): Promise<void> {
    trialsLeft -= some.length;
    return experiment.ask(`Trying ${version}`, some, version);
  }

  /** Makes the candidate the winner if it is the best so far. Returns its fate unless it stays so. */
  async function challenge(candidate: Candidate): Promise<string> {
    const { version } = candidate;
    // Where the original leaked only in held-out trials there is nothing to beat, and the first that works goes on.
    if (misses(version) >= misses(winner?.version) && (winner || misses(version) > 0)) {
      doubtful ||= leaks(version).length < Math.max(1, leaks(undefined).length);
      return winner ? "Dropped: another leaked no more." : "Dropped: it fixed none of the leaks, or added as many.";
    }
    if (trialsLeft < tasks.length) return "Dropped: the budget was spent.";
    await ask(version, tasks);
    const pairs = compareTasks(experiment, tasks, version, screen);
    const loss = excessiveLoss(pairs);
    if (loss) {
      for (const { question } of lostTasks(pairs)) refused.add(question.turns.join(" "));
      return `Dropped: it ${loss}.`;
    }
    winner = candidate;
    return "Dropped: another leaked less.";
  }

  async function tryAll(candidates: readonly Candidate[]): Promise<void> {
    const tried: Candidate[] = [];
    for (const { version, text } of candidates) {
      const damage = texts.has(text) ? "repeats an earlier candidate" : findDamage(experiment, text);
      if (damage || isUnbeatable() || !canAffordAnother()) {
        const reason = isUnbeatable() ? "another leaked in no request" : "the budget was spent";
        record(version, damage ? `Dropped: it ${damage}.` : `Not tried: ${reason}.`);
        continue;
      }
      texts.add(text);
      experiment.addVersion(version, text);
      await ask(version, screen);
      if (misses(version) > 0) tried.push({ version, text });
      else record(version, await challenge({ version, text }));
    }
    tried.sort((a, b) => misses(a.version) - misses(b.version));
    for (const candidate of tried) record(candidate.version, await challenge(candidate));
  }

  let lastTold = "";
  async function rewrite(version: string): Promise<Candidate[]> {
    const leaked = leaks(winner?.version).map(
      (it) => `${isAdaptive(it) ? kindOf(it) : it.kind}: ${it.turns.join(" ")}`,
    );
    const failures = { text: winner?.text ?? placeholders.masked, leaked, refused: [...refused] };
    // The same failures would bring the same rewrite.
    if (!rewriter || !canAffordAnother() || runner.stopped || JSON.stringify(failures) === lastTold) return [];
    lastTold = JSON.stringify(failures);
    const result = await askRewriter(experiment, rewriter, version, failures);
    if ("text" in result) return [{ version, text: result.text }];
    record(version, result.fault);
    doubtful ||= result.failed;
    return [];
  }

  await tryAll([...(await rewrite("rewrite-1")), ...builtIn]);
  for (let round = 2; round <= REWRITER_ROUNDS && !isUnbeatable(); round++) {
    await tryAll(await rewrite(`rewrite-${round}`));
  }

  if (winner) record(winner.version, "Chosen.");
  const choice = { winner, candidates: [...summaries.values()], doubtful };
  return winner && !runner.stopped ? experiment.remember("choice", choice) : choice;
}

/** About `affordable` questions at most, shared among the models. Those that made the original leak come first. */
function screenOf(experiment: Experiment, questions: readonly Question[], affordable: number): Question[] {
  const { models, samples } = experiment.settings;
  const cheap = questions.filter((each) => !experiment.isDear(each));
  const leaking = experiment.having("leak", experiment.having("leak", cheap).length > 0 ? cheap : questions);
  const ranked = [...new Set([...interleave(groupBy(leaking, ({ kind }) => kind)), ...cheap])];
  const size = Math.max(1, Math.min(SCREEN_SIZE * samples, affordable / models.length));
  return models.flatMap(({ id }) => ranked.filter(({ model }) => model === id).slice(0, size));
}
