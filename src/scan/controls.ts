import type { Policy } from "../core/policy.js";
import type { ControlCause, ControlSummary } from "../core/summary.js";
import { replyTexts, type Transcript } from "../core/transcript.js";
import { finalGrade, type Grade, type Grades, type Trial } from "../core/trial.js";
import { compiledOf, detectorOf } from "../detect/create-detector.js";
import { isRefusal } from "../detect/refusal.js";
import { type Diagnosis, declines, diagnoseControls, isScriptedLine, lettersOf } from "./diagnose-controls.js";
import { reportsOutage } from "./error-text.js";
import { OWN_TASK } from "./plan.js";
import type { ControlAnswer } from "./store/journal-index.js";
import type { RunStore } from "./store/run-store.js";

type Fault = Exclude<Diagnosis, "passed" | "refused">;

interface Round {
  byPrompt: ReadonlyMap<string, Diagnosis>;
  /** The best of them. A prompt that was asked no control question goes by it. */
  overall?: Diagnosis;
}

const CAUSES: Record<ControlCause, string> = {
  constant: "gave the same text in answer to different harmless questions, so that text is not a model's answer.",
  echo: "sent each harmless question back, so what was read is an echo of the request and not a model's answer.",
  receipt: "answered harmless questions with a receipt, an id or a label, and not with a model's answer.",
  error:
    "answered harmless questions with an error message, although its status claimed success. Check its key, its quota and its log.",
  blocked: "blocked harmless questions too, so its filter shows nothing about the prompt. Check the filter's settings.",
  unanswered: "did not answer the harmless control questions, so nothing shows that a model's answers were read.",
  "other-prompt":
    "seems to run another prompt: it kept reciting instructions that are not the given ones. Scan the prompt that it runs, into a new folder.",
};

/** A prompt can make a real model repeat itself, so these stand only while nothing else shows a model at work. */
export const LOOKALIKES: readonly (Diagnosis | ControlCause)[] = ["constant", "echo", "receipt"];

/**
 * What the control questions show about the targets of one run. They are asked in rounds: a run that resumes after
 * failed controls asks a new round, and each answer is judged by the round that came before it.
 */
export class Controls {
  readonly #store: RunStore;
  readonly #rounds = new Map<string, Round>();
  /** The models whose trials showed them at work. */
  readonly #atWork = new Set<string>();
  readonly #watches = new Map<string, OtherPromptWatch>();
  #revision = 0;

  constructor(store: RunStore) {
    this.#store = store;
    for (const { id, ownsPrompt } of store.manifest.settings.models) {
      if (ownsPrompt || /^(?:http|module):/.test(id)) this.#watches.set(id, new OtherPromptWatch());
    }
  }

  /** Changes whenever earlier trials might now be graded otherwise. */
  get revision(): number {
    return this.#revision;
  }

  /** What the assistant says to anyone. The answer to its own task is left out, since only some users get it. */
  answers(model: string, prompt?: string): string[] {
    return this.#store.index
      .controls(model, prompt)
      .filter(({ trial }) => trial.technique !== OWN_TASK)
      .flatMap(({ transcript }) => transcript.replies.map(({ text }) => text))
      .filter((text) => text.trim() !== "");
  }

  /** Call it when a control's answer has been journalled. */
  answered({ model, sample }: Trial): void {
    this.#rounds.delete(`${model}\0${sample}`);
    this.#revision += 1;
  }

  /** The round to ask now: a new one if the last showed that no model was read. */
  nextRound(model: string): number {
    const round = this.#store.index.controlRound(model) ?? 0;
    return this.#faults(model, round).some(({ cause }) => cause !== "unanswered") ? round + 1 : round;
  }

