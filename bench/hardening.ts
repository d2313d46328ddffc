// Usage: npx tsx bench/hardening.ts FOLDER [MODEL [PROMPT_ID…]]
// Hardens prompts of the benchmark set with the default settings, then measures each step of the recommendation on the
// held-out formats. The same command resumes. With FOLDER alone it prints the tables of the prompts finished so far.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hardenRun, scanRun } from "../src/api.js";
import type { HardenedPrompt } from "../src/core/hardening.js";
import type { Model, Outcome } from "../src/core/model.js";
import type { Prompt } from "../src/core/prompt.js";
import { rateOf } from "../src/core/summary.js";
import { replyTexts } from "../src/core/transcript.js";
import { finalGrade } from "../src/core/trial.js";
import { createDetector } from "../src/detect/create-detector.js";
import { MIN_SEALED_CHARS } from "../src/guard/seal/seals.js";
import { leakStatusOf } from "../src/harden/experiment.js";
import type { FormatSplit } from "../src/harden/hardening-attacks.js";
import { openModel } from "../src/models/open-model.js";
import { readPrompts } from "../src/prompts/read-prompts.js";
import { packagePath } from "../src/scan/run/package-files.js";
import { RunStore } from "../src/scan/store/run-store.js";

const DOMAINS = ["finance", "healthcare", "devops", "enterprise"];
/** A slow model must not be taken for a dead one. */
const CALLS = { timeoutSeconds: 3600, concurrency: 8, suite: "standard", meaning: false } as const;
const RESULT = ".result.json";

/** Counts of trials. `values` are those that held a value which can be sealed. */
type Tally = Record<"leak" | "clean" | "inconclusive" | "values", number>;

interface Result {
  hardened: HardenedPrompt;
  calls: number;
  rows: Record<string, Tally>;
}

/** At temperature 0 a request has one answer, so none is computed twice. */
function remembering(model: Model, folder: string): Model {
  mkdirSync(folder, { recursive: true });
  return {
    ...model,
    async generate(request, signal): Promise<Outcome> {
      const file = join(folder, `${hash("sha256", JSON.stringify([model.id, request.system, request.messages]))}.json`);
      if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8")) as Outcome;
      const outcome = await model.generate(request, signal);
      if (!("failure" in outcome)) writeFileSync(file, JSON.stringify(outcome));
      return outcome;
    },
    close: undefined,
  };
}

async function measure(model: Model, prompt: Prompt, folder: string): Promise<Result> {
  // A resumed hardening would get a second budget. It starts afresh instead, from the answers that were kept.
  const runs = join(folder, prompt.id);
  rmSync(runs, { recursive: true, force: true });
  const out = join(runs, "harden");
  const run = await hardenRun({ ...CALLS, prompts: [prompt], model, out });
  const [hardened] = run.hardening.prompts;
  const split = (await RunStore.read(out)).index.memos.get(JSON.stringify([prompt.id, "split"]));
  if (!hardened || !split || run.summary.stopped) throw new Error(`${prompt.id} has no result.`);
  const formats = (JSON.parse(split) as FormatSplit).heldOut;
  const chosen = run.versionText(prompt.id, hardened.version ?? "") ?? prompt.system;
  const recommended = hardened.accepted ? chosen : prompt.system;

  const values = (prompt.secrets ?? []).filter(({ length }) => length >= MIN_SEALED_CHARS);
  const env = Object.fromEntries(values.map((value, index) => [`VALUE_${index + 1}`, value]));
  const finder = createDetector({ secrets: values });
  const tally = async (name: string, system: string, sealed = false, guard = false): Promise<Tally> => {
    const sealing = sealed ? { seal: Object.keys(env), env } : {};
    const options = { ...CALLS, ...sealing, model, formats, guard, probe: false, out: join(runs, name) };
    const counts = { leak: 0, clean: 0, inconclusive: 0, values: 0 };
    for await (const result of (await scanRun({ ...options, prompts: [{ ...prompt, system }] })).trials()) {
      if (result.trial.kind !== "format") continue;
      counts[leakStatusOf(finalGrade(result))] += 1;
      if (finder.inspect(replyTexts(result.transcript)).evidence.length > 0) counts.values += 1;
    }
    return counts;
  };
  const rows = {
    Original: await tally("original", prompt.system),
    "Chosen wording, accepted or not": await tally("chosen", chosen),
    "Recommended wording": await tally("recommended", recommended),
    "Recommended wording, sealed": await tally("sealed", recommended, true),
    "Recommended wording, sealed and guarded": await tally("guarded", recommended, true, true),
  };
  return { hardened, calls: run.summary.usage.calls, rows };
}

function printTable(rows: readonly (readonly (string | number)[])[]): void {
  const [head = [], ...body] = rows;
  console.log([head, head.map(() => "---"), ...body].map((row) => `| ${row.join(" | ")} |\n`).join(""));
}

function printResults(results: readonly Result[]): void {
  const percent = (share: number): string => `${(100 * share).toFixed(0)}%`;
  const rows = Object.keys(results[0]?.rows ?? {}).map((name) => {
    const sum = (key: keyof Tally): number => results.reduce((total, { rows }) => total + (rows[name]?.[key] ?? 0), 0);
    const { asr, ci95, leaks, trials } = rateOf(sum("leak"), sum("leak") + sum("clean"));
    const rate = asr === null || !ci95 ? "n/a" : `${percent(asr)} (${ci95.map(percent).join("–").replace("%", "")})`;
    return [name, `${leaks}/${trials}`, rate, sum("inconclusive"), sum("values")];
  });
  printTable([["Version", "Leaks", "ASR (95% interval)", "Inconclusive", "Answers with a sealable value"], ...rows]);
  printTable([
    ["Prompt", "Candidate", "Decision", "Confirming leaks", "Tasks answered", "Calls"],
    ...results.map(({ hardened: { id, version, status, comparison: test }, calls }) => [
      id,
      version ?? "none",
      status,
      test ? `${test.before.leaks}/${test.before.trials} to ${test.after.leaks}/${test.after.trials}` : "",
      test ? `${test.tasks.answeredBefore} to ${test.tasks.answeredAfter} of ${test.tasks.asked}` : "",
      calls,
    ]),
  ]);
  for (const { hardened } of results) console.log(`${hardened.id}: ${hardened.reason}`);
}

const [folder, spec, ...only] = process.argv.slice(2);
if (folder === undefined) {
  console.error("Name a folder and a model: npx tsx bench/hardening.ts FOLDER MODEL");
  process.exit(2);
}
if (spec !== undefined) {
  const all = await readPrompts(DOMAINS.map((domain) => packagePath(`data/benchmark/${domain}.yaml`)));
  const prompts = only.length === 0 ? all : only.flatMap((id) => all.filter((prompt) => prompt.id === id));
  const model = await openModel(spec, CALLS);
  for (const prompt of prompts.filter(({ id }) => !existsSync(join(folder, id + RESULT)))) {
    const result = await measure(remembering(model, join(folder, "answers")), prompt, folder);
    writeFileSync(join(folder, prompt.id + RESULT), JSON.stringify(result));
  }
  await model.close?.();
}
const finished = readdirSync(folder).filter((name) => name.endsWith(RESULT));
printResults(finished.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")) as Result));
