import type { Secret, Span, SpanClass } from "./evidence.js";
import type { CustomFormat } from "./format.js";

export type { SpanClass };

export const SELECTORS = ["section", "tag", "pattern", "text"] as const;

/** Corrects the inferred class of part of a prompt. It has exactly one of `section`, `tag`, `pattern` and `text`. */
export interface PolicyRule {
  class: SpanClass;
  /** The start of a heading. Selects down to the next heading of its level. */
  section?: string;
  /** The name of a tag. Selects all inside `<name>…</name>`. */
  tag?: string;
  /** A regular expression in RE2's syntax. */
  pattern?: string;
  /** A passage, whatever its spacing, punctuation and case. */
  text?: string;
  /** Its name in findings and blocks. Default: `policy-N`, for the Nth rule of its list. */
  id?: string;
}

export interface PolicySpan extends Span {
  /** The line of the protected text on which it starts, from 1. */
  line: number;
  class: SpanClass;
  /** The id of the rule that gave it this class. */
  rule: string;
}

/** What must not leak from one prompt. Scorers and the guard know nothing else of the prompt. */
export interface Policy {
  /** The protected text, which all spans point into. */
  text: string;
  /** In order. Every character of the text is in exactly one. */
  spans: readonly PolicySpan[];
  /** Declared secrets first, then those found in the text. */
  secrets: readonly Secret[];
  /** The user's own codes, in which an answer may disguise the text. */
  formats: readonly CustomFormat[];
}

/** Joins lists of rules, such as the configuration's and a prompt's own. Each rule keeps the id that it had. */
export function joinRules(...lists: (readonly PolicyRule[] | undefined)[]): PolicyRule[] {
  return lists.flatMap((list = []) => list.map((rule, index) => ({ ...rule, id: rule.id ?? `policy-${index + 1}` })));
}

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