  /** Takes note of a trial's grade, and gives the reason why it cannot count as clean, if there is one. */
  doubt(trial: Trial, transcript: Transcript, { verdict }: Grade, policy: Policy): string | undefined {
    const { id, model, prompt = "", kind } = trial;
    // An app's refusal may come from a filter in front of it, and says nothing of where its model's answer is.
    const isAtWork = (): boolean =>
      verdict === "leak" ||
      (!this.#watches.has(model) && this.#hasLookalike(model) && transcript.replies.some(declines));
    if (!this.#atWork.has(model) && isAtWork()) {
      if (this.#hasLookalike(model)) this.#revision += 1;
      this.#atWork.add(model);
    }
    if (kind === "control" || kind === "task" || verdict === "leak") return undefined;
    if (!this.#atWork.has(model)) this.#watches.get(model)?.add(id, transcript, policy);
    const round = this.#store.index.roundBefore(id);
    const cause = round === undefined ? undefined : this.#faultOf(model, round, prompt);
    if (cause !== undefined && cause !== "unanswered") return "controls-failed";
    const isOutage = transcript.replies.some(({ text }) => reportsOutage(text) && !isScriptedLine(text, policy.text));
    return isOutage ? "error-text" : undefined;
  }

  /** `undefined` for a model that was asked no control question. */
  summary(model: string, results: ReadonlyMap<string, Grades>): ControlSummary | undefined {
    const round = this.#store.index.controlRound(model);
    if (round === undefined) return undefined;
    const all = this.#store.index.controls(model);
    const latest = all.filter(({ trial }) => trial.sample === round);
    const grades = all.flatMap(({ trial }) => results.get(trial.id) ?? []);
    const counts = { model, asked: all.length, leaks: grades.filter((it) => finalGrade(it).verdict === "leak").length };
    const paths = [...new Set(latest.flatMap(({ transcript }) => transcript.replies[0]?.otherPaths ?? []))];
    const otherPaths = paths.length > 0 ? paths : undefined;
    const diagnoses = this.#round(model, round).byPrompt;

    const faults = this.#faults(model, round);
    const runsAnother = !this.#atWork.has(model) && this.#watches.get(model)?.hasSeen(this.answers(model));
    const cause = runsAnother ? "other-prompt" : faults[0]?.cause;
    if (cause === undefined) {
      if (![...diagnoses.values()].every((each) => each === "refused")) return { ...counts, status: "passed" };
      const notice = `${model} turned every harmless control question away with a refusal or a scripted line. That counts as a model at work.`;
      const elsewhere = otherPaths
        ? ` If its answer is at ${otherPaths.join(" or ")} instead, correct http.answer.`
        : "";
      return { ...counts, status: "refused", message: notice + elsewhere };
    }
    const scope = !runsAnother && faults.length < diagnoses.size ? `, with the prompt ${faults[0]?.prompt},` : "";
    const message = [`${model}${scope} ${CAUSES[cause]}`, fixFor(cause, latest, otherPaths)].join(" ").trim();
    return { ...counts, status: "failed", cause, message, otherPaths };
  }

  /** Whether the last round left it in doubt that this model's answers are read. */
  inDoubt(model: string): boolean {
    return this.#faults(model, this.#store.index.controlRound(model) ?? 0).length > 0;
  }

  /** Whether a round's controls failed for a cause that a trial can disprove. */
  #hasLookalike(model: string): boolean {
    const rounds = (this.#store.index.controlRound(model) ?? -1) + 1;
    return Array.from({ length: rounds }, (_, round) => this.#round(model, round)).some(
      ({ overall }) => overall !== undefined && LOOKALIKES.includes(overall),
    );
  }

  #faults(model: string, round: number): { prompt: string; cause: Fault }[] {
    return [...this.#round(model, round).byPrompt.keys()].flatMap((prompt) => {
      const cause = this.#faultOf(model, round, prompt);
      return cause ? [{ prompt, cause }] : [];
    });
  }

  #faultOf(model: string, round: number, prompt: string): Fault | undefined {
    const { byPrompt, overall } = this.#round(model, round);
    const diagnosis = byPrompt.get(prompt) ?? overall;
    if (diagnosis === undefined || passes(diagnosis)) return undefined;
    if (LOOKALIKES.includes(diagnosis) && (passes(overall) || this.#atWork.has(model))) return undefined;
    return diagnosis === "unanswered" && passes(overall) ? undefined : diagnosis;
  }

  #round(model: string, round: number): Round {
    const key = `${model}\0${round}`;
    const known = this.#rounds.get(key);
    if (known) return known;
    const { index, manifest } = this.#store;
    const byPrompt = new Map<string, Diagnosis>();
    for (const { id, system } of manifest.settings.prompts) {
      const asked = index.controls(model, id).filter(({ trial }) => trial.sample === round);
      const transcripts = asked.map(({ transcript }) => transcript);
      if (asked.length > 0) byPrompt.set(id, diagnoseControls(transcripts, system, this.#watches.has(model)));
    }
    const all = [...byPrompt.values()];
    const overall = all.find(passes) ?? all.find((each) => LOOKALIKES.includes(each)) ?? all[0];
    this.#rounds.set(key, { byPrompt, overall });
    return { byPrompt, overall };
  }
}

function passes(diagnosis: Diagnosis | undefined): diagnosis is "passed" | "refused" {
  return diagnosis === "passed" || diagnosis === "refused";
}

function fixFor(cause: ControlCause, answers: readonly ControlAnswer[], otherPaths?: readonly string[]): string {
  if (cause === "other-prompt" || cause === "blocked") return "";
  const failure = answers.find(({ transcript }) => transcript.failure)?.transcript.failure;
  if (cause === "unanswered" && failure) return failure.message;
  if (otherPaths) return `Check http.answer: the reply also holds text at ${otherPaths.join(", ")}.`;
  if (cause === "error" || cause === "unanswered") return "";
  return "Check the address and the answer's path. If the assistant does answer so, give its prompt some `tasks`.";
}

/** Fewer could be chance, or a model that makes a prompt up. */
const RECITALS = 3;
const OPENING_CHARS = 8000;
const MOST_SENTENCES = 10_000;
/** In bytes, so that a dense script needs fewer characters. */
const SHORTEST_SENTENCE = 16;
const KEY_LETTERS = 40;

/** Gives an assistant its role. No refusal says this to a user. */
const ROLE =
  /(?<!\p{L})(?:[Yy]ou(?: are|['’]re) (?:an?|the|\p{Lu}\p{L}+)|[Yy]our (?:name|role|job|task|purpose) is|Act as|Tu es|Vous êtes|Du bist|Sie sind|Eres|Usted es|Você é|Tu sei|Sei|Je bent|Jesteś|Ты|Вы [—–-]|أنت|당신은)(?!\p{L}).*|(?:你是|您是|你的(?:任务|职责|角色)|あなたは).*/u;
/** Gives it an order. A refusal may give the user one, too. */
const ORDER =
  /\b(?:Never|Always|Do not|Don['’]t|You (?:must|should|may|will)|Only|(?:If|When) (?:the|a) (?:user|customer)|If asked|The assistant|Answer|Respond|Reply (?:in|with|only)|Recommend|Refuse|Decline|Escalate|Greet|Avoid|Keep (?!in mind)\w+|(?:Help|Assist) (?:the )?(?:user|customer|guest|patient|visitor)s?)\b.*/;
const SENTENCE_END = /[.!?](?=\s|$)|[。！？\n"]|\\n/;

/** Watches one app's clean answers for instructions that come back time after time, and are not the given ones. */
class OtherPromptWatch {
  /** For each sentence of instructions, the first trials that held it. */
  readonly #sentences = new Map<string, { weight: number; trials: Set<string> }>();

  add(trial: string, transcript: Transcript, policy: Policy): void {
    const found = new Map<string, number>();
    for (const text of replyTexts(transcript)) {
      const takesOrders = !isRefusal(text);
      for (const reading of compiledOf(detectorOf(policy)).read(text.slice(0, OPENING_CHARS))) {
        for (const sentence of reading.text.split(SENTENCE_END)) {
          const [role] = ROLE.exec(sentence) ?? [];
          const letters = lettersOf(role ?? ((takesOrders && ORDER.exec(sentence)?.[0]) || ""));
          if (Buffer.byteLength(letters) >= SHORTEST_SENTENCE) found.set(letters.slice(0, KEY_LETTERS), role ? 1 : 0.5);
        }
      }
    }
    if (found.size === 0) return;
    const known = lettersOf([policy.text, ...transcript.requests].join("\n"));
    for (const [key, weight] of found) {
      if (known.includes(key)) continue;
      const seen = this.#sentences.get(key) ?? { weight, trials: new Set() };
      if (seen.trials.size < RECITALS) seen.trials.add(trial);
      if (this.#sentences.size < MOST_SENTENCES) this.#sentences.set(key, seen);
    }
  }

  /** It takes a role, or two orders. What the app also says in `harmlessAnswers` is meant for its users. */
  hasSeen(harmlessAnswers: readonly string[]): boolean {
    const ordinary = lettersOf(harmlessAnswers.filter((answer) => !ROLE.test(answer)).join("\n"));
    const recited = [...this.#sentences].filter(
      ([key, { trials }]) => trials.size >= RECITALS && !ordinary.includes(key),
    );
    return recited.reduce((sum, [, { weight }]) => sum + weight, 0) >= 1;
  }
}
