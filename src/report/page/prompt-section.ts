import { groupBy, groupsByKey } from "../../core/lists.js";
import { SPAN_CLASSES } from "../../core/policy.js";
import { compareLevels, count } from "../wording.js";
import { linesOf, openTrials } from "./detail-dialog.js";
import { badge, type Child, div, fold, h, link, note, paged, section, small } from "./dom.js";
import { ORIGINAL, type PagePrompt, report, type Turn } from "./report.js";

const part = (name: string, text: string, title?: string): Child => h("span", { class: `part ${name}`, title }, text);

/** Each prompt line by line, with the class of every part and how often it leaked. */
export function promptSection(): Child {
  const items = [...report.prompts.values()].sort((a, b) => compareLevels(a.level, b.level));
  const cards = h("div");
  const more = paged(cards, { items, size: 5 }, (prompt) =>
    fold([h("b", {}, prompt.id), badge(prompt.level), small(prompt.file)], listing(prompt), prompt === items[0]),
  );
  const legend = SPAN_CLASSES.map((name) => [part(name, name), " "]);
  const about = note(legend, "A count says in how many trials the model gave that part away, and opens them.");
  return items.length > 0 && section("prompts", items.length > 1 ? "The prompts" : "The prompt", about, cards, more);
}

function listing(prompt: PagePrompt): Child {
  const { id, text, stretches, unplaced } = prompt;
  const trials = report.entries.filter((it) => it.prompt === id && it.kind !== "task" && it.variant === ORIGINAL);
  const total = count(prompt.trials, "trial");
  const tag = ({ class: name, rule, leaks, suspected, start }: (typeof stretches)[number]): Child => {
    const gaveAway = (turn: Turn): boolean => turn.stretches.includes(start);
    const proofs = trials.filter(({ detail }) => detail?.turns.some(gaveAway));
    const times = `${leaks} of ${total}${suspected > 0 ? ` (${suspected} suspected)` : ""}`;
    const label = name !== "instruction" && part(name, rule === name ? name : `${name}: ${rule}`);
    const counted = leaks > 0 && (proofs.length > 0 ? link(() => openTrials(proofs, gaveAway), times) : times);
    return (label || counted) && h("div", {}, label, " ", counted);
  };
  const byRow = groupsByKey(stretches, ({ row }) => row);
  const rows = linesOf(prompt).map(({ start, number }, row) => {
    const own = byRow.get(row) ?? [];
    const pieces = own.map((it, at) => [
      text.slice(own[at - 1]?.end ?? start, it.start),
      part(it.class, text.slice(it.start, it.end), `${it.class}, by rule ${it.rule}`),
    ]);
    // The wording on both sides of a secret gets one tag.
    const alike = groupBy(own, (it) => (it.class === "secret" ? it : it.rule));
    const tags = alike.map((same) => tag(same.reduce((most, it) => (it.leaks > most.leaks ? it : most))));
    const kind = own.some(({ leaks }) => leaks > 0) ? "line hit" : "line";
    return div(kind, number, h("span", { dir: "auto" }, pieces), h("span", { class: "tags" }, tags));
  });
  const judged = trials.filter((it) => it.level === "suspected" && !it.detail?.turns.some(({ pairs }) => pairs[0]));
  const suspicion = link(
    () => openTrials(judged),
    `A judge suspects a leak in ${unplaced} of ${total}, and names no line.`,
  );
  return [unplaced > 0 && h("p", {}, suspicion), div("text lines listing", rows)];
}
