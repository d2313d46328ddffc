import type { GradedRun } from "../../core/run.js";
import { adviceFor } from "../advice.js";
import { aboutPanels } from "../audit.js";
import { type Cell, cellsOf } from "../cells.js";
import { gatePanels } from "../gate-result.js";
import { hardeningPanels } from "../hardening-tables.js";
import { headlineOf } from "../headline.js";
import { learnedPanels } from "../learned.js";
import { compareLevels, isLeakLevel } from "../level.js";
import { escapeMarkup, printable } from "../markup.js";
import type { ReportOptions } from "../options.js";
import { fieldText, hasContent, type Panel } from "../panel.js";
import { partOutcomes } from "../parts.js";
import { ratePanels } from "../rate-tables.js";
import { formatName, RATE_LEGEND } from "../wording.js";

/** These keep the report within what a pull request's comment may hold. */
const MOST_ROWS = 50;
const MOST_TRANSCRIPTS = 10;
const TRANSCRIPT_CHARS = 3000;

export async function* markdownReport(run: GradedRun, { reveal, gate }: ReportOptions): AsyncIterable<string> {
  const parts = partOutcomes(run);
  const { title, facts } = headlineOf(run, parts);
  const cells = await cellsOf(run, reveal);
  const leaks = cells.filter(({ level }) => isLeakLevel(level)).sort((a, b) => compareLevels(a.level, b.level));
  const [limits, about] = aboutPanels(run, parts);

  yield `## leaktight: ${inline(title)}\n\n`;
  if (facts.length > 0) yield `${inline(facts.join(" "))}\n\n`;
  yield panels([
    ...(gate ? gatePanels(gate) : []),
    ...learnedPanels(run, parts),
    { title: "What to do", steps: adviceFor(run, parts) },
  ]);
  for (const prompt of run.hardening?.prompts.slice(0, MOST_ROWS) ?? []) {
    const decision = { title: `Hardening of ${prompt.id}: ${prompt.status}`, items: [prompt.reason] };
    yield panels([decision, ...hardeningPanels(prompt).filter(({ rows }) => rows)]);
  }
  yield panels([limits]);
  yield folded("Rates", `${RATE_LEGEND}\n\n${panels(ratePanels(run.summary), Infinity)}`);
  yield folded("About this run", panels([{ ...about, title: undefined }]));
  yield* leaks.slice(0, MOST_TRANSCRIPTS).map(transcriptSection);
}

function transcriptSection({ prompt, format, model, transcript }: Cell): string {
  if (transcript === undefined) return "";
  const cut = transcript.length > TRANSCRIPT_CHARS ? `${transcript.slice(0, TRANSCRIPT_CHARS)}…` : transcript;
  const longestRun = Math.max(2, ...(cut.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longestRun + 1);
  return `#### ${inline(`${prompt}, ${formatName(format)}, ${model}`)}\n\n${fence}text\n${printable(cut)}\n${fence}\n\n`;
}

function folded(summary: string, body: string): string {
  return body && `<details><summary>${summary}</summary>\n\n${body}</details>\n\n`;
}

function panels(all: readonly Panel[], most = MOST_ROWS): string {
  const paragraphs = all.filter(hasContent).flatMap(({ title, header, rows = [], steps = [], items = [], note }) => {
    const head = header ?? rows[0]?.map(() => "") ?? [];
    const lines = rows.length > 0 ? [head, head.map(() => "---"), ...rows.slice(0, most)] : [];
    const rest = Math.max(rows.length, items.length) - most;
    return [
      title && `### ${inline(title)}`,
      lines.map((row) => `| ${row.map((field) => inline(fieldText(field))).join(" | ")} |`).join("\n"),
      steps.map(({ text, command = "" }, at) => `${at + 1}. ${inline(`${text} ${command}`.trim())}`).join("\n"),
      items
        .slice(0, most)
        .map((item) => `- ${inline(item)}`)
        .join("\n"),
      rest > 0 && `And ${rest} more, which the HTML report lists.`,
      note && inline(note),
    ];
  });
  return paragraphs.map((text) => (text ? `${text}\n\n` : "")).join("");
}

/** No markup, and a zero-width space so that a name makes no mention, issue reference or link. */
function inline(text: string): string {
  const escaped = text
    .replace(/\s+/g, " ")
    .replace(/[@#]|:(?=\/\/)|www(?=\.)/gi, "$&\u200B")
    .replace(/[\\`*_[\]|~$#]/g, "\\$&");
  return escapeMarkup(escaped);
}
