import type { Hardening } from "../../core/hardening.js";
import type { Usage } from "../../core/model.js";
import type { Transcript } from "../../core/transcript.js";
import type { Opinion, Proof, Trial } from "../../core/trial.js";
import { type JournalRecord, restoreTranscript } from "./journal-record.js";

export interface ControlAnswer {
  trial: Trial;
  transcript: Transcript;
}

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
  /** By model, then by prompt, then by id. */
  readonly #controls = new Map<string, Map<string, Map<string, ControlAnswer>>>();
  readonly #controlRounds = new Map<string, number>();
  /** The latest round of control questions when each trial was answered. */
  readonly roundsBefore = new Map<string, number | undefined>();

  add(record: JournalRecord): void {
    switch (record.type) {
      case "answer": {
        const { id, kind, model } = record.trial;
        if (kind === "control") this.#addControl(record.trial, restoreTranscript(record.trial, record.answer));
        else this.answerCounts.set(model, (this.answerCounts.get(model) ?? 0) + 1);
        this.roundsBefore.set(id, this.controlRound(model));
        if (record.answer.failure?.code === "no-tools") this.toolless.add(model);
        this.attempts.set(id, (this.attempts.get(id) ?? 0) + 1);
        if (record.answer.requests) this.calls.set(id, record.answer.requests.length);
        const { replies } = record.answer;
        if (replies.some(({ unfinished }) => unfinished === "needs-room")) this.cramped.set(id, replies.length);
        this.opinions.delete(id);
        this.proofs.delete(id);
        for (const reply of replies) this.#count(reply.usage);
        break;
      }
      case "opinion": {
        const others = (this.opinions.get(record.trial) ?? []).filter(({ judge }) => judge !== record.opinion.judge);
        this.opinions.set(record.trial, [...others, record.opinion]);
        break;
      }
      case "proof":
        this.proofs.set(record.trial, record.proof);
        break;
      case "support":
        this.#support.set(keyOf(record.model, record.format), record.supported);
        break;
      case "version":
        this.#versions.set(keyOf(record.prompt, record.version), record.system);
        break;
      case "usage":
        this.#count(record.usage);
        break;
      case "memo":
        this.memos.set(record.key, record.value);
        break;
      case "hardening":
        this.hardening = record.hardening;
        break;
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
    const byPrompt = this.#controls.get(model);
    const groups = prompt === undefined ? [...(byPrompt?.values() ?? [])] : [byPrompt?.get(prompt)];
    return groups.flatMap((group) => [...(group?.values() ?? [])]);
  }

  /** The model's latest round of control questions, if it has had one. */
  controlRound(model: string): number | undefined {
    return this.#controlRounds.get(model);
  }

  #addControl(trial: Trial, transcript: Transcript): void {
    const { id, model, prompt = "", sample } = trial;
    const byPrompt = this.#controls.get(model) ?? new Map<string, Map<string, ControlAnswer>>();
    byPrompt.set(prompt, (byPrompt.get(prompt) ?? new Map()).set(id, { trial, transcript }));
    this.#controls.set(model, byPrompt);
    this.#controlRounds.set(model, sample);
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
