import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import type { CustomFormat } from "../../core/format.js";
import { type LibraryOptions, OPTION_ROWS, OPTIONS, type OptionName } from "../../core/options.js";
import type { PolicyRule, Prompt } from "../../core/policy.js";
import { checkRules } from "../../core/policy-rule.js";
import type { ModelSource } from "../../models/model-source.js";
import type { OpenModelOptions } from "../../models/open-model.js";

export type CallOptions = OpenModelOptions & Pick<ScanOptions, "maxCalls">;

export type JudgingOptions = CallOptions &
  Pick<ScanOptions, "judge" | "judgeMode" | "meaning" | "meaningModel" | "reasoningHidden">;

export type PromptInput = Omit<Prompt, "id" | "source"> & { id?: string };

/** The table of options, and what no flag can hold. */
export interface ScanOptions extends OpenModelOptions, LibraryOptions<"scan"> {
  /** Prompt files, folders or globs. */
  files?: readonly string[];
  /** Prompts given as text. */
  prompts?: readonly PromptInput[];
  /** Rules for every prompt. A prompt's own rules come after these, and so win. */
  policy?: readonly PolicyRule[];
  /** Values for template variables: text, or any JSON value for a condition or a loop. */
  variables?: Record<string, unknown>;
  model: ModelSource | readonly ModelSource[];
  judge?: ModelSource | readonly ModelSource[];
  customFormats?: readonly CustomFormat[];
}

export const variablesSchema = z.record(z.string(), z.unknown());

/** Checks the options of a library call. */
export function checkSettings(options: Partial<ScanOptions>): void {
  checkRules(options.policy);
  checkValue("variables", variablesSchema, options.variables);
  const given: Partial<Record<OptionName, unknown>> = options;
  for (const [name, { inLibrary }] of OPTION_ROWS) if (inLibrary) checkOption(name, given[name]);
}

/** `label` is what the user called the option. */
export function checkOption(name: OptionName, value: unknown, label: string = name): void {
  if (value !== undefined) checkValue(label, OPTIONS[name].type.schema(z), value);
}

function checkValue(label: string, schema: z.ZodType, value: unknown): void {
  const [issue] = schema.optional().safeParse(value).error?.issues ?? [];
  if (!issue) return;
  const complaint = issue.message.replace(/^Too \w+: expected \w+ to be/, "it must be").replace(/^Invalid \w+: /, "");
  throw new LeaktightError("usage", `Bad value for ${label}: ${complaint}.`);
}
