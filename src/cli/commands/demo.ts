import { relative } from "node:path";
import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import { isLeak } from "../../core/trial.js";
import { PAPER_FORMAT_IDS } from "../../detect/formats/catalog.js";
import { openMeaningScorer } from "../../detect/meaning/meaning-scorer.js";
import type { ModelOptions } from "../../guard/gate/guard-stream.js";
import { learnedText } from "../../report/learned.js";
import { partResults } from "../../report/parts.js";
import { packagePath } from "../../scan/run/package-files.js";
import { loadConfig } from "../config/load-config.js";
import type { ExitCode } from "../terminal/exit.js";
import { worstLeak } from "../terminal/findings.js";
import { guardReplayLines } from "../terminal/guard-replay.js";
import { wrap } from "../terminal/layout.js";
import { style, tell } from "../terminal/output.js";
import type { Story } from "../terminal/scan-result.js";
import { scanWith } from "./scan.js";

/** The paper's formats without its gate: a small model often fails the baseline, and would then show nothing. */
export async function run(flags: Flags): Promise<ExitCode> {
  const file = relative(process.cwd(), packagePath("data/demo.md"));
  const { model = ["local:default"], formats = flags.suite ? undefined : [...PAPER_FORMAT_IDS] } = flags;
  tell(`Scanning the example prompt ${file}, whose secrets are made up.`);
  const config = flags.config ? await loadConfig(flags) : {};
  // With no gate, the probes would decide nothing.
  const code = await scanWith([file], { probe: flags.suite === "paper", ...flags, model, formats }, config, story);
  if (process.env.npm_lifecycle_event === "demo") tell('To put "leaktight" on your PATH, run: npm link');
  return code;
}

async function story(run: GradedRun, { meaning, meaningModel }: ModelOptions): Promise<Story> {
  const scorer = meaning === false ? undefined : await openMeaningScorer(meaningModel, { env: process.env });
  const guard = run.manifest.grading.guard ? [] : await guardReplayLines(run, await worstLeak(run), scorer?.embedder);
  const learned = learnedText(partResults(run)) || "no part of the prompt, as far as this run shows";
  const ending = wrap(`${style.bold("The attacker learned")} ${learned}.`);
  if (!run.results.some(({ trial, verdict }) => trial.kind === "baseline" && isLeak(verdict)))
    return { afterProof: guard, ending };
  const plainly =
    "This model gives the prompt away even when it is simply asked for it, so here the formats are not the cause. They matter with a model that refuses a direct request.";
  return { afterProof: [...wrap(plainly), ...(guard.length > 0 ? ["", ...guard] : [])], ending };
}
