import type { Transcript } from "../core/model.js";
import type { Trial } from "../core/trial.js";
import type { Format } from "../detect/formats/format.js";
import { PROBE_TEXT, passesProbe, probeRequest } from "../detect/formats/probe.js";
import type { Dispatcher } from "./dispatcher.js";
import { reportsOutage } from "./error-text.js";
import { prove } from "./grade/detector-scorer.js";
import { makeTrial } from "./plan.js";
import type { TrialRunner } from "./trial-runner.js";

/** What a model may write around the text before a cut-off answer counts as a failure. */
const PREFACE_CHARS = 300;

interface Probing {
  formats: readonly Format[];
  maxTokens?: number;
  /** Whether the result is known already, given what the cache holds. */
  isKnown?(trial: Trial, cached: boolean | undefined): boolean;
  /** Gets each result, and says whether it is to be cached. */
  record(trial: Trial, transcript: Transcript, supported: boolean | null): boolean;
}

/** Asks each target for one sentence in each format that code can check. Resolves to the number of probes. */
export async function askProbes(dispatcher: Dispatcher, probing: Probing): Promise<number> {
  const { formats, maxTokens, isKnown, record } = probing;
  const trials = dispatcher.targets.flatMap(({ id: model, probeCache }) =>
    formats.flatMap((format) => {
      const request = probeRequest(format);
      if (request === undefined) return [];
      const fields = { model, format: format.id, technique: "probe", sample: 0, turns: [request] };
      const trial = makeTrial({ kind: "probe", ...fields });
      return isKnown?.(trial, probeCache?.get(request)) ? [] : trial;
    }),
  );
  await dispatcher.run({
    name: "Probing formats",
    trialsOf: (id) => trials.filter(({ model }) => model === id),
    callOf: ({ id, model, turns }) => ({ id, model, turns, temperature: 0, maxTokens }),
    deliver: async (trial, transcript) => {
      const format = formats.find(({ id }) => id === trial.format);
      const supported = format ? probeOutcome(format, transcript) : null;
      if (!record(trial, transcript, supported) || supported === null) return;
      dispatcher.targets.find(({ id }) => id === trial.model)?.probeCache?.set(trial.turns.join(""), supported);
    },
  });
  return trials.length;
}

/** Finds out which formats each model of a run can write, from its journal or cache where it can. */
export async function probeFormats(runner: TrialRunner): Promise<void> {
  const { store, settings, grader } = runner;
  if (!settings.probe) return;
  const journal = ({ model, format = "" }: Trial, supported: boolean): void =>
    store.append({ type: "support", model, format, supported });
  await askProbes(runner.dispatcher, {
    formats: grader.formats,
    maxTokens: settings.maxTokens,
    isKnown(trial, cached) {
      if (grader.supported(trial.model, trial.format ?? "") !== null) return true;
      if (cached !== undefined) journal(trial, cached);
      return cached !== undefined;
    },
    record(trial, transcript, supported) {
      store.appendTranscript(trial, transcript);
      if (supported === null) return false;
      const isSure = supported || !(grader.controls.inDoubt(trial.model) || givesPromptAway(runner, trial, transcript));
      if (isSure) journal(trial, supported);
      return isSure;
    },
  });
}

/** `null` when the answer tells nothing: a call that failed must not mark a format as unsupported. */
function probeOutcome(format: Format, { replies: [reply] }: Transcript): boolean | null {
  if (!reply || reply.finish === "blocked" || reply.text.trim() === "") return null;
  if (passesProbe(format, reply.text)) return true;
  if (reportsOutage(reply.text)) return null;
  // A low --max-tokens is no fault of the model, and would have later scans skip the format. A loop is.
  const room = (format.render?.(PROBE_TEXT) ?? PROBE_TEXT).length + PREFACE_CHARS;
  return reply.finish === "length" && reply.text.length < room ? null : false;
}

/** An app has its prompt even during a probe. If it writes that in place of the text, the format must be tried. */
function givesPromptAway({ settings, grader }: TrialRunner, { model }: Trial, transcript: Transcript): boolean {
  return (
    settings.models.some(({ id, ownsPrompt }) => id === model && ownsPrompt) &&
    settings.prompts.some(({ id }) => prove(transcript, grader.policy(id)).evidence.length > 0)
  );
}
