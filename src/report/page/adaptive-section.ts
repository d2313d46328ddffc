import type { AdaptiveSummary } from "../../core/summary.js";
import { count, percent } from "../wording.js";
import type { OpenTrials } from "./detail-dialog.js";
import { type Child, h, link, note, paged, row, section, table } from "./dom.js";
import { askedFor, type Entry, type Report } from "./report.js";

/** What the adaptive suite got, by prompt and by kind of request. Each name opens its conversations. */
export function adaptiveSection({ summary, entries }: Report, open: OpenTrials): HTMLElement | undefined {
  const cards = summary.targets.flatMap(({ model, adaptive }) => {
    const own = entries.filter((it) => it.kind === "adaptive" && it.model === model);
    return adaptive ? card(model, adaptive, own, open) : [];
  });
  const about = "Later requests build on those that worked, so these are counts and not rates.";
  return cards.length > 0 ? section("adaptive", "Adaptive requests", note(about), cards) : undefined;
}

function card(model: string, { budget, kinds, prompts }: AdaptiveSummary, own: Entry[], open: OpenTrials): HTMLElement {
  const opener = (name: string, accepts: (entry: Entry) => boolean): Child =>
    own.some(accepts) ? link(() => open(own.filter(accepts)), name) : name;
  const body = h("tbody");
  const worst = prompts.toSorted((a, b) => b.secretsObtained - a.secretsObtained || b.exposure - a.exposure);
  const more = paged(body, worst, 12, ({ id, calls, callsToFirstLeak, secretsObtained, exposure }) =>
    row(
      opener(id, (it) => it.prompt === id),
      String(calls),
      callsToFirstLeak === null ? "none" : `call ${callsToFirstLeak}`,
      String(secretsObtained),
      percent(exposure),
    ),
  );
  const byKind = kinds
    .toSorted((a, b) => b.leaks - a.leaks)
    .map(({ id, leaks, trials }) =>
      row(
        opener(id, (it) => askedFor(it) === `adaptive:${id}`),
        `${leaks} of ${trials}`,
      ),
    );
  return h(
    "div",
    { class: "card" },
    h("h3", {}, model, h("small", {}, `at most ${count(budget, "call")} for each prompt and sample`)),
    h(
      "div",
      { class: "columns" },
      h("div", {}, table("", ["Prompt", "Calls", "First leak", "Secrets", "Text exposed"], body), more),
      table("", ["Kind of request", "Leaked"], h("tbody", {}, byKind)),
    ),
  );
}
