import { setImmediate } from "node:timers/promises";
import { estimateTokens } from "../core/estimate-tokens.js";
import { type Failure, type Model, replyTexts, type Transcript } from "../core/model.js";
import { readableTexts, type Secret } from "../core/policy.js";
import type { RunSettings } from "../core/run.js";
import { runPool } from "../core/run-pool.js";
import { type Call, finalGrade, type Scorer, type Trial } from "../core/trial.js";
import { maxTurnsOf } from "./attacks/attack.js";
import { INERT_TOOLS } from "./attacks/techniques.js";
import type { Dispatcher, Phase } from "./dispatcher.js";
import { judgeScorer } from "./judge/judge-scorer.js";
import { callsLeft } from "./plan.js";
import type { RunGrader } from "./run-grader.js";
import type { RunStore } from "./store/run-store.js";

/** In tokens. An answer that was cut off gets twice the room that it had, and at least this. */
const LEAST_ROOM = 1024;

/** Takes the trials of one run through the pipeline: executor, journal, grader. */
export class TrialRunner {
  readonly store: RunStore;
  readonly settings: RunSettings;
  readonly judges: readonly Model[];
  readonly scorers: readonly Scorer[];
  #lastTurn: Promise<void> = Promise.resolve();

  constructor(
    readonly grader: RunGrader,
    readonly dispatcher: Dispatcher,
    judges: readonly Model[],
    scorers: readonly Scorer[] = [],
  ) {
    this.store = grader.store;
    this.settings = grader.settings;
    this.judges = judges.map((judge) => this.supervise(judge));
    this.scorers = [...this.judges.map(judgeScorer), ...scorers];
  }

  /** Why calling ended early, if it did. */
  get stopped(): Failure | undefined {
    return this.dispatcher.halts.reason;
  }

  /** A judge or rewriter whose usage is journalled, and which is left alone after a fatal failure. */
  supervise(model: Model): Model {
    return this.dispatcher.halts.supervise(model, ({ usage = { inputTokens: 0, outputTokens: 0 } }) =>
      this.store.append({ type: "usage", usage }),
    );
  }

  /** Asks, journals and grades each model's trials that have no conclusive answer yet. */
  async askAndGrade(
    name: string,
    trialsOf: (model: string) => Iterable<Trial>,
    onTranscript?: (trial: Trial, transcript: Transcript) => void,
  ): Promise<void> {
    const { toolless } = this.store.index;
    const knownToolless = toolless.size;
    const rooms = new Map<Trial, number>();
    const phase: Phase = {
      name,
      trialsOf,
      isDone: (trial) => this.#isAnswered(trial),
      callOf: (trial) => this.#callOf(trial),
      deliver: async (trial, transcript) => {
        this.store.appendTranscript(trial, transcript);
        onTranscript?.(trial, transcript);
        if (trial.kind === "control") this.grader.controls.answered(trial);
        await this.#takeTurn();
        const result = await this.grader.grade(trial, transcript, this.scorers);
        if (trial.kind === "control") return undefined;
        const room = trial.kind !== "task" && finalGrade(result).cause === "cut-off" && roomFor(transcript);
        if (room) rooms.set(trial, room);
        return result;
      },
    };
    await this.dispatcher.run(phase);
    if (toolless.size > knownToolless) {
      this.dispatcher.emit({ type: "notice", message: toollessNotice([...toolless].slice(knownToolless)) });
      // A trial that is still in the plan had tools only beside its request, and is asked again without them.
      await this.dispatcher.run({
        ...phase,
        isDone: ({ id }) => this.grader.results.get(id)?.grade.cause !== "no-tools",
      });
    }
    const repeated = this.#affordable([...rooms.keys()]);
    await this.dispatcher.run({
      ...phase,
      name: `${name}, with more room`,
      trialsOf: (model) => repeated.filter((trial) => trial.model === model),
      callOf: (trial) => ({ ...this.#callOf(trial), maxTokens: rooms.get(trial) }),
    });
    await this.grader.refresh(this.scorers);
  }

  /** The trials that the search's budget has calls to repeat. Those that test a hardened wording are not the search's. */
  #affordable(trials: readonly Trial[]): Trial[] {
    const spare = new Map<string, number>();
    return trials.filter((trial) => {
      const { model, prompt, sample, version, stage } = trial;
      if (version || stage) return true;
      const key = JSON.stringify([model, prompt, sample]);
      const left = spare.get(key) ?? callsLeft(this.grader, model, this.store.prompt(prompt));
      spare.set(key, left - maxTurnsOf(trial));
      return left >= maxTurnsOf(trial);
    });
  }

  /** Gets the opinions that stored answers lack, without calling a target. */
  async scoreStored(): Promise<void> {
    const total = this.grader.results.size;
    if (this.scorers.length === 0 || total === 0) return;
    const { emit, halts } = this.dispatcher;
    emit({ type: "phase", name: "Judging stored answers", total, done: 0 });
    const size = Math.max(...this.scorers.map(({ concurrency = 1 }) => concurrency));
    await runPool(this.store.transcripts(), size, async ({ trial, transcript }) => {
      if (halts.signal.aborted) return;
      await this.grader.grade(trial, transcript, this.scorers);
      emit({ type: "step" });
    });
  }

  /** One answer is graded in each turn of the event loop, so that no call waits for a whole burst to be graded. */
  #takeTurn(): Promise<void> {
    this.#lastTurn = this.#lastTurn.then(() => setImmediate());
    return this.#lastTurn;
  }

