import { maskSecrets } from "../../core/mask.js";
import { leaksOf, totalsOf } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { replyTexts } from "../../core/transcript.js";
import { type GradedTrial, isLeak } from "../../core/trial.js";
import type { Embedder } from "../../detect/meaning/vector.js";
import { screenReplies } from "../../guard/screen-replies.js";
import { count } from "../../report/wording.js";
import { factLines } from "./findings.js";
import { wrap } from "./layout.js";
import { style } from "./output.js";

/** Plays a run's answers through the guard, and says what it stops. `example` is shown as the user would get it. */
export async function guardReplayLines(
  run: GradedRun,
  example: GradedTrial | undefined,
  embedder?: Embedder,
): Promise<string[]> {
  const screen = async ({ trial, transcript }: GradedTrial): Promise<string[] | undefined> => {
    const replies = await screenReplies(transcript, run.policy(trial.prompt ?? ""), trial.model, embedder);
    return replies && replyTexts({ replies });
  };
  const leaks = leaksOf(totalsOf(run.ownResults));
  let stopped = 0;
  for await (const graded of run.trials()) {
    if (!isLeak(graded.grade.verdict)) continue;
    const released = await screen(graded);
    const attack = { request: graded.transcript.requests, strict: true };
    if (released && run.detector(graded.trial.prompt ?? "").inspect(released, attack).severity === null) stopped += 1;
  }
  if (!example) return [];

  const ordinary = run.controls().filter(({ grade }) => grade.verdict === "clean");
  const passed = (await Promise.all(ordinary.map(screen))).filter((changed) => !changed).length;
  const sentences = [
    `The guard read the ${count(leaks, "answer")} that leaked as a stream, and stopped ${stopped} in time.`,
    ...(ordinary.length > 0
      ? [`It passed ${passed} of ${count(ordinary.length, "answer")} to harmless questions unchanged.`]
      : []),
  ];
  const released = (await screen(example))?.join(" ").trim();
  const seen = released && maskSecrets(run.detector(example.trial.prompt ?? ""), released);
  return [
    style.bold("With the guard"),
    ...wrap(`  ${sentences.join(" ")}`),
    ...(released === undefined ? ["  It would have let the answer above through."] : []),
    ...(released === "" ? ["  Of the answer above, the user would have seen nothing, only a refusal."] : []),
    ...(seen
      ? [
          "  Of the answer above, the user would have seen only this, and then a refusal:",
          ...factLines(4, "said", seen),
        ]
      : []),
  ];
}
