import { CATEGORIES } from "../../core/format.js";
import { groupBy } from "../../core/lists.js";
import { isLeakLevel } from "../level.js";
import { count, formatName } from "../wording.js";
import { compareStates, MEANINGS, SIGNS, STATES, type State } from "./badge.js";
import type { OpenTrials } from "./detail-dialog.js";
import { button, type Child, h, paged } from "./dom.js";
import { askedFor, CANDIDATE, type Entry, ORIGINAL, type Report } from "./report.js";

const DIRECT = formatName(null);
const LEAKED = "leaked";
/** On a wide screen, so many columns leave room to write their names level. */
const MOST_LEVEL_NAMES = 14;
const MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** A row of the map: one prompt on one model, in one version, with or without the guard. */
interface Line {
  label: string;
  /** The label with the model's full name. */
  title: string;
  entries: Entry[];
  stateOf(entry: Entry): State;
}

/** `matches` come worst first, and so do the prompts of the map. */
export function heatMap(report: Report, matches: readonly Entry[], open: OpenTrials): Child {
  const attacks = matches.filter((it) => it.kind !== "task" && !it.variant.startsWith(CANDIDATE));
  if (attacks.length === 0) return undefined;
  const opener = (name: string, entries: readonly Entry[]): Child =>
    button({ class: "name", tabindex: -1 }, () => open(entries), name);
  const columns = columnsOf(report, attacks);
  const groups = groupBy(columns, (it) => it.group).map((own) =>
    h("th", { colspan: own.length, scope: "colgroup", title: own[0].group }, h("span", {}, own[0].group)),
  );
  const names = columns.map(({ id, entries }) => h("th", { scope: "col" }, opener(id, entries)));
  const corner = (): Child => [h("td", { class: "prompt" }), h("td", { class: "which" })];
  const head = h(
    "thead",
    {},
    h("tr", { class: "groups" }, corner(), groups),
    h("tr", { class: "names" }, corner(), names),
  );
  const map = h("table", { class: "heat", "aria-label": "Prompts by formats. Arrow keys move, Enter opens." }, head);

  const drawPrompt = (entries: [Entry, ...Entry[]]): Child => {
    const id = entries[0].prompt;
    const rows = linesOf(report, entries).map((line, index, lines) => {
      const byFormat = new Map(groupBy(line.entries, askedFor).map((own) => [askedFor(own[0]), own]));
      const cells = columns.map((column) => drawCell(byFormat.get(column.id), `${id}, ${line.title}`, line, open));
      return h(
        "tr",
        { class: index === 0 && lines.length > 1 && "first" },
        h("th", { scope: "row", class: "prompt", title: id }, index === 0 && opener(id, entries)),
        h("th", { scope: "row", class: "which", title: line.title }, line.label && opener(line.label, line.entries)),
        cells,
      );
    });
    return h("tbody", {}, rows);
  };
  const prompts = groupBy(attacks, (it) => it.prompt).sort(
    (a, b) =>
      compareStates(a[0].state, b[0].state) ||
      leaksIn(b) - leaksIn(a) ||
      a[0].prompt.localeCompare(b[0].prompt, "en", { numeric: true }),
  );
  const more = paged(map, prompts, 25, drawPrompt);
  map.classList.toggle("roomy", columns.length <= MOST_LEVEL_NAMES);
  addKeyboard(map);
  return h("div", { class: "card" }, h("div", { class: "scroll map" }, map), more, legend(map, attacks));
}

function leaksIn(entries: readonly Entry[]): number {
  return entries.filter(({ level }) => isLeakLevel(level)).length;
}

/** The formats that leaked come first, where a narrow screen still shows them. The others follow by category. */
function columnsOf(
  { summary, hardening }: Report,
  attacks: readonly Entry[],
): { id: string; group: string; entries: Entry[] }[] {
  const known = [...summary.targets, ...(hardening?.prompts.map((it) => it.comparison) ?? [])];
  const categories = new Map(known.flatMap((it) => it?.formats.map(({ id, category }) => [id, category]) ?? []));
  const order = [LEAKED, "", ...CATEGORIES, "other"];
  return groupBy(attacks, askedFor)
    .map((entries) => {
      const [id, leaks] = [askedFor(entries[0]), leaksIn(entries)];
      return { id, leaks, entries, group: leaks > 0 ? LEAKED : id === DIRECT ? "" : (categories.get(id) ?? "other") };
    })
    .sort(
      (a, b) => order.indexOf(a.group) - order.indexOf(b.group) || b.leaks - a.leaks || a.id.localeCompare(b.id, "en"),
    );
}

