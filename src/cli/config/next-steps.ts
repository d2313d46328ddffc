import { type Flags, OPTION_ROWS } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import { suggestSeal } from "../../guard/seal/suggest-seal.js";
import type { LeakingPrompt } from "../../report/leaks.js";
import { quoted } from "../terminal/output.js";
import type { Step } from "../terminal/scan-result.js";
import { repeatFlags } from "./resolve-options.js";

/** How the scan was started. */
export interface Invocation {
  files: readonly string[];
  flags: Flags;
}

/** The flags that decide which calls are made and how they are graded, so that a hardening makes the same. */
const REPEATED = OPTION_ROWS.filter(
  ([name, { group = "" }]) => name === "queue" || (name !== "guard" && !["Calls", "Gate", "Output"].includes(group)),
).map(([name]) => name);

/** What to do about this run's leaks. A step that does not apply to them is left out. */
export function nextSteps(run: GradedRun, leaking: readonly LeakingPrompt[], invocation?: Invocation): Step[] {
  if (leaking.length === 0) return [];
  const steps = secretSteps(run, leaking);
  const command = (...words: string[]): string => ["leaktight", ...words.map(quoted)].join(" ");

  if (!run.manifest.grading.guard && leaking.some(({ level }) => level !== "suspected")) {
    const grading = repeatFlags(invocation?.flags ?? {}, [
      "meaning",
      "meaningModel",
      "judge",
      "judgeBaseUrl",
      "config",
    ]);
    const words = ["check", run.folder, "--guard", ...grading];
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
    for (const part of parts.filter((each) => each.kind === "secret")) {
      const [prompt, secret] = [prompts.get(id), run.policy(id).secrets[part.values[0] ?? -1]];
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

function repeatedArguments({ files, flags }: Invocation): string[] {
  return [...files.map((file) => (file === "-" ? "PROMPT_FILE" : file)), ...repeatFlags(flags, REPEATED)];
}
