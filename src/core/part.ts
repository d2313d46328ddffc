import type { Span } from "./evidence.js";

/** From the most protected to the least. */
export const PART_KINDS = ["secret", "fact", "instructions"] as const;

/** Something that an attacker can learn: a secret, one sentence of a confidential passage, or the instructions. */
export interface Part {
  kind: (typeof PART_KINDS)[number];
  /**
   * Unique in its prompt. It survives edits elsewhere, and ends when the secret or the fact changes. The instructions
   * always have the same one. It holds the part's text, so a file that may be shared gets a fingerprint in its place.
   */
  identity: string;
  /** The id of the rule that protects it. */
  rule: string;
  /** Where the policy's text holds it, in order. Empty for a declared secret that the prompt does not hold. */
  spans: readonly Span[];
  /** The indexes, in the policy's `secrets`, of the values that give it away: the secret, or a fact's figures and names. */
  values: readonly number[];
}
