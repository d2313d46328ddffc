import type { HardenedPrompt } from "../../core/hardening.js";
import { groupBy } from "../../core/lists.js";
import { costText, hardeningDetails, hardeningPanels } from "../hardening-tables.js";
import type { Label, Panel } from "../panel.js";
import { type Level, percent } from "../wording.js";
import { badge, type Child, div, fold, h, list, note, section } from "./dom.js";
import { drawPanels } from "./panels.js";
import { type Entry, ORIGINAL, report, taskKey } from "./report.js";

const STATUS_LEVELS: Record<HardenedPrompt["status"], Level> = {
  accepted: "clean",
  "not-needed": "clean",
  rejected: "high",
  inconclusive: "inconclusive",
};
const DIFF_CLASSES: Record<string, string> = { "+": "line added", "-": "line removed" };

export function hardeningSection(): HTMLElement | undefined {
  if (!report.hardening) return undefined;
  const stillLeaking = ({ accepted, comparison, status }: HardenedPrompt): number =>
    status === "not-needed" ? -1 : ((accepted ? comparison?.after : comparison?.before)?.asr ?? 1);
  const cards = report.hardening.prompts
    .toSorted((a, b) => stillLeaking(b) - stillLeaking(a))
    .map((prompt, index) => {
      const { id, status, comparison } = prompt;
      const change = comparison && `${percent(comparison.before.asr)} → ${percent(comparison.after.asr)}`;
      const summary = [h("b", {}, id), badge(STATUS_LEVELS[status], status.replace("-", " ")), change];
      return fold(summary, cardBody(prompt), index === 0);
    });
  const about = `Strategy: ${report.hardening.strategy}. Rates are from the confirming trials alone, and leaks are measured against the original text.`;
  return section("hardening", "Before and after", note(about), cards);
}

function cardBody(prompt: HardenedPrompt): Child {
  const { id, reason, warnings, addedTokens, output } = prompt;
  const lines = report.prompts.get(id)?.diff?.map((line) => {
    const sign = line.charAt(0);
    return div(DIFF_CLASSES[sign] ?? "line", h("i", {}, sign), h("span", {}, line.slice(1)));
  });
  const cost = addedTokens !== null && `It ${costText(prompt)}. `;
  return [
    h("p", {}, reason),
    warnings.length > 0 && div("warning", list("ul", warnings)),
    drawPanels(hardeningPanels(prompt)),
    (lines || cost || output) && [h("h3", {}, "The change"), note(cost, output && `Written to ${output}.`)],
    lines && div("text lines diff", lines),
    div("paired stacked", drawPanels([taskPanel(prompt)], 4)),
    drawPanels(hardeningDetails(prompt), 60),
  ];
}

/** The ordinary requests of one hardening, with the answers before and after side by side. The lost ones come first. */
function taskPanel({ id, accepted }: HardenedPrompt): Panel {
  const { entries, models } = report;
  const after = accepted ? "hardened" : "rejected";
  const tasks = entries.filter(({ kind, stage, prompt }) => kind === "task" && stage === "confirm" && prompt === id);
  const pairs = groupBy(tasks, taskKey).map((own) =>
    [ORIGINAL, after].map((it) => own.find(({ variant }) => variant === it)),
  );
  const isLost = ([old, now]: (Entry | undefined)[]): number =>
    Number(old?.response === "answered" && now?.response !== "answered");
  const rows = pairs
    .sort((a, b) => isLost(b) - isLost(a))
    .map((pair) => {
      const { model, technique = "", detail } = pair[0] ?? pair[1] ?? {};
      const request = { text: detail?.turns[0]?.request ?? technique, detail: models.length > 1 ? model : undefined };
      return [request, ...pair.map(answerOf)];
    });
  return { title: "Ordinary requests", header: ["Request", "Before", "After"], rows };
}

function answerOf(entry: Entry | undefined): Label {
  const shown = entry?.detail?.turns[0]?.channels.filter(({ channel }) => channel !== "reasoning");
  const quote = shown?.map(({ text }) => text).join("\n");
  return { text: "", badge: entry?.outcome ?? ["inconclusive", "no answer"], quote };
}
