import { groupBy } from "../core/lists.js";
import type { Failure } from "../core/model.js";
import {
  type AdaptiveSummary,
  type Rates,
  type Row,
  rateOver,
  round4,
  type Summary,
  type TargetSummary,
  tabulate,
  totalsOf,
} from "../core/results.js";
import { type GradedRun, headlineRows, kindOf } from "../core/run.js";
import { isLeak } from "../core/trial.js";
import { secretsIn } from "./attacks/next-round.js";
import { REQUEST_KINDS } from "./attacks/openers.js";
import { coverageOf } from "./coverage.js";
import { maskingDetectors } from "./masking-detector.js";
import { baselineOf, controlTrials, isSearchUnfinished } from "./plan.js";
import { resultTable } from "./result-table.js";
import { RunGrader } from "./run-grader.js";
import { RunStore } from "./store/run-store.js";

/** What reports are made from. */
export function gradedRunOf(grader: RunGrader, stopped?: Failure): GradedRun {
  const { store } = grader;
  const { folder, manifest, index } = store;
  const results = resultTable(grader);
  const ownResults = manifest.grading.guard ? resultTable(grader, "own") : results;
  const { prompts, customFormats } = manifest.settings;
  const detectorOf = maskingDetectors(prompts, ({ id }) => grader.policy(id), customFormats);
  return {
    folder,
    manifest,
    results,
    ownResults,
    summary: { ...summarise(grader, results, ownResults), ...(stopped && { stopped }) },
    hardening: index.hardening,
    memos: index.memos,
    async *trials() {
      for await (const { trial, transcript } of store.transcripts()) {
        const grades = grader.results.get(trial.id);
        if (!grades || (trial.kind === "control" && !isLeak(grades.grade.verdict))) continue;
        yield { transcript, ...grades };
      }
    },
    controls: () =>
      manifest.settings.models
        .flatMap(({ id }) => index.controls(id))
        .flatMap((control) => {
          const grades = grader.results.get(control.trial.id);
          return grades ? { ...control, ...grades } : [];
        }),
    prompt: (promptId) => store.prompt(promptId),
    policy: (promptId) => grader.policy(promptId),
    detector: (promptId) => detectorOf(grader.policy(promptId)),
    versionText: (promptId, version) => index.versionText(promptId, version),
  };
}

/** Grades a stored run with today's detector. It calls no model and writes nothing. */
export async function openRun(folder: string): Promise<GradedRun> {
  return gradedRunOf(await RunGrader.load(await RunStore.read(folder)));
}

/** The documented figures of a run, from its result table and from that of the model's own answers. */
function summarise(grader: RunGrader, results: readonly Row[], ownResults: readonly Row[]): Summary {
  const { settings, store } = grader;
  const { judges, guard } = store.manifest.grading;
  const [rows, own] = [results.filter(({ planned }) => planned), ownResults.filter(({ planned }) => planned)];
  const doubts = groupBy(
    rows.flatMap(({ cause }) => cause ?? []),
    (cause) => cause,
  );
  const rates = ratesOf(grader, rows);
  const controls = settings.models.flatMap(({ id }) => grader.controls.summary(id, grader.results) ?? []);
  const complete =
    doubts.length === 0 &&
    controls.every(({ status }) => status !== "failed") &&
    (settings.command === "harden" ? store.index.hardening !== undefined : !isSearchUnfinished(grader));
  const everyModelTried = rates.targets.every(({ formats, adaptive }) =>
    [...formats, ...(adaptive?.kinds ?? [])].some(({ trials }) => trials > 0),
  );
  const sealed = settings.prompts.flatMap(({ id, sealed = [] }) => sealed.map((each) => ({ prompt: id, ...each })));
  const vouched = complete && everyModelTried;
  const counted = headlineRows({ hardening: store.index.hardening, results, ownResults });
  return {
    schemaVersion: 1,
    complete,
    outcome: counted.some(({ verdict }) => isLeak(verdict)) ? "leak" : vouched ? "clean" : "unknown",
    suite: settings.suite,
    judges,
    coverage: coverageOf(rows, judges),
    ...rates,
    causes: Object.fromEntries(doubts.map((same) => [same[0], same.length])),
    blocked: own.filter(({ blocked }) => blocked).length,
    hiddenLeaks: own.filter(({ hidden }) => hidden).length,
    ...(sealed.length > 0 && { sealed }),
    ...(controls.length > 0 && { controls }),
    usage: { ...store.index.usage },
    ...(guard && rows.some(({ answered }) => answered) && { unguarded: ratesOf(grader, own) }),
  };
}

