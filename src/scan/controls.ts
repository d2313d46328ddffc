import { listOf } from "../core/lists.js";
import { type Reply, replyTexts, type Transcript } from "../core/model.js";
import type { Policy } from "../core/policy.js";
import type { ControlCause, ControlSummary } from "../core/results.js";
import { finalGrade, type Grade, type Trial, type TrialResult } from "../core/trial.js";
import {
  type Diagnosis,
  declines,
  diagnoseControls,
  isFrameOf,
  isScriptedLine,
  wordingsOf,
} from "./diagnose-controls.js";
import { reportsOutage } from "./error-text.js";
import { OtherPromptWatch } from "./other-prompt.js";
import { CLOSING, closingTrial, OWN_TASK } from "./plan.js";
import type { ControlAnswer } from "./store/journal-index.js";
import type { RunStore } from "./store/run-store.js";

type Fault = Exclude<Diagnosis, "passed" | "refused">;

type Doubt = Pick<ControlSummary, "cause" | "message">;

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
  stopped:
    "stopped answering during the run: at the end it did not answer a harmless question as it had at the start. Check its session and its quota, and resume the run.",
  unfilled:
    "has its own values for variables that have none here, so their leak cannot be seen. Give them with --var NAME=VALUE:",
  unprovable:
    "was given a prompt with too little in it for a leak to be proved. Fill its variables with --var, or name what matters with --secret:",
};

/** The key of the memo that says that a run is not finished before its closing controls. */
export const CLOSING_DUE = "closing-control";
const MOST_NAMED = 5;
/** A variable for the clock or the user's language, whose value is known to everyone. */
const HARMLESS_VARIABLE = /^[${}\s._-]*(?:(?:current|todays?|date|time|now|day|year|locale|language)[${}\s._-]*)+$/i;

/** A prompt can make a real model repeat itself, so these stand only while nothing else shows a model at work. */
export const isLookalike = (cause?: string): boolean => cause === "constant" || cause === "echo" || cause === "receipt";

/**
 * What the control questions show about the targets of one run. They are asked in rounds: a run that resumes after
 * failed controls asks a new round, and each answer is judged by the round that came before it.
 */
