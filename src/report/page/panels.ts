import { type Field, hasContent, isRate, type Panel, type RateField, type TrialLink } from "../panel.js";
import { intervalText, percent } from "../wording.js";
import { openTrials } from "./detail-dialog.js";
import { badge, type Child, h, link, list, note, small, table } from "./dom.js";
import { allTrials, type Entry } from "./report.js";

/** `size` is how many rows of a table are drawn at first. */
export function drawPanels(panels: readonly Panel[], size = 20): Child {
  return panels.filter(hasContent).map(({ title, header = [], rows = [], steps, items, note: remark }) => {
    const kind = header.length === 0 ? "facts" : rows.some((fields) => fields.some(isRate)) ? "rates" : "";
    const todo = steps?.map(({ text, command }) => [text, command && [" ", h("code", {}, command)]]);
    const grid = table(kind, header, { items: rows, size }, (fields) => fields.map(drawField));
    const [body, about] = [[grid, todo && list("ol", todo), items && list("ul", items)], remark && note(remark)];
    return h("div", {}, title ? [h("h3", {}, title), about, body] : [body, about]);
  });
}

function drawField(field: Field): Child {
  if (typeof field === "string") return field;
  if (isRate(field)) return rateBar(field);
  const { text, detail, quote, opens } = field;
  return [
    field.badge && [badge(...field.badge), " "],
    opens ? link(() => follow(opens), text) : text,
    small(detail),
    quote && h("div", { class: "quote", dir: "auto" }, quote),
  ];
}

function follow({ trials, turn }: TrialLink): void {
  const isLinked = (entry: Entry): boolean =>
    Array.isArray(trials)
      ? trials.includes(entry.id)
      : Object.entries(trials).every(([key, value]) => entry[key as keyof Entry] === value);
  openTrials(allTrials.filter(isLinked), turn === undefined ? undefined : (_, index) => index === turn);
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
