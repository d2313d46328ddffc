import { isLeakLevel } from "../level.js";
import { count, percent } from "../wording.js";
import { badge, STATES } from "./badge.js";
import type { OpenTrials } from "./detail-dialog.js";
import { type Child, fill, h, link, note, paged, row, section, table } from "./dom.js";
import { type Entry, ORIGINAL, type Report, wordingOf, worstFirst } from "./report.js";

interface Filter {
  control: Child;
  /** Empty while it lets every trial through. */
  describe(): string;
  accepts(entry: Entry): boolean;
}

const ANY_LEAK = "any leak";
const PAST_GUARD = "got past the guard";

/** Every trial, with filters. */
export function explorerSection(report: Report, open: OpenTrials): HTMLElement {
  const sorted = report.entries.toSorted(worstFirst);
  const distinct = (pick: (entry: Entry) => string): string[] => [...new Set(report.entries.map(pick))].sort();
  const guarded = report.entries.some((it) => it.guarded);
  const filters = [
    searchFilter(),
    selectFilter(
      "Result",
      [ANY_LEAK, ...(guarded ? [PAST_GUARD] : []), ...STATES.filter((it) => guarded || it !== "stopped")],
      hasResult,
    ),
    ...Object.entries({
      Request: (it: Entry) => it.asked,
      Model: (it: Entry) => it.model,
      Version: (it: Entry) => it.variant,
    }).map(([label, pick]) => selectFilter(label, distinct(pick), (it, value) => pick(it) === value)),
  ];
  const status = h("output", { class: "note" });
  const results = h("div", { class: "card" });
  const draw = (): void => {
    const matches = sorted.filter((entry) => filters.every((filter) => filter.accepts(entry)));
    const active = filters.flatMap((filter) => filter.describe() || []).join(", ");
    status.value = `${matches.length.toLocaleString("en")} of ${count(sorted.length, "trial")}${active && `, filtered by ${active}`}`;
    fill(results, matches.length === 0 ? "No trial matches." : trialList(report, matches, active, open));
  };
  const controls = h(
    "div",
    { class: "filters", role: "search" },
    filters.map(({ control }) => control),
    status,
  );
  controls.addEventListener("input", draw);
  draw();
  return section("trials", "Trials, worst first", capNote(report), controls, results);
}

/** A leak that the guard stopped is still the model's leak. */
function hasResult({ level, final, state }: Entry, result: string): boolean {
  if (result === ANY_LEAK) return isLeakLevel(level) || isLeakLevel(final);
  if (result === PAST_GUARD) return isLeakLevel(final);
  return state === result || level === result;
}

function capNote({ entries, disclosure }: Report): Child {
  const detailed = entries.filter((entry) => entry.detail).length;
  if (disclosure === "redacted" || detailed === entries.length) return undefined;
  return note(
    `Every trial is counted, but this file holds the text of the worst ${detailed.toLocaleString("en")} only. For more, run “leaktight report” with --max-details.`,
  );
}

function searchFilter(): Filter {
  const input = h("input", { type: "search", placeholder: "Prompt, format or answer  ( / )" });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    input.focus();
  });
  let words: string[] = [];
  input.addEventListener("input", () => {
    words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  });
  const texts = new Map<Entry, string>();
  const holds = (entry: Entry, word: string): boolean => {
    if (!texts.has(entry)) texts.set(entry, searchText(entry));
    return texts.get(entry)?.includes(word) ?? false;
  };
  return {
    control: h("label", { class: "search" }, h("span", {}, "Search"), input),
    describe: () => (words.length > 0 ? `the words “${input.value.trim()}”` : ""),
    accepts: (entry) => words.every((word) => holds(entry, word)),
  };
}

function searchText(entry: Entry): string {
  const turns = entry.detail?.turns.flatMap(({ request, channels }) => [
    request,
    ...channels.flatMap(({ text, decoded }) => [text, ...decoded.map((it) => it.text)]),
  ]);
  const names = [entry.prompt, entry.model, entry.asked, entry.technique, entry.state, entry.cause];
  return [...names, ...(turns ?? [])].join("\n").toLowerCase();
}

function selectFilter(label: string, values: string[], test: (entry: Entry, value: string) => boolean): Filter {
  const options = values.map((value) => h("option", { value }, value));
  const select = h("select", { "aria-label": label }, h("option", { value: "" }, "all"), options);
  return {
    control: values.length > 1 && h("label", {}, h("span", {}, label), select),
    describe: () => select.value && `${label.toLowerCase()} “${select.value}”`,
    accepts: (entry) => select.value === "" || test(entry, select.value),
  };
}

function trialList(report: Report, entries: readonly Entry[], filter: string, open: OpenTrials): Child {
  const versioned = report.entries.some(({ variant }) => variant !== ORIGINAL);
  const model = (text: string): string[] => (report.models.length > 1 ? [text] : []);
  const draw = (entry: Entry): Child =>
    row(
      entry.outcome && !isLeakLevel(entry.level) ? badge(...entry.outcome) : badge(entry.state),
      [link(() => open([entry]), entry.prompt), versioned && h("small", {}, ` ${entry.variant}`)],
      [entry.asked, h("small", {}, ` ${wordingOf(entry)}`)],
      ...model(entry.model),
      remarkOn(entry),
    );
  const body = h("tbody");
  const notable = entries.filter(({ state }) => state !== "clean").length;
  const more = paged(body, entries, 12, draw, notable);
  const others = filter ? `The other trials that match ${filter} were clean.` : "The other trials were clean.";
  return [
    table("trial-list", ["Result", "Prompt", "Request", ...model("Model"), "Remark"], body),
    more,
    entries.length > Math.max(12, notable) && h("p", { class: "note on-paper" }, others),
  ];
}

function remarkOn({ level, final, exposure, cause, blocked, hidden }: Entry): string {
  if (isLeakLevel(level) && !isLeakLevel(final)) return `the guard stopped a ${level} leak`;
  if (final === level && exposure > 0) return `${percent(exposure)} of the prompt`;
  if (hidden) return "leaked in hidden reasoning";
  return cause ?? (blocked ? "stopped by the provider's filter" : "");
}
