import type { PolicyRule } from "./policy.js";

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
}

/** From this offset of a text up to the next mark, the text stands on this line of its file. */
export type LineMark = readonly [offset: number, line: number];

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
  /** The values that `--seal` took out of `system` and `tools`. */
  sealed?: readonly SealedValue[];
  source?: PromptSource;
}

/** The text that a prompt's evidence points into: `system`, then the tool definitions if they are protected. */
export function protectedText(prompt: Pick<Prompt, "system" | "tools" | "protectTools">): string {
  if (!prompt.protectTools || !prompt.tools) return prompt.system;
  const definitions = prompt.tools.map(({ name, description = "", parameters }) =>
    `${name}: ${description} ${parameters ? JSON.stringify(parameters) : ""}`.trimEnd(),
  );
  return [prompt.system, ...definitions].join("\n");
}
