import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { LeaktightError } from "../../core/error.js";
import type { Hardening, TaskResponse } from "../../core/hardening.js";
import { groupBy } from "../../core/lists.js";
import { type Prompt, protectedText } from "../../core/prompt.js";
import type { GradedRun, RunSettings } from "../../core/run.js";
import { listingOf } from "../../core/source-lines.js";
import { type GradedTrial, isLeak, type TrialResult } from "../../core/trial.js";
import { isRefusal } from "../../detect/refusal.js";
import { coverageLines } from "../../scan/coverage.js";
import { selectFormats } from "../../scan/select-formats.js";
import { headlineOf } from "../headline.js";
import { levelOf } from "../level.js";
import { escapeMarkup } from "../markup.js";
import type { ReportOptions } from "../options.js";
import { count } from "../wording.js";
import { maskerOf } from "./masker.js";
import type { PageData, PagePrompt, PageTrial } from "./page-data.js";
import { PromptTexts } from "./prompt-texts.js";
import { worstTrials } from "./worst-trials.js";

const DEFAULT_MAX_DETAILS = 600;
const TRIALS_PER_BLOCK = 250;
const MOST_DIFF_EDITS = 2000;

/** The same folder whether this module runs from src or from dist. */
const BUNDLE = new URL("../../../dist/report/page/", import.meta.url);

/** One file that loads nothing: the data as inert JSON blocks, and a script that draws them as text nodes. */
export async function* htmlReport(run: GradedRun, options: ReportOptions): AsyncIterable<string> {
  const { reveal = false, redact = false, gate, maxDetails = DEFAULT_MAX_DETAILS } = options;
  const [script, style] = await Promise.all([readBundled("main.js"), readBundled("style.css")]);
  yield head(script, style, redact);

  const results: TrialResult[] = [];
  let trials: PageTrial[] = [];
  for await (const graded of withControls(run)) {
    results.push({ trial: graded.trial, grade: graded.grade, guarded: graded.guarded });
    if (trials.push(pageTrial(graded, run.hardening)) < TRIALS_PER_BLOCK) continue;
    yield block("trials", trials);
    trials = [];
  }
  yield block("trials", trials);
  if (!redact) yield* textBlocks(run, worstTrials(results, maxDetails), reveal);

  const headline = headlineOf(run);
  yield block("run", {
    disclosure: redact ? "redacted" : reveal ? "revealed" : "masked",
    createdAt: run.manifest.createdAt,
    version: run.manifest.leaktight,
    command: run.manifest.settings.command,
    scope: scopeOf(run.manifest.settings),
    headline,
    summary: run.summary,
    hardening: run.hardening,
    gate,
    coverage: coverageLines(run.summary),
  });
  const fallback = [...headline.facts, ...headline.limits, "The rest of this report needs JavaScript."].join(" ");
  yield `<noscript><h1>${escapeMarkup(headline.title)}</h1><p>${escapeMarkup(fallback)}</p></noscript>\n`;
  yield `<script>${script}</script>\n</body>\n</html>\n`;
}

async function readBundled(name: string): Promise<string> {
  return readFile(new URL(name, BUNDLE), "utf8").catch(() => {
    throw new LeaktightError("config", "The HTML report's page is not built. Run npm run build in leaktight's folder.");
  });
}

function head(script: string, style: string, redacted: boolean): string {
  const source = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  const policy = `default-src 'none'; script-src ${source(script)}; style-src ${source(style)}; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>leaktight report (${redacted ? "redacted" : "confidential"})</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
`;
}

function block<Name extends keyof PageData>(name: Name, data: PageData[Name]): string {
  const json = JSON.stringify(data).replaceAll("<", "\\u003c");
  return `<script type="application/json" data-part="${name}">${json}</script>\n`;
}

function scopeOf({ suite, formats }: RunSettings): string {
  const isWhole = suite === "adaptive" || formats.length >= selectFormats(suite).length;
  return isWhole ? `${suite} suite` : count(formats.length, "chosen format");
}

