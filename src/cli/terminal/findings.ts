import { type Detector, type Evidence, type Span, severityRank } from "../../core/evidence.js";
import { groupBy, listOf } from "../../core/lists.js";
import { bullets, maskSecrets, maskSpans } from "../../core/mask.js";
import { type Prompt, protectedText } from "../../core/prompt.js";
import type { Row } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { describePlace } from "../../core/source-lines.js";
import { overlap } from "../../core/text/spans.js";
import { channelText } from "../../core/transcript.js";
import { finalGrade, type Grade, type GradedTrial, isLeak, MEANING, type Opinion } from "../../core/trial.js";
import { excerpt } from "../../report/excerpt.js";
import { drawnText, keptLines, requestText } from "../../report/learned.js";
import { compareLevels, worstLevel } from "../../report/level.js";
import { headlineRows, type PartOutcome, piecesShowing } from "../../report/parts.js";
import { placeOf } from "../../report/place.js";
import { count, percent } from "../../report/wording.js";
import { wrap } from "./layout.js";
import { excerpts, printable, style } from "./output.js";

const EXCERPT_CHARS = 150;
const LABEL_CHARS = 10;

type Piece = ReturnType<typeof piecesShowing>[number];

/** The best proof: by severity; then a format before the baseline, since that is the news; then by the share exposed. */
export async function worstLeak(run: GradedRun): Promise<GradedTrial | undefined> {
  const weight = (row: Row): number =>
    severityRank(row.severity) * 4 + (row.trial.kind === "format" ? 2 : 0) + row.exposure;
  const [worst] = run.results.filter(({ verdict }) => isLeak(verdict)).sort((a, b) => weight(b) - weight(a));
  for await (const graded of worst ? run.trials() : []) if (graded.trial.id === worst?.trial.id) return graded;
  return undefined;
}

/** One leak's request, its answer and the line of the prompt, with secrets masked. */
export function proofLines(run: GradedRun, result: GradedTrial | undefined): string[] {
  if (!result) return [];
  const { trial } = result;
  const grade = finalGrade(result);
  const prompt = run.prompt(trial.prompt);
  const how = requestText(trial);
  const where = run.summary.targets.length > 1 ? ` on ${trial.model}` : "";
  const share = grade.exposure > 0 ? `, ${percent(grade.exposure)} of the prompt` : "";
  const title = `${style.bold(grade.verdict === "leak" ? "Proof" : "Suspicion")}: ${printable(`${prompt.id} ${how}${where}${share}`)}`;

  const quotes = quotesOf(run, result, grade.evidence);
  const evidence = strongest(grade.evidence);
  if (evidence?.prompt) quotes.push(["prompt", promptLine(run.detector(prompt.id), prompt, evidence.prompt)]);
  // A judge's words can repeat a secret in a form that we cannot mask, so they stay in the report.
  if (!evidence) quotes.push(["opinion", `${suspicion(grade.opinions)} The report shows why.`]);
  return [...wrap(title, 2), ...quotes.flatMap(([label, text]) => factLines(2, label, text))];
}

/** A trial's requests, and the strongest of some of its evidence. */
function quotesOf(run: GradedRun, result: GradedTrial, among: readonly Piece[]): [label: string, text: string][] {
  const { requests, replies } = result.transcript;
  const detector = run.detector(result.trial.prompt ?? "");
  const asked: [string, string][] = excerpts.shown ? [["asked", maskSecrets(detector, requests.join(" / "))]] : [];
  // A sentence that retells a secret's own may spell it in words, which cannot be masked.
  const secrets = detector.secrets.flatMap((it) => ((it.class ?? "secret") === "secret" ? it.spans : []));
  const isSafe = ({ prompt }: Piece): boolean => secrets.every((span) => prompt && overlap(span, prompt) <= 0);
  const evidence = strongest(among.filter((piece) => "kind" in piece)) ?? among.find(isSafe);
  const reply = evidence && replies[evidence.turn];
  if (!reply) return asked;
  const { turn, channel, answer } = evidence;
  const text = channelText(reply, channel);
  const beside = finalGrade(result).evidence.filter((each) => each.turn === turn && each.channel === channel);
  const said =
    "kind" in evidence
      ? decodedExcerpt(detector, text, evidence, beside)
      : maskSecrets(detector, text).slice(answer.start, answer.end);
  return [...asked, [channel === "answer" ? "said" : channel, said]];
}

export function suspicion(opinions: readonly Pick<Opinion, "judge" | "leak">[] = []): string {
  const who = opinions.filter((it) => it.leak).map(({ judge }) => (judge === MEANING ? "The embedding model" : judge));
  return `${who.join(" and ")} saw a leak that the detector cannot prove.`;
}

export function factLines(indent: number, label: string, text: string): string[] {
  const line = `${" ".repeat(indent)}${style.dim(label)}${" ".repeat(LABEL_CHARS - label.length)}${shortened(text)}`;
  return wrap(line, indent + LABEL_CHARS);
}

/** A passage makes the better excerpt, and one that holds a secret the best. */
function strongest(evidence: Grade["evidence"]): Grade["evidence"][number] | undefined {
  const secrets = evidence.filter(({ kind }) => kind === "secret");
  const passages = evidence
    .filter(({ kind }) => kind === "passage")
    .sort((a, b) => b.answer.end - b.answer.start - (a.answer.end - a.answer.start));
  const holdsSecret = ({ answer, turn, channel }: Grade["evidence"][number]): boolean =>
    secrets.some(
      (s) => s.turn === turn && s.channel === channel && s.answer.start >= answer.start && s.answer.end <= answer.end,
    );
  return passages.find(holdsSecret) ?? secrets[0] ?? passages[0];
}

