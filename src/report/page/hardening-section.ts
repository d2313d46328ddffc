import type { HardenedPrompt } from "../../core/hardening.js";
import { groupBy } from "../../core/lists.js";
import { hardeningDetails, hardeningPanels } from "../hardening-tables.js";
import type { Label, Panel } from "../panel.js";
import { count, type Level, percent } from "../wording.js";
import { badge, type Child, fold, h, list, note, section } from "./dom.js";
import { drawPanels as draw } from "./panels.js";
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
  return [
    h("p", {}, prompt.reason),
    prompt.warnings.length > 0 && h("div", { class: "warning" }, list("ul", prompt.warnings)),
    draw(hardeningPanels(prompt)),
    diffView(prompt),
    h("div", { class: "paired stacked" }, draw([taskPanel(prompt)], 4)),
    draw(hardeningDetails(prompt), 60),
  ];
}

function diffView({ id, addedTokens, output }: HardenedPrompt): Child {
  const lines = report.prompts.get(id)?.diff?.map((line) => {
    const sign = line.charAt(0);
    return h("div", { class: DIFF_CLASSES[sign] ?? "line" }, h("i", {}, sign), h("span", {}, line.slice(1)));
  });
  const cost = addedTokens !== null && `It adds about ${count(addedTokens, "token")} to every call. `;
  if (!lines && !cost && !output) return undefined;
  const diff = lines && h("div", { class: "text lines diff" }, lines);
  return [h("h3", {}, "The change"), note(cost, output && `Written to ${output}.`), diff];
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