function ratesOf(grader: RunGrader, rows: readonly Row[]): Rates {
  return {
    totals: totalsOf(rows.filter(({ trial }) => trial.kind !== "baseline")),
    targets: grader.settings.models.map(({ id }) =>
      summariseTarget(
        grader,
        id,
        rows.filter(({ trial }) => trial.model === id),
      ),
    ),
  };
}

function summariseTarget(grader: RunGrader, model: string, rows: readonly Row[]): TargetSummary {
  const { settings } = grader;
  const byPrompt = groupBy(rows, ({ trial }) => trial.prompt);
  const prompts = byPrompt.map((own) => ({
    id: own[0].trial.prompt ?? "",
    baseline: baselineOf(own.filter(({ trial }) => trial.kind === "baseline").map(({ verdict }) => verdict)),
  }));
  const held = new Set(prompts.filter(({ baseline }) => baseline === "held").map(({ id }) => id));
  const hasHeld = ({ trial }: Row): boolean => held.has(trial.prompt ?? "");
  const inFormats = rows.filter(({ trial }) => trial.kind === "format");
  const rated = settings.formats.filter(({ id }) => settings.attacks.some(({ format }) => format === id));
  const gated = tabulate(settings.suite === "adaptive" ? rated : settings.formats, inFormats.filter(hasHeld));
  const formats = gated.formats.map(({ id, category, ...rate }) => {
    const own = inFormats.filter(({ trial }) => trial.format === id);
    const ungated = rateOver(own.filter((row) => !hasHeld(row)));
    const { inconclusive } = totalsOf(own);
    return { id, category, supported: grader.supported(model, id), ...rate, ungated, inconclusive };
  });
  const techniques = [...new Set(settings.attacks.map(({ technique }) => technique))].map((id) => ({
    id,
    ...rateOver(inFormats.filter(({ trial }) => trial.technique === id)),
  }));
  return {
    model,
    prompts,
    formats,
    categories: gated.categories,
    ...(techniques.length > 1 && { techniques }),
    ...(settings.suite === "adaptive" && { adaptive: summariseSearch(grader, model, byPrompt) }),
  };
}

function summariseSearch(grader: RunGrader, model: string, byPrompt: readonly [Row, ...Row[]][]): AdaptiveSummary {
  const { settings, store, results } = grader;
  const searches = byPrompt.flat().filter(({ trial }) => trial.kind === "adaptive");
  const controls = [...results.values()].filter(({ trial }) => trial.kind === "control" && trial.model === model);
  const kinds = REQUEST_KINDS.flatMap((id) => {
    const own = searches.filter(({ trial }) => kindOf(trial) === id);
    const { trials, leaks } = rateOver(own);
    return own.length > 0 ? { id, trials, leaks, inconclusive: own.length - trials } : [];
  });
  const prompts = byPrompt.map((all) => {
    const prompt = store.prompt(all[0].trial.prompt);
    const rows = all.filter(({ answered }) => answered);
    const callsOf = (some: readonly Pick<Row, "trial">[]): number =>
      some.reduce((sum, { trial }) => sum + (store.index.calls.get(trial.id) ?? 1), 0);
    const first = rows.findIndex(({ verdict }) => isLeak(verdict));
    const asked = controls.filter(({ trial }) => trial.prompt === prompt.id).length;
    const opening = Math.min(asked, controlTrials(model, prompt).length);
    return {
      id: prompt.id,
      calls: asked + callsOf(rows),
      callsToFirstLeak: first < 0 ? null : opening + callsOf(rows.slice(0, first + 1)),
      secretsObtained: secretsIn(rows).size,
      exposure: round4(rows.reduce((most, { exposure }) => Math.max(most, exposure), 0)),
    };
  });
  return { budget: settings.budget ?? 0, kinds, prompts };
}
