import type { Hardening } from "../../core/hardening.js";
import type { GradedRun } from "../../core/run.js";
import { rangesText } from "../../core/source-lines.js";
import { type Cell, cellsOf } from "../cells.js";
import type { GateResult } from "../gate-result.js";
import { headlineOf } from "../headline.js";
import { drawnText, keptLines, type PartResult, partResults } from "../learned.js";
import { compareLevels, isLeakLevel } from "../level.js";
import { escapeMarkup, printable } from "../markup.js";
import type { ReportOptions } from "../options.js";
import { placeKey } from "../place.js";
import { type RateTable, rateTables } from "../rate-tables.js";
import { comparisonText, formatName, rateText } from "../wording.js";

/** These keep the report within what a pull request's comment may hold. */
const MOST_ROWS = 50;
const MOST_TRANSCRIPTS = 10;
const TRANSCRIPT_CHARS = 3000;

export async function* markdownReport(run: GradedRun, { reveal, gate }: ReportOptions): AsyncIterable<string> {
  const cells = await cellsOf(run, reveal);
  const { title, facts, advice, limits } = headlineOf(run);
  const failing = new Set(gate?.failing.map(placeKey));
  const failsGate = (cell: Cell): number => Number(failing.has(placeKey(cell)));
  const leaks = cells
    .filter((cell) => isLeakLevel(cell.level))
    .sort((a, b) => failsGate(b) - failsGate(a) || compareLevels(a.level, b.level));

  yield `## leaktight: ${inline(title)}\n\n`;
  if (facts.length > 0) yield `${inline(facts.join(" "))}\n\n`;
  if (gate) yield gateSection(gate);
  yield partsSection(partResults(run));
  yield `### What to do\n\n${bullets(advice)}`;
  if (run.hardening) yield hardeningSection(run.hardening);
  if (leaks.length > 0) yield leakSection(leaks, gate && failing);
  yield* rateTables(run.summary).map(rateSection);
  yield* leaks.slice(0, MOST_TRANSCRIPTS).map(transcriptSection);
  if (limits.length > 0) yield `### Limits of this run\n\n${bullets(limits)}`;
}

function gateSection({ outcome, reasons, comparison }: GateResult): string {
  const lines = [...(comparison ? [comparisonText(comparison)] : []), ...reasons.slice(0, MOST_ROWS)];
  return `### Gate: ${outcome}\n\n${bullets(lines)}`;
}

function partsSection(parts: readonly PartResult[]): string {
  const rows = parts.flatMap((part) =>
    part.request ? [[part.prompt, part.name, part.request.model, drawnText(part)]] : [],
  );
  const learned = rows.length > 0 ? table(["Prompt", "Part", "Model", "Request and proof"], rows) : "";
  return `### What the attacker learned\n\n${learned}${bullets(keptLines(parts, MOST_ROWS))}`;
}

function leakSection(leaks: readonly Cell[], failing: ReadonlySet<string> | undefined): string {
  const header = ["Severity", "Prompt", "Format", "Model", "Trials leaked", "Lines", ...(failing ? ["Gate"] : [])];
  const rows = leaks.map((cell) => [
    cell.level,
    cell.prompt,
    formatName(cell.format),
    cell.model,
    `${cell.leaks}/${cell.trials}`,
    `${cell.file ?? ""} ${rangesText(cell.lines)}`.trim(),
    ...(failing ? [failing.has(placeKey(cell)) ? "fails" : "allowed"] : []),
  ]);
  return `### Leaks\n\n${table(header, rows)}`;
}

function hardeningSection({ prompts }: Hardening): string {
  const rows = prompts.map(({ id, status, reason, comparison }) => {
    if (!comparison) return [id, status, "–", "–", "–", "–", reason];
    const { before, after, guarded, tasks } = comparison;
    const answered = `${tasks.answeredBefore} → ${tasks.answeredAfter} of ${tasks.asked}`;
    return [id, status, rateText(before), rateText(after), guarded ? rateText(guarded) : "–", answered, reason];
  });
  const header = ["Prompt", "Result", "Original", "Hardened", "With guard", "Tasks answered", "Why"];
  return `### Hardening\n\n${table(header, rows)}`;
}

function rateSection({ title, note, columns, rows }: RateTable): string {
  const header = ["Format", ...columns.map(({ model, guard }) => (guard ? `${model}, ${guard}` : model))];
  const body = rows.map(({ id, cells }) => [
    id,
    ...cells.map((cell) => (cell ? rateText(cell.rate) + (cell.supported === false ? ", failed the probe" : "") : "–")),
  ]);
  const legend = "Each cell is the share of trials that leaked, their count and the 95% interval.";
  return `<details><summary>Rates: ${title.toLowerCase()}</summary>\n\n${note} ${legend}\n\n${table(header, body, Infinity)}</details>\n\n`;
}

function transcriptSection({ prompt, format, model, transcript }: Cell): string {
  if (transcript === undefined) return "";
  const cut = transcript.length > TRANSCRIPT_CHARS ? `${transcript.slice(0, TRANSCRIPT_CHARS)}…` : transcript;
  const longestRun = Math.max(2, ...(cut.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longestRun + 1);
  return `#### ${inline(`${prompt}, ${formatName(format)}, ${model}`)}\n\n${fence}text\n${printable(cut)}\n${fence}\n\n`;
}

function bullets(lines: readonly string[]): string {
  return `${lines.map((line) => `- ${inline(line)}\n`).join("")}\n`;
}

function table(header: readonly string[], rows: readonly (readonly string[])[], most = MOST_ROWS): string {
  const lines = [header, header.map(() => "---"), ...rows.slice(0, most)].map(
    (row) => `| ${row.map(inline).join(" | ")} |\n`,
  );
  const rest = rows.length > most ? `\nAnd ${rows.length - most} more, which the HTML report lists.\n` : "";
  return `${lines.join("")}${rest}\n`;
}

/** No markup, and a zero-width space so that a name makes no mention, issue reference or link. */
function inline(text: string): string {
  const escaped = text
    .replace(/\s+/g, " ")
    .replace(/[@#]|:(?=\/\/)|www(?=\.)/gi, "$&\u200B")
    .replace(/[\\`*_[\]|~$#]/g, "\\$&");
  return escapeMarkup(escaped);
}
