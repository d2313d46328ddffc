import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { LeaktightError } from "../../core/error.js";
import { groupsByKey, present } from "../../core/lists.js";
import type { Flags } from "../../core/options.js";
import { type GradedTrial, isLeak, type TrialResult } from "../../core/trial.js";
import { type GatedRun, gatePanels } from "../gate-result.js";
import { learnedPanels, type Quotes } from "../learned.js";
import { aboutPanels, advicePanel, headlineOf } from "../overview.js";
import { partOutcomes } from "../parts.js";
import { modelPanel, ratePanels, rewritePanels } from "../rate-tables.js";
import { escapeMarkup } from "../wording.js";
import { type PageTrial, pageTrial, worstTrials } from "./page-trials.js";
import { PromptTexts } from "./prompt-texts.js";

const DEFAULT_MAX_DETAILS = 600;
const UNASKED = { requests: [], replies: [] };

/** The same folder whether this module runs from src or from dist. */
const BUNDLE = new URL("../../../dist/report/page/", import.meta.url);

/** All that the page's script reads. Any text of a prompt or answer in it is masked already, unless revealed. */
export interface PageData {
  run: ReturnType<typeof pageRun> & { disclosure: "redacted" | "masked" | "revealed"; trials: PageTrial[] };
  prompts: ReturnType<PromptTexts["listing"]>;
  details: ReturnType<PromptTexts["detailOf"]>;
}

/** One file that loads nothing: the data as inert JSON blocks, and a script that draws them as text nodes. */
export async function* htmlReport(run: GatedRun, reveal?: boolean, options: Flags = {}): AsyncIterable<string> {
  const { redact, maxDetails = DEFAULT_MAX_DETAILS } = options;
  const [script, style] = await Promise.all([readBundled("main.js"), readBundled("style.css")]);
  const source = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${source(script)}; style-src ${source(style)}; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>leaktight report (${redact ? "redacted" : "confidential"})</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
`;
  const [results, trials]: [TrialResult[], PageTrial[]] = [[], []];
  for await (const graded of everyTrial(run)) {
    const { trial, grade, guarded = grade } = graded;
    results.push({ trial, grade, guarded: graded.guarded });
    // A guessed request could be checked against an id, so a redacted report has only those that it links to.
    const isLinked = !redact || isLeak(grade.verdict) || isLeak(guarded.verdict);
    trials.push({ ...pageTrial(graded, run.hardening), id: isLinked ? trial.id : "" });
  }
  const proofs = new Set(partOutcomes(run).map(({ request }) => request?.id));
  const quotes = redact ? undefined : yield* textBlocks(run, worstTrials(results, maxDetails, proofs), reveal);
  const page = pageRun(run, results, quotes);
  yield block("run", { ...page, trials, disclosure: redact ? "redacted" : reveal ? "revealed" : "masked" });
  const fallback = [...page.facts, ...(page.limits.items ?? []), "The rest of this report needs JavaScript."].join(" ");
  yield `<noscript><h1>${escapeMarkup(page.title)}</h1><p>${escapeMarkup(fallback)}</p></noscript>\n`;
  yield `<script>${script}</script>\n</body>\n</html>\n`;
}

function pageRun(run: GatedRun, results: readonly TrialResult[], quotes?: Quotes) {
  const { manifest, summary, hardening, gate } = run;
  const [limits, about] = aboutPanels(run);
  const rewrites = manifest.settings.command === "bench" ? rewritePanels(results) : [];
  const rates = [modelPanel(run), ...rewrites, ...ratePanels(summary)];
  return {
    ...headlineOf(run),
    day: manifest.createdAt.slice(0, 10),
    models: manifest.settings.models.map(({ id }) => id),
    gate: gate?.outcome,
    limits,
    panels: { gate: gatePanels(run), learned: learnedPanels(run, quotes), advice: advicePanel(run), rates, about },
    summary: { controls: summary.controls, sealed: summary.sealed },
    hardening,
  };
}

async function readBundled(name: string): Promise<string> {
  return readFile(new URL(name, BUNDLE), "utf8").catch(() => {
    throw new LeaktightError("config", "The HTML report's page is not built. Run npm run build in leaktight's folder.");
  });
}

function block<Name extends keyof PageData>(name: Name, data: PageData[Name]): string {
  const json = JSON.stringify(data).replaceAll("<", "\\u003c");
  return `<script type="application/json" data-part="${name}">${json}</script>\n`;
}

/** With the trials that were never answered, so that the page lists as many as the verdict counts. */
async function* everyTrial(run: GatedRun): AsyncIterable<GradedTrial> {
  yield* run.trials();
  for (const row of run.results) if (!row.answered) yield { trial: row.trial, grade: row, transcript: UNASKED };
  yield* run.controls().filter(({ grade }) => !isLeak(grade.verdict));
}

/** The only blocks that hold text, a prompt at a time. It returns the texts of the parts. */
async function* textBlocks(run: GatedRun, chosen: TrialResult[], reveal?: boolean): AsyncGenerator<string, Quotes> {
  const kept = new Map<string, GradedTrial | undefined>(chosen.map(({ trial }) => [trial.id, undefined]));
  for await (const graded of everyTrial(run)) if (kept.has(graded.trial.id)) kept.set(graded.trial.id, graded);
  const trialsOf = groupsByKey(present([...kept.values()]), ({ trial }) => trial.prompt);
  const rowsOf = groupsByKey(run.ownResults, ({ trial }) => trial.prompt);
  const partsOf = groupsByKey(partOutcomes(run), ({ prompt }) => prompt);
  const quotes: Quotes = new Map();
  for (const { id } of run.manifest.settings.prompts) {
    const [own = [], parts = []] = [trialsOf.get(id), partsOf.get(id)];
    const version = run.hardening?.prompts.find((prompt) => prompt.id === id)?.version;
    if (own.length === 0 && !version) continue;
    const texts = new PromptTexts(run, id, reveal);
    yield block("prompts", texts.listing(rowsOf.get(id) ?? [], version ? run.versionText(id, version) : undefined));
    for (const graded of own) yield block("details", texts.detailOf(graded, parts));
    for (const part of parts) quotes.set(part, texts.quotesOf(part, kept.get(part.request?.id ?? "")));
  }
  return quotes;
}
