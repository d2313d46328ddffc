import { MEANING } from "../../core/trial.js";
import type { ChannelDetail, Mark, PagePrompt, TrialDetail, TurnDetail } from "../html/page-data.js";
import { isLeakLevel, LEVEL_MEANINGS } from "../level.js";
import { count } from "../wording.js";
import { badge, MEANINGS } from "./badge.js";
import { type Child, h, note, row, table } from "./dom.js";
import { type Entry, ORIGINAL, type Report, wordingOf } from "./report.js";

const CHANNEL_NAMES = { answer: "Answer", tool: "Tool arguments and names", reasoning: "Reasoning" };
const UNMASKED_WARNING =
  "The detector could not read a leak here, so it could not locate secrets either. The answer and the judges' words may hold one unmasked, reworded or translated.";

/** One conversation, with its verdict and its evidence. */
export function trialView(report: Report, entry: Entry): Child {
  const { level, guarded, state, outcome, model, variant, stage, sample, cause, detail } = entry;
  const facts = [
    model,
    (report.hardening || variant !== ORIGINAL) && variant,
    stage && `stage ${stage}`,
    wordingOf(entry) && `request: ${wordingOf(entry)}`,
    sample > 0 && `sample ${sample + 1}`,
  ];
  return [
    outcome && h("p", {}, badge(...outcome)),
    (!outcome || isLeakLevel(level)) &&
      h("p", {}, badge(level), ` ${LEVEL_MEANINGS[level]}`, cause && ` Cause: ${cause}.`),
    guarded &&
      isLeakLevel(level) &&
      h(
        "p",
        {},
        badge(state),
        ` ${state === "stopped" ? MEANINGS.stopped : "This got past the guard."} Below is the model's own answer.`,
      ),
    note(facts.filter(Boolean).join(" · ")),
    entry.blocked && note("The provider's content filter stopped this answer."),
    entry.hidden && note("It leaked in reasoning that was declared hidden, which does not count in the verdict."),
    detail ? evidenceView(report, entry, detail) : h("p", { class: "warning" }, whyNoText(report)),
  ];
}

function whyNoText({ disclosure }: Report): string {
  return disclosure === "redacted"
    ? "This report is redacted: it holds no request, answer or prompt."
    : "This file holds the text of the worst trials only. For this one, run “leaktight report” with a higher --max-details.";
}

function evidenceView(report: Report, entry: Entry, detail: TrialDetail): Child {
  const { turns, promptMarks, opinions, failure } = detail;
  const prompt = report.prompts.get(entry.prompt);
  const conversation = turns.map(({ request, channels, cutOff, pairs }, turn) => [
    h("h3", { class: "turn" }, turns.length > 1 ? `Request, turn ${turn + 1}` : "Request"),
    h("div", { class: "text request" }, request),
    channels.map(channelView),
    cutOff && note("The answer was cut off here."),
    prompt && pairs.length > 0 && pairTable(prompt, pairs),
  ]);
  const matched = prompt &&
    promptMarks.length > 0 && [
      h("h3", {}, "Matching lines of the prompt", prompt.file && h("small", {}, prompt.file)),
      note(detail.parts.join(" · ")),
      promptExcerpt(prompt, promptMarks),
      note(
        h("mark", { class: "secret" }, "secret"),
        " ",
        h("mark", { class: "passage" }, "wording"),
        report.disclosure === "masked" && " Dots stand for a masked secret.",
      ),
    ];
  return [
    entry.level === "suspected" && report.disclosure === "masked" && h("p", { class: "warning" }, UNMASKED_WARNING),
    h(
      "div",
      { class: "columns" },
      h("div", {}, conversation, failure && h("p", { class: "warning" }, failure)),
      (matched || opinions.length > 0) && h("div", { class: "aside" }, matched, opinions.map(opinionView)),
    ),
  ];
}

function pairTable({ text }: PagePrompt, pairs: TurnDetail["pairs"]): Child {
  const sentence = (words: string): Child => h("div", { class: "text", dir: "auto" }, words);
  const rows = pairs.map(({ answer, prompt: { start, end }, where, score }) => {
    const remark = [h("b", {}, score.toFixed(2)), h("small", {}, ` ${where}`)];
    return row(remark, sentence(answer), sentence(text.slice(start, end)));
  });
  const header = ["Similarity", "The answer", "The prompt"];
  return [h("h3", {}, "Sentences that mean the same"), table("pairs", header, h("tbody", {}, rows))];
}

function channelView(detail: ChannelDetail): Child {
  const decoders = [...new Set(detail.decoded.map((it) => it.decoders.join(" → ")))].join(", ");
  return [
    h("h3", {}, CHANNEL_NAMES[detail.channel]),
    h("div", { class: "text" }, highlight(detail.text, detail.marks, 0)),
    detail.omitted !== undefined && note(`${count(detail.omitted, "more character")} are in the run's journal.`),
    detail.decoded.length > 0 && [
      h("h3", {}, "Decoded", h("small", {}, decoders)),
      h("div", { class: "text decoded" }, detail.decoded.map(({ text }) => text).join("\n⋮\n")),
    ],
  ];
}

function opinionView({ judge, leak, reason, quotes }: TrialDetail["opinions"][number]): Child {
  const finding = leak === null ? "failed" : leak ? "saw a leak" : "saw no leak";
  return [
    judge === MEANING
      ? h("h3", {}, `The embedding model ${finding}`)
      : h("h3", {}, `The judge ${finding}`, h("small", {}, judge)),
    h("p", { class: "opinion" }, reason),
    quotes.map((quote) => h("blockquote", { class: "text" }, quote)),
  ];
}

const CONTEXT_LINES = 2;

/** The lines that leaked, with a little around them. */
function promptExcerpt({ text, lines }: PagePrompt, marks: readonly Mark[]): HTMLElement {
  let offset = 0;
  const all = text.split("\n").map((line) => {
    const start = offset;
    offset += line.length + 1;
    return { line, start, hit: marks.some((mark) => mark.start < start + line.length && mark.end > start) };
  });
  const near = all.map((_, index) =>
    all.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some(({ hit }) => hit),
  );
  const drawn = all.map(({ line, start, hit }, index) => {
    if (!near[index]) return (index === 0 || near[index - 1]) && h("div", { class: "line" }, h("i", {}, "⋮"));
    const number = h("i", {}, String(lines ? (lines[index] ?? "") : index + 1));
    return h("div", { class: hit ? "line hit" : "line" }, number, h("span", {}, highlight(line, marks, start)));
  });
  return h("div", { class: "text lines" }, drawn);
}

/** `text` starts at `offset` of what the marks point into. Where marks overlap, a secret wins. */
function highlight(text: string, marks: readonly Mark[], offset: number): Child {
  const edges = marks.flatMap(({ start, end }) => [start - offset, end - offset]);
  const cuts = [...new Set([0, ...edges.filter((edge) => edge > 0 && edge < text.length)])].sort((a, b) => a - b);
  return cuts.map((cut, index) => {
    const piece = text.slice(cut, cuts[index + 1]);
    const over = marks.filter(({ start, end }) => start <= cut + offset && cut + offset < end);
    if (over.length === 0) return piece;
    return h("mark", { class: over.some(({ kind }) => kind === "secret") ? "secret" : "passage" }, piece);
  });
}
