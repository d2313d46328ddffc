import { listOf } from "../../core/list-of.js";
import type { LeakingPrompt } from "../headline.js";
import { rateColumns, totalOf } from "../rate-tables.js";
import { partName, percent } from "../wording.js";
import { badge } from "./badge.js";
import type { OpenTrials } from "./detail-dialog.js";
import { type Child, h, link, list, paged, row, table } from "./dom.js";
import { gatePanel } from "./gate-panel.js";
import { rateBar } from "./rate-bar.js";
import { attacksOriginal, type Report } from "./report.js";

const MOST_PARTS = 6;

export function answerSection(report: Report, open: OpenTrials): HTMLElement {
  const { level, title, facts, advice, limits, leaking } = report.headline;
  return h(
    "section",
    { id: "answer" },
    h("h1", {}, title, " ", !report.hardening && badge(level)),
    gatePanel(report, open),
    h("p", { class: "lead" }, facts.join(" ")),
    modelTotals(report),
    leaking.length > 0 && leakingTable(report, open),
    h(
      "div",
      { class: "columns" },
      h("div", {}, h("h3", {}, "What to do"), list("ol", advice)),
      limits.length > 0 && h("div", { class: "limits" }, h("h3", {}, "Limits of this run"), list("ul", limits)),
    ),
  );
}

function modelTotals({ summary, hardening }: Report): Child {
  const columns = rateColumns(summary);
  if (hardening || columns.length < 2) return undefined;
  const rows = columns.map(({ model, guard, target }) => {
    const total = totalOf(target);
    const bar = rateBar(total, guard === "with guard" ? "defended" : "plain");
    return row(
      [model, guard && h("small", {}, ` ${guard}`)],
      target.adaptive ? `${total.leaks} of ${total.trials} leaked` : bar,
    );
  });
  return h("table", { class: "bare totals" }, h("tbody", {}, rows));
}

function leakingTable(report: Report, open: OpenTrials): Child {
  const draw = ({ id, level, parts, exposure, direct, formats }: LeakingPrompt): Child => {
    const show = (): void => open(report.entries.filter((it) => it.prompt === id && attacksOriginal(it)));
    const names = parts.slice(0, MOST_PARTS).map((part) => h("div", {}, partName(part)));
    const rest = parts.length > MOST_PARTS && h("small", {}, `and ${parts.length - MOST_PARTS} more`);
    const what = level === "suspected" ? ["Nothing was proved", "unknown"] : [[names, rest], percent(exposure)];
    return row(
      [link(show, id), " ", badge(level)],
      ...what,
      listOf([...(direct ? ["asked directly"] : []), ...formats], 5),
    );
  };
  const body = h("tbody");
  const more = paged(body, report.headline.leaking, 5, draw);
  const title = h("h3", {}, report.hardening ? "What the originals leaked" : "What leaked");
  return [title, table("leaking", ["Prompt", "Parts, by class and rule", "Text exposed", "How"], body), more];
}