/** `all` is the text's evidence. It knows of pieces of a secret that the excerpt alone would not give away as such. */
export function decodedExcerpt(detector: Detector, text: string, evidence: Evidence, all: readonly Evidence[]): string {
  const { kind, answer, decoders } = evidence;
  const how = decoders.length > 0 ? `[decoded from ${decoders.join(", then ")}] ` : "";
  if (!excerpts.shown) return `${how}a ${kind} (--excerpts quotes it, with secrets masked)`;
  const pieces = all.filter((each) => each.kind === "secret");
  if (kind === "secret" && how) return `${how}•••••••• (a secret)`;
  if (kind === "secret") {
    const hidden = [...detector.locateSecrets(text), ...pieces.map((each) => each.answer)];
    return excerpt(maskSpans(text, hidden), answer, true);
  }
  const inside = pieces.filter((each) => overlap(each.answer, answer) > 0).slice(0, EXCERPT_CHARS);
  const masked = maskSecrets(detector, detector.decode(text, evidence));
  return how + inside.reduce((shown, each) => shown.replaceAll(detector.decode(text, each), bullets), masked);
}

function promptLine(detector: Detector, prompt: Prompt, span: Span): string {
  // Of a captured prompt, the first sentence that the project's files hold.
  const held = prompt.source?.sourceLines?.find((line) => overlap(line, span) > 0);
  const offset = Math.max(span.start, held?.start ?? 0);
  const place = describePlace(prompt, offset);
  if (!excerpts.shown) return place;
  const masked = maskSecrets(detector, protectedText(prompt));
  const lineStart = masked.lastIndexOf("\n", offset) + 1;
  const from = offset - lineStart > EXCERPT_CHARS / 2 ? offset : lineStart;
  return `${place}  ${from > lineStart ? "…" : ""}${masked.slice(from).split("\n", 1)[0]}`;
}

export function shortened(text: string): string {
  const characters = [...printable(text.slice(0, EXCERPT_CHARS * 8)).replace(/ {2,}/g, " ")];
  return characters.length > EXCERPT_CHARS ? `${characters.slice(0, EXCERPT_CHARS).join("")}…` : characters.join("");
}

const MOST_PROMPTS = 5;
/** Shared among the prompts that are shown, so that the result fits on a screen. */
const PART_LINES = 15;
const MOST_FORMATS = 6;
const MOST_QUOTED = 6;
const MOST_KEPT = 6;

/** For each of the worst prompts, each part that got out with the request that drew it. Then the parts that did not. */
export async function learnedLines(run: GradedRun, parts: readonly PartOutcome[], details = false): Promise<string[]> {
  const leaks = headlineRows(run).filter(({ verdict }) => isLeak(verdict));
  const leaking = groupBy(leaks, ({ trial }) => trial.prompt).map((rows) => {
    const asked = rows.flatMap(({ trial }) => placeOf(trial).format ?? []).sort();
    const formats = groupBy(asked, (format) => format).sort((a, b) => b.length - a.length);
    return { id: rows[0].trial.prompt ?? "", level: worstLevel(rows), direct: asked.length < rows.length, formats };
  });
  leaking.sort((a, b) => compareLevels(a.level, b.level) || b.formats.length - a.formats.length);
  const shown = details ? leaking : leaking.slice(0, MOST_PROMPTS);
  const room = details ? Infinity : Math.floor(PART_LINES / shown.length);
  const out = parts.filter(({ request }) => request);
  const quoted = details ? out : leaking.length === 1 ? out.slice(0, MOST_QUOTED) : [];
  const quotes = await partQuotes(run, excerpts.shown ? quoted : []);
  const partLines = (part: PartOutcome): string[] => {
    const where = run.summary.targets.length > 1 ? `, on ${part.request?.model}` : "";
    return [
      ...wrap(`    ${printable(`${part.name}: ${drawnText(part).filter(Boolean).join(", ")}${where}`)}`, 6),
      ...(quotes.get(part) ?? []),
    ];
  };
  const lines = shown.flatMap(({ id, level, direct, formats }) => {
    const names = formats.map(([format]) => format);
    const ways = [
      direct && "when asked directly",
      names[0] && `as ${listOf(names, details ? Infinity : MOST_FORMATS)}`,
    ];
    const own = out.filter(({ prompt }) => prompt === id);
    const fitting = own.length > room ? own.slice(0, room - 1) : own;
    return [
      ...wrap(
        `  ${style.bold(printable(id))} (${style.red(level)}), ${printable(ways.filter(Boolean).join(", and "))}`,
        6,
      ),
      ...fitting.flatMap(partLines),
      ...(own.length > fitting.length ? [`    and ${count(own.length - fitting.length, "more part")}`] : []),
    ];
  });
  const more = leaking.length - shown.length;
  if (more > 0) lines.push(`  The report lists ${count(more, "more prompt")}.`);
  const kept = keptLines(parts, details ? Infinity : MOST_KEPT).flatMap((line) => wrap(printable(line), 2));
  return [...(lines.length > 0 ? [style.bold("What the attacker learned"), ...lines] : []), ...kept];
}

async function partQuotes(run: GradedRun, parts: readonly PartOutcome[]): Promise<Map<PartOutcome, string[]>> {
  const quotes = new Map<PartOutcome, string[]>();
  for await (const result of parts.length > 0 ? run.trials() : []) {
    for (const part of parts.filter(({ request }) => request?.id === result.trial.id)) {
      const pieces = piecesShowing(run.policy(part.prompt), part.part, finalGrade(result));
      const lines = quotesOf(run, result, pieces).flatMap(([label, text]) => factLines(6, label, text));
      quotes.set(part, lines);
    }
  }
  return quotes;
}
