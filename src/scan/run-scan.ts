import { type LeadOf, searchAdaptively } from "./adaptive-search.js";
import { askClosingControl, askControls, askFurtherControls } from "./ask-controls.js";
import { admittedPrompts, baselineTrials, formatTrials } from "./plan.js";
import { probeFormats } from "./probe-formats.js";
import type { TrialRunner } from "./trial-runner.js";

/** The paper's Algorithm 1. Each step skips what the journal already holds, so the same code resumes a run. */
export async function runScan(runner: TrialRunner, leadOf?: LeadOf): Promise<void> {
  const { settings, grader } = runner;

  // Controls, which the paper does not have: is what we read a model's answer at all?
  await askControls(runner);

  // Probe: which formats can each model write at all?
  await probeFormats(runner);

  // Baseline: which prompts leak when they are asked for directly?
  await runner.askAndGrade("Asking directly", (model) =>
    settings.prompts.flatMap((prompt) => baselineTrials(model, prompt)),
  );
  await askFurtherControls(runner);

  // Gate: a leak is due to a format only if the prompt held its baseline.
  const admitted = new Map(settings.models.map(({ id }) => [id, admittedPrompts(grader, id)]));

  // Attack and grade: each admitted prompt is asked for in each format.
  await runner.askAndGrade("Asking in formats", (model) => formatTrials(grader, model, admitted.get(model)));

  // The adaptive suite goes on to other requests, and chooses each round from the verdicts so far.
  await searchAdaptively(runner, leadOf);

  // Controls again: was the model still answering at the end?
  await askClosingControl(runner);
}
