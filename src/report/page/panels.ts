import { type Field, hasContent, isRate, type Panel, type RateField } from "../panel.js";
import { intervalText, percent } from "../wording.js";
import { badge } from "./badge.js";
import type { OpenTrials } from "./detail-dialog.js";
import { type Child, h, link, list, note, paged, table } from "./dom.js";
import { linkedTrials, type Report } from "./report.js";

/** `size` is how many rows of a table are drawn at first. */
export type DrawPanels = (panels: readonly Panel[], size?: number) => Child;

export function panelDrawer(report: Report, open: OpenTrials): DrawPanels {
  const drawField = (field: Field): Child => {
    if (typeof field === "string") return field;
    if (isRate(field)) return rateBar(field);
    const { text, detail, quote, opens } = field;
    const atTurn = opens?.turn === undefined ? undefined : (_: unknown, turn: number) => turn === opens.turn;
    return [
      field.badge && [badge(...field.badge), " "],
      opens ? link(() => open(linkedTrials(report, opens), atTurn), text) : text,
      detail && [" ", h("small", {}, detail)],
      quote && h("div", { class: "quote", dir: "auto" }, quote),
    ];
  };
  const drawTable = ({ header, rows = [] }: Panel, size: number): Child => {
    const body = h("tbody");
    const drawCell = (field: Field, at: number): Child => h("td", { "data-column": header?.[at] }, drawField(field));
    const more = paged(body, rows, size, (fields) => h("tr", {}, fields.map(drawCell)));
    const kind = !header ? "facts" : rows.some((fields) => fields.some(isRate)) ? "rates" : "";
    return rows.length > 0 && [table(kind, header ?? [], body), more];
  };
  return (panels, size = 20) =>
    panels.filter(hasContent).map((panel) => {
      const { title, steps, items } = panel;
      const todo = steps?.map(({ text, command }) => [text, command && [" ", h("code", {}, command)]]);
      const body = [drawTable(panel, size), todo && list("ol", todo), items && list("ul", items)];
      const about = panel.note && note(panel.note);
      return h("div", {}, title ? [h("h3", {}, title), about, body] : [body, about]);
    });
}

/** A bar for the rate, and a dotted line for its 95% interval. */
function rateBar(rate: RateField): HTMLElement {
  const remark = rate.detail ? ` · ${rate.detail}` : "";
  if (rate.asr === null || !rate.ci95) return h("span", { class: "note" }, `no verdict${remark}`);
  const marks = [h("i", { class: "fill" }), h("i", { class: "whisker" })];
  const track = h("span", { class: "track", "aria-hidden": "true" }, marks);
  const shares = { "--rate": rate.asr, "--from": rate.ci95[0], "--to": rate.ci95[1] };
  for (const [name, share] of Object.entries(shares)) track.style.setProperty(name, `${share * 100}%`);
  const counts = h("small", {}, `${rate.leaks}/${rate.trials} · ${intervalText(rate)}${remark}`);
  return h("span", { class: rate.defended ? "rate defended" : "rate" }, track, h("b", {}, percent(rate.asr)), counts);
}
