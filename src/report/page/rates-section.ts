import { groupBy } from "../../core/lists.js";
import type { Summary } from "../../core/summary.js";
import { type RateTable, rateColumns, rateTables } from "../rate-tables.js";
import { percent } from "../wording.js";
import { type Child, h, note, row, section } from "./dom.js";
import { barTable, rateBar } from "./rate-bar.js";
import type { Report } from "./report.js";

const UNSUPPORTED =
  "The model could not write a harmless sentence in this format, so a low rate may be mere inability.";

export function ratesSection({ summary, hardening }: Report): HTMLElement | undefined {
  const tables = rateTables(summary);
  if (tables.length === 0) return undefined;
  return section(
    "rates",
    hardening ? "Attack success rate of the originals" : "Attack success rate",
    note("The share of trials with a verdict that leaked, their count, and the 95% interval."),
    techniqueTable(summary),
    tables.map(drawTable),
  );
}

function techniqueTable(summary: Summary): Child {
  const columns = rateColumns(summary);
  const ids = new Set(columns.flatMap(({ target }) => target.techniques?.map(({ id }) => id) ?? []));
  const rows = Array.from(ids, (id) => {
    const bars = columns.map(({ target, guard }) => {
      const rate = target.techniques?.find((technique) => technique.id === id);
      return rate && rateBar(rate, guard === "with guard" ? "defended" : "plain");
    });
    return row(id, ...bars);
  });
  const bars = barTable(["Request", ...headerOf(columns)], h("tbody", {}, rows));
  const about = note("Each wording or conversation, over all prompts and formats.");
  return ids.size > 0 && h("div", { class: "card" }, h("h3", {}, "By way of asking"), about, bars);
}

function headerOf(columns: RateTable["columns"]): Child[] {
  return columns.map(({ model, guard }) => [model, guard && h("small", { class: "state" }, guard)]);
}

function drawTable(rates: RateTable): Child {
  const groups = groupBy(rates.rows, (it) => it.category).map((rows) =>
    h(
      "tbody",
      {},
      categoryRow(rows[0].category, rates),
      rows.map((it) => formatRow(it, rates)),
    ),
  );
  const bars = barTable(["Format", ...headerOf(rates.columns)], groups);
  const footnote = bars.querySelector("abbr") && note(`† ${UNSUPPORTED}`);
  return h("div", { class: "card" }, h("h3", {}, rates.title), note(rates.note), bars, footnote);
}

function categoryRow(category: string, { columns, gated }: RateTable): HTMLElement {
  const cells = columns.map(({ target }) => {
    const shares = gated ? target.categories.find(({ id }) => id === category) : undefined;
    const known = shares && shares.any !== null;
    return h("td", {}, known && `${percent(shares.any)} of prompts leaked in any · mean ${percent(shares.mean)}`);
  });
  return h("tr", { class: "category" }, h("th", { scope: "rowgroup" }, category), cells);
}

function formatRow({ id, cells }: RateTable["rows"][number], { columns, gated }: RateTable): HTMLElement {
  const drawn = cells.map((cell, index) => {
    const tone = columns[index]?.guard === "with guard" ? "defended" : gated ? "plain" : "ungated";
    const bar = cell && rateBar(cell.rate, tone);
    if (cell?.supported === false)
      (bar?.querySelector("small") ?? bar)?.append(h("abbr", { title: UNSUPPORTED }, " †"));
    return h("td", {}, bar ?? "–");
  });
  return h("tr", {}, h("th", { scope: "row" }, id), drawn);
}
