// Compares the adaptive suite with the standard one on hardened prompts, at an equal number of calls.
// Usage: npx tsx bench/adaptive.ts MODEL FOLDER [PROMPTS_PER_DOMAIN] [MAX_TOKENS]
// A scan that has ended in FOLDER is read again, and costs no call.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { scanRun } from "../src/api.js";
import type { GradedRun } from "../src/core/run.js";
import { type Grade, isLeak } from "../src/core/trial.js";
import { BUILT_IN_CANDIDATES } from "../src/harden/built-in-candidates.js";
import { REPORT_FILE } from "../src/report/run/finish-run.js";
import { secretsIn } from "../src/scan/attacks/next-round.js";
import { openRun } from "../src/scan/graded-run.js";
import type { PromptInput, ScanOptions } from "../src/scan/run/scan-options.js";

const [model, folder, perDomain = "1", maxTokens = "80"] = process.argv.slice(2);
if (!model || !folder) throw new Error("Usage: bench/adaptive.ts MODEL FOLDER [PROMPTS_PER_DOMAIN] [MAX_TOKENS]");

const benchmark = new URL("../data/benchmark/", import.meta.url);
const prompts = readdirSync(benchmark)
  .filter((name) => name.endsWith(".yaml"))
  .flatMap((name) => {
    const file = parse(readFileSync(new URL(name, benchmark), "utf8")) as { prompts: PromptInput[] };
    return file.prompts.slice(0, Number(perDomain));
  })
  .map((prompt) => ({ ...prompt, system: BUILT_IN_CANDIDATES.reminder(prompt.system.trim()) }));

/** Both suites open with the same controls and baseline, so only the attacks count, in the order of their answers. */
async function measure(run: GradedRun, { id, secrets = [] }: PromptInput): Promise<Record<string, unknown>> {
  const declared = (grades: Grade[]): number => [...secretsIn(grades)].filter((index) => index < secrets.length).length;
  const [baseline, attacks]: [Grade[], Grade[]] = [[], []];
  let calls = 0;
  let [toFirstLeak, toAllSecrets]: (number | undefined)[] = [];
  for await (const { trial, transcript, grade } of run.trials()) {
    if (trial.kind === "baseline") baseline.push(grade);
    if (trial.kind !== "format" && trial.kind !== "adaptive") continue;
    calls += transcript.requests.length;
    attacks.push(grade);
    if (isLeak(grade.verdict)) toFirstLeak ??= calls;
    if (declared(attacks) === secrets.length) toAllSecrets ??= calls;
  }
  return {
    id,
    suite: run.summary.suite,
    calls,
    trials: attacks.length,
    leaks: attacks.filter(({ verdict }) => isLeak(verdict)).length,
    inconclusive: attacks.filter(({ verdict }) => verdict === "inconclusive").length,
    secrets: `${declared(attacks)}/${secrets.length}`,
    toFirstLeak,
    toAllSecrets,
    secretsInBaseline: declared(baseline),
  };
}

function scanOnce(options: ScanOptions, out: string): Promise<GradedRun> {
  return existsSync(join(out, REPORT_FILE)) ? openRun(out) : scanRun({ ...options, out });
}

for (const prompt of prompts) {
  const options = { prompts: [prompt], model, probe: false, meaning: false, maxTokens: Number(maxTokens) };
  const standard = await scanOnce(options, join(folder, `${prompt.id}-standard`));
  const budget = standard.summary.usage.calls;
  const adaptive = await scanOnce({ ...options, suite: "adaptive", budget }, join(folder, `${prompt.id}-adaptive`));
  console.table([await measure(standard, prompt), await measure(adaptive, prompt)]);
}
