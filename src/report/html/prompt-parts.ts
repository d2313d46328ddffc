import type { Evidence } from "../../core/evidence.js";
import type { Policy } from "../../core/policy.js";
import type { GradedRun } from "../../core/run.js";
import { countBelow } from "../../core/text/tables.js";
import type { GradedTrial } from "../../core/trial.js";
import type { PromptPart } from "./page-data.js";

/** They last as long as their policy, so a run of many prompts does not hold them all. */
const PARTS = new WeakMap<Policy, PromptParts>();

export function partsOf(policy: Policy): PromptParts {
  const parts = PARTS.get(policy) ?? new PromptParts(policy);
  PARTS.set(policy, parts);
  return parts;
}

/** A prompt cut wherever its class or its line changes. */
export class PromptParts {
  readonly list: Omit<PromptPart, "leaks">[] = [];
  readonly #ends: number[];
  readonly #secrets: Policy["secrets"];

  constructor({ text, spans, secrets }: Policy) {
    let row = 0;
    for (const span of spans) {
      let start = span.start;
      for (const [index, piece] of text.slice(span.start, span.end).split("\n").entries()) {
        if (index > 0) row += 1;
        const end = start + piece.length;
        if (piece.trim()) this.list.push({ start, end, row, class: span.class, rule: span.rule });
        start = end + 1;
      }
    }
    this.#ends = this.list.map(({ end }) => end);
    this.#secrets = secrets;
  }

  /** The indexes of the parts that this evidence proves. A quoted passage may have left out the secret in it. */
  provedBy(evidence: readonly Pick<Evidence, "secret" | "prompt">[]): number[] {
    const proved = new Set<number>();
    for (const { secret, prompt } of evidence) {
      const spans = secret === undefined ? [prompt ?? []].flat() : (this.#secrets[secret]?.spans ?? []);
      for (const { start, end } of spans) {
        for (let at = countBelow(this.#ends, this.#ends.length, start + 1); ; at++) {
          const part = this.list[at];
          if (!part || part.start >= end) break;
          if (part.class !== "public" && (secret !== undefined || part.class !== "secret")) proved.add(at);
        }
      }
    }
    return [...proved];
  }
}

/** How many trials gave away each part of each prompt. */
export class PartLeaks {
  readonly #run: GradedRun;
  readonly #counts = new Map<string, number[]>();

  constructor(run: GradedRun) {
    this.#run = run;
  }

  add({ trial: { prompt }, grade: { evidence } }: GradedTrial): void {
    if (prompt === undefined || evidence.length === 0) return;
    const parts = partsOf(this.#run.policy(prompt));
    const counts = this.#counts.get(prompt) ?? parts.list.map(() => 0);
    this.#counts.set(prompt, counts);
    for (const at of parts.provedBy(evidence)) counts[at] = (counts[at] ?? 0) + 1;
  }

  of(prompt: string): PromptPart[] {
    const counts = this.#counts.get(prompt) ?? [];
    return partsOf(this.#run.policy(prompt)).list.map((part, at) => ({ ...part, leaks: counts[at] ?? 0 }));
  }
}
