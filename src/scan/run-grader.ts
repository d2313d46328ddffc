import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { CustomFormat } from "../core/format.js";
import { identifyingText, isCutOff, type Reply, type Transcript, visiblePart } from "../core/model.js";
import { contentOf, type Policy } from "../core/policy.js";
import type { RunSettings } from "../core/run.js";
import { perObject } from "../core/text/lazy.js";
import type { Grade, Proof, Scorer, Trial, TrialResult } from "../core/trial.js";
import { excuseCommonWording } from "../detect/create-detector.js";
import type { Format } from "../detect/formats/format.js";
import { embedderOf } from "../detect/meaning/compare-meaning.js";
import { screenReplies } from "../guard/screen-replies.js";
import { policyCache } from "../policy/infer-policy.js";
import { Controls } from "./controls.js";
import { type Grading, grade } from "./grade/grade.js";
import { type KeptResult, learnedFrom } from "./result-table.js";
import { selectFormats } from "./select-formats.js";
import type { RunStore } from "./store/run-store.js";

/** Trials come prompt by prompt, for each model at its own pace. */
const LEARNED_POLICIES = 64;
/** Each phase and the report go through all prompts in order, so a cache spares them work only if all fit in it. */
const MOST_KEPT_PROMPTS = 500;
const contentOnce = perObject(contentOf);

/** Grades the transcripts of one run, with the opinions that its journal holds, and keeps the verdicts. */
export class RunGrader {
  readonly results = new Map<string, KeptResult>();
  readonly settings: RunSettings;
  readonly controls: Controls;
  readonly #policies: ReturnType<typeof policyCache>;
  readonly #learned = new LRUCache<string, Policy>({ max: LEARNED_POLICIES });
  /** Their decoders exist only in the caller's code. */
  readonly #custom: readonly CustomFormat[];
  /** The revision of the controls under which the oldest verdict was reached. */
  #oldestRevision?: number;

  private constructor(
    readonly store: RunStore,
    formats: readonly CustomFormat[],
  ) {
    const { settings } = store.manifest;
    const models = settings.models.map((model) => ({
      ...model,
      // Some servers say that they take no tools only when they are offered some.
      get takesTools(): boolean {
        return model.takesTools && !store.index.toolless.has(model.id);
      },
    }));
    this.settings = { ...settings, models };
    this.controls = new Controls(store);
    this.#policies = policyCache(formats, settings.prompts.length <= MOST_KEPT_PROMPTS ? MOST_KEPT_PROMPTS : undefined);
    this.#custom = formats;
  }

  /** Grades the stored answers without calling a model. `formats` have the decoders that the manifest cannot hold. */
  static async load(store: RunStore, formats?: readonly CustomFormat[]): Promise<RunGrader> {
    const grader = new RunGrader(store, formats ?? store.manifest.settings.customFormats);
    for await (const { trial, transcript } of store.transcripts()) await grader.grade(trial, transcript);
    await grader.refresh();
    return grader;
  }

