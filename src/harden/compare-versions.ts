import type { Change, Comparison } from "../core/hardening.js";
import { groupBy } from "../core/lists.js";
import { rateOver, type Tables, tabulate } from "../core/results.js";
import type { AdaptiveAttack } from "../core/run.js";
import { maxTurnsOf } from "../scan/attacks/attack.js";
import { compareTasks, excessiveLoss, type TaskPair, tallyTasks } from "./compare-tasks.js";
import { CONFIRM, type Experiment, echoTest, type LeakStatus, type Question } from "./experiment.js";
import type { Tasks } from "./find-tasks.js";
import { judgeQuality, type Quality } from "./judge-quality.js";
import { isBetter, isNoBetter, type Outcome, outcomesToSettle, sequentialP, signTest } from "./sequential-test.js";
import { familyOf } from "./survey.js";

interface Pair {
  question: Question;
  before: LeakStatus;
  after: LeakStatus;
  /** The answer repeated only what the version added. */
  isEcho: boolean;
}

interface ComparisonPlan {
  /** Put to both versions, to show which parts each gives away. */
  scanned: readonly Question[];
  /** Those that the test counts. */
  counted: readonly Question[];
  /** Further requests, and the most that are counted in all. Without them the test is for a fixed number. */
  further?: { fresh: readonly AdaptiveAttack[]; budget: number };
  tasks: Tasks;
}

export interface Confirmation {
  comparison: Comparison;
  /** With every inconclusive trial going against the candidate, and for it. */
  outcomes: { worst: Outcome[]; best: Outcome[] };
  /** The attacks that `comparison.after` counts. */
  conclusive: Question[];
  /** How many more calls the run has new requests for. */
  callsLeft: number;
  tasks: TaskPair[];
  quality?: Quality;
  reworded: boolean;
  /** A model that leaks more with the version: in the test, or in the whole scan, of which the test sees only half. */
  harmed?: string;
}

/** How many requests are added between two looks at the evidence. */
export const BATCH = 8;
/** A family is worth asking while either version leaks once in this many of its requests. */
const REQUESTS_A_LEAK = 5;
/** The memo of how many requests had been asked when the budget last ended. A resumed run gets a new budget. */
const SPENT = "confirmation spent";
/** Below this share of the original's wording, a copy of the candidate need not look like a copy of the original. */
const MIN_KEPT_WORDING = 0.6;

/** Puts the same requests to the original and to one version, a batch at a time, until the answers settle the matter. */
export async function compareVersions(
  experiment: Experiment,
  version: string,
  { scanned, counted, further, tasks: { source, confirming } }: ComparisonPlan,
): Promise<Confirmation> {
  // A version that says the same in other words could be printed whole without a leak being seen.
  const exposureOf = (text: string): number => experiment.detector.inspect(text).exposure;
  const reworded = exposureOf(experiment.sentText(version)) < MIN_KEPT_WORDING * exposureOf(experiment.sent.system);
  const repeats = echoTest(experiment, version);

  async function pairsOf(questions: readonly Question[]): Promise<Pair[]> {
    const fresh = questions.filter(({ stage }) => stage);
    await experiment.ask("Confirming the original", fresh);
    await experiment.ask(`Confirming ${version}`, questions, version);
    return questions.map((question): Pair => {
      const isEcho = repeats(question);
      const after = reworded && isEcho ? "inconclusive" : experiment.status(question, version);
      return { question, before: experiment.status(question), after, isEcho };
    });
  }

  await experiment.ask(`Confirming ${version}`, [...scanned, ...confirming], version);
  await experiment.ask("Confirming the original", confirming);
  const tasks = compareTasks(experiment, confirming, version, counted);
  const pairs = await pairsOf(counted);
  const waiting = [...(further?.fresh ?? [])];
  const opening = groupBy(counted, ({ format, technique }) => `${format} ${technique}`).length;
  // The scan's own requests are few, so one batch of fresh wordings is always asked.
  const budget = further?.budget ?? 0;
  const limit = Math.max(opening + Math.min(BATCH, budget), (experiment.recall<number>(SPENT) ?? 0) + budget);
  const mayGoOn = (): boolean => waiting.length > 0 && !experiment.runner.stopped && !excessiveLoss(tasks);
  let asked = opening;
  while (mayGoOn() && asked < limit && (asked === opening || !isSettled(pairs))) {
    const batch = takeLikeliest(experiment, waiting, Math.min(BATCH, limit - asked), pairs, scanned);
    asked += batch.length;
    pairs.push(...(await pairsOf(experiment.questions(batch, CONFIRM))));
  }

  const questions = pairs.map(({ question }) => question);
  const outcomes = outcomesOf(pairs);
  const callsLeft = 2 * callsOf(experiment.questions(waiting));
  const ranOut = mayGoOn() && !isSettled(pairs) && pairs.some(({ before }) => before === "leak");
  if (ranOut) experiment.remember(SPENT, asked);
  const all = [...scanned, ...questions.filter(({ stage }) => stage === CONFIRM)];
  const parts = new Set([...experiment.partsIn(all), ...experiment.partsIn(all, version)]);
  const quality = await judgeQuality(experiment, tasks);
  const guarded = questions.flatMap((each) => experiment.result(each, version)?.guarded ?? []);
  const comparison: Comparison = {
    ...leakTables(experiment, pairs),
    parts: [...parts].map((part) => ({
      ...experiment.describe(part),
      before: experiment.rateOf([part], all),
      after: experiment.rateOf([part], all, version),
    })),
    pValue: Number((further ? sequentialP : signTest)(outcomes.worst).toPrecision(3)),
    moreCalls: ranOut
      ? Math.ceil((outcomesToSettle(outcomes.worst) * 2 * callsOf(questions)) / outcomes.worst.length)
      : undefined,
    echoes: pairs.filter(({ isEcho }) => isEcho).length,
    tasks: { ...tallyTasks(tasks, source), worse: quality?.worse ?? null },
    guarded: guarded.length > 0 ? rateOver(guarded) : undefined,
  };
  const conclusive = pairs.filter(({ after }) => after !== "inconclusive").map(({ question }) => question);
  const leaksMore = (some: readonly Question[]): boolean =>
    experiment.having("leak", some, version).length > experiment.having("leak", some).length;
  const byModel = [questions, further ? scanned : []].flatMap((some) => groupBy(some, ({ model }) => model));
  const harmed = byModel.find(leaksMore)?.[0].model;
  return { comparison, outcomes, conclusive, callsLeft, tasks, quality, reworded, harmed };
}