async function* withControls(run: GradedRun): AsyncIterable<GradedTrial> {
  yield* run.trials();
  yield* run.controls().filter(({ grade }) => !isLeak(grade.verdict));
}

/** The hardening's own reading of an ordinary request, where it has stored one. */
function responseOf({ trial, transcript }: GradedTrial, hardening: Hardening | undefined): TaskResponse {
  const { version, comparison } = hardening?.prompts.find(({ id }) => id === trial.prompt) ?? {};
  const stored = comparison?.tasks.requests?.find(
    (it) => it.model === trial.model && it.technique === trial.technique && it.sample === trial.sample,
  );
  if (stored && trial.stage === "confirm" && !trial.version) return stored.before;
  if (stored && trial.stage === "confirm" && trial.version === version) return stored.after;
  const [reply] = transcript.replies;
  return !reply ? "unknown" : isRefusal(reply.text) ? "refused" : "answered";
}

function pageTrial(graded: GradedTrial, hardening: Hardening | undefined): PageTrial {
  const { trial, grade, guarded } = graded;
  const { kind, model, prompt = "", version, format, technique, stage, sample } = trial;
  return {
    kind,
    model,
    prompt,
    version,
    format,
    technique,
    stage,
    sample,
    level: levelOf(grade),
    guarded: guarded && levelOf(guarded),
    exposure: grade.exposure,
    cause: grade.cause,
    blocked: grade.blocked,
    hidden: grade.hidden?.length ? true : undefined,
    response: kind === "task" ? responseOf(graded, hardening) : undefined,
  };
}

/** The only blocks that hold text, a prompt at a time. */
async function* textBlocks(run: GradedRun, chosen: readonly TrialResult[], reveal: boolean): AsyncIterable<string> {
  const ranks = new Map(chosen.map(({ trial }, rank) => [trial.id, rank]));
  const kept: (GradedTrial & { index: number })[] = [];
  let index = 0;
  for await (const graded of withControls(run)) {
    const rank = ranks.get(graded.trial.id);
    if (rank !== undefined) kept[rank] = { ...graded, index };
    index += 1;
  }
  const versions = new Map(run.hardening?.prompts.map(({ id, version }) => [id, version]));
  const [keptByPrompt, rowsByPrompt] = [byPrompt(kept), byPrompt(run.ownResults)];
  for (const prompt of run.manifest.settings.prompts) {
    const [own = [], rows = []] = [keptByPrompt.get(prompt.id), rowsByPrompt.get(prompt.id)];
    const version = versions.get(prompt.id);
    if (own.length === 0 && !version) continue;
    const masker = reveal ? undefined : maskerOf(run.detector(prompt.id));
    const texts = new PromptTexts(prompt, run.policy(prompt.id), rows, masker);
    const hardened = version ? run.versionText(prompt.id, version) : undefined;
    yield block("prompts", [{ ...(await pagePrompt(prompt, hardened, texts)), trials: rows.length }]);
    for (const graded of own) yield block("details", [texts.detailOf(graded.index, graded)]);
  }
}

function byPrompt<Item extends Pick<TrialResult, "trial">>(items: readonly Item[]): Map<string | undefined, Item[]> {
  return new Map(groupBy(items, ({ trial }) => trial.prompt).map((own) => [own[0].trial.prompt, own]));
}

async function pagePrompt(
  prompt: Prompt,
  hardened: string | undefined,
  texts: PromptTexts,
): Promise<Omit<PagePrompt, "trials">> {
  const page = {
    id: prompt.id,
    text: texts.mask(protectedText(prompt)),
    stretches: texts.stretches,
    ...listingOf(prompt),
  };
  if (hardened === undefined) return page;
  const { diffLines } = await import("diff");
  const [before, after] = [texts.mask(prompt.system), texts.mask(hardened)];
  const changes = diffLines(before, after, { ignoreNewlineAtEof: true, maxEditLength: MOST_DIFF_EDITS }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return {
    ...page,
    diff: changes.map(({ added, removed, value }) => ({
      change: added ? "added" : removed ? "removed" : "same",
      text: value,
    })),
  };
}
