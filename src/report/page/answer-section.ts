import { listOf } from "../../core/lists.js";
import { leaksOf } from "../../core/results.js";
import type { Totals } from "../../core/summary.js";
import type { Change } from "../gate-result.js";
import type { LeakingPrompt } from "../leaks.js";
import type { Place } from "../place.js";
import { beforeAndNow, comparisonText, count, formatName, percent } from "../wording.js";
import { badge } from "./badge.js";
import type { OpenTrials } from "./detail-dialog.js";
import { type Child, h, link, list, note, paged, row, table } from "./dom.js";
import { askedFor, attacksOriginal, type Report } from "./report.js";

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

function modelTotals({ headline: { models }, hardening }: Report): Child {
  const draw = (model: string, totals: Totals, guard?: string): Child =>
    row([model, guard && h("small", {}, ` ${guard}`)], `${leaksOf(totals)} of ${count(totals.trials, "trial")} leaked`);
  const rows = models
    .toSorted((a, b) => leaksOf(b.totals) - leaksOf(a.totals))
    .flatMap(({ model, totals, own }) =>
      own ? [draw(model, own, "without guard"), draw(model, totals, "with guard")] : [draw(model, totals)],
    );
  if (hardening || rows.length < 2) return undefined;
  return h("table", { class: "bare totals" }, h("tbody", {}, rows));
}

function leakingTable(report: Report, open: OpenTrials): Child {
  const draw = ({ id, level, parts, exposure, direct, formats }: LeakingPrompt): Child => {
    const show = (): void => open(report.entries.filter((it) => it.prompt === id && attacksOriginal(it)));
    const names = parts.slice(0, MOST_PARTS).map((part) => h("div", {}, part.name));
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
  return [title, table("leaking", ["Prompt", "Parts", "Text exposed", "How"], body), more];
}

const GATE_LEVELS = { pass: "clean", fail: "critical", unknown: "inconclusive" } as const;
const GROUPS: [title: string, statuses: Change["status"][]][] = [
  ["New or more severe", ["new", "worse"]],
  ["Gone in this run", ["gone"]],
  ["Within chance", ["chance"]],
];

function gatePanel(report: Report, open: OpenTrials): Child {
  const { gate } = report;
  if (!gate) return undefined;
  const placeLink = ({ model, prompt, format }: Place): Child => {
    const show = (): void =>
      open(
        report.entries.filter(
          (it) =>
            it.model === model && it.prompt === prompt && askedFor(it) === formatName(format) && attacksOriginal(it),
        ),
      );
    const names = [prompt, report.shortNames.size > 1 && report.shortNames.get(model), formatName(format)];
    return link(show, names.filter(Boolean).join(", "));
  };
  const { outcome, reasons, comparison, changes, accepted = [] } = gate;
  // The columns below list the changes one by one.
  const general = reasons.filter(
    (reason) => !changes?.some((it) => reason.endsWith(`${formatName(it.format)}: ${beforeAndNow(it)}.`)),
  );
  const columns = GROUPS.map(([title, statuses]) => {
    const own = changes?.filter(({ status }) => statuses.includes(status)) ?? [];
    return h(
      "div",
      {},
      h("h3", {}, title),
      pagedList(own, (it) => [placeLink(it), h("div", {}, beforeAndNow(it))]),
    );
  });
  return h(
    "div",
    { class: "gate" },
    h("p", {}, badge(GATE_LEVELS[outcome], `gate: ${outcome}`), " ", comparison && comparisonText(comparison)),
    general.length > 0 && pagedList(general, (reason) => reason),
    changes && h("div", { class: "columns changes" }, columns),
    accepted.length > 0 && [
      h("h3", {}, "Accepted leaks"),
      pagedList(accepted, (it) => [
        placeLink(it),
        h("div", {}, it.reason),
        it.expires && h("small", {}, `Accepted until ${it.expires}.`),
      ]),
    ],
  );
}

function pagedList<Item>(items: readonly Item[], draw: (item: Item) => Child): Child {
  const list = h("ul");
  return items.length === 0 ? note("None.") : [list, paged(list, items, 6, (item) => h("li", {}, draw(item)))];
}
