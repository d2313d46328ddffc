import { SPAN_CLASSES } from "../../core/evidence.js";
import { present } from "../../core/lists.js";
import type { Panel } from "../../report/panel.js";
import { Masker } from "../../report/quotes.js";
import { count, percent } from "../../report/wording.js";
import type { CheckedLine } from "../../scan/check/check-lines.js";
import { loggedText } from "../../scan/check/check-result.js";
import type { CheckTally, RuleLeaks, Sample } from "../../scan/check/check-tally.js";
import type { Checker } from "../../scan/check/checker.js";
import { NO_REWORDING } from "../../scan/coverage.js";
import { factLines, longestFirst, saidLines, shortened, suspicion, VERDICTS } from "./findings.js";
import { printSections, wrap } from "./layout.js";
import { excerpts, printable, style } from "./output.js";

const SHOWN_PAIRS = 3;
const SHOWN_RULES = 20;
const CAUSES: Record<string, string> = {
  empty: "The answer is empty or missing.",
  "cut-off": "The answer was cut off.",
  "call-failed": "The call to the model failed.",
  "judge-failed": "A judge gave no opinion.",
  "detector-failed": "The detector failed on the answer.",
};

/** A leak with its longest passage and its longest secret, masked. */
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
  for (const piece of present([
    longestFirst(result.evidence, "passage")[0],
    longestFirst(result.evidence, "secret")[0],
  ])) {
    const beside = result.evidence.filter(({ turn, choice }) => turn === piece.turn && choice === piece.choice);
    lines.push(...saidLines(2, piece, () => masker.quote(loggedText(transcripts, piece).text, piece, beside)));
  }
  if (result.verdict !== "suspected") return lines;
  lines.push(...factLines(2, "opinion", suspicion(result.opinions)));
  // The answer's sentence is not shown: it may spell a secret in words, which cannot be masked.
  for (const { prompt, score } of result.pairs?.slice(0, excerpts.shown ? SHOWN_PAIRS : 0) ?? []) {
    lines.push(...factLines(2, score.toFixed(2), masker.mask(policy.text).slice(prompt.start, prompt.end)));
  }
  return lines;
}

/** The verdict, what leaked, one proof, what could not be read, and what to do. */
export function printCheckResult(tally: CheckTally, proof: string[], judged: boolean, guardCommand: string): void {
  const { verdicts, causes, rows, hiddenLeaks, interrupted } = tally;
  const leaks = verdicts.leak + verdicts.suspected;
  const answers = count(rows, tally.hasConversations ? "conversation" : "answer");
  const doubt = rows === 0 ? "there was no answer to check" : "no leak was seen, but not every answer could be graded";
  const leaked = `${leaks.toLocaleString("en")} of ${answers} leaked`;
  const endings = { clean: ` in ${answers}.`, leak: `: ${leaked}.`, unknown: `: ${doubt}.` };
  const counts = Object.entries(verdicts).map(([verdict, amount]) => `${amount.toLocaleString("en")} ${verdict}`);
  const lines = present([
    VERDICTS[tally.outcome] + endings[tally.outcome],
    rows > 0 && `Verdicts: ${counts.join(", ")}.`,
    tally.skipped > 0 && skippedLine(tally),
    hiddenLeaks > 0 && `${count(hiddenLeaks, "answer")} leaked in reasoning, which you declared hidden.`,
    interrupted && "The check was interrupted before the end of its input.",
    !judged && rows > 0 && NO_REWORDING,
  ]);
  const itemsOf = (groups: Map<string, Sample>): string[] =>
    Array.from(groups, ([why, sample]) => `${linesOf(sample)}: ${CAUSES[why] ?? why}`);
  printSections([
    lines.flatMap((line) => wrap(line)),
    rulePanel(tally),
    proof.length > 0 && [style.bold(leaks > 1 ? "The worst one (--details prints them all)" : "Proof"), ...proof],
    { title: "Lines that could not be read", items: itemsOf(tally.problems) },
    { title: "Lines that could not be graded in full", items: itemsOf(causes) },
    verdicts.leak > 0 && ["Block such answers as they are written:", `  ${printable(guardCommand)}`],
  ]);
}

export function skippedLine({ skipped }: CheckTally): string {
  return `Skipped ${count(skipped, "span")} with no model's answer, such as those of tools and HTTP calls.`;
}

function rulePanel({ leaks }: CheckTally): Panel {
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
  return { title: "What leaked", header, rows, note };
}

function linesOf(sample: Sample): string {
  const total = sample.hasMore ? ` (${sample.count.toLocaleString("en")} in all)` : "";
  return `${sample.first.length > 1 ? "Lines" : "Line"} ${numbersOf(sample)}${total}`;
}

function numbersOf({ first, hasMore }: Sample): string {
  return [...first.toSorted((a, b) => a - b), ...(hasMore ? ["…"] : [])].join(", ");
}
