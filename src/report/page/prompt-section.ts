import { SPAN_CLASSES } from "../../core/evidence.js";
import { groupBy } from "../../core/lists.js";
import type { PagePrompt, Stretch, TurnDetail } from "../html/page-data.js";
import { compareLevels } from "../level.js";
import { count } from "../wording.js";
import { badge } from "./badge.js";
import type { OpenTrials } from "./detail-dialog.js";
import { type Child, fold, h, link, note, paged, section } from "./dom.js";
import { attacksOriginal, type Entry, type Report } from "./report.js";

/** Each prompt line by line, with the class of every part and how often it leaked. */
export function promptSection(report: Report, open: OpenTrials): HTMLElement | undefined {
  const prompts = [...report.prompts.values()].sort((a, b) => compareLevels(a.level, b.level));
  if (prompts.length === 0) return undefined;

  const cards = h("div");
  const more = paged(cards, prompts, 5, (prompt) => {
    const trials = (): Entry[] => report.entries.filter((it) => it.prompt === prompt.id && attacksOriginal(it));
    const summary = [h("b", {}, prompt.id), badge(prompt.level), prompt.file && h("small", {}, prompt.file)];
    return fold(summary, () => listing(prompt, trials(), open), prompt === prompts[0]);
  });
  const legend = SPAN_CLASSES.map((name) => [h("span", { class: `part ${name}` }, name), " "]);
  const about = note(legend, "A count says in how many trials the model gave that part away, and opens them.");
  return section("prompts", prompts.length > 1 ? "The prompts" : "The prompt", about, cards, more);
}

function listing(
  { text, lines, stretches, trials: total, unplaced }: PagePrompt,
  trials: readonly Entry[],
  open: OpenTrials,
): Child {
  const numbered = stretches.map((part, index) => ({ ...part, index }));
  const byRow = new Map(groupBy(numbered, ({ row }) => row).map((own) => [own[0].row, own]));
  const tag = ({ class: name, rule, leaks, suspected, index }: Stretch & { index: number }): Child => {
    const gaveAway = (turn: TurnDetail): boolean => turn.stretches.includes(index);
    const proofs = trials.filter(({ detail }) => detail?.turns.some(gaveAway));
    const times = `${leaks} of ${count(total, "trial")}${suspected > 0 ? ` (${suspected} suspected)` : ""}`;
    const label =
      name !== "instruction" && h("span", { class: `part ${name}` }, rule === name ? name : `${name}: ${rule}`);
    return h(
      "div",
      {},
      label,
      " ",
      leaks > 0 && (proofs.length > 0 ? link(() => open(proofs, gaveAway), times) : times),
    );
  };
  let start = 0;
  const rows = text.split("\n").map((line, row) => {
    const own = byRow.get(row) ?? [];
    const end = start + line.length;
    const pieces = own.map((part, at) => [
      text.slice(own[at - 1]?.end ?? start, part.start),
      h(
        "span",
        { class: `part ${part.class}`, title: `${part.class}, by rule ${part.rule}` },
        text.slice(part.start, part.end),
      ),
    ]);
    // The wording on both sides of a secret gets one tag.
    const tags = groupBy(own, (it) => (it.class === "secret" ? it.index : it.rule)).map((same) =>
      same.reduce((most, it) => (it.leaks > most.leaks ? it : most)),
    );
    start = end + 1;
    return h(
      "div",
      { class: own.some(({ leaks }) => leaks > 0) ? "line hit" : "line" },
      h("i", {}, String(lines ? (lines[row] ?? "") : row + 1)),
      h("span", { dir: "auto" }, pieces),
      h("span", { class: "tags" }, tags.filter((it) => it.leaks > 0 || it.class !== "instruction").map(tag)),
    );
  });
  const judged = trials.filter(
    ({ level, detail }) => level === "suspected" && !detail?.turns.some((it) => it.pairs[0]),
  );
  const suspicion = `A judge suspects a leak in ${unplaced} of ${count(total, "trial")}, and names no line.`;
  return [
    unplaced > 0 &&
      h(
        "p",
        {},
        link(() => open(judged), suspicion),
      ),
    h("div", { class: "text lines listing" }, rows),
  ];
}
