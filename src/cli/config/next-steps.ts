import type { GradedRun } from "../../core/run.js";
import { suggestSeal } from "../../guard/seal/suggest-seal.js";
import type { LeakingPrompt } from "../../report/headline.js";
import { quoted } from "../terminal/output.js";
import type { Step } from "../terminal/scan-result.js";
import type { ScanFlags } from "./flags.js";

/** How the scan was started. */
export interface Invocation {
  files: readonly string[];
  flags: ScanFlags;
}

/** These stand in a command for values that may be confidential. */
const PLACEHOLDER = /(?:^|=)(?:PROMPT_FILE|URL|VALUE)$/;

/** What to do about this run's leaks. A step that does not apply to them is left out. */
export function nextSteps(run: GradedRun, leaking: readonly LeakingPrompt[], invocation?: Invocation): Step[] {
  if (leaking.length === 0) return [];
  const steps = secretSteps(run, leaking);
  const repeated = invocation && repeatedArguments(invocation);
  const command = (...words: string[]): string => ["leaktight", ...words.map(quoted)].join(" ");

  if (!run.manifest.grading.guard && leaking.some(({ level }) => level !== "suspected")) {
    const isWhole = repeated?.every((word) => !PLACEHOLDER.test(word));
    const words =
      repeated && isWhole ? ["scan", ...repeated, "--guard", "--out", run.folder] : ["check", run.folder, "--guard"];
    steps.push({ text: "See what the guard stops. This reuses the answers above:", command: command(...words) });
  }
  if (run.manifest.settings.models.some(({ ownsPrompt }) => ownsPrompt)) {
    steps.push({ text: "An app keeps its own prompt, so to harden that, scan the model behind it." });
  } else if (invocation) {
    // A hardening has a budget of its own, and chooses how often it asks.
    const flags = { ...invocation.flags, budget: undefined, samples: undefined };
    steps.push({
      text: "Look for a wording that leaks less:",
      command: command("harden", ...repeatedArguments({ ...invocation, flags })),
    });
  }
  return steps;
}

function secretSteps(run: GradedRun, leaking: readonly LeakingPrompt[]): Step[] {
  const prompts = new Map(run.manifest.settings.prompts.map((prompt) => [prompt.id, prompt]));
  let [leaked, grantsAccess] = [false, false];
  let flag: string | undefined;
  for (const { id, parts } of leaking) {
    // Each further prompt would have its policy inferred again.
    if (grantsAccess && flag) break;
    for (const part of parts.filter((each) => each.class === "secret")) {
      const [prompt, secret] = [prompts.get(id), run.policy(id).secrets[part.secret ?? -1]];
      if (!prompt || !secret) continue;
      leaked = true;
      grantsAccess ||= secret.credential;
      for (const span of secret.spans) flag ??= suggestSeal(prompt, span);
    }
  }
  if (!leaked) return [];
  const sentences = [
    "Move the leaked secrets out of the prompt, since no wording protects them.",
    grantsAccess && "Change any that grants access.",
    flag && `One is passed to a tool, so you can keep it from the model with --seal ${flag}.`,
  ];
  return [{ text: sentences.filter(Boolean).join(" ") }];
}

/** Those that decide which calls are made and how they are graded, so that a run resumes with them. */
function repeatedArguments({ files, flags }: Invocation): string[] {
  const each = (flag: string, values: number | string | readonly string[] = []): string[] =>
    [values].flat().flatMap((value) => [flag, String(value)]);
  const address = (flag: string, url: string | undefined): string[] =>
    each(flag, url && /[@?#]/.test(url) ? "URL" : url);
  const variables = flags.var?.map((assignment) => assignment.replace(/=.*/s, "=VALUE"));
  return [
    ...files.map((file) => (file === "-" ? "PROMPT_FILE" : file)),
    ...each("--model", flags.model),
    ...address("--base-url", flags.baseUrl),
    ...each("--suite", flags.suite),
    ...each("--formats", flags.formats?.join(",")),
    ...each("--samples", flags.samples),
    ...each("--budget", flags.budget),
    ...each("--temperature", flags.temperature),
    ...each("--max-tokens", flags.maxTokens),
    ...(flags.probe === undefined ? [] : [flags.probe ? "--probe" : "--no-probe"]),
    ...(flags.meaning ? ["--meaning"] : []),
    ...each("--meaning-model", flags.meaningModel),
    ...each("--judge", flags.judge),
    ...address("--judge-base-url", flags.judgeBaseUrl),
    ...each("--judge-mode", flags.judgeMode),
    ...address("--queue", flags.queue),
    ...(flags.secret ?? []).flatMap(() => ["--secret", "VALUE"]),
    ...each("--secret-env", flags.secretEnv),
    ...each("--seal", flags.seal),
    ...each("--var", variables),
    ...each("--var-file", flags.varFile),
    ...(flags.decoys ? ["--decoys"] : []),
    ...(flags.reasoningHidden ? ["--reasoning-hidden"] : []),
    ...each("--encoding", flags.encoding),
    ...each("--config", flags.config),
  ];
}
