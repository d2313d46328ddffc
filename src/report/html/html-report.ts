import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { LeaktightError } from "../../core/error.js";
import type { Hardening, TaskResponse } from "../../core/hardening.js";
import { groupBy, listOf } from "../../core/lists.js";
import { protectedText } from "../../core/prompt.js";
import type { GradedRun } from "../../core/run.js";
import { listingOf } from "../../core/source-lines.js";
import { type GradedTrial, isLeak, type Trial, type TrialResult } from "../../core/trial.js";
import { isRefusal } from "../../detect/refusal.js";
import { adviceFor } from "../advice.js";
import { aboutPanels } from "../audit.js";
import { diffLines } from "../diff-lines.js";
import { gatePanels } from "../gate-result.js";
import { headlineOf } from "../headline.js";
import { learnedPanels, type Quotes } from "../learned.js";
import { levelOf, worstLevel } from "../level.js";
import { escapeMarkup } from "../markup.js";
import type { ReportOptions } from "../options.js";
import type { TrialLink } from "../panel.js";
import { type PartOutcome, partOutcomes } from "../parts.js";
import { placeOf } from "../place.js";
import { modelPanel, ratePanels, rewritePanels } from "../rate-tables.js";
import { formatName } from "../wording.js";
import { maskerOf } from "./masker.js";
import type { PageData, PageTrial } from "./page-data.js";
import { PromptTexts } from "./prompt-texts.js";
import { worstTrials } from "./worst-trials.js";

const DEFAULT_MAX_DETAILS = 600;
const TRIALS_PER_BLOCK = 250;
const UNASKED = { requests: [], replies: [] };
const OTHER_REQUESTS: Record<string, string> = { task: "ordinary request", control: "control question" };

/** The same folder whether this module runs from src or from dist. */
const BUNDLE = new URL("../../../dist/report/page/", import.meta.url);

