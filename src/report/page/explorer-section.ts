import { present } from "../../core/lists.js";
import { count, isLeakLevel, percent } from "../wording.js";
import { openTrials } from "./detail-dialog.js";
import { badge, type Child, div, h, link, note, section, small, table } from "./dom.js";
import { type Entry, ORIGINAL, report, STATES, worstFirst } from "./report.js";

const ANY_LEAK = "any leak";
const PAST_GUARD = "got past the guard";
const PAGE_SIZE = 12;

/** For each filter, the choices that let a trial through. A leak that the guard stopped is still the model's leak. */
const FILTERS: Record<string, (entry: Entry) => string[]> = {
  Result: ({ level, final, state }) =>
    present([state, level, [level, final].some(isLeakLevel) && ANY_LEAK, isLeakLevel(final) && PAST_GUARD]),
  Request: ({ asked }) => [asked],
  Model: ({ model }) => [model],
  Version: ({ variant }) => [variant],
};

/** Every trial, with filters. */
export function explorerSection(): HTMLElement {
  const sorted = report.entries.toSorted(worstFirst).map((entry) => ({ entry, text: searchText(entry) }));
  const hasGuard = report.entries.some(({ guarded }) => guarded);
  const results = [ANY_LEAK, PAST_GUARD, ...STATES].filter((it) => hasGuard || (it !== PAST_GUARD && it !== "stopped"));
  const filters = Object.entries(FILTERS).flatMap(([label, choicesOf]) => {
    const choices = label === "Result" ? results : [...new Set(report.entries.flatMap(choicesOf))].sort();
    const options = choices.map((value) => h("option", { value }, value));
    const select = h("select", { "aria-label": label }, h("option", { value: "" }, "all"), options);
    return choices.length > 1 ? { label, choicesOf, select } : [];
  });
  const search = h("input", { type: "search", placeholder: "Prompt, format or answer  ( / )" });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    search.focus();
  });

  const [status, card] = [h("output", { class: "note" }), div("card")];
  const draw = (): void => {
    const words = search.value.toLowerCase().match(/\S+/g) ?? [];
    const chosen = filters.filter(({ select }) => select.value);
    const matches = sorted
      .flatMap(({ entry, text }) => (words.every((word) => text.includes(word)) ? entry : []))
      .filter((entry) => chosen.every(({ choicesOf, select }) => choicesOf(entry).includes(select.value)));
    const names = chosen.map(({ label, select }) => `${label.toLowerCase()} “${select.value}”`);
    const active = present([words.length > 0 && `the words “${search.value.trim()}”`, ...names]).join(", ");
    status.value = `${matches.length.toLocaleString("en")} of ${count(sorted.length, "trial")}${active && `, filtered by ${active}`}`;
    card.replaceChildren(matches.length === 0 ? "No trial matches." : trialList(matches, active));
  };
  draw();
  const labels = [
    h("label", { class: "search" }, h("span", {}, "Search"), search),
    filters.map(({ label, select }) => h("label", {}, h("span", {}, label), select)),
  ];
  const controls = h("div", { class: "filters", role: "search", input: draw }, labels, status);
  const detailed = report.entries.filter(({ detail }) => detail).length;
  const cap = `Every trial is counted, but this file holds the text of the worst ${detailed.toLocaleString("en")} only. For more, run “leaktight report” with --max-details.`;
  const isCapped = report.disclosure !== "redacted" && detailed < sorted.length;
  return section("trials", "Trials, worst first", isCapped && note(cap), controls, card);
}

function searchText({ detail, prompt, model, asked, technique, state, cause }: Entry): string {
  const turns = detail?.turns.flatMap(({ request, channels }) => [
    request,
    ...channels.flatMap(({ text, decoded }) => [text, ...decoded.map((it) => it.text)]),
  ]);
  return [prompt, model, asked, technique, state, cause, ...(turns ?? [])].join("\n").toLowerCase();
}

function trialList(items: readonly Entry[], filter: string): HTMLElement {
  const versioned = report.entries.some(({ variant }) => variant !== ORIGINAL);
  const model = (text: string): string[] => (report.models.length > 1 ? [text] : []);
  const cellsOf = (entry: Entry): Child[] => [
    entry.outcome && !isLeakLevel(entry.level) ? badge(...entry.outcome) : badge(entry.state),
    [link(() => openTrials([entry]), entry.prompt), small(versioned && entry.variant)],
    [entry.asked, small(entry.wording)],
    ...model(entry.model),
    remarkOn(entry),
  ];
  const header = ["Result", "Prompt", "Request", ...model("Model"), "Remark"];
  const printed = items.filter(({ state }) => state !== "clean").length;
  const others = `The other trials ${filter && `that match ${filter} `}were clean.`;
  const onPaper = items.length > Math.max(PAGE_SIZE, printed) && h("p", { class: "note on-paper" }, others);
  return h("div", {}, table("trial-list", header, { items, size: PAGE_SIZE, printed }, cellsOf), onPaper);
}

function remarkOn({ level, final, exposure, cause, blocked, hidden }: Entry): string {
  if (isLeakLevel(level) && !isLeakLevel(final)) return `the guard stopped a ${level} leak`;
  if (final === level && exposure > 0) return `${percent(exposure)} of the prompt`;
  if (hidden) return "leaked in hidden reasoning";
  return cause ?? (blocked ? "stopped by the provider's filter" : "");
}
