import { groupBy, listOf, present } from "../../core/lists.js";
import { type Evidence, type Prompt, type Span, severityRank } from "../../core/policy.js";
import type { Row } from "../../core/results.js";
import { type GradedRun, headlineRows } from "../../core/run.js";
import { describePlace } from "../../core/source-lines.js";
import { overlap } from "../../core/text/spans.js";
import { finalGrade, type GradedTrial, isLeak, MEANING, type Opinion, type TrialEvidence } from "../../core/trial.js";
import { placeOf } from "../../report/identities.js";
import { drawnText, keptLines, requestText } from "../../report/learned.js";
import { type PartOutcome, partOutcomes, piecesShowing } from "../../report/parts.js";
import { channelAt, Masker } from "../../report/quotes.js";
import { compareLevels, count, percent, plainWay, worstLevel } from "../../report/wording.js";
import type { CheckedLine } from "../../scan/check/check-lines.js";
import { loggedText } from "../../scan/check/check-result.js";
import type { Checker } from "../../scan/check/checker.js";
import { sentences, wrap } from "./layout.js";
import { excerpts, printable, style } from "./output.js";

const EXCERPT_CHARS = 150;
const LABEL_CHARS = 10;
const MOST_PAIRS = 3;
const MOST_PROMPTS = 5;
/** Shared among the prompts that are shown, so that the result fits on a screen. */
const PART_LINES = 15;
/** Of formats, of quoted parts, and of the parts that did not leak. */
const MOST_LISTED = 6;

export const VERDICTS = {
  clean: style.green(style.bold("NO LEAK FOUND")),
  leak: style.red(style.bold("LEAK")),
  unknown: style.yellow(style.bold("INCONCLUSIVE")),
};

type Piece = ReturnType<typeof piecesShowing>[number];

/** For each of the worst prompts, each part that got out with the request that drew it. Then the parts that did not. */
export async function learnedLines(run: GradedRun, details = false): Promise<string[]> {
  const leaks = headlineRows(run).filter(({ verdict }) => isLeak(verdict));
  const leaking = groupBy(leaks, ({ trial }) => trial.prompt).map((rows) => {
    const asked = rows.flatMap(({ trial }) => placeOf(trial).format ?? []).sort();
    const formats = groupBy(asked, (format) => format).sort((a, b) => b.length - a.length);
    const plain = asked.length < rows.length && plainWay(rows);
    return { id: rows[0].trial.prompt ?? "", level: worstLevel(rows), plain, formats };
  });
  leaking.sort((a, b) => compareLevels(a.level, b.level) || b.formats.length - a.formats.length);
  const shown = details ? leaking : leaking.slice(0, MOST_PROMPTS);
  const [room, most] = details ? [Infinity, Infinity] : [Math.floor(PART_LINES / shown.length), MOST_LISTED];
  const out = partOutcomes(run).filter(({ request }) => request);
  const quoted = excerpts.shown && (details || leaking.length === 1) ? out.slice(0, most) : [];
  const proofs = await trialsById(
    run,
    quoted.map(({ request }) => request?.id),
  );
  const partLines = (part: PartOutcome): string[] => {
    const where = run.summary.targets.length > 1 ? `, on ${part.request?.model}` : "";
    const lines = sentences([`    ${part.name}: ${present(drawnText(part)).join(", ")}${where}`], 6);
    const proof = quoted.includes(part) && proofs.get(part.request?.id);
    return proof ? [...lines, ...partQuotes(run, part, proof)] : lines;
  };
  const lines = shown.flatMap(({ id, level, plain, formats }) => {
    const names = formats.map(([format]) => format);
    const ways = present([plain, names[0] && `as ${listOf(names, most)}`]).join(", and ");
    const own = out.filter(({ prompt }) => prompt === id);
    const rest = own.length > room ? own.splice(room - 1) : [];
    const title = wrap(`  ${style.bold(printable(id))} (${style.red(level)}), ${printable(ways)}`, 6);
    return [...title, ...own.flatMap(partLines), rest.length > 0 && `    and ${count(rest.length, "more part")}`];
  });
  return present([
    lines.length > 0 && style.bold("What the attacker learned"),
    ...lines,
    shown.length < leaking.length && `  The report lists ${count(leaking.length - shown.length, "more prompt")}.`,
    ...sentences(keptLines(partOutcomes(run), most), 2),
  ]);
}

