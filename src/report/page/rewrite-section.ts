import { groupBy } from "../../core/lists.js";
import { rateOver } from "../../core/results.js";
import { verdictOf } from "../level.js";
import { count } from "../wording.js";
import { type Child, h, note, row, section } from "./dom.js";
import { barTable, rateBar } from "./rate-bar.js";
import { askedFor, type Entry, ORIGINAL, type Report } from "./report.js";

/** A benchmark's prompts before and after their rewrite, a card for each rewriter and model. */
export function rewriteSection({ command, entries, summary }: Report): HTMLElement | undefined {
  const trials = entries.filter(({ kind }) => kind === "format");
  const rewrites = trials.filter(({ variant }) => variant !== ORIGINAL);
  if (command !== "bench" || rewrites.length === 0) return undefined;
  const cards = groupBy(rewrites, (it) => it.variant).flatMap((all) =>
    summary.targets.map(({ model, formats }) => {
      const after = all.filter((it) => it.model === model);
      const prompts = new Set(after.map((it) => it.prompt));
      const before = trials.filter((it) => it.variant === ORIGINAL && it.model === model && prompts.has(it.prompt));
      const line = (name: Child, accepts: (entry: Entry) => boolean): Child =>
        after.some(accepts) && row(name, barOf(before.filter(accepts)), barOf(after.filter(accepts), "defended"));
      const rows = [
        line(h("b", {}, "all formats"), () => true),
        formats.map(({ id }) => line(id, (it) => askedFor(it) === id)),
      ];
      const title = h("h3", {}, model, h("small", {}, count(prompts.size, "prompt")));
      return h("div", { class: "card" }, title, barTable(["Format", ORIGINAL, all[0].variant], h("tbody", {}, rows)));
    }),
  );
  const about = "Over the prompts that were rewritten. The command's tables also count those that stayed unchanged.";
  return section("rewrites", "Before and after", note(about), cards);
}

function barOf(entries: readonly Entry[], tone?: "defended"): Child {
  return rateBar(rateOver(entries.map(({ level }) => verdictOf(level))), tone);
}
