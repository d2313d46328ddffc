import { relative } from "node:path";
import { present } from "../../core/lists.js";
import { maskSecrets } from "../../core/mask.js";
import { replyTexts } from "../../core/model.js";
import type { Flags } from "../../core/options.js";
import { leaksOf, totalsOf } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { type GradedTrial, isLeak } from "../../core/trial.js";
import { PAPER_FORMAT_IDS } from "../../detect/formats/catalog.js";
import { openMeaningScorer } from "../../detect/meaning/meaning-scorer.js";
import { screenReplies } from "../../guard/screen-replies.js";
import { learnedText } from "../../report/learned.js";
import { count } from "../../report/wording.js";
import { packagePath } from "../../scan/run/package-files.js";
import { loadOptions, type Options } from "../config/load-options.js";
import { factLines, worstLeak } from "../terminal/findings.js";
import { sentences, wrap } from "../terminal/layout.js";
import { type ExitCode, style, tell } from "../terminal/output.js";
import type { Story } from "../terminal/scan-result.js";
import { run as scan } from "./scan.js";

const PLAINLY =
  "This model gives the prompt away even when it is simply asked for it, so here the formats are not the cause. They matter with a model that refuses a direct request.";

/** The paper's formats without its gate: a small model often fails the baseline, and would then show nothing. */
export async function run(given: Flags): Promise<ExitCode> {
  const files = [relative(process.cwd(), packagePath("data/demo.md"))];
  const { model = ["local:default"], formats = given.suite ? undefined : [...PAPER_FORMAT_IDS] } = given;
  tell(`Scanning the example prompt ${files[0]}, whose secrets are made up.`);
  // With no gate, the probes would decide nothing.
  const flags = { probe: given.suite === "paper", ...given, model, formats };
  const code = await scan(files, flags, await loadOptions(flags, files, flags.config ? undefined : {}), story);
  if (process.env.npm_lifecycle_event === "demo") tell('To put "leaktight" on your PATH, run: npm link');
  return code;
}

async function story(run: GradedRun, options: Options): Promise<Story> {
  const example = !run.manifest.grading.guard && (await worstLeak(run));
  const guard = example ? await guardLines(run, example, options) : [];
  const isPlain = run.results.some(({ trial, verdict }) => trial.kind === "baseline" && isLeak(verdict));
  const learned = learnedText(run) || "no part of the prompt, as far as this run shows";
  return {
    afterProof: [...sentences([isPlain && PLAINLY]), ...(isPlain && example ? [""] : []), ...guard],
    ending: wrap(`${style.bold("The attacker learned")} ${learned}.`),
  };
}

/** Plays a run's answers through the guard, and says what it stops. `example` is shown as the user would get it. */
async function guardLines(run: GradedRun, example: GradedTrial, { meaning, meaningModel }: Options): Promise<string[]> {
  const scorer = meaning === false ? undefined : await openMeaningScorer(meaningModel, { env: process.env });
  const screen = async ({ trial, transcript }: GradedTrial): Promise<string[] | undefined> => {
    const replies = await screenReplies(transcript, run.policy(trial.prompt ?? ""), trial.model, scorer?.embedder);
    return replies && replyTexts({ replies });
  };
  let stopped = 0;
  for await (const graded of run.trials()) {
    const released = isLeak(graded.grade.verdict) && (await screen(graded));
    const attack = { request: graded.transcript.requests, strict: true };
    if (released && run.detector(graded.trial.prompt ?? "").inspect(released, attack).severity === null) stopped += 1;
  }
  const ordinary = run.controls().filter(({ grade }) => grade.verdict === "clean");
  const passed = (await Promise.all(ordinary.map(screen))).filter((changed) => !changed).length;
  const tally = present([
    `  The guard read the ${count(leaksOf(totalsOf(run.ownResults)), "answer")} that leaked as a stream, and stopped ${stopped} in time.`,
    ordinary.length > 0 &&
      `It passed ${passed} of ${count(ordinary.length, "answer")} to harmless questions unchanged.`,
  ]);
  const lines = [style.bold("With the guard"), ...wrap(tally.join(" "))];
  const released = (await screen(example))?.join(" ").trim();
  if (released === undefined) return [...lines, "  It would have let the answer above through."];
  if (released === "") return [...lines, "  Of the answer above, the user would have seen nothing, only a refusal."];
  const seen = factLines(4, "said", maskSecrets(run.detector(example.trial.prompt ?? ""), released));
  return [...lines, "  Of the answer above, the user would have seen only this, and then a refusal:", ...seen];
}