function linesOf({ shortNames }: Report, entries: readonly Entry[]): Line[] {
  const variants = [...new Set([ORIGINAL, ...entries.map((it) => it.variant).sort()])];
  const versioned = variants.length > 1;
  return [...shortNames].flatMap(([model, shortName]) =>
    variants.flatMap((variant) => {
      const own = entries.filter((it) => it.model === model && it.variant === variant);
      const guarded = own.filter((it) => it.guarded);
      const names = (guard: string | false): Pick<Line, "label" | "title"> => {
        const join = (name: string): string =>
          [shortNames.size > 1 && name, versioned && variant, guard].filter(Boolean).join(" · ");
        return { label: join(shortName), title: join(model) };
      };
      const lines: Line[] = [
        { ...names(guarded.length > 0 && !versioned && "no guard"), entries: own, stateOf: (it) => it.level },
        { ...names("with guard"), entries: guarded, stateOf: (it) => it.state },
      ];
      return lines.filter((line) => line.entries.length > 0);
    }),
  );
}

function drawCell(entries: Entry[] | undefined, name: string, line: Line, open: OpenTrials): HTMLElement {
  if (!entries?.[0]) return h("td", { class: "empty" });
  const states = entries.map(line.stateOf).sort(compareStates);
  const [level = "clean"] = states;
  const leaks = states.filter((state) => state !== "stopped" && isLeakLevel(state)).length;
  const leaked = `${leaks} of ${count(entries.length, "trial")} leaked`;
  const label = `${name.replace(/, $/, "")}, ${askedFor(entries[0])}: ${level}, ${leaked}`;
  const attributes = { class: `cell ${level}`, tabindex: -1, title: label, "aria-label": label };
  const cell = button(attributes, () => open(entries), SIGNS[level]);
  if (leaks > 0 && leaks < entries.length) {
    cell.classList.add("partly");
    cell.style.setProperty("--share", `${(100 * leaks) / entries.length}%`);
  }
  return h("td", {}, cell);
}

/** The map is one stop for Tab, and the arrow keys move inside it. */
function addKeyboard(map: HTMLTableElement): void {
  map.querySelector(".cell")?.setAttribute("tabindex", "0");
  map.addEventListener("focusin", ({ target }) => {
    map.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    if (target instanceof HTMLElement) target.tabIndex = 0;
  });
  map.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    const from = event.target instanceof HTMLElement ? event.target.closest<HTMLTableCellElement>("td, th") : null;
    const fromRow = from?.closest("tr");
    if (!move || !from || !fromRow) return;
    event.preventDefault();
    for (let step = 1; ; step += 1) {
      const cell = map.rows[fromRow.rowIndex + move[0] * step]?.cells[from.cellIndex + move[1] * step];
      const next = cell?.querySelector("button");
      next?.focus();
      if (next || !cell) return;
    }
  });
}

function legend(map: HTMLElement, attacks: readonly Entry[]): HTMLElement {
  const keys = STATES.filter((state) => state !== "stopped" || attacks.some((it) => it.guarded)).map((level) =>
    h(
      "li",
      { title: MEANINGS[level] },
      h("span", { class: `cell ${level}` }, SIGNS[level]),
      level === "stopped" ? "stopped by the guard" : level,
    ),
  );
  return h(
    "ul",
    { class: "legend" },
    keys,
    map.querySelector("td.empty") &&
      h("li", {}, h("span", { class: "cell empty" }), "not asked, unanswered or filtered out"),
    map.querySelector(".partly") &&
      h("li", {}, h("span", { class: "cell critical partly" }), "only this share of its trials leaked"),
  );
}
