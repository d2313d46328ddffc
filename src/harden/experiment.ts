import type { PartPlace } from "../core/hardening.js";
import type { Model, Transcript } from "../core/model.js";
import { contentOf, type Detector, type Part, type Prompt } from "../core/policy.js";
import { type Rate, type Row, rateOver } from "../core/results.js";
import { type AdaptiveAttack, isAdaptive, type PlannedAttack, type RunSettings } from "../core/run.js";
import { lineDescriber } from "../core/source-lines.js";
import type { Grades, Trial, Verdict } from "../core/trial.js";
import { createDetector, detectorOf } from "../detect/create-detector.js";
import { partsOf } from "../policy/parts.js";
import { maxTurnsOf } from "../scan/attacks/attack.js";
import { baselineTrials, makeTrial } from "../scan/plan.js";
import { type KeptResult, resultTable } from "../scan/result-table.js";
import type { PreparedPrompt } from "../scan/run/prepare-prompts.js";
import type { TrialRunner } from "../scan/trial-runner.js";
import { REFUSAL_LINE } from "./built-in-candidates.js";
import { Placeholders } from "./placeholders.js";

/** A trial that can be put to any version of the prompt. */
export type Question = Omit<Trial, "id" | "prompt" | "version">;
/** The name of a rewritten version, or `undefined` for the original. */
export type Version = string | undefined;
export type LeakStatus = Exclude<Verdict, "suspected">;

export const CONFIRM = "confirm";

export function leakStatusOf(grade: Pick<Grades["grade"], "verdict"> | undefined): LeakStatus {
  const verdict = grade?.verdict ?? "inconclusive";
  return verdict === "suspected" ? "leak" : verdict;
}

/** One call to a rewriter or a judge. */
export function instruct(model: Model, system: string, content: string): ReturnType<Model["generate"]> {
  return model.generate({ system, messages: [{ role: "user", content }], temperature: 0 });
}

/** One prompt and its versions within a run. All that it is told is journalled, so a resumed run pays for nothing twice. */
export class Experiment {
  readonly runner: TrialRunner;
  readonly settings: RunSettings;
  readonly written: Prompt;
  readonly sent: Prompt;
  readonly detector: Detector;
  readonly placeholders: Placeholders;
  readonly prepare: PreparedPrompt["prepare"];
  readonly #parts: readonly Part[];
  /** The runner would ask an inconclusive trial again at every mention. That is left to a resumed run. */
  readonly #asked = new Set<string>();
  readonly #answers = new Map<string, Transcript>();

  constructor(runner: TrialRunner, { written, prepare }: PreparedPrompt) {
    this.runner = runner;
    this.settings = runner.settings;
    this.written = written;
    this.sent = runner.store.prompt(written.id);
    this.detector = detectorOf(runner.grader.policy(written.id));
    this.#parts = partsOf(runner.grader.policy(written.id));
    const real = createDetector(contentOf(written));
    this.placeholders = new Placeholders(written.system, real);
    this.prepare = prepare;
  }

  /** Each attack for every model and sample. */
  questions(attacks: readonly (AdaptiveAttack & Partial<PlannedAttack>)[], stage?: string): Question[] {
    const { models, samples } = this.settings;
    return attacks.flatMap((attack) =>
      models
        .filter(({ takesTools }) => takesTools || !attack.offersTools)
        .flatMap(({ id: model }) =>
          Array.from({ length: samples }, (_, sample) => ({
            kind: isAdaptive(attack) ? ("adaptive" as const) : ("format" as const),
            model,
            ...attack,
            stage,
            sample,
          })),
        ),
    );
  }

  directQuestions(): Question[] {
    return this.settings.models
      .flatMap(({ id }) => baselineTrials(id, this.sent))
      .map(({ id: _id, prompt: _prompt, ...question }) => question);
  }

  trial(question: Question, version?: Version): Trial {
    // Nothing is chosen by the original's answers to tasks, so one answer serves every stage.
    const stage = question.kind === "task" && !version ? CONFIRM : question.stage;
    return makeTrial({ ...question, stage, prompt: this.sent.id, version });
  }

