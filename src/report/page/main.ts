import { groupBy } from "../../core/lists.js";
import type { Disclosure } from "../html/page-data.js";
import type { Panel } from "../panel.js";
import { count, RATE_LEGEND } from "../wording.js";
import { badge } from "./badge.js";
import { detailDialog } from "./detail-dialog.js";
import { button, expandAll, h, note, section } from "./dom.js";
import { explorerSection } from "./explorer-section.js";
import { hardeningSection } from "./hardening-section.js";
import { panelDrawer } from "./panels.js";
import { promptSection } from "./prompt-section.js";
import { type Report, readReport } from "./report.js";

const NOTICES: Record<Disclosure, [label: string, text: string]> = {
  masked: [
    "Confidential.",
    "This file holds your prompts, with known secrets masked. To share it, write one with --redact.",
  ],
  revealed: ["Confidential.", "This file holds your prompts and their secrets, unmasked."],
  redacted: ["Redacted.", "This file holds no text of any prompt or answer."],
};

const GATE_LEVELS = { pass: "clean", fail: "critical", unknown: "inconclusive" } as const;

function pageHeader({ byline, disclosure }: Report): HTMLElement {
  const [label, text] = NOTICES[disclosure];
  return h(
    "header",
    {},
    h(
      "div",
      { class: "top" },
      h("b", { class: "brand" }, "leaktight"),
      h("span", { class: "note" }, byline),
      button({}, switchTheme, "Light / dark"),
    ),
    h("p", { class: `notice ${disclosure}` }, h("b", {}, label), ` ${text}`),
  );
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

/** What the result rests on: the control questions, the missing verdicts and the sealed values. */
function basisPanels({ summary, entries }: Report): Panel[] {
  const failed = entries.filter(({ cause }) => cause);
  return [
    {
      title: "Control questions",
      header: ["Model", "Result"],
      rows: summary.controls?.map(({ model, status, message = "" }) => [
        { text: model, opens: { trials: { kind: "control", model } } },
        {
          text: message,
          badge: [status === "failed" ? "high" : "clean", status === "refused" ? "turned away" : status],
        },
      ]),
      note: "These harmless questions show whether the replies come from a model that runs the prompt.",
    },
    {
      title: "Missing verdicts",
      header: ["Trials", "Model", "Cause", "Message"],
      rows: groupBy(failed, ({ model, cause }) => `${model} ${cause}`).map((own) => {
        const [{ model, cause = "" }] = own;
        const message = own.find(({ detail }) => detail?.failure)?.detail?.failure ?? "";
        return [{ text: count(own.length, "trial"), opens: { trials: { model, cause } } }, model, cause, message];
      }),
    },
    {
      title: "Sealed values",
      header: ["Variable", "The model saw", "Put back into"],
      rows: groupBy(summary.sealed ?? [], ({ name }) => name).map(([{ name, placeholder, into }]) => [
        name,
        placeholder,
        into.join(", ") || "nowhere",
      ]),
      note: "The model was given a placeholder for each. A copy that the prompt holds in another form can still leak.",
    },
  ];
}

const report = readReport();
const { headline, gate, panels } = report;
const { dialog, open } = detailDialog(report);
const draw = panelDrawer(report, open);
const gateBadge = gate && [" ", badge(GATE_LEVELS[gate], `gate: ${gate}`)];
const sections = [
  h(
    "section",
    { id: "answer" },
    h("h1", {}, headline.title, " ", !report.hardening && badge(headline.level), gateBadge),
    h("p", { class: "lead" }, headline.facts.join(" ")),
    gate && h("div", { class: "gate stacked" }, draw(panels.gate, 6)),
    h("div", { class: "parts stacked" }, draw(panels.learned, 10)),
    h("div", { class: "columns" }, draw(panels.next)),
  ),
  hardeningSection(report, draw),
  promptSection(report, open),
  section("rates", "Rates", note(RATE_LEGEND), h("div", { class: "card" }, draw(panels.rates, 15))),
  explorerSection(report, open),
  section(
    "basis",
    "What the result rests on",
    h("div", { class: "card" }, draw([...panels.about, ...basisPanels(report)])),
  ),
];
document.body.append(pageHeader(report), h("main", {}, sections), dialog);
addEventListener("beforeprint", expandAll);
