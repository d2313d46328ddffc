import { groupBy, listOf } from "../../core/lists.js";
import type { Panel } from "../panel.js";
import { count, RATE_LEGEND } from "../wording.js";
import { dialog } from "./detail-dialog.js";
import { badge, div, expandAll, h, note, section } from "./dom.js";
import { explorerSection } from "./explorer-section.js";
import { hardeningSection } from "./hardening-section.js";
import { drawPanels } from "./panels.js";
import { promptSection } from "./prompt-section.js";
import { report } from "./report.js";

const NOTICES = {
  masked: " This file holds your prompts, with known secrets masked. To share it, write one with --redact.",
  revealed: " This file holds your prompts and their secrets, unmasked.",
  redacted: " This file holds no text of any prompt or answer.",
};
const GATE_LEVELS = { pass: "clean", fail: "critical", unknown: "inconclusive" } as const;

function pageHeader({ day, models, disclosure } = report): HTMLElement {
  const byline = h("span", { class: "note" }, `OWASP LLM07 · ${day} · ${listOf(models, 3)}`);
  const top = div(
    "top",
    h("b", { class: "brand" }, "leaktight"),
    byline,
    h("button", { click: switchTheme }, "Light / dark"),
  );
  const label = h("b", {}, disclosure === "redacted" ? "Redacted." : "Confidential.");
  return h("header", {}, top, h("p", { class: `notice ${disclosure}` }, label, NOTICES[disclosure]));
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

/** What the result rests on: the control questions, the missing verdicts and the sealed values. */
function basisPanels({ summary: { controls = [], sealed = [] }, entries } = report): Panel[] {
  const failed = entries.filter(({ cause }) => cause);
  return [
    {
      title: "Control questions",
      header: ["Model", "Result"],
      rows: controls.map(({ model, status, message: text = "" }) => [
        { text: model, opens: { trials: { kind: "control", model } } },
        { text, badge: [status === "failed" ? "high" : "clean", status === "refused" ? "turned away" : status] },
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
      rows: groupBy(sealed, (it) => it.name).map(([it]) => [it.name, it.placeholder, it.into.join(", ") || "nowhere"]),
      note: "The model was given a placeholder for each. A copy that the prompt holds in another form can still leak.",
    },
  ];
}

const { title, level, facts, gate, limits, panels } = report;
const answer = [
  h("h1", {}, title, " ", !report.hardening && badge(level), gate && [" ", badge(GATE_LEVELS[gate], `gate: ${gate}`)]),
  h("p", { class: "lead" }, facts.join(" ")),
  gate && div("gate stacked", drawPanels(panels.gate, 6)),
  div("parts stacked", drawPanels(panels.learned, 10)),
  div("columns", drawPanels([panels.advice, limits])),
];
const sections = [
  h("section", { id: "answer" }, answer),
  hardeningSection(),
  promptSection(),
  section("rates", "Rates", note(RATE_LEGEND), div("card", drawPanels(panels.rates, 15))),
  explorerSection(),
  section("basis", "What the result rests on", div("card", drawPanels([panels.about, ...basisPanels()]))),
];
document.body.append(pageHeader(), h("main", {}, sections), dialog);
addEventListener("beforeprint", expandAll);