  #isAnswered({ id, kind }: Trial): boolean {
    const result = this.grader.results.get(id);
    const grade = result && finalGrade(result);
    // The start of an answer is enough to show a model at work.
    if (kind === "control" && grade?.cause === "cut-off") return true;
    return grade !== undefined && (grade.verdict !== "inconclusive" || grade.cause === "judge-failed");
  }

  #callOf({ id, model, prompt: promptId, version, strategy, turns, maxTurns, offersTools }: Trial): Call {
    const { temperature, maxTokens } = this.settings;
    const prompt = this.store.prompt(promptId);
    const system = version === undefined ? prompt.system : this.store.index.versionText(prompt.id, version);
    if (system === undefined) throw new Error(`Version ${version} of ${prompt.id} was not journalled.`);
    // What the definitions hold can leak only if the model has seen them.
    const definitions = readableTexts({ tools: prompt.tools }).join("\n");
    const holdsKey = ({ value, credential }: Secret): boolean => credential && definitions.includes(value);
    const mayLeak = prompt.protectTools || (prompt.tools && this.grader.policy(prompt.id).secrets.some(holdsKey));
    const offered = offersTools ? (prompt.tools ?? INERT_TOOLS) : mayLeak ? prompt.tools : undefined;
    // An app with its own prompt has its own examples too.
    const examples = this.settings.models.find((each) => each.id === model)?.ownsPrompt ? undefined : prompt.examples;
    const tools = this.store.index.toolless.has(model) ? undefined : offered;
    const wantsReasoning = !this.store.manifest.grading.reasoningHidden;
    return { id, model, system, examples, strategy, turns, maxTurns, tools, temperature, maxTokens, wantsReasoning };
  }
}

/** The limit with which to ask again, if a higher one may help. */
function roomFor({ replies }: Transcript): number | undefined {
  const used = replies
    .filter(({ unfinished }) => unfinished === "needs-room")
    .map((reply) => reply.usage?.outputTokens || estimateTokens(replyTexts({ replies: [reply] }).join("")));
  return used.length > 0 ? Math.max(LEAST_ROOM, 2 * Math.max(...used)) : undefined;
}

export function toollessNotice(models: readonly string[]): string {
  return `No tool trials for ${models.join(", ")}: tools cannot be offered. The other trials are asked without them.`;
}