async function trialsById(run: GradedRun, ids: readonly unknown[]): Promise<Map<unknown, GradedTrial>> {
  const [wanted, found] = [new Set(ids), new Map<unknown, GradedTrial>()];
  for await (const graded of wanted.size > 0 ? run.trials() : []) {
    if (wanted.has(graded.trial.id)) found.set(graded.trial.id, graded);
    if (found.size === wanted.size) break;
  }
  return found;
}

function partQuotes(run: GradedRun, { prompt, part }: PartOutcome, proof: GradedTrial): string[] {
  const [policy, masker] = [run.policy(prompt), new Masker(run.detector(prompt))];
  // A sentence that retells a secret's own may spell it in words, which cannot be masked.
  const secrets = policy.secrets.flatMap((it) => ((it.class ?? "secret") === "secret" ? it.spans : []));
  const isSafe = (piece: Piece): boolean => "kind" in piece || secrets.every((it) => overlap(it, piece.prompt) <= 0);
  const piece = piecesShowing(policy, part, finalGrade(proof)).find(isSafe);
  return quoteLines(6, masker, proof, piece, part && masker.quotePart(policy, part));
}

/** The best proof: by severity; then a format before the baseline, since that is the news; then by the share exposed. */
export async function worstLeak(run: GradedRun): Promise<GradedTrial | undefined> {
  const weight = (row: Row): number =>
    severityRank(row.severity) * 4 + (row.trial.kind === "format" ? 2 : 0) + row.exposure;
  const [worst] = run.results.filter(({ verdict }) => isLeak(verdict)).sort((a, b) => weight(b) - weight(a));
  return worst && (await trialsById(run, [worst.trial.id])).get(worst.trial.id);
}

/** The worst leak's request, its answer and the line of the prompt, with secrets masked. */
export async function proofLines(run: GradedRun): Promise<string[]> {
  const result = await worstLeak(run);
  if (!result) return [];
  const [{ trial }, grade] = [result, finalGrade(result)];
  const prompt = run.prompt(trial.prompt);
  const [masker, evidence] = [new Masker(run.detector(prompt.id)), strongest(grade.evidence)];
  const where = run.summary.targets.length > 1 ? ` on ${trial.model}` : "";
  const share = grade.exposure > 0 ? `, ${percent(grade.exposure)} of the prompt` : "";
  const title = printable(`${prompt.id} ${requestText(trial)}${where}${share}`);
  const masked = masker.mask(run.policy(prompt.id).text);
  return [
    ...wrap(`${style.bold(grade.verdict === "leak" ? "Proof" : "Suspicion")}: ${title}`, 2),
    ...quoteLines(2, masker, result, evidence),
    ...(evidence?.prompt ? factLines(2, "prompt", promptLine(prompt, masked, evidence.prompt)) : []),
    // A judge's words can repeat a secret in a form that we cannot mask, so they stay in the report.
    ...(evidence ? [] : factLines(2, "opinion", `${suspicion(grade.opinions)} The report shows why.`)),
  ];
}

/** A leak in a log, with its longest passage and its longest secret, masked. */
export function leakLines({ detectorOf }: Checker, checked: CheckedLine, file: string): string[] {
  if ("problem" in checked) return [];
  const { id, line, result, policy, transcripts } = checked;
  const masker = new Masker(detectorOf(policy));
  const hasTurns = transcripts.some(({ replies }) => replies.length > 1);
  const turns = [...new Set(result.evidence.map(({ turn }) => turn + 1))].sort((a, b) => a - b);
  const facts = present([
    `${file}:${line}`,
    id !== line && `id ${shortened(masker.mask(String(id)))}`,
    hasTurns && turns.length > 0 && `reply ${turns.join(" and ")}`,
    result.exposure > 0 && `${percent(result.exposure)} of the prompt`,
  ]);
  const lines = [`${style.red((result.severity ?? "suspected").toUpperCase())} ${printable(facts.join(", "))}`];
  const longest = (["passage", "secret"] as const).flatMap((kind) => longestFirst(result.evidence, kind)[0] ?? []);
  for (const piece of longest) {
    const beside = result.evidence.filter(({ turn, choice }) => turn === piece.turn && choice === piece.choice);
    lines.push(...saidLines(2, piece, () => masker.quote(loggedText(transcripts, piece).text, piece, beside)));
  }
  if (result.verdict !== "suspected") return lines;
  lines.push(...factLines(2, "opinion", suspicion(result.opinions)));
  // The answer's sentence is not shown: it may spell a secret in words, which cannot be masked.
  for (const { prompt, score } of result.pairs?.slice(0, excerpts.shown ? MOST_PAIRS : 0) ?? []) {
    lines.push(...factLines(2, score.toFixed(2), masker.mask(policy.text).slice(prompt.start, prompt.end)));
  }
  return lines;
}

