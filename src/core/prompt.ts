import type { PolicyRule } from "./policy.js";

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
