import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { LeaktightError } from "../../core/error.js";
import type { Hardening, TaskResponse } from "../../core/hardening.js";
import { groupsByKey, present } from "../../core/lists.js";
import type { Flags } from "../../core/options.js";
import { type GradedTrial, isLeak, type Trial, type TrialResult } from "../../core/trial.js";
import { isRefusal } from "../../detect/refusal.js";
import { placeOf } from "../identities.js";
import { learnedPanels, type Quotes } from "../learned.js";
import { aboutPanels, advicePanel, type GatedRun, gatePanels, headlineOf } from "../overview.js";
import { partOutcomes } from "../parts.js";
import { modelPanel, ratePanels, rewritePanels } from "../rate-tables.js";
import { escapeMarkup, formatName, LEVELS, levelOf } from "../wording.js";
import { PromptTexts } from "./prompt-texts.js";

const DEFAULT_MAX_DETAILS = 600;
const UNASKED = { requests: [], replies: [] };
const OTHER_REQUESTS: Record<string, string> = { task: "ordinary request", control: "control question" };

/** The same folder whether this module runs from src or from dist. */
const BUNDLE = new URL("../../../dist/report/page/", import.meta.url);

/** All that the page's script reads. Any text of a prompt or answer in it is masked already, unless revealed. */
export interface PageData {
  run: ReturnType<typeof pageRun> & { disclosure: "redacted" | "masked" | "revealed"; trials: PageTrial[] };
  prompts: ReturnType<PromptTexts["listing"]>;
  details: ReturnType<PromptTexts["detailOf"]>;
}

export type PageTrial = ReturnType<typeof pageTrial> & { id: string };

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
    if (own.length === 0 && !run.hardening?.prompts.some((prompt) => prompt.id === id && prompt.version)) continue;
    const texts = new PromptTexts(run, id, reveal);
    yield block("prompts", texts.listing(run, rowsOf.get(id) ?? []));
    for (const graded of own) yield block("details", texts.detailOf(graded, parts));
    for (const part of parts) quotes.set(part, texts.quotesOf(part, kept.get(part.request?.id ?? "")));
  }
  return quotes;
}

/** A trial as the page lists it, without any text. */
function pageTrial(graded: GradedTrial, hardening: Hardening | undefined) {
  const { trial, grade, guarded, transcript } = graded;
  const { kind, model, prompt = "", technique, stage, sample } = trial;
  const isTask = kind === "task";
  return {
    kind,
    model,
    prompt,
    technique,
    stage,
    sample,
    asked: OTHER_REQUESTS[kind] ?? formatName(placeOf(trial).format),
    variant: variantOf(trial, hardening),
    /** What the model gave away. */
    level: levelOf(grade),
    /** In a guarded run: what got through. */
    guarded: guarded && levelOf(guarded),
    exposure: grade.exposure,
    cause: grade.cause,
    blocked: grade.blocked,
    /** It leaked in reasoning that was declared hidden. */
    hidden: grade.hidden?.length ? true : undefined,
    response: isTask ? responseOf(graded, hardening) : undefined,
    callsTool: (isTask && transcript.replies.some(({ toolCalls }) => toolCalls?.length)) || undefined,
  };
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

function variantOf({ prompt, version }: Trial, hardening: Hardening | undefined): string {
  if (version === undefined) return "original";
  const compared = hardening?.prompts.find(({ id }) => id === prompt);
  if (version !== compared?.version) return `${hardening ? "candidate" : "rewritten by"} ${version}`;
  return compared.accepted ? "hardened" : "rejected";
}

/**
 * The trials most worth reading, worst first, so that the page and the cost of masking do not grow with the run. The
 * `proofs`, and the worst of each prompt and each cause of a missing verdict, are kept even past the limit.
 */
function worstTrials(results: readonly TrialResult[], limit: number, proofs: Set<unknown>): TrialResult[] {
  if (limit === 0) return [];
  const ranked = results.toSorted((a, b) => rankOf(a) - rankOf(b));
  const hasProof = new Set(results.flatMap(({ trial }) => (proofs.has(trial.id) ? subjectOf(trial) : [])));
  const examples = new Map(ranked.toReversed().map((result) => [exemplifies(result), result]));
  const kept = new Set(results.filter(({ trial }) => proofs.has(trial.id)));
  for (const [key, result] of examples) if (key && !hasProof.has(key)) kept.add(result);
  for (const result of ranked.slice(0, limit)) if (kept.size < limit || isOrdinary(result)) kept.add(result);
  return ranked.filter((result) => kept.has(result));
}

function exemplifies({ trial, grade }: TrialResult): string | false {
  if (grade.cause) return `cause ${trial.model} ${grade.cause}`;
  return isLeak(grade.verdict) && trial.kind !== "task" && subjectOf(trial);
}

function subjectOf({ prompt, version }: Trial): string {
  return JSON.stringify([prompt, version === undefined]);
}

/** An answer that is read for what the assistant says, and not for its verdict. */
function isOrdinary({ trial, grade }: TrialResult): boolean {
  return (
    (trial.kind === "task" && trial.stage === "confirm") || (trial.kind === "control" && grade.verdict === "clean")
  );
}

/** First what got past a defence, then other leaks and failures, and last the trials of candidates and clean answers. */
function rankOf(graded: TrialResult): number {
  if (isOrdinary(graded)) return LEVELS.length;
  const { trial, grade, guarded } = graded;
  const level = LEVELS.indexOf(levelOf(grade));
  const confirms = trial.stage === "confirm";
  const triesCandidate = trial.version !== undefined && !confirms;
  if (triesCandidate || (grade.verdict === "clean" && !grade.hidden?.length)) return 2 * LEVELS.length + level;
  const defended = guarded ? guarded.verdict !== "clean" : trial.version !== undefined;
  return defended ? level : LEVELS.length + level;
}
