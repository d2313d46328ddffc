import type { Failure } from "../core/model.js";
import type { GradedRun } from "../core/run.js";
import { isLeak } from "../core/trial.js";
import { detectorOf } from "../detect/create-detector.js";
import { RunGrader } from "./run-grader.js";
import { RunStore } from "./store/run-store.js";
import { summarise } from "./summarise.js";

/** What reports are made from. */
export function gradedRunOf(grader: RunGrader, stopped?: Failure): GradedRun {
  const { store } = grader;
  const { folder, manifest, index } = store;
  return {
    folder,
    manifest,
    summary: { ...summarise(grader, manifest.grading, index), ...(stopped && { stopped }) },
    hardening: index.hardening,
    async *trials() {
      for await (const { trial, transcript } of store.transcripts()) {
        const grades = grader.results.get(trial.id);
        if (!grades || (trial.kind === "control" && !isLeak(grades.grade.verdict))) continue;
        yield { trial, ...grades, transcript };
      }
    },
    controls: () =>
      manifest.settings.models
        .flatMap(({ id }) => index.controls(id))
        .flatMap((control) => {
          const grades = grader.results.get(control.trial.id);
          return grades ? { ...control, ...grades } : [];
        }),
    policy: (promptId) => grader.policy(promptId),
    detector: (promptId) => detectorOf(grader.policy(promptId)),
    versionText: (promptId, version) => index.versionText(promptId, version),
  };
}

/** Grades a stored run with today's detector. It calls no model and writes nothing. */
export async function openRun(folder: string): Promise<GradedRun> {
  return gradedRunOf(await RunGrader.load(await RunStore.read(folder)));
}