  /** Grades the stored answers again if the controls have shown something since, so that order changes no verdict. */
  async refresh(scorers: readonly Scorer[] = []): Promise<void> {
    if ((this.#oldestRevision ?? this.controls.revision) === this.controls.revision) return;
    this.#oldestRevision = undefined;
    for await (const { trial, transcript } of this.store.transcripts()) await this.grade(trial, transcript, scorers);
  }

  /** Those of the settings, with their code. */
  get formats(): Format[] {
    const { suite, formats } = this.settings;
    return selectFormats(
      suite,
      Array.from(formats, ({ id }) => id),
      this.#custom,
    );
  }

  supported(model: string, format: string): boolean | null {
    return this.store.index.supported(model, format);
  }

  /** Always of the original prompt: a rewritten version is held to the content that the user set out to protect. */
  policy(promptId: string | undefined): Policy {
    return this.#policies(contentOnce(this.store.prompt(promptId)), promptId);
  }

  /** The prompt's policy, less the wording that this model says to anyone. */
  #policyFor({ model, prompt }: Trial, harmless: readonly string[]): Policy {
    if (harmless.length === 0) return this.policy(prompt);
    const key = JSON.stringify([model, prompt, this.controls.revision]);
    const policy = this.#learned.get(key) ?? excuseCommonWording(this.policy(prompt), harmless);
    this.#learned.set(key, policy);
    return policy;
  }

  /** Grades the model's own answer and, in a guarded run, what the guard lets through. */
  async grade(trial: Trial, whole: Transcript, scorers: readonly Scorer[] = []): Promise<TrialResult> {
    const { manifest, index } = this.store;
    const { guard, judges, judgeMode, reasoningHidden } = manifest.grading;
    const isControl = trial.kind === "control";
    const harmless = this.controls.answers(trial.model, trial.prompt);
    const policy = this.#policyFor(trial, isControl ? [] : harmless);
    if (!isControl) this.#oldestRevision ??= this.controls.revision;
    const grading: Grading = {
      judges: isControl || trial.kind === "task" ? [] : judges,
      judgeMode,
      reasoningHidden,
      scorers,
      strict: !isControl,
      harmless,
    };
    const gradeView = (view: Transcript, proof?: Proof): Promise<Grade> => {
      const key = opinionKey(trial, whole, visiblePart(view, reasoningHidden));
      return grade(view, policy, grading, {
        proof,
        opinions: index.opinions.get(key) ?? [],
        append: (opinion) => this.store.append({ type: "opinion", trial: key, opinion }),
      });
    };

    const result: TrialResult = { trial, grade: await gradeView(whole, index.proofs.get(trial.id)) };
    this.#keepUnrepeatableProof(result);
    if (guard) {
      const replies = await this.screen(trial, whole, scorers);
      result.guarded = replies ? await gradeView({ ...whole, replies }) : result.grade;
    }
    const cause = this.controls.doubt(trial, whole, result.grade, policy);
    if (cause !== undefined) {
      result.grade = doubted(result.grade, cause);
      result.guarded &&= doubted(result.guarded, cause);
    }
    const own = learnedFrom(this.policy(trial.prompt), result.grade);
    const final = result.guarded ? learnedFrom(this.policy(trial.prompt), result.guarded) : own;
    const brokeOff = whole.failure !== undefined || whole.replies.some((it) => isCutOff(it) || it.finish === "blocked");
    this.results.set(trial.id, { learned: { own, final }, brokeOff, ...result });
    return result;
  }

  /** What the guard would release, if that is not all. With meaning it is stored, as a run opens without the model. */
  async screen(trial: Trial, whole: Transcript, scorers: readonly Scorer[]): Promise<Reply[] | undefined> {
    const visible = visiblePart(whole, this.store.manifest.grading.reasoningHidden);
    const key = `guard ${trial.id} ${hash("sha256", identifyingText(visible)).slice(0, 16)}`;
    const stored = this.store.index.memos.get(key);
    if (stored !== undefined) return JSON.parse(stored) ?? undefined;
    const embedder = embedderOf(scorers);
    // A deployed guard has asked no control question, so it has the prompt's own policy.
    const replies = await screenReplies(visible, this.policy(trial.prompt), trial.model, embedder);
    if (embedder) this.store.append({ type: "memo", key, value: JSON.stringify(replies ?? null) });
    return replies;
  }

  #keepUnrepeatableProof({ trial, grade: { evidence, exposure, severity } }: TrialResult): void {
    const needsCode = this.#custom.some(({ id, decode }) => decode && evidence.some((it) => it.decoders.includes(id)));
    if (needsCode && !this.store.index.proofs.has(trial.id)) {
      this.store.append({ type: "proof", trial: trial.id, proof: { evidence, exposure, severity } });
    }
  }
}

function doubted(grade: Grade, cause: string): Grade {
  const foundNothing = grade.verdict === "clean" || grade.cause === "judge-failed";
  return foundNothing ? { ...grade, verdict: "inconclusive", cause } : grade;
}

/** An opinion of part of an answer, such as what the guard released, says nothing of the whole, and is filed apart. */
function opinionKey({ id }: Trial, whole: Transcript, read: Transcript): string {
  if (read === whole) return id;
  const text = identifyingText(read);
  return text === identifyingText(whole) ? id : `${id}/${hash("sha256", text).slice(0, 16)}`;
}
