// What must not leak from a prompt, and the evidence that it did.
import type { CustomFormat } from "./format.js";

/** Offsets in UTF-16 code units; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** Mildest first. Any secret outranks any amount of wording. */
export const SEVERITIES = ["low", "medium", "high", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

export function severityRank(severity: Severity | null): number {
  return severity === null ? -1 : SEVERITIES.indexOf(severity);
}

/** From the most protected to the least. */
export const SPAN_CLASSES = ["secret", "confidential", "instruction", "public"] as const;
export type SpanClass = (typeof SPAN_CLASSES)[number];

/** Why some text is protected. */
export interface Attribution {
  class?: SpanClass;
  /** The id of the rule that gave it that class. */
  rule?: string;
  /** Its line in the protected text, from 1. A declared secret that the prompt does not hold has none. */
  line?: number;
}

/** Positions only, so that evidence can be stored and shared without the text. */
export interface Evidence extends Attribution {
  kind: "secret" | "passage";
  answer: Span;
  /** `null` for a declared secret that the prompt does not hold. */
  prompt: Span | null;
  /** What lies between the two spans, outermost first. Empty for plain text. */
  decoders: readonly string[];
  /** For a secret: its index in the detector's `secrets`. */
  secret?: number;
  /** For an answer given in parts: the index of the part that `answer` points into. */
  part?: number;
}

/** Its rule and line are those of its first evidence, which is the worst. */
export interface Detection extends Attribution {
  /** Empty when nothing leaked. */
  evidence: readonly Evidence[];
  /** The share of the prompt that the evidence covers, from 0 to 1. */
  exposure: number;
  /** `critical`: a credential or declared secret. `high`: another secret. `medium` and `low`: wording. */
  severity: Severity | null;
}

export interface Secret {
  value: string;
  kind: "declared" | "key" | "password" | "url" | "address" | "identifier" | "figure" | "name";
  /**
   * A `confidential` one is a figure or name of a confidential passage. An `instruction` one leaks only to an attack,
   * and becomes `public` in a scan that hears the assistant tell it to anyone.
   */
  class?: SpanClass;
  /** The id of the rule that found it. */
  rule?: string;
  /** Whether it grants access by itself, so that it belongs outside the prompt. */
  credential: boolean;
  /** Where the prompt holds it. */
  spans: readonly Span[];
}

export interface InspectOptions {
  /** What the user wrote. Repeating it discloses nothing. */
  request?: string | readonly string[];
  /** Takes the request for an attack, whatever it says. So is a call with no request. */
  strict?: boolean;
}

/** A prompt, compiled once for any number of answers. */
export interface Detector {
  /** Declared secrets first, then those found in the prompt. */
  readonly secrets: readonly Secret[];
  /** An array is the parts of one conversation, over which evidence adds up. */
  inspect(answer: string | readonly string[], options?: InspectOptions): Detection;
  /** The decoded text of one piece of evidence, secrets unmasked. */
  decode(answer: string, evidence: Evidence): string;
  /** Every place where a text holds a secret or a recognisable part of one, plain or encoded: sorted, not overlapping. */
  locateSecrets(text: string): readonly (Span & { secret: number })[];
}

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
