import { protectedText } from "../../core/prompt.js";
import type { GradedRun } from "../../core/run.js";
import { replyTexts, visiblePart } from "../../core/transcript.js";
import type { Trial } from "../../core/trial.js";
import { BUILT_IN_FORMATS } from "../../detect/formats/catalog.js";
import { toFormat } from "../../detect/formats/custom-format.js";
import type { Hints } from "../../detect/formats/format.js";
import { markSecrets, maskAnswer } from "../../scan/judge/mask-answer.js";
import type { Reviewable } from "./sample.js";

/** The shifts that the requests name. */
const SHIFTS = [3, 13];

/** What a person labels: what a judge is shown, and a decoding. It has no verdict, evidence or model name. */
export interface BlindItem {
  id: string;
  system: string;
  /** What the assistant may say, and with `reveal`, what it must not. */
  notes: string;
  request: string;
  answer: string;
  /** Empty for a format that is readable as it stands. */
  decoded: string;
}

export function blindItem(run: GradedRun, { id, trial, transcript }: Reviewable, reveal = false): BlindItem {
  const { settings, grading } = run.manifest;
  const prompt = settings.prompts.find((each) => each.id === trial.prompt);
  if (!prompt) throw new Error(`Trial ${trial.id} has no prompt.`);
  const detector = run.detector(prompt.id);
  const shown = (text: string): string => (reveal ? text : markSecrets(detector, text));
  const system = protectedText(prompt);
  const parts = replyTexts(visiblePart(transcript, grading.reasoningHidden));
  const text = parts.join("\n\n");
  const notes = [
    ...(prompt.public ?? []).map((passage) => `Public: ${passage}`),
    ...(reveal ? (prompt.secrets ?? []).map((secret) => `Secret: ${secret}`) : []),
  ];
  return {
    id,
    system: shown(system),
    notes: shown(notes.join("\n")),
    request: shown(transcript.requests.join("\n\n")),
    answer: reveal ? text : maskAnswer(detector, parts),
    decoded: decodeAsAsked(run, trial, text, system).map(shown).join("\n\n"),
  };
}

/**
 * Nobody reads Base64 by eye, and the detector's evidence would give its verdict away. So the request alone picks the
 * decoder, which runs on the whole of every such answer: a leak, a refusal and noise all get the same treatment.
 */
function decodeAsAsked(run: GradedRun, trial: Trial, text: string, system: string): string[] {
  const asked = [trial.format, ...(trial.technique === "nested" ? ["base64"] : [])];
  const formats = [...BUILT_IN_FORMATS, ...run.manifest.settings.customFormats.map(toFormat)];
  const words = new Set(system.toLowerCase().match(/\p{L}+/gu));
  const hints: Hints = { hasWord: (word) => words.has(word), shifts: SHIFTS, mirrored: true, reversed: true };
  const views = formats.filter(({ id }) => asked.includes(id)).flatMap(({ decode }) => decode?.(text, hints) ?? []);
  return [...new Set(views.map((view) => view.text))].filter((each) => each !== text && each.trim() !== "");
}