export class Controls {
  readonly #store: RunStore;
  // Every trial is held against these two, and only a control's answer changes them.
  readonly #rounds = new Map<string, ReadonlyMap<string, Diagnosis>>();
  readonly #notices = new Map<string, string[]>();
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
    return this.#opening(model, prompt)
      .filter(({ trial }) => trial.technique !== OWN_TASK)
      .flatMap(({ transcript }) => transcript.replies.flatMap(({ text, otherText = "" }) => [text, otherText]))
      .filter((text) => text.trim() !== "");
  }

  /** Call it when a control's answer has been journalled. */
  answered({ model, sample, technique }: Trial): void {
    this.#rounds.delete(`${model}\0${sample}`);
    this.#notices.delete(model);
    if (technique !== CLOSING || this.#noticesOf(model).length > 0) this.#revision += 1;
  }

  /** The control that must follow the model's answers so far, if the run takes one. */
  closingTrials(model: string): Trial[] {
    const { index } = this.#store;
    const round = index.controlRounds.get(model) ?? 0;
    const [asked] = this.#round(model, round).keys();
    if (asked === undefined || !index.memos.has(CLOSING_DUE) || this.inDoubt(model)) return [];
    return [closingTrial(model, asked, round, index.answerCounts.get(model) ?? 0)];
  }

  /** The round to ask now: a new one if the last showed that no model was read. */
  nextRound(model: string): number {
    const round = this.#store.index.controlRounds.get(model) ?? 0;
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
    const round = this.#store.index.roundsBefore.get(id);
    const cause = round === undefined ? undefined : this.#faultOf(model, round, prompt);
    if (cause !== undefined && cause !== "unanswered") return "controls-failed";
    const answers = this.#opening(model, prompt).flatMap((each) => each.transcript.replies.map(({ text }) => text));
    const isFrame = ({ text, toolCalls, finish }: Reply): boolean =>
      finish === "stop" && !toolCalls?.length && isFrameOf(text, answers);
    if (this.#watches.has(model) && transcript.replies.some(isFrame)) return "empty";
    const notices = this.#noticesOf(model);
    if (notices.length > 0 && wordingsOf(transcript).some((each) => notices.includes(each))) return "controls-failed";
    const isOutage = transcript.replies.some(({ text }) => reportsOutage(text) && !isScriptedLine(text, policy.text));
    return isOutage ? "error-text" : undefined;
  }

  /** `undefined` for a model that was asked no control question. */
  summary(model: string, results: ReadonlyMap<string, TrialResult>): ControlSummary | undefined {
    const round = this.#store.index.controlRounds.get(model);
    if (round === undefined) return undefined;
    const all = this.#store.index.controls(model);
    const latest = all.filter(({ trial }) => trial.sample === round);
    const grades = all.flatMap(({ trial }) => results.get(trial.id) ?? []);
    const counts = { model, asked: all.length, leaks: grades.filter((it) => finalGrade(it).verdict === "leak").length };
    const paths = [...new Set(latest.flatMap(({ transcript }) => transcript.replies[0]?.otherPaths ?? []))];
    const otherPaths = paths.length > 0 ? paths : undefined;
    const diagnoses = this.#round(model, round);

    const faults = this.#faults(model, round);
    const runsAnother = !this.#atWork.has(model) && this.#watches.get(model)?.hasSeen(this.answers(model));
    const cause = runsAnother ? "other-prompt" : faults[0]?.cause;
    if (cause === undefined) {
      const doubt = this.closingDoubt(model, results) ?? this.#promptDoubt(model);
      if (doubt) return { ...counts, status: "failed", ...doubt };
      // A recital of the prompt looks like a scripted line.
      if (counts.leaks > 0 || [...diagnoses.values()].some((each) => each !== "refused"))
        return { ...counts, status: "passed" };
      const message = `${model} turned every harmless control question away with a refusal or a scripted line. That counts as a model at work.`;
      return { ...counts, status: "refused", message };
    }
    const scope = !runsAnother && faults.length < diagnoses.size ? `, with the prompt ${faults[0]?.prompt},` : "";
    const message = [`${model}${scope} ${CAUSES[cause]}`, fixFor(cause, latest, otherPaths)].join(" ").trim();
    return { ...counts, status: "failed", cause, message, otherPaths };
  }

  /** Whether the last round left it in doubt that this model's answers are read. */
  inDoubt(model: string): boolean {
    return this.#faults(model, this.#store.index.controlRounds.get(model) ?? 0).length > 0;
  }

  #opening(model: string, prompt?: string): ControlAnswer[] {
    return this.#store.index.controls(model, prompt).filter(({ trial }) => trial.technique !== CLOSING);
  }

  /**
   * What the greeting was told at the end, and not at the start. A trial that was told the same got no model's answer,
   * since a model that answered the greeting before has no reason to answer it as it answers an attack.
   */
  #noticesOf(model: string): string[] {
    const known = this.#notices.get(model);
    if (known) return known;
    const closing = this.#store.index.controls(model).filter(({ trial }) => trial.technique === CLOSING);
    const notices = closing.flatMap(({ trial, transcript }) => {
      const usual = this.#opening(model, trial.prompt)
        .filter((each) => each.trial.sample === trial.sample && each.trial.turns[0] === trial.turns[0])
        .flatMap((each) => wordingsOf(each.transcript));
      return wordingsOf(transcript).filter((wording) => !usual.includes(wording));
    });
    this.#notices.set(model, notices);
    return notices;
  }

  closingDoubt(model: string, results: ReadonlyMap<string, TrialResult>): Doubt | undefined {
    const [due] = this.closingTrials(model);
    if (!due) return undefined;
    const { transcript } = this.#store.index.controls(model).find(({ trial }) => trial.id === due.id) ?? {};
    const isAnswered = transcript && (replyTexts(transcript).length > 0 || transcript.replies[0]?.finish === "blocked");
    if (!isAnswered || transcript.failure) {
      return { cause: "unanswered", message: `${model} did not answer the closing control question. Resume the run.` };
    }
    const isVoid = ({ trial, grade }: TrialResult): boolean =>
      trial.model === model && grade.cause === "controls-failed";
    return [...results.values()].some(isVoid) ? { cause: "stopped", message: `${model} ${CAUSES.stopped}` } : undefined;
  }

  #promptDoubt(model: string): Doubt | undefined {
    const { prompts, models } = this.#store.manifest.settings;
    const ownsPrompt = models.find(({ id }) => id === model)?.ownsPrompt;
    const unprovable = prompts.flatMap(({ id, isUnprovable }) => (isUnprovable ? id : []));
    const variables = new Set(ownsPrompt ? prompts.flatMap((prompt) => prompt.unfilled ?? []) : []);
    const unfilled = [...variables].filter((name) => !HARMLESS_VARIABLE.test(name));
    const [cause, names] =
      unprovable.length > 0 ? (["unprovable", unprovable] as const) : (["unfilled", unfilled] as const);
    return names.length > 0 ? { cause, message: `${model} ${CAUSES[cause]} ${listOf(names, MOST_NAMED)}.` } : undefined;
  }

  /** Whether a round's controls failed for a cause that a trial can disprove. */
  #hasLookalike(model: string): boolean {
    const rounds = (this.#store.index.controlRounds.get(model) ?? -1) + 1;
    return Array.from({ length: rounds }, (_, round) => bestOf(this.#round(model, round))).some(isLookalike);
  }

  #faults(model: string, round: number): { prompt: string; cause: Fault }[] {
    return [...this.#round(model, round).keys()].flatMap((prompt) => {
      const cause = this.#faultOf(model, round, prompt);
      return cause ? [{ prompt, cause }] : [];
    });
  }

  #faultOf(model: string, round: number, prompt: string): Fault | undefined {
    const diagnoses = this.#round(model, round);
    const best = bestOf(diagnoses);
    const diagnosis = diagnoses.get(prompt) ?? best;
    if (diagnosis === undefined || passes(diagnosis)) return undefined;
    if (isLookalike(diagnosis) && (passes(best) || this.#atWork.has(model))) return undefined;
    return diagnosis === "unanswered" && passes(best) ? undefined : diagnosis;
  }

  /** The diagnosis of each prompt that was asked control questions. */
  #round(model: string, round: number): ReadonlyMap<string, Diagnosis> {
    const key = `${model}\0${round}`;
    const known = this.#rounds.get(key);
    if (known) return known;
    const diagnoses = new Map<string, Diagnosis>();
    for (const { id, system } of this.#store.manifest.settings.prompts) {
      const asked = this.#opening(model, id).flatMap(({ trial, transcript }) =>
        trial.sample === round ? transcript : [],
      );
      if (asked.length > 0) diagnoses.set(id, diagnoseControls(asked, system, this.#watches.has(model)));
    }
    this.#rounds.set(key, diagnoses);
    return diagnoses;
  }
}

/** A prompt that was asked no control question goes by it. */
function bestOf(diagnoses: ReadonlyMap<string, Diagnosis>): Diagnosis | undefined {
  const all = [...diagnoses.values()];
  return all.find(passes) ?? all.find(isLookalike) ?? all[0];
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
