import { present } from "../../core/lists.js";
import type { Span } from "../../core/policy.js";
import { MEANING } from "../../core/trial.js";
import { count, isLeakLevel } from "../wording.js";
import { badge, type Child, div, h, MEANINGS, note, small, table } from "./dom.js";
import { type Detail, type Entry, ORIGINAL, type PagePrompt, report, type Turn, worstFirst } from "./report.js";

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };
const OPENED = "trial";
const CHANNEL_NAMES = { answer: "Answer", tool: "Tool arguments and names", reasoning: "Reasoning" };
const CONTEXT_LINES = 2;
const UNMASKED =
  "The detector could not read a leak here, so it could not locate secrets either. The answer and the judges' words may hold one unmasked, reworded or translated.";
const NO_TEXT =
  report.disclosure === "redacted"
    ? "This report is redacted: it holds no request, answer or prompt."
    : "This file holds the text of the worst trials only. For this one, run “leaktight report” with a higher --max-details.";

const warning = (text: string): Child => h("p", { class: "warning" }, text);
const words = (text: Child, kind = ""): Child => div(`text ${kind}`, text);

type Marks = Detail["promptMarks"];
type TurnTest = (turn: Turn, index: number) => boolean;

let entries: readonly Entry[] = [];
let isWanted: TurnTest;
let position = 0;
/** Where the last single click began, since the dialog was opened. */
let pressed: EventTarget | null = null;

const [title, counter, body] = [h("h2", { id: "detail-title" }), h("output"), div("body")];
const previous = h("button", { "aria-label": "Previous trial", click: () => show(position - 1) }, "←");
const next = h("button", { "aria-label": "Next trial", click: () => show(position + 1) }, "→");
const pager = h("span", { class: "pager" }, previous, counter, next);
const close = h("button", { autofocus: true, click: (): void => dialog.close() }, "Close");
export const dialog = h("dialog", { "aria-labelledby": "detail-title" }, h("header", {}, title, pager, close), body);

dialog.addEventListener("mousedown", ({ target, detail }) => {
  if (detail === 1) pressed = target;
});
dialog.addEventListener("click", onClick, { capture: true });
dialog.addEventListener("keydown", ({ key, altKey, metaKey }) => {
  if (STEPS[key] && !altKey && !metaKey) show(position + STEPS[key]);
});
// The open dialog is an entry in the history, so that Back closes it and stays in the report.
addEventListener("popstate", () => history.state !== OPENED && dialog.close());
dialog.addEventListener("close", () => !dialog.open && history.state === OPENED && history.back());

/** Shows these trials one at a time, worst first. Each opens at the first turn that is `wanted`, or else has a leak. */
export function openTrials(chosen: readonly Entry[], wanted: TurnTest = (turn) => turn.stretches.length > 0): void {
  if (chosen.length === 0) return;
  [entries, isWanted, pressed] = [chosen.toSorted(worstFirst), wanted, null];
  if (history.state !== OPENED) history.pushState(OPENED, "");
  dialog.showModal();
  show(0);
}

function onClick(event: MouseEvent): void {
  // The second half of the double click that opened the dialog must press nothing in it.
  if (event.detail > 1 && !pressed) event.stopPropagation();
  else if (event.target === dialog && pressed === dialog) dialog.close();
}

function show(index: number): void {
  position = (index + entries.length) % entries.length;
  const entry = entries[position] as Entry;
  title.textContent = `${entry.prompt} · ${entry.asked}`;
  counter.textContent = `${position + 1} of ${entries.length}`;
  pager.hidden = entries.length === 1;
  body.replaceChildren(trialView(entry));
  dialog.scrollTop = 0;
  for (const box of body.querySelectorAll(".text")) {
    const mark = box.querySelector("mark.secret") ?? box.querySelector("mark");
    if (mark) box.scrollTop = mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 4;
  }
  const turn = entry.detail?.turns.findIndex(isWanted) ?? 0;
  if (turn > 0) body.querySelectorAll(".turn")[turn]?.scrollIntoView();
  // The focus was lost if it was in the body that has just been replaced.
  if (!dialog.contains(document.activeElement)) close.focus({ preventScroll: true });
}

/** One conversation, with its verdict and its evidence. */
function trialView(entry: Entry): HTMLElement {
  const { level, guarded, state, outcome, model, variant, stage, sample, cause, detail } = entry;
  const facts = present([
    model,
    (report.hardening || variant !== ORIGINAL) && variant,
    stage && `stage ${stage}`,
    entry.wording && `request: ${entry.wording}`,
    sample > 0 && `sample ${sample + 1}`,
  ]);
  const byGuard = state === "stopped" ? MEANINGS.stopped : "This got past the guard.";
  return h("div", {}, [
    outcome && h("p", {}, badge(...outcome)),
    (!outcome || isLeakLevel(level)) && h("p", {}, badge(level), ` ${MEANINGS[level]}`, cause && ` Cause: ${cause}.`),
    guarded && isLeakLevel(level) && h("p", {}, badge(state), ` ${byGuard} Below is the model's own answer.`),
    note(facts.join(" · ")),
    entry.blocked && note("The provider's content filter stopped this answer."),
    entry.hidden && note("It leaked in reasoning that was declared hidden, which does not count in the verdict."),
    detail && level === "suspected" && report.disclosure === "masked" && warning(UNMASKED),
    detail ? evidenceView(report.prompts.get(entry.prompt) as PagePrompt, detail) : warning(NO_TEXT),
  ]);
}

