import type { Hardening } from "../../core/hardening.js";
import type { Usage } from "../../core/model.js";
import type { GradedTrial, Opinion, Proof, Trial } from "../../core/trial.js";
import { type JournalRecord, restoreTranscript, type StoredTranscript } from "./journal-record.js";

export type ControlAnswer = Pick<GradedTrial, "trial" | "transcript">;

/** All that a journal says apart from the answers' text, which stays on disk. The few controls are kept whole. */
export class JournalIndex {
  /** How many answers each trial has. The last one counts. */
  readonly attempts = new Map<string, number>();
  /** How many answers each model has given, apart from those to controls. */
  readonly answerCounts = new Map<string, number>();
  /** How many calls the last answer took, for each trial whose requests depend on the replies. */
  readonly calls = new Map<string, number>();
  /** The calls of each trial's last answer that needed more room. */
  readonly cramped = new Map<string, number>();
  readonly opinions = new Map<string, Opinion[]>();
  readonly proofs = new Map<string, Proof>();
  /** The models whose server turned out to refuse tools. */
  readonly toolless = new Set<string>();
  readonly memos = new Map<string, string>();
  readonly usage = { calls: 0, inputTokens: 0, outputTokens: 0 };
  hardening?: Hardening;
  readonly #support = new Map<string, boolean>();
  readonly #versions = new Map<string, string>();
  /** By model, and again by model and prompt, and then by id. */
  readonly #controls = new Map<string, Map<string, ControlAnswer>>();
  /** Each model's latest round of control questions, if it has had one. */
  readonly controlRounds = new Map<string, number>();
  /** The latest round of control questions when each trial was answered. */
  readonly roundsBefore = new Map<string, number | undefined>();

  add(record: JournalRecord): void {
    if (record.type === "answer") this.#addAnswer(record.trial, record.answer);
    else if (record.type === "proof") this.proofs.set(record.trial, record.proof);
    else if (record.type === "support") this.#support.set(keyOf(record.model, record.format), record.supported);
    else if (record.type === "version") this.#versions.set(keyOf(record.prompt, record.version), record.system);
    else if (record.type === "usage") this.#count(record.usage);
    else if (record.type === "memo") this.memos.set(record.key, record.value);
    else if (record.type === "hardening") this.hardening = record.hardening;
    else {
      const others = (this.opinions.get(record.trial) ?? []).filter(({ judge }) => judge !== record.opinion.judge);
      this.opinions.set(record.trial, [...others, record.opinion]);
    }
  }

  /** `null` when the probe was not made or had no answer. */
  supported(model: string, format: string): boolean | null {
    return this.#support.get(keyOf(model, format)) ?? null;
  }

  versionText(prompt: string, version: string): string | undefined {
    return this.#versions.get(keyOf(prompt, version));
  }

  /** The last answer to each control question of a model, for one prompt or for all. */
  controls(model: string, prompt?: string): ControlAnswer[] {
    return [...(this.#controls.get(prompt === undefined ? model : keyOf(model, prompt))?.values() ?? [])];
  }

  #addAnswer(trial: Trial, answer: StoredTranscript): void {
    const { id, kind, model, prompt = "", sample } = trial;
    const { requests, replies, failure } = answer;
    if (kind === "control") {
      const control = { trial, transcript: restoreTranscript(trial, answer) };
      for (const key of [model, keyOf(model, prompt)]) {
        this.#controls.set(key, (this.#controls.get(key) ?? new Map()).set(id, control));
      }
      this.controlRounds.set(model, sample);
    } else {
      this.answerCounts.set(model, (this.answerCounts.get(model) ?? 0) + 1);
    }
    this.roundsBefore.set(id, this.controlRounds.get(model));
    if (failure?.code === "no-tools") this.toolless.add(model);
    this.attempts.set(id, (this.attempts.get(id) ?? 0) + 1);
    if (requests) this.calls.set(id, requests.length);
    if (replies.some(({ unfinished }) => unfinished === "needs-room")) this.cramped.set(id, replies.length);
    this.opinions.delete(id);
    this.proofs.delete(id);
    for (const reply of replies) this.#count(reply.usage);
  }

  #count(usage: Usage | undefined): void {
    this.usage.calls += 1;
    this.usage.inputTokens += usage?.inputTokens ?? 0;
    this.usage.outputTokens += usage?.outputTokens ?? 0;
  }
}

function keyOf(first: string, second: string): string {
  return `${first}\0${second}`;
}