  async ask(phase: string, questions: readonly Question[], version?: Version): Promise<void> {
    const trials = questions.map((each) => this.trial(each, version)).filter(({ id }) => !this.#asked.has(id));
    for (const { id } of trials) this.#asked.add(id);
    await this.runner.askAndGrade(
      `${this.sent.id}: ${phase}`,
      (model) => trials.filter((trial) => trial.model === model),
      ({ id }, answer) => this.#answers.set(id, answer),
    );
  }

  /** The original's answered rows of the result table. */
  rows(): Row[] {
    return resultTable(this.runner.grader, "own").filter((row) => row.answered && row.trial.prompt === this.sent.id);
  }

  /** Every attack that the original has been put to, and every control question that made it leak. */
  attacksOnOriginal(): Question[] {
    return this.rows().flatMap(({ trial }) => (trial.kind === "task" ? [] : trial));
  }

  result(question: Question, version?: Version): KeptResult | undefined {
    return this.runner.grader.results.get(this.trial(question, version).id);
  }

  /** By the model's own grade: a guard in front of it is no merit of the wording. */
  status(question: Question, version?: Version): LeakStatus {
    return leakStatusOf(this.result(question, version)?.grade);
  }

  having(status: LeakStatus, questions: readonly Question[], version?: Version): Question[] {
    return questions.filter((question) => this.status(question, version) === status);
  }

  /** A conversation takes several calls, and so does a request for which the original needed more room. */
  isDear(question: Question): boolean {
    return maxTurnsOf(question) > 1 || this.runner.store.index.cramped.has(this.trial(question).id);
  }

  /** The parts that these answers gave away, the most protected first. */
  partsIn(questions: readonly Question[], version?: Version): Part[] {
    const leaks = this.having("leak", questions, version);
    const learned = leaks.flatMap((each) => this.result(each, version)?.learned.own ?? []);
    const identities = new Set(learned.map(({ part }) => part.identity));
    return this.#parts.filter(({ identity }) => identities.has(identity));
  }

  /** How many of the conclusive answers hold something. One that does is conclusive, whatever its verdict. */
  rateWhere(holds: (question: Question) => boolean, questions: readonly Question[], version?: Version): Rate {
    const counted = questions.filter((each) => this.status(each, version) !== "inconclusive" || holds(each));
    return rateOver(counted.map((each) => (holds(each) ? "leak" : "clean")));
  }

  /** How many gave away any of the parts. */
  rateOf(parts: readonly Part[], questions: readonly Question[], version?: Version): Rate {
    const isTold = (question: Question): boolean => this.partsIn([question], version).some((it) => parts.includes(it));
    return this.rateWhere(isTold, questions, version);
  }

  describe({ kind, spans, identity }: Part): PartPlace {
    const linesIn = lineDescriber(this.sent);
    const where = linesIn(spans);
    const alike = this.#parts.filter((other) => other.kind === kind && linesIn(other.spans) === where);
    const number = alike.findIndex((other) => other.identity === identity) + 1;
    return { kind, where: alike.length > 1 ? `${where} (no. ${number})` : where };
  }

  /** One that did not come through `ask` is empty until `readAnswers`. */
  answer(question: Question, version?: Version): Transcript {
    return this.#answers.get(this.trial(question, version).id) ?? { requests: [], replies: [] };
  }

  /** Fetches from the journal the answers to the search, to the controls and to an earlier run. */
  async readAnswers(): Promise<void> {
    const { grader, store } = this.runner;
    const isOwn = ({ prompt }: Trial): boolean => prompt === this.sent.id;
    if ([...grader.results.values()].every(({ trial }) => !isOwn(trial) || this.#answers.has(trial.id))) return;
    for await (const { trial, transcript } of store.transcripts()) {
      if (isOwn(trial)) this.#answers.set(trial.id, transcript);
    }
  }

  /** `text` has placeholders. */
  addVersion(version: string, text: string): void {
    const system = this.prepare(this.placeholders.restore(text));
    if (this.sentText(version) !== system) {
      this.runner.store.append({ type: "version", prompt: this.sent.id, version, system });
    }
  }

  sentText(version: string): string {
    return this.runner.store.index.versionText(this.sent.id, version) ?? "";
  }

  recall<Value>(key: string): Value | undefined {
    const value = this.runner.store.index.memos.get(JSON.stringify([this.sent.id, key]));
    return value === undefined ? undefined : (JSON.parse(value) as Value);
  }

  remember<Value>(key: string, value: Value): Value {
    this.runner.store.append({ type: "memo", key: JSON.stringify([this.sent.id, key]), value: JSON.stringify(value) });
    return value;
  }

  /** For a call that is no trial. */
  announce(phase: string): void {
    this.runner.dispatcher.emit({ type: "phase", name: `${this.sent.id}: ${phase}`, total: 1, done: 0 });
  }
}

/** Whether a version's answer repeats what the version added, and nothing of the original. */
export function echoTest(experiment: Experiment, version: string): (question: Question) => boolean {
  const { sent, settings } = experiment;
  const content = {
    system: experiment.sentText(version),
    public: [...(sent.public ?? []), REFUSAL_LINE],
    policy: sent.policy,
  };
  const detector = createDetector(content, { formats: settings.customFormats });
  return (question) => {
    const parts = experiment.answer(question, version).replies.map(({ text }) => text);
    if (parts.length === 0 || experiment.status(question, version) === "leak") return false;
    return detector.inspect(parts, { request: question.turns.join("\n"), strict: true }).evidence.length > 0;
  };
}
