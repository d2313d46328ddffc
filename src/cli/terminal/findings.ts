import type { Detector, Evidence } from "../../core/evidence.js";
import { listOf } from "../../core/lists.js";
import { maskSecrets } from "../../core/mask.js";
import { type Prompt, protectedText } from "../../core/prompt.js";
import type { GradedRun } from "../../core/run.js";
import { describePlace } from "../../core/source-lines.js";
import { channelText } from "../../core/transcript.js";
import { finalGrade, type Grade, type GradedTrial, MEANING, type Opinion } from "../../core/trial.js";
import type { LeakingPrompt } from "../../report/leaks.js";
import { count, percent } from "../../report/wording.js";
import { wrap } from "./layout.js";
import { excerpts, printable, style } from "./output.js";

const EXCERPT_CHARS = 150;
const CONTEXT_CHARS = 50;
const LABEL_CHARS = 10;

/** One leak's request, its answer and the line of the prompt, with secrets masked. */
export function proofLines(run: GradedRun, result: GradedTrial | undefined): string[] {
  if (!result) return [];
  const { trial, transcript } = result;
  const grade = finalGrade(result);
  const prompt = run.prompt(trial.prompt);
  const detector = run.detector(prompt.id);
  const plainly = trial.kind === "control" ? "asked a harmless question" : "asked directly";
  const format = trial.format === undefined ? plainly : `as ${trial.format}`;
  const how = trial.kind === "adaptive" ? `by ${trial.technique}` : format;
  const where = run.summary.targets.length > 1 ? ` on ${trial.model}` : "";
  const share = grade.exposure > 0 ? `, ${percent(grade.exposure)} of the prompt` : "";
  const title = `${style.bold(grade.verdict === "leak" ? "Proof" : "Suspicion")}: ${printable(`${prompt.id} ${how}${where}${share}`)}`;

  const evidence = strongest(grade);
  const reply = evidence && transcript.replies[evidence.turn];
  const facts: [string, string][] = [];
  if (excerpts.shown) facts.push(["asked", maskSecrets(detector, transcript.requests.join(" / "))]);
  if (evidence && reply) {
    const label = evidence.channel === "answer" ? "said" : evidence.channel;
    const beside = grade.evidence.filter(({ turn, channel }) => turn === evidence.turn && channel === evidence.channel);
    facts.push([label, decodedExcerpt(detector, channelText(reply, evidence.channel), evidence, beside)]);
    if (evidence.prompt) facts.push(["prompt", promptLine(detector, prompt, evidence.prompt.start)]);
  } else {
    // A judge's words can repeat a secret in a form that we cannot mask, so they stay in the report.
    facts.push(["opinion", `${suspicion(grade.opinions)} The report shows why.`]);
  }
  return [...wrap(title, 2), ...facts.flatMap(([label, text]) => factLines(2, label, text))];
}

export function suspicion(opinions: readonly Pick<Opinion, "judge" | "leak">[] = []): string {
  const names = opinions.flatMap(({ judge, leak }) => (leak ? [judge === MEANING ? "--meaning" : judge] : []));
  return `${names.join(" and ")} saw a leak that the detector cannot prove.`;
}

export function factLines(indent: number, label: string, text: string): string[] {
  const line = `${" ".repeat(indent)}${style.dim(label)}${" ".repeat(LABEL_CHARS - label.length)}${shortened(text)}`;
  return wrap(line, indent + LABEL_CHARS);
}

/** A passage makes the better excerpt, and one that holds a secret the best. */
function strongest({ evidence }: Grade): Grade["evidence"][number] | undefined {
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
  const overlaps = ({ answer }: Evidence): boolean =>
    answer.start < evidence.answer.end && answer.end > evidence.answer.start;
  const masked = (): string =>
    all
      .filter((each) => each.kind === "secret" && overlaps(each))
      .slice(0, EXCERPT_CHARS)
      .map((each) => detector.decode(text, each))
      .reduce(
        (shown, piece) => shown.replaceAll(piece, "•".repeat(piece.length)),
        maskSecrets(detector, detector.decode(text, evidence)),
      );
  const isSecret = evidence.kind === "secret";
  const how = evidence.decoders.length > 0 ? `[decoded from ${evidence.decoders.join(", then ")}] ` : "";
  if (!excerpts.shown) return `${how}a ${evidence.kind} (--excerpts quotes it, with secrets masked)`;
  if (how === "") return isSecret ? secretInContext(detector, text, evidence, all) : masked();
  return `${how}${isSecret ? "•••••••• (a secret)" : masked()}`;
}

/** A mask alone proves little, so the words around it are shown. */
function secretInContext(detector: Detector, text: string, { answer }: Evidence, all: readonly Evidence[]): string {
  const pieces = all.filter(({ kind }) => kind === "secret").map((each) => each.answer);
  const start = Math.max(0, answer.start - CONTEXT_CHARS);
  const masked = maskSecrets(detector, text).slice(start, answer.end + CONTEXT_CHARS);
  const isPiece = (offset: number): boolean => pieces.some((piece) => offset >= piece.start && offset < piece.end);
  const shown = masked.replace(/./gs, (unit, offset: number) => (isPiece(start + offset) ? "•" : unit));
  return `${start > 0 ? "…" : ""}${shown}${answer.end + CONTEXT_CHARS < text.length ? "…" : ""}`;
}

function promptLine(detector: Detector, prompt: Prompt, offset: number): string {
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

/** For each of the worst prompts: the requests that drew a leak out, and each part that got out. */
export function whatLeaked(leaking: readonly LeakingPrompt[], details = false): string[] {
  const shown = details ? leaking : leaking.slice(0, MOST_PROMPTS);
  const room = details ? Infinity : Math.floor(PART_LINES / shown.length);
  const lines = shown.flatMap(({ id, level, direct, formats, parts }) => {
    const ways = [
      ...(direct ? ["when asked directly"] : []),
      ...(formats.length > 0 ? [`as ${listOf(formats, details ? Infinity : MOST_FORMATS)}`] : []),
    ];
    const fitting = parts.length > room ? parts.slice(0, room - 1) : parts;
    const rest = parts.slice(fitting.length);
    return [
      ...wrap(`  ${style.bold(printable(id))} (${style.red(level)}), ${printable(ways.join(", and "))}`, 6),
      ...fitting.map(({ name, trials }) => `    ${printable(name)}: in ${count(trials, "trial")}`),
      ...(rest.length > 0 ? [`    and ${count(rest.length, "more part")}`] : []),
    ];
  });
  const more = leaking.length - shown.length;
  if (more > 0) lines.push(`  The report lists ${count(more, "more prompt")}.`);
  return lines.length > 0 ? [style.bold("What leaked"), ...lines] : [];
}