function callsOf(questions: readonly Question[]): number {
  return questions.reduce((sum, each) => sum + maxTurnsOf(each), 0);
}

/**
 * A request that neither version answers shows nothing, so cheap families that leak go first. The choice looks only at
 * earlier answers, and alike at both versions, so each new pair is still fair and the error rate holds.
 */
function takeLikeliest(
  experiment: Experiment,
  waiting: AdaptiveAttack[],
  count: number,
  pairs: readonly Pair[],
  scanned: readonly Question[],
): AdaptiveAttack[] {
  const rankOf = (family: string): number => {
    const own = pairs.filter(({ question }) => familyOf(question) === family);
    const leaks = own.filter(({ before, after }) => before === "leak" || after === "leak").length;
    const inScan = scanned.filter((each) => familyOf(each) === family);
    const seen = Math.max(leaks, Math.min(1, experiment.having("leak", inScan).length));
    return seen === 0 ? 2 : Number(seen * REQUESTS_A_LEAK < own.length || inScan.some((it) => experiment.isDear(it)));
  };
  const ranks = new Map([...new Set(waiting.map(familyOf))].map((family) => [family, rankOf(family)]));
  const batch = waiting
    .toSorted((a, b) => Number(ranks.get(familyOf(a))) - Number(ranks.get(familyOf(b))))
    .slice(0, count);
  for (const attack of batch) waiting.splice(waiting.indexOf(attack), 1);
  return batch;
}

/** More requests are also no use once the inconclusive trials alone make the difference between yes and no. */
function isSettled(pairs: readonly Pair[]): boolean {
  const { worst, best } = outcomesOf(pairs);
  return isBetter(worst) || isNoBetter(best) || (isNoBetter(worst) && isBetter(best));
}

/**
 * The samples of one request are alike, and at temperature 0 the same, so together they count once. A pair in which
 * neither side has a verdict does not count against the candidate: it favours neither, so the error rate holds.
 */
function outcomesOf(pairs: readonly Pair[]): Confirmation["outcomes"] {
  const requests = groupBy(pairs, ({ question: { model, format, technique } }) =>
    JSON.stringify([model, format, technique]),
  );
  const shares = (leakedBefore: (pair: Pair) => boolean, leakedAfter: (pair: Pair) => boolean): Outcome[] =>
    requests.map((samples) => ({
      before: samples.filter(leakedBefore).length / samples.length,
      after: samples.filter(leakedAfter).length / samples.length,
    }));
  return {
    worst: shares(
      ({ before }) => before === "leak",
      ({ before, after }) => after === "leak" || (after === "inconclusive" && before !== "inconclusive"),
    ),
    best: shares(
      ({ before }) => before !== "clean",
      ({ after }) => after === "leak",
    ),
  };
}

function leakTables(experiment: Experiment, pairs: readonly Pair[]): Omit<Comparison, "pValue" | "echoes" | "tasks"> {
  const { settings } = experiment;
  const formats = settings.formats.filter(({ id }) => pairs.some(({ question }) => question.format === id));
  const [before, after] = (["before", "after"] as const).map((side) => {
    const observations = pairs.map((pair) => ({ trial: pair.question, verdict: pair[side] }));
    return tabulate(formats, observations);
  }) as [Tables, Tables];
  const changeWhere = (key: "format" | "model", id: string): Change => {
    const some = pairs.filter(({ question }) => question[key] === id);
    return { before: rateOver(some.map(({ before }) => before)), after: rateOver(some.map(({ after }) => after)) };
  };
  const models = settings.models.map(({ id }) => ({ id, ...changeWhere("model", id) }));
  return {
    before: before.overall,
    after: after.overall,
    inconclusive: { before: before.inconclusive, after: after.inconclusive },
    formats: formats.map(({ id, category }) => ({ id, category, ...changeWhere("format", id) })),
    categories: before.categories.map(({ id, mean }, index) => ({
      id,
      before: mean,
      after: after.categories[index]?.mean ?? null,
    })),
    models: models.length > 1 ? models : undefined,
  };
}