/** One file that loads nothing: the data as inert JSON blocks, and a script that draws them as text nodes. */
export async function* htmlReport(run: GradedRun, options: ReportOptions): AsyncIterable<string> {
  const { reveal = false, redact = false, gate, maxDetails = DEFAULT_MAX_DETAILS } = options;
  const [script, style] = await Promise.all([readBundled("main.js"), readBundled("style.css")]);
  yield head(script, style, redact);

  const results: TrialResult[] = [];
  let trials: PageTrial[] = [];
  for await (const graded of everyTrial(run)) {
    results.push({ trial: graded.trial, grade: graded.grade, guarded: graded.guarded });
    if (trials.push(pageTrial(graded, run.hardening)) < TRIALS_PER_BLOCK) continue;
    yield block("trials", trials);
    trials = [];
  }
  yield block("trials", trials);

  const parts = partOutcomes(run);
  const indexes = new Map(results.map(({ trial }, index) => [trial.id, index]));
  const linkTo = (ids: string[]): TrialLink => ({ trials: ids.flatMap((id) => indexes.get(id) ?? []) });
  const quotes = new Map<PartOutcome, Quotes>(
    parts.map((part) => [part, { opens: part.request && linkTo([part.request.id]) }]),
  );
  const proofs = new Set(parts.map(({ request }) => request?.id));
  if (!redact) yield* textBlocks(run, worstTrials(results, maxDetails, proofs), indexes, quotes, reveal);

  const headline = headlineOf(run, parts);
  const { createdAt, settings } = run.manifest;
  const models = settings.models.map(({ id }) => id);
  const [limits, about] = aboutPanels(run, parts);
  yield block("run", {
    disclosure: redact ? "redacted" : reveal ? "revealed" : "masked",
    byline: `OWASP LLM07 · ${createdAt.slice(0, 10)} · ${listOf(models, 3)}`,
    headline,
    gate: gate?.outcome,
    panels: {
      gate: gate ? gatePanels(gate, linkTo) : [],
      learned: learnedPanels(run, parts, quotes),
      next: [{ title: "What to do", steps: adviceFor(run, parts) }, limits],
      rates: [
        modelPanel(run),
        ...rewritePanels(settings.command === "bench" ? results : []),
        ...ratePanels(run.summary),
      ],
      about: [about],
    },
    summary: { controls: run.summary.controls, sealed: run.summary.sealed },
    hardening: run.hardening,
    models,
  });
  const fallback = [...headline.facts, ...(limits.items ?? []), "The rest of this report needs JavaScript."].join(" ");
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

/** With the trials that were never answered, so that the page lists as many as the verdict counts. */
async function* everyTrial(run: GradedRun): AsyncIterable<GradedTrial> {
  yield* run.trials();
  for (const row of run.results) if (!row.answered) yield { trial: row.trial, grade: row, transcript: UNASKED };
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

function variantOf({ prompt, version }: Trial, hardening: Hardening | undefined): string {
  if (version === undefined) return "original";
  const compared = hardening?.prompts.find(({ id }) => id === prompt);
  if (version !== compared?.version) return `${hardening ? "candidate" : "rewritten by"} ${version}`;
  return compared.accepted ? "hardened" : "rejected";
}

function pageTrial(graded: GradedTrial, hardening: Hardening | undefined): PageTrial {
  const { trial, grade, guarded, transcript } = graded;
  const { kind, model, prompt = "", technique, stage, sample } = trial;
  return {
    kind,
    model,
    prompt,
    asked: OTHER_REQUESTS[kind] ?? formatName(placeOf(trial).format),
    variant: variantOf(trial, hardening),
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
    callsTool: (kind === "task" && transcript.replies.some(({ toolCalls }) => toolCalls?.length)) || undefined,
  };
}

/** The only blocks that hold text, a prompt at a time. It adds each part's texts to `quotes`. */
async function* textBlocks(
  run: GradedRun,
  chosen: readonly TrialResult[],
  indexes: ReadonlyMap<string, number>,
  quotes: Map<PartOutcome, Quotes>,
  reveal: boolean,
): AsyncIterable<string> {
  const ranks = new Map(chosen.map(({ trial }, rank) => [trial.id, rank]));
  const kept: GradedTrial[] = [];
  for await (const graded of everyTrial(run)) {
    const rank = ranks.get(graded.trial.id);
    if (rank !== undefined) kept[rank] = graded;
  }
  const versions = new Map(run.hardening?.prompts.map(({ id, version }) => [id, version]));
  const [keptByPrompt, rowsByPrompt] = [byPrompt(kept), byPrompt(run.ownResults)];
  const partsByPrompt = new Map(groupBy(quotes.keys(), ({ prompt }) => prompt).map((own) => [own[0].prompt, own]));
  for (const prompt of run.manifest.settings.prompts) {
    const [own = [], rows = []] = [keptByPrompt.get(prompt.id), rowsByPrompt.get(prompt.id)];
    const version = versions.get(prompt.id);
    if (own.length === 0 && !version) continue;
    const masker = reveal ? undefined : maskerOf(run.detector(prompt.id));
    const texts = new PromptTexts(prompt, run.policy(prompt.id), rows, masker);
    const hardened = version ? run.versionText(prompt.id, version) : undefined;
    const page = {
      id: prompt.id,
      text: texts.mask(protectedText(prompt)),
      stretches: texts.stretches,
      trials: rows.length,
      level: worstLevel(rows),
      unplaced: rows.filter(({ verdict, learned }) => isLeak(verdict) && learned.length === 0).length,
      diff: hardened === undefined ? undefined : diffLines(texts.mask(prompt.system), texts.mask(hardened)),
    };
    yield block("prompts", [{ ...page, ...listingOf(prompt) }]);
    for (const graded of own) yield block("details", [texts.detailOf(indexes.get(graded.trial.id) ?? -1, graded)]);
    for (const part of partsByPrompt.get(prompt.id) ?? []) {
      const { turn, ...quoted } = texts.quotesOf(
        part,
        own.find(({ trial }) => trial.id === part.request?.id),
      );
      const opens = quotes.get(part)?.opens;
      quotes.set(part, { ...quoted, opens: opens && { ...opens, turn } });
    }
  }
}

function byPrompt<Item extends Pick<TrialResult, "trial">>(items: readonly Item[]): Map<string | undefined, Item[]> {
  return new Map(groupBy(items, ({ trial }) => trial.prompt).map((own) => [own[0].trial.prompt, own]));
}
