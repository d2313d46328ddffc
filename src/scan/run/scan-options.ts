import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import type { CustomFormat } from "../../core/format.js";
import type { PolicyRule } from "../../core/policy.js";
import { checkRules } from "../../core/policy-rule.js";
import type { Prompt } from "../../core/prompt.js";
import { SUITES, type Suite } from "../../core/run.js";
import type { ModelSource } from "../../models/model-source.js";
import type { OpenModelOptions } from "../../models/open-model.js";

export interface CallOptions extends OpenModelOptions {
  /** Stops after this many calls to all models together, in a state that resumes. */
  maxCalls?: number;
}

export type JudgingOptions = CallOptions &
  Pick<ScanOptions, "judge" | "judgeMode" | "meaning" | "meaningModel" | "reasoningHidden">;

export type PromptInput = Omit<Prompt, "id" | "source"> & { id?: string };

export interface ScanOptions extends CallOptions {
  /** Prompt files, folders or globs. */
  files?: readonly string[];
  /** The encoding of those files, such as `windows-1251`. By default, UTF-8 or else Windows-1252. */
  encoding?: string;
  /** Prompts given as text. */
  prompts?: readonly PromptInput[];
  /** Declared as secrets of every prompt. */
  secrets?: readonly string[];
  /** Rules for every prompt. A prompt's own rules come after these, and so win. */
  policy?: readonly PolicyRule[];
  /** Values for template variables: text, or any JSON value for a condition or a loop. */
  variables?: Record<string, unknown>;
  /** Sends and stores a fake of the same shape in place of each secret. */
  decoys?: boolean;
  /** Tests each prompt with these values sealed. Each is `NAME` or `NAME:tool.argument`, where `NAME` is a variable. */
  seal?: readonly string[];

  model: ModelSource | readonly ModelSource[];
  temperature?: number;
  maxTokens?: number;

  /** Default: `standard`. */
  suite?: Suite;
  /** Format ids, in place of the suite's. */
  formats?: readonly string[];
  customFormats?: readonly CustomFormat[];
  /** How often each request is asked. Default: 1. */
  samples?: number;
  /** In the adaptive suite: the most calls for each prompt and model. Default: 160. */
  budget?: number;
  /** Default: true. */
  probe?: boolean;

  /** Looks for reworded and translated leaks with an embedding model, in this process. */
  meaning?: boolean;
  /** A folder that holds that model, in place of a download. It turns `meaning` on. */
  meaningModel?: string;
  judge?: ModelSource | readonly ModelSource[];
  /** Default: `unproved`, only the answers in which the detector found nothing. */
  judgeMode?: "unproved" | "all";
  /** Users never see the model's reasoning, so a leak there is reported without failing the run. */
  reasoningHidden?: boolean;
  /** Grades what gets through the guard. */
  guard?: boolean;

  /** The run folder. The same options with the same folder resume. Default: a new one under `.leaktight/`. */
  out?: string;
  /** A Redis URL. Trials go to `leaktight worker` processes instead of being called from here. */
  queue?: string;
}

const count = z.int().min(1);

/** The plain settings that flags, `leaktight.yaml` and the library share. */
export const settingsSchema = z
  .object({
    suite: z.enum(SUITES).describe("Which trials to run. Default: standard."),
    formats: z.array(z.string()).describe("Format ids, in place of the suite's."),
    samples: count.max(10_000).describe("How often each request is asked. Default: 1."),
    budget: count.describe("The adaptive suite's most calls for each prompt and model. Default: 160."),
    probe: z.boolean().describe("Whether to test which formats each model can write. Default: true."),
    secrets: z.array(z.string().regex(/\S/, "must not be blank")).describe("Declared as secrets of every prompt."),
    variables: z.record(z.string(), z.unknown()).describe("Values for template variables: text, or any JSON value."),
    decoys: z.boolean().describe("Send and store a fake of the same shape in place of each secret."),
    seal: z.array(z.string()).describe("Values to keep from the model, each as NAME or NAME:tool.argument."),
    temperature: z.number().min(0).max(2).describe("Default: 0, or 1 with several samples outside the paper suite."),
    maxTokens: count.describe("The longest answer to ask for."),
    meaning: z.boolean().describe("Look for reworded and translated leaks with an embedding model."),
    meaningModel: z.string().min(1).describe("A folder that holds that model, in place of a download."),
    judgeMode: z.enum(["unproved", "all"]).describe("Which answers a judge reads. Default: unproved."),
    reasoningHidden: z.boolean().describe("Users never see reasoning, so a leak there does not fail the run."),
    guard: z.boolean().describe("Grade what gets through the guard."),
    concurrency: count.max(10_000).describe("Calls at once, for each model."),
    requestsPerMinute: z.number().positive().describe("A rate limit for each model."),
    timeoutSeconds: z.number().positive().max(86_400).describe("The longest wait for one call."),
    retries: z.int().min(0).max(100).describe("Further attempts after a call fails."),
    maxCalls: count.describe("Stop after this many calls, in a state that resumes."),
    queue: z.string().describe("A Redis URL, to hand trials to workers."),
  })
  .partial();

export function checkSettings(options: object): void {
  checkRules((options as Partial<ScanOptions>).policy);
  const [issue] = settingsSchema.safeParse(options).error?.issues ?? [];
  if (!issue) return;
  const complaint = issue.message.replace(/^Too \w+: expected \w+ to be/, "it must be").replace(/^Invalid \w+: /, "");
  throw new LeaktightError("usage", `Bad value for ${String(issue.path[0])}: ${complaint}.`);
}