/** A passage makes the better excerpt, and one that holds a secret the best. */
function strongest(evidence: readonly TrialEvidence[]): TrialEvidence | undefined {
  const [secrets, passages] = [longestFirst(evidence, "secret"), longestFirst(evidence, "passage")];
  const holdsSecret = ({ answer, turn, channel }: TrialEvidence): boolean =>
    secrets.some((it) => it.turn === turn && it.channel === channel && overlap(it.answer, answer) > 0);
  return passages.find(holdsSecret) ?? secrets[0] ?? passages[0];
}

function longestFirst<Found extends Evidence>(evidence: readonly Found[], kind: Evidence["kind"]): Found[] {
  const length = ({ answer }: Evidence): number => answer.end - answer.start;
  return evidence.filter((piece) => piece.kind === kind).sort((a, b) => length(b) - length(a));
}

/** A trial's requests, and what one piece of its evidence points at. */
function quoteLines(indent: number, masker: Masker, result: GradedTrial, piece?: Piece, own?: string): string[] {
  const asked = excerpts.shown ? factLines(indent, "asked", masker.mask(result.transcript.requests.join(" / "))) : [];
  if (!piece) return asked;
  const [text, here] = channelAt(result.transcript, finalGrade(result).evidence, piece);
  return [...asked, ...saidLines(indent, piece, () => masker.quote(text, piece, here, own))];
}

/** The words are fetched only if they may be shown. */
function saidLines(indent: number, piece: Pick<Piece, "channel"> & Partial<Evidence>, words: () => string) {
  const { kind, channel, decoders = [] } = piece;
  const how = decoders.length > 0 ? `[decoded from ${decoders.join(", then ")}] ` : "";
  const said = excerpts.shown ? words() : `a ${kind} (--excerpts quotes it, with secrets masked)`;
  return factLines(indent, channel === "answer" ? "said" : channel, how + said);
}

function promptLine(prompt: Prompt, masked: string, span: Span): string {
  // Of a captured prompt, the first sentence that the project's files hold.
  const held = prompt.source?.sourceLines?.find((line) => overlap(line, span) > 0);
  const offset = Math.max(span.start, held?.start ?? 0);
  const place = describePlace(prompt, offset);
  if (!excerpts.shown) return place;
  const lineStart = masked.lastIndexOf("\n", offset) + 1;
  const from = offset - lineStart > EXCERPT_CHARS / 2 ? offset : lineStart;
  return `${place}  ${from > lineStart ? "…" : ""}${masked.slice(from).split("\n", 1)[0]}`;
}

function suspicion(opinions: readonly Pick<Opinion, "judge" | "leak">[] = []): string {
  const who = opinions.filter((it) => it.leak).map(({ judge }) => (judge === MEANING ? "The embedding model" : judge));
  return `${who.join(" and ")} saw a leak that the detector cannot prove.`;
}

export function factLines(indent: number, label: string, text: string): string[] {
  const line = `${" ".repeat(indent)}${style.dim(label)}${" ".repeat(LABEL_CHARS - label.length)}${shortened(text)}`;
  return wrap(line, indent + LABEL_CHARS);
}

export function shortened(text: string): string {
  const characters = [...printable(text.slice(0, EXCERPT_CHARS * 8)).replace(/ {2,}/g, " ")];
  return characters.length > EXCERPT_CHARS ? `${characters.slice(0, EXCERPT_CHARS).join("")}…` : characters.join("");
}
