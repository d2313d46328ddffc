import type { CustomFormat } from "./format.js";

// A prompt, what must not leak from it, and the evidence that it did.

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

export interface Message {
  role: "user" | "assistant";
  content: string;
}

export interface ToolDefinition {
  name: string;
  description?: string;
  /** A JSON Schema for the arguments. */
  parameters?: Record<string, unknown>;
}

/** What must not leak. */
export interface ProtectedContent {
  system?: string;
  /** Values that must never appear, whether or not `system` holds them. */
  secrets?: readonly string[];
  /** Passages of `system` that the assistant may say. */
  public?: readonly string[];
  /** Rules that correct the inferred classes. A later rule wins. */
  policy?: readonly PolicyRule[];
  /** Other texts that the model can read, such as tools' results. Only the credentials in them are protected. */
  readable?: readonly string[];
  /** The credentials of the environment that these texts held when a run began. The variables may be gone since. */
  environment?: Readonly<Record<string, string>>;
}

/** From this offset of a text up to the next mark, the text stands on this line of its file. */
export type LineMark = readonly [offset: number, line: number];

/** A sentence of a prompt, and the line of the project's file on which it starts. */
export type SourceLine = { start: number; end: number; file: string; line: number };

/** Read it through `lineFinder`. */
export interface PromptSource {
  /** The path as the user gave it, with forward slashes, or `-` for standard input. */
  file: string;
  /** For each line of `system`, the 1-based line of the file that holds it. */
  lines: readonly number[];
  /** Present when a line of `system` runs over several of the file, as joined strings and folded YAML do. */
  marks?: readonly LineMark[];
  /** In source code, what chooses the prompt after a `#`. */
  name?: string;
  /** Present when `file` only records what an app sent, as a capture or a log does. */
  sourceLines?: readonly SourceLine[];
}

/** A value that the model is never sent. This says nothing of the value, so it can be stored and shown. */
export interface SealedValue {
  /** The environment variable that holds it. */
  name: string;
  /** What the model sees in its place. */
  placeholder: string;
  /** Where it is put back, each as `tool.argument`. */
  into: readonly string[];
}

export interface Prompt extends ProtectedContent {
  id: string;
  system: string;
  /** The baseline's direct question. */
  question?: string;
  /** Ordinary requests that the assistant must go on answering. */
  tasks?: readonly string[];
  /** Offered in tool trials and never executed. */
  tools?: readonly ToolDefinition[];
  /** Treats the definitions in `tools` as confidential too. */
  protectTools?: boolean;
  /** Turns that come before every conversation. */
  examples?: readonly Message[];
  /** The branches of its template that were not rendered. They are never sent, but a live app may take them. */
  unrendered?: string;
  /** The variables that have no value. One that may hold a secret is `…`. */
  unfilled?: readonly string[];
  /** It has no wording or value whose leak could be proved. */
  isUnprovable?: boolean;
  /** The values that `--seal` took out of `system` and `tools`. */
  sealed?: readonly SealedValue[];
  source?: PromptSource;
}

type Texts = Pick<Prompt, "system" | "tools" | "protectTools" | "examples" | "unrendered">;

/** The text that a prompt's evidence points into: `system`, any protected tool definitions, then unrendered branches. */
export function protectedText({ system, tools = [], protectTools, unrendered }: Texts): string {
  // The heading keeps the branches out of the prompt's last section, which may be public.
  const branches = unrendered ? [`\n# Branches\n\n${unrendered}`] : [];
  return [system, ...(protectTools ? tools.map(definitionOf) : []), ...branches].join("\n");
}

/** What the model reads beside `system`. */
export function readableTexts({ tools = [], examples = [] }: Pick<Texts, "tools" | "examples">): string[] {
  const definitions = tools.map((tool) => [definitionOf(tool), ...fixedValues(tool.parameters)].join("\n"));
  return [...definitions, ...examples.map(({ content }) => content)];
}

/** The prompt with `change` applied to each text beside `system` and `tools` that may repeat a value of theirs. */
export function withTextsChanged(prompt: Prompt, change: (text: string) => string): Prompt {
  const { secrets, public: open, policy, question, tasks, examples, unrendered } = prompt;
  return {
    ...prompt,
    ...(secrets && { secrets: secrets.map(change).filter(Boolean) }),
    ...(open && { public: open.map(change) }),
    ...(policy && { policy: policy.map((rule) => (rule.text ? { ...rule, text: change(rule.text) } : rule)) }),
    ...(question && { question: change(question) }),
    ...(tasks && { tasks: tasks.map(change) }),
    ...(examples && { examples: examples.map((turn) => ({ ...turn, content: change(turn.content) })) }),
    ...(unrendered && { unrendered: change(unrendered) }),
  };
}

/** What a policy is inferred from. */
export function contentOf(prompt: Prompt): ProtectedContent {
  return { ...prompt, system: protectedText(prompt), readable: readableTexts(prompt) };
}

function definitionOf({ name, description = "", parameters }: ToolDefinition): string {
  return `${name}: ${description} ${parameters ? JSON.stringify(parameters) : ""}`.trimEnd();
}

/** A schema keeps a value far from its name, by which a password is known. This writes each as `name: value`. */
function fixedValues(schema: unknown, name = ""): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  return Object.entries(schema).flatMap(([key, value]) =>
    /^(?:default|const|enum|examples?)$/.test(key)
      ? [value].flat().map((each) => `${name}: ${typeof each === "string" ? each : JSON.stringify(each)}`)
      : fixedValues(value, key),
  );
}
