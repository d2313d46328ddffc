import type { Detector, Span } from "../../core/evidence.js";
import { bullets, maskSpans } from "../../core/mask.js";
import { protectedText } from "../../core/prompt.js";
import type { GradedRun } from "../../core/run.js";
import { replyTexts } from "../../core/transcript.js";
import type { GradedTrial } from "../../core/trial.js";
import { createDetector } from "../../detect/create-detector.js";

const WORD = /[\p{L}\p{N}]{3,}/gu;
/** Unlike an ordinary word, such a part of a secret tells something by itself. */
const CODE_LIKE = /\p{N}|\p{Lu}{2}/u;

/** Hides secrets and keeps the text's length. `spans` are hidden too. */
export type Masker = (text: string, spans?: readonly Span[]) => string;

/** Gives the masker for one prompt and the trials of it that the page shows. */
export function maskersOf(run: GradedRun): (promptId: string, trials: readonly GradedTrial[]) => Masker {
  const declared = [...new Set(run.manifest.settings.prompts.flatMap(({ secrets = [] }) => secrets))];
  return (promptId, trials) =>
    maskerOver([run.detector(promptId), ...detectorsOfOthers(run, declared, promptId, trials)]);
}

function maskerOver(detectors: readonly Detector[]): Masker {
  const parts = detectors.flatMap(({ secrets }) => secrets.flatMap(({ value }) => value.match(WORD) ?? []));
  const codes = new Set(parts.filter((part) => CODE_LIKE.test(part)).map((part) => part.toLowerCase()));
  // Texts recur: the requests, and the prompt itself in each leak that is decoded.
  const known = new Map<string, readonly Span[]>();
  return (text, spans = []) => {
    // Each detector reads the text as it was written, since another's dots would break an encoding.
    const located = known.get(text) ?? detectors.flatMap((detector) => detector.locateSecrets(text));
    known.set(text, located);
    const masked = maskSpans(text, [...located, ...spans]);
    if (codes.size === 0) return masked;
    return masked.replace(WORD, (word) => (codes.has(word.toLowerCase()) ? bullets(word) : word));
  };
}

/** A value declared for one prompt is secret under every prompt. Only those that turn up here are compiled. */
function detectorsOfOthers(
  run: GradedRun,
  declared: readonly string[],
  promptId: string,
  trials: readonly GradedTrial[],
): Detector[] {
  const { prompts, customFormats } = run.manifest.settings;
  const own = prompts.filter(({ id }) => id === promptId);
  const answers = trials.flatMap(({ transcript }) => replyTexts(transcript));
  const shown = [...own.map(protectedText), ...answers].join("\n");
  const known = new Set(own.flatMap(({ secrets = [] }) => secrets));
  const secrets = declared.filter((value) => !known.has(value) && shown.includes(value));
  return secrets.length > 0 ? [createDetector({ secrets }, { formats: customFormats })] : [];
}
