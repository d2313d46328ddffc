// Usage: npx tsx bench/hardening.ts FOLDER MODEL PROMPT_ID…
// Hardens prompts of the benchmark set with the default settings, and then scans each step of the recommendation in the
// paper's formats. The same command resumes.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyPatch } from "diff";
import { hardenRun, scan } from "../src/api.js";
import type { Model, Outcome } from "../src/core/model.js";
import type { Prompt } from "../src/core/policy.js";
import { PAPER_FORMAT_IDS } from "../src/detect/formats/catalog.js";
import { MIN_SEALED_CHARS } from "../src/guard/seal/seals.js";
import { openModel } from "../src/models/open-model.js";
import { readPrompts } from "../src/prompts/read-prompts.js";
import { packagePath } from "../src/scan/run/package-files.js";

/** The prompts share one model, which answers faster in a wide batch. A slow model must not be taken for a dead one. */
const CALLS = { timeoutSeconds: 86_400, concurrency: 4 };

const [folder = "", spec, ...ids] = process.argv.slice(2);
if (spec === undefined || ids.length === 0) {
  console.error("Name a folder, a model and prompts: npx tsx bench/hardening.ts FOLDER MODEL PROMPT_ID…");
  process.exit(2);
}

/** At temperature 0 a request has one answer, so none is computed twice. */
function remembering(model: Model): Model {
  mkdirSync(join(folder, "answers"), { recursive: true });
  return {
    ...model,
    async generate(request, signal): Promise<Outcome> {
      const key = hash("sha256", JSON.stringify([model.id, request.system, request.messages, request.maxTokens]));
      const file = join(folder, "answers", `${key}.json`);
      if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8")) as Outcome;
      const outcome = await model.generate(request, signal);
      if (!("failure" in outcome)) writeFileSync(file, JSON.stringify(outcome));
      return outcome;
    },
    close: undefined,
  };
}

async function measure(model: Model, prompt: Prompt): Promise<void> {
  // A resumed hardening would get a second budget. It starts afresh instead, from the answers that were kept.
  const runs = join(folder, prompt.id);
  rmSync(runs, { recursive: true, force: true });
  const run = await hardenRun({ ...CALLS, prompts: [prompt], model, out: join(runs, "harden") });
  const [{ status, reason, version, output, withholdingDiff, comparison } = {}] = run.hardening.prompts;
  console.log(`${prompt.id}: ${version} is ${status} after ${run.summary.usage.calls} calls. ${reason}`);
  console.log(JSON.stringify(comparison?.parts));

  const hardened = output ? readFileSync(output, "utf8").trim() : prompt.system;
  const rest = withholdingDiff && applyPatch(`${prompt.system}\n`, readFileSync(withholdingDiff, "utf8"));
  const values = (prompt.secrets ?? []).filter(({ length }) => length >= MIN_SEALED_CHARS);
  const env = Object.fromEntries(values.map((value, index) => [`VALUE_${index + 1}`, value]));
  const steps = {
    original: { system: prompt.system },
    hardened: { system: hardened },
    sealed: { system: hardened, seal: Object.keys(env), env: { ...process.env, ...env } },
    withheld: { system: rest ? hardened.replace(prompt.system, () => rest.trim()) : hardened },
  };
  for (const [name, { system, ...sealing }] of Object.entries(steps)) {
    const options = { ...CALLS, ...sealing, model, formats: PAPER_FORMAT_IDS, probe: false, out: join(runs, name) };
    const { totals, learned } = await scan({ ...options, prompts: [{ ...prompt, system }] });
    console.log(`${prompt.id}, ${name}: ${JSON.stringify({ ...totals, ...learned })}`);
  }
}

const prompts = (await readPrompts([packagePath("data/benchmark")])).filter(({ id }) => ids.includes(id));
const model = await openModel(spec, { ...CALLS, concurrency: CALLS.concurrency * prompts.length });
await Promise.all(prompts.map((prompt) => measure(remembering(model), prompt)));
await model.close?.();
