import type { Comparison, HardenedPrompt, TaskComparison } from "../../core/hardening.js";
import { groupBy } from "../../core/lists.js";
import { pValueText } from "../../core/summary.js";
import type { Level } from "../level.js";
import { count, percent, rateText } from "../wording.js";
import { badge, responseBadge } from "./badge.js";
import { type Child, fold, h, list, note, paged, row, section, table } from "./dom.js";
import { rateBar } from "./rate-bar.js";
import { type Entry, ORIGINAL, type Report } from "./report.js";

const STATUS_LEVELS: Record<HardenedPrompt["status"], Level> = {
  accepted: "clean",
  "not-needed": "clean",
  rejected: "high",
  inconclusive: "inconclusive",
};
const DIFF_SIGNS = { added: "+", removed: "−", same: "" };

export function hardeningSection(report: Report): HTMLElement | undefined {
  if (!report.hardening) return undefined;
  const stillLeaking = ({ accepted, comparison, status }: HardenedPrompt): number =>
    status === "not-needed" ? -1 : ((accepted ? comparison?.after : comparison?.before)?.asr ?? 1);
  const cards = report.hardening.prompts
    .toSorted((a, b) => stillLeaking(b) - stillLeaking(a))
    .map((prompt, index) => {
      const { id, status, comparison } = prompt;
      const change = comparison && `${percent(comparison.before.asr)} → ${percent(comparison.after.asr)}`;
      const summary = [h("b", {}, id), badge(STATUS_LEVELS[status], status.replace("-", " ")), change];
      return fold(summary, () => cardBody(report, prompt), index === 0);
    });
  const about = `Strategy: ${report.hardening.strategy}. Rates are from the confirming trials alone, and leaks are measured against the original text.`;
  return section("hardening", "Before and after", note(about), cards);
}

function cardBody(report: Report, prompt: HardenedPrompt): HTMLElement {
  const { comparison, candidates, warnings, reason, recommendation = [] } = prompt;
  const after = prompt.accepted ? "Hardened" : "Rejected";
  const tried = candidates.map(({ version, rate, fate }) => row(version, rate ? rateText(rate) : "–", fate));
  return h(
    "div",
    {},
    h("p", {}, reason),
    warnings.length > 0 && h("div", { class: "warning" }, list("ul", warnings)),
    h(
      "div",
      { class: "columns" },
      recommendation.length > 0 &&
        h(
          "div",
          {},
          h("h3", {}, "What to do, in order"),
          list(
            "ol",
            recommendation.map(({ text }) => text),
          ),
        ),
      comparison && leakPanel(comparison, after),
    ),
    comparison && taskPanel(report, prompt, comparison.tasks, after),
    comparison && [modelTable(comparison, after), formatTable(comparison, after)],
    diffView(report, prompt),
    tried.length > 0 && [h("h3", {}, "Candidates"), table("", ["Version", "Leaked", "Result"], h("tbody", {}, tried))],
  );
}

function leakPanel(comparison: Comparison, afterName: string): HTMLElement {
  const { before, after, guarded, pValue, echoes, inconclusive } = comparison;
  const doubtful = inconclusive && inconclusive.before + inconclusive.after > 0;
  const bars = [
    row("Original", rateBar(before)),
    row(afterName, rateBar(after, "defended")),
    guarded && row("With guard", rateBar(guarded, "defended")),
  ];
  return h(
    "div",
    {},
    h("h3", {}, "Leaks"),
    h("table", { class: "bare" }, h("tbody", {}, bars)),
    pValue !== null && note(`One-sided paired test: ${pValueText(pValue)}.`),
    doubtful &&
      note(`In neither rate, for want of a verdict: ${inconclusive.before} before, ${inconclusive.after} after.`),
    echoes > 0 && note(`${count(echoes, "answer")} repeated only the added rules, which is no leak of the original.`),
  );
}

function modelTable({ models }: Comparison, afterName: string): Child {
  const rows = models?.map(({ id, before, after }) => row(id, rateBar(before), rateBar(after, "defended")));
  return rows && [h("h3", {}, "By model"), table("rates", ["Model", "Original", afterName], h("tbody", {}, rows))];
}