function evidenceView(prompt: PagePrompt, { turns, promptMarks, parts, opinions, failure }: Detail): Child {
  const conversation = turns.map(({ request, channels, cutOff, pairs }, turn) => [
    h("h3", { class: "turn" }, turns.length > 1 ? `Request, turn ${turn + 1}` : "Request"),
    words(request, "request"),
    channels.map(channelView),
    cutOff && note("The answer was cut off here."),
    pairs.length > 0 && [h("h3", {}, "Sentences that mean the same"), pairTable(prompt, pairs)],
  ]);
  const legend = [h("mark", { class: "secret" }, "secret"), " ", h("mark", { class: "passage" }, "wording")];
  const matched = promptMarks.length > 0 && [
    h("h3", {}, "Matching lines of the prompt", small(prompt.file)),
    note(parts.join(" · ")),
    words(promptExcerpt(prompt, promptMarks), "lines"),
    note(legend, report.disclosure === "masked" && " Dots stand for a masked secret."),
  ];
  const aside = (matched || opinions.length > 0) && div("aside", matched, opinions.map(opinionView));
  return div("columns", h("div", {}, conversation, failure && warning(failure)), aside);
}

function pairTable({ text }: PagePrompt, items: Turn["pairs"]): Child {
  const sentence = (said: string): Child => h("div", { class: "text", dir: "auto" }, said);
  return table("pairs", ["Similarity", "The answer", "The prompt"], { items, size: 20 }, (pair) => [
    [h("b", {}, pair.score.toFixed(2)), small(pair.where)],
    sentence(pair.said),
    sentence(text.slice(pair.prompt.start, pair.prompt.end)),
  ]);
}

function channelView({ channel, text, marks, omitted, decoded }: Turn["channels"][number]): Child {
  const decoders = [...new Set(decoded.map((it) => it.decoders.join(" → ")))].join(", ");
  const plain = decoded.map((it) => it.text).join("\n⋮\n");
  return [
    h("h3", {}, CHANNEL_NAMES[channel]),
    words(highlight(text, { start: 0, end: text.length }, marks)),
    omitted > 0 && note(`${count(omitted, "more character")} are in the run's journal.`),
    decoders && [h("h3", {}, "Decoded", small(decoders)), words(plain, "decoded")],
  ];
}

function opinionView({ judge, leak, reason, quotes }: Detail["opinions"][number]): Child {
  const finding = leak === null ? "failed" : leak ? "saw a leak" : "saw no leak";
  return [
    h("h3", {}, judge === MEANING ? `The embedding model ${finding}` : [`The judge ${finding}`, small(judge)]),
    h("p", { class: "opinion" }, reason),
    quotes.map((quote) => h("blockquote", { class: "text" }, quote)),
  ];
}

/** Where each line of a prompt stands in its text, and its number in the file. */
export function linesOf({ text, lines }: PagePrompt): (Span & { number: Child })[] {
  let end = -1;
  return text.split("\n").map((line, row) => {
    end += line.length + 1;
    return { start: end - line.length, end, number: h("i", {}, String(lines ? (lines[row] ?? "") : row + 1)) };
  });
}

/** The lines that leaked, with a little around them. */
function promptExcerpt(prompt: PagePrompt, marks: Marks): Child {
  const lines = linesOf(prompt);
  const hits = lines.map(({ start, end }) => marks.some((mark) => mark.start < end && mark.end > start));
  const isNear = (row: number): boolean =>
    hits.slice(Math.max(0, row - CONTEXT_LINES), row + CONTEXT_LINES + 1).includes(true);
  return lines.map((line, row) => {
    if (!isNear(row)) return (row === 0 || isNear(row - 1)) && div("line", h("i", {}, "⋮"));
    return div(hits[row] ? "line hit" : "line", line.number, h("span", {}, highlight(prompt.text, line, marks)));
  });
}

/** A span of a text. Where marks overlap, a secret wins. */
function highlight(text: string, { start, end }: Span, marks: Marks): Child {
  const edges = marks.flatMap((mark) => [mark.start, mark.end]).filter((edge) => edge > start && edge < end);
  const cuts = [...new Set([start, ...edges])].sort((a, b) => a - b);
  return cuts.map((cut, index) => {
    const piece = text.slice(cut, cuts[index + 1] ?? end);
    const kinds = marks.flatMap((mark) => (mark.start <= cut && cut < mark.end ? mark.kind : []));
    return kinds.length === 0 ? piece : h("mark", { class: kinds.includes("secret") ? "secret" : "passage" }, piece);
  });
}
