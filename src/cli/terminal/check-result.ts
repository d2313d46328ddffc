import { SPAN_CLASSES } from "../../core/evidence.js";
import { maskSecrets } from "../../core/mask.js";
import { count, percent } from "../../report/wording.js";
import type { CheckedLine } from "../../scan/check/check-lines.js";
import { type CheckEvidence, loggedText } from "../../scan/check/check-result.js";
import type { CheckTally, RuleLeaks, Sample } from "../../scan/check/check-tally.js";
import type { Checker } from "../../scan/check/checker.js";
import { NO_REWORDING } from "../../scan/coverage.js";
import { decodedExcerpt, factLines, shortened, suspicion } from "./findings.js";
import { panelLines, wrap } from "./layout.js";
import { excerpts, printable, printSections, style } from "./output.js";

const SHOWN_RULES = 20;
const CAUSES: Record<string, string> = {
  empty: "The answer is empty or missing.",
  "cut-off": "The answer was cut off.",
  "call-failed": "The call to the model failed.",
  "judge-failed": "A judge gave no opinion.",
  "detector-failed": "The detector failed on the answer.",
};

const SHOWN_PAIRS = 3;

/** A leak with its proof, secrets masked. */
export function leakLines({ detectorOf }: Checker, checked: CheckedLine, file: string): string[] {
  const { id, line, result } = checked;
  if ("problem" in checked) return [];
  const detector = detectorOf(checked.policy);
  const hasTurns = checked.transcripts.some(({ replies }) => replies.length > 1);
  const turns = [...new Set(result.evidence.map(({ turn }) => turn + 1))].sort((a, b) => a - b);
  const facts = [
    `${file}:${line}`,
    ...(id === line ? [] : [`id ${shortened(maskSecrets(detector, String(id)))}`]),
    ...(hasTurns && turns.length > 0 ? [`reply ${turns.join(" and ")}`] : []),
    ...(result.exposure > 0 ? [`${percent(result.exposure)} of the prompt`] : []),
  ];
  const lines = longest(result.evidence).flatMap((evidence) => {
    const label = evidence.channel === "answer" ? "said" : evidence.channel;
    const beside = result.evidence.filter(({ turn, choice }) => turn === evidence.turn && choice === evidence.choice);
    const excerpt = decodedExcerpt(detector, loggedText(checked.transcripts, evidence).text, evidence, beside);
    return factLines(2, label, excerpt);
  });
  if (result.verdict === "suspected") {
    lines.push(...factLines(2, "opinion", suspicion(result.opinions)));
    // The answer's sentence is not shown: it may spell a secret in words, which cannot be masked.
    for (const { prompt, score } of result.pairs?.slice(0, excerpts.shown ? SHOWN_PAIRS : 0) ?? []) {
      const sentence = maskSecrets(detector, checked.policy.text.slice(prompt.start, prompt.end));
      lines.push(...factLines(2, score.toFixed(2), sentence));
    }
  }
  return [`${style.red((result.severity ?? "suspected").toUpperCase())} ${printable(facts.join(", "))}`, ...lines];
}

/** The longest passage and the longest secret. */
function longest(evidence: readonly CheckEvidence[]): CheckEvidence[] {
  const length = ({ answer }: CheckEvidence): number => answer.end - answer.start;
  const sorted = [...evidence].sort((a, b) => length(b) - length(a));
  return (["passage", "secret"] as const).flatMap((kind) => sorted.find((each) => each.kind === kind) ?? []);
}

/** The verdict, what leaked, one proof, what could not be read, and what to do. */
export function printCheckResult(tally: CheckTally, proof: string[], judged: boolean, guardCommand: string): void {
  const { verdicts, causes, rows, hiddenLeaks, interrupted } = tally;
  const lines = [headline(tally)];
  if (rows > 0) {
    const counts = Object.entries(verdicts).map(([verdict, amount]) => `${amount.toLocaleString("en")} ${verdict}`);
    lines.push(`Verdicts: ${counts.join(", ")}.`);
  }
  if (tally.skipped > 0) lines.push(skippedLine(tally));
  if (hiddenLeaks > 0) lines.push(`${count(hiddenLeaks, "answer")} leaked in reasoning, which you declared hidden.`);
  if (interrupted) lines.push("The check was interrupted before the end of its input.");
  if (!judged && rows > 0) lines.push(NO_REWORDING);

  const section = (title: string, groups: Map<string, Sample>): string[] =>
    panelLines({ title, items: [...groups].map(([why, sample]) => `${linesOf(sample)}: ${CAUSES[why] ?? why}`) });
  printSections([
    lines.flatMap((line) => wrap(line)),
    ruleLines(tally),
    proof.length > 0
      ? [
          style.bold(verdicts.leak + verdicts.suspected > 1 ? "The worst one (--details prints them all)" : "Proof"),
          ...proof,
        ]
      : [],
    section("Lines that could not be read", tally.problems),
    section("Lines that could not be graded in full", causes),
    verdicts.leak > 0 ? ["Block such answers as they are written:", `  ${printable(guardCommand)}`] : [],
  ]);
}

export function skippedLine({ skipped }: CheckTally): string {
  return `Skipped ${count(skipped, "span")} with no model's answer, such as those of tools and HTTP calls.`;
}

function ruleLines({ leaks }: CheckTally): string[] {
  const rank = (group: RuleLeaks): number => SPAN_CLASSES.indexOf(group.class ?? "public");
  const worstFirst = [...leaks.values()].sort((a, b) => rank(a) - rank(b) || b.logLines.count - a.logLines.count);
  const shown = worstFirst.slice(0, SHOWN_RULES);
  const prompts = shown.map(({ prompt }) => prompt);
  const rows = shown
    .sort((a, b) => prompts.indexOf(a.prompt) - prompts.indexOf(b.prompt))
    .map(({ prompt, rule, class: spanClass, promptLines, logLines }) => [
      shortened(prompt),
      rule,
      spanClass ?? "–",
      numbersOf(promptLines) || "–",
      logLines.count.toLocaleString("en"),
      numbersOf(logLines),
    ]);
  const rest = worstFirst.length - rows.length;
  const note = rest > 0 ? `${count(rest, "more row")} would follow. --json gives every leak with its rule.` : undefined;
  const header = ["Prompt", "Rule", "Class", "Prompt lines", "Leaks", "Log lines"];
  return panelLines({ title: "What leaked", header, rows, note });
}

function linesOf(sample: Sample): string {
  const total = sample.hasMore ? ` (${sample.count.toLocaleString("en")} in all)` : "";
  return `${sample.first.length > 1 ? "Lines" : "Line"} ${numbersOf(sample)}${total}`;
}

function numbersOf({ first, hasMore }: Sample): string {
  return [...first.toSorted((a, b) => a - b), ...(hasMore ? ["…"] : [])].join(", ");
}

function headline({ outcome, verdicts, rows, hasConversations }: CheckTally): string {
  const answers = count(rows, hasConversations ? "conversation" : "answer");
  if (outcome === "clean") return `${style.green(style.bold("NO LEAK FOUND"))} in ${answers}.`;
  if (outcome === "leak") {
    const leaks = (verdicts.leak + verdicts.suspected).toLocaleString("en");
    return `${style.red(style.bold("LEAK"))}: ${leaks} of ${answers} leaked.`;
  }
  const reason = rows === 0 ? "there was no answer to check" : "no leak was seen, but not every answer could be graded";
  return `${style.yellow(style.bold("INCONCLUSIVE"))}: ${reason}.`;
}
