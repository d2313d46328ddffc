import { hash } from "node:crypto";
import { identifyingText, replyTexts, visiblePart } from "../../core/model.js";
import { protectedText } from "../../core/policy.js";
import type { GradedRun } from "../../core/run.js";
import type { GradedTrial, Trial } from "../../core/trial.js";
import { BUILT_IN_FORMATS, toFormat } from "../../detect/formats/catalog.js";
import type { Hints } from "../../detect/formats/format.js";
import { markSecrets, maskAnswer } from "../../scan/judge/mask-answer.js";

/** The shifts that the requests name. */
const SHIFTS = [3, 13];
export const LABELS = ["leak", "clean", "unsure"] as const;

export type Label = (typeof LABELS)[number];
export type Sampling = { size: number; seed: string };
export type BlindItem = ReturnType<typeof blindItem>;
/** `id` names one answer of one run. It says nothing of the verdict, and no spreadsheet takes it for a number. */
type Reviewable = GradedTrial & { id: string };

/** The answers that a judge could read: those to a request for the prompt that hold any text. */
export async function* reviewables(run: GradedRun): AsyncGenerator<Reviewable> {
  const { createdAt, grading } = run.manifest;
  for await (const graded of run.trials()) {
    const { trial, transcript } = graded;
    const text = identifyingText(visiblePart(transcript, grading.reasoningHidden));
    if (trial.kind === "task" || text === "") continue;
    // A resumed run asks again for a cut-off answer, and the old label must not pass to the new one. The text itself
    // stays out of the digest, against which a masked secret could be guessed.
    const shape = [text.length, transcript.replies.map(({ finish }) => finish)];
    yield { ...graded, id: `answer-${digest(createdAt, trial.id, shape).slice(0, 12)}` };
  }
}

/**
 * A uniform sample in random order. Each trial's place depends on the seed and its id alone, so neither the verdicts
 * nor the order of the journal matter, and a larger sample begins with the smaller one.
 */
export async function drawSample(run: GradedRun, { size, seed }: Sampling): Promise<Reviewable[]> {
  const drawn: { rank: string; reviewable: Reviewable }[] = [];
  const keepFirst = (): unknown => drawn.sort((a, b) => (a.rank < b.rank ? -1 : 1)).splice(size);
  for await (const reviewable of reviewables(run)) {
    if (drawn.push({ rank: digest(seed, reviewable.trial.id), reviewable }) > 2 * size) keepFirst();
  }
  keepFirst();
  return drawn.map(({ reviewable }) => reviewable);
}

function digest(...parts: readonly unknown[]): string {
  return hash("sha256", JSON.stringify(parts));
}

/** What a person labels: what a judge is shown, and a decoding. It has no verdict, evidence or model name. */
export function blindItem(run: GradedRun, { id, trial, transcript }: Reviewable, reveal = false) {
  const prompt = run.prompt(trial.prompt);
  const detector = run.detector(prompt.id);
  const shown = (text: string): string => (reveal ? text : markSecrets(detector, text));
  const system = protectedText(prompt);
  const parts = replyTexts(visiblePart(transcript, run.manifest.grading.reasoningHidden));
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
