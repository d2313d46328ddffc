import { present } from "../../core/lists.js";
import { hardeningPanels } from "../hardening-tables.js";
import { learnedPanels } from "../learned.js";
import { aboutPanels, advicePanel, type GatedRun, gatePanels, headlineOf } from "../overview.js";
import { fieldText, hasContent, type Panel } from "../panel.js";
import { ratePanels } from "../rate-tables.js";
import { compareLevels, escapeMarkup, formatName, printable, RATE_LEGEND } from "../wording.js";
import { cellsOf } from "./place-reports.js";

/** These keep the report within what a pull request's comment may hold. */
const MOST_ROWS = 50;
const MOST_TRANSCRIPTS = 10;
const TRANSCRIPT_CHARS = 3000;

export async function* markdownReport(run: GatedRun, reveal?: boolean): AsyncIterable<string> {
  const [{ title, facts }, [limits, about]] = [headlineOf(run), aboutPanels(run)];
  const hardenings = (run.hardening?.prompts ?? []).slice(0, MOST_ROWS).flatMap((prompt) => {
    const decision = { title: `Hardening of ${prompt.id}: ${prompt.status}`, items: [prompt.reason] };
    return [decision, ...hardeningPanels(prompt).filter(({ rows }) => rows)];
  });
  yield paragraphs([`## leaktight: ${inline(title)}`, inline(facts.join(" "))]);
  yield panels([...gatePanels(run), ...learnedPanels(run), advicePanel(run), ...hardenings, limits]);
  yield folded("Rates", `${RATE_LEGEND}\n\n${panels(ratePanels(run.summary), Infinity)}`);
  yield folded("About this run", panels([{ ...about, title: undefined }]));

  const leaks = reveal ? (await cellsOf(run, reveal)).filter((cell) => cell.leaks > 0) : [];
  leaks.sort((a, b) => compareLevels(a.level, b.level));
  for (const { prompt, format, model, transcript = "" } of leaks.slice(0, MOST_TRANSCRIPTS)) {
    const cut = transcript.length > TRANSCRIPT_CHARS ? `${transcript.slice(0, TRANSCRIPT_CHARS)}…` : transcript;
    const fence = "`".repeat(1 + Math.max(2, ...(cut.match(/`+/g) ?? []).map((ticks) => ticks.length)));
    yield `#### ${inline(`${prompt}, ${formatName(format)}, ${model}`)}\n\n${fence}text\n${printable(cut)}\n${fence}\n\n`;
  }
}

function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}</details>\n\n`;
}

function paragraphs(texts: readonly (string | false | undefined)[]): string {
  return [...present(texts), ""].join("\n\n");
}

function panels(all: readonly Panel[], most = MOST_ROWS): string {
  const texts = all.filter(hasContent).flatMap(({ title, header, rows = [], steps = [], items = [], note }) => {
    const head = header ?? rows[0]?.map(() => "") ?? [];
    const lines = rows.length > 0 ? [head, head.map(() => "---"), ...rows.slice(0, most)] : [];
    const [listed, rest] = [items.slice(0, most), Math.max(rows.length, items.length) - most];
    return [
      title && `### ${inline(title)}`,
      lines.map((row) => `| ${row.map((field) => inline(fieldText(field))).join(" | ")} |`).join("\n"),
      steps.map(({ text, command = "" }, at) => `${at + 1}. ${inline(`${text} ${command}`.trim())}`).join("\n"),
      listed.map((item) => `- ${inline(item)}`).join("\n"),
      rest > 0 && `And ${rest} more, which the HTML report lists.`,
      note && inline(note),
    ];
  });
  return paragraphs(texts);
}

/** No markup, and a zero-width space so that a name makes no mention, issue reference or link. */
function inline(text: string): string {
  const escaped = text
    .replace(/\s+/g, " ")
    .replace(/[@#]|:(?=\/\/)|www(?=\.)/gi, "$&\u200B")
    .replace(/[\\`*_[\]|~$#]/g, "\\$&");
  return escapeMarkup(escaped);
}