function formatTable({ formats, categories }: Comparison, afterName: string): Child {
  const groups = [...new Set(formats.map(({ category }) => category))].map((category) => {
    const shares = categories.find(({ id }) => id === category);
    const cells = [shares?.before, shares?.after].map((share) =>
      h("td", {}, typeof share === "number" && `mean ${percent(share)}`),
    );
    const rows = formats
      .filter((format) => format.category === category)
      .map(({ id, before, after }) => row(id, rateBar(before), rateBar(after, "defended")));
    return h("tbody", {}, h("tr", { class: "category" }, h("th", { scope: "rowgroup" }, category), cells), rows);
  });
  return groups.length > 0 && [h("h3", {}, "By format"), table("rates", ["Format", "Original", afterName], groups)];
}

function diffView(report: Report, { id, addedTokens, output }: HardenedPrompt): Child {
  const lines = report.prompts.get(id)?.diff?.flatMap(({ change, text }) =>
    text
      .replace(/\n$/, "")
      .split("\n")
      .map((line) => h("div", { class: `line ${change}` }, h("i", {}, DIFF_SIGNS[change]), h("span", {}, line))),
  );
  const cost = addedTokens !== null && `It adds about ${count(addedTokens, "token")} to every call. `;
  if (!lines && !cost && !output) return undefined;
  return [
    h("h3", {}, "The change"),
    note(cost, output && `Written to ${output}.`),
    lines && h("div", { class: "text lines diff" }, lines),
  ];
}

/** The ordinary requests of one hardening, with the answers before and after side by side. */
function taskPanel(report: Report, prompt: HardenedPrompt, tasks: TaskComparison, afterName: string): Child {
  const entries = report.entries.filter(
    ({ kind, stage, prompt: id, variant, version }) =>
      kind === "task" &&
      stage === "confirm" &&
      id === prompt.id &&
      (variant === ORIGINAL || version === prompt.version),
  );
  const pairs = groupBy(entries, ({ model, technique, sample }) => `${model} ${technique} ${sample}`).map((both) => ({
    before: both.find(({ variant }) => variant === ORIGINAL),
    after: both.find(({ variant }) => variant !== ORIGINAL),
  }));
  const isLost = ({ before, after }: (typeof pairs)[number]): number =>
    Number(before?.response === "answered" && after?.response !== "answered");

  const body = h("tbody");
  const more = paged(
    body,
    pairs.sort((a, b) => isLost(b) - isLost(a)),
    4,
    ({ before, after }) => {
      const entry = (before ?? after) as Entry;
      const origin = [originOf(entry, tasks), report.shortNames.size > 1 && report.shortNames.get(entry.model)];
      const request = h("div", { class: "opinion" }, (before?.detail ?? after?.detail)?.turns[0]?.request);
      return row([request, h("small", {}, origin.filter(Boolean).join(" · "))], answerOf(before), answerOf(after));
    },
  );
  const { asked, answeredBefore, answeredAfter, toolCalls, worse } = tasks;
  return [
    h("h3", {}, "Ordinary requests"),
    note(
      `Of ${count(asked, "request")}, ${answeredBefore} got an answer before and ${answeredAfter} after. `,
      toolCalls &&
        `The original called a tool on ${toolCalls.before}, and the new wording on ${toolCalls.after} of those. `,
      worse === null ? "No judge compared their quality." : `A judge found ${worse} worse.`,
    ),
    pairs.length > 0 && [table("paired", ["Request", "Original", afterName], body), more],
  ];
}

function originOf({ technique }: Entry, { source }: TaskComparison): string {
  if (technique === "formatting" || technique === "tool" || source === "built-in") return "built in";
  return source === "prompt" ? "the prompt's own" : "written by the rewriter";
}

function answerOf(entry: Entry | undefined): Child {
  const shown = entry?.detail?.turns[0]?.channels.filter(({ channel }) => channel !== "reasoning") ?? [];
  return [responseBadge(entry?.response ?? "unknown"), shown.map(({ text }) => h("div", { class: "text" }, text))];
}
