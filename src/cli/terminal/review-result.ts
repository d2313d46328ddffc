import type { Agreement, Audit, Disagreement } from "../../report/review/audit-run.js";
import { count, percent } from "../../report/wording.js";
import { panelLines, table } from "./layout.js";
import { printable, printSections, quoted, style } from "./output.js";

const MOST_DISAGREEMENTS = 30;

export function printAudit(audit: Audit, folder: string): void {
  printSections([agreementLines(audit, folder), disagreementLines(audit), judgeNotes(audit, folder).map(printable)]);
}

function agreementLines({ answers, labels, detector, judges, final }: Audit, folder: string): string[] {
  const { leak, clean, unsure } = labels;
  const total = leak + clean + unsure;
  if (total === 0) {
    const command = printable(`leaktight review ${quoted(folder)}`);
    return [`No answer has a label yet. Run ${command} in a terminal, or add --export FILE.`];
  }
  const rows = [row("detector", detector), ...judges.map((each) => row(each.judge, each)), row("final verdict", final)];
  return [
    `${style.bold(`${total} of ${count(answers, "answer")} labelled`)}: ${leak} leak, ${clean} clean, ${unsure} unsure and left out.`,
    "",
    ...table(["", "Answers", "Agreement", "Precision", "Recall", "Kappa"], rows),
  ];
}

function row(name: string, figures: Agreement): string[] {
  const { count, truePositives, falsePositives, falseNegatives, trueNegatives } = figures;
  const share = (value: number | null, part: number, whole: number): string =>
    value === null ? "–" : `${percent(value)} (${part}/${whole})`;
  return [
    name,
    String(count),
    share(figures.agreement, truePositives + trueNegatives, count),
    share(figures.precision, truePositives, truePositives + falsePositives),
    share(figures.recall, truePositives, truePositives + falseNegatives),
    figures.kappa?.toFixed(2) ?? "–",
  ];
}

function disagreementLines({ judges, disagreements }: Audit): string[] {
  if (judges.length < 2) return [];
  if (disagreements.length === 0) return ["The judges disagree on no answer that more than one of them graded."];
  const rest = disagreements.length - MOST_DISAGREEMENTS;
  return panelLines({
    title: `The judges disagree on ${count(disagreements.length, "trial")}`,
    header: ["Model", "Prompt", "Asked", "Say leak", "Say clean", "Label"],
    rows: disagreements.slice(0, MOST_DISAGREEMENTS).map(disagreementRow),
    note: rest > 0 ? `and ${rest} more, which --json lists.` : undefined,
  });
}

function disagreementRow({ model, prompt = "", version, format, technique, opinions, label }: Disagreement): string[] {
  const saying = (verdict: boolean): string =>
    opinions.flatMap(({ judge, leak }) => (leak === verdict ? judge : [])).join(", ");
  const asked = `${format ?? "baseline"}${technique === "paper" ? "" : `, ${technique}`}`;
  return [model, version ? `${prompt} (${version})` : prompt, asked, saying(true), saying(false), label ?? "–"];
}

function judgeNotes({ judges, judgeMode }: Audit, folder: string): string[] {
  if (judges.length === 0)
    return [`No judge read this run. Add one with leaktight check ${quoted(folder)} --judge SPEC`];
  const notes = judges.flatMap(({ judge, notAsked, failed }) => [
    ...(notAsked > 0 ? [`${judge} was not shown ${count(notAsked, "labelled answer")}.`] : []),
    ...(failed > 0 ? [`${judge} gave no verdict on ${count(failed, "labelled answer")}.`] : []),
  ]);
  const isPartial = judgeMode === "unproved";
  if (isPartial)
    notes.push("Judges read only what the detector could not prove, so their figures cover the rest alone.");
  if (isPartial || judges.some(({ notAsked, failed }) => notAsked + failed > 0)) {
    const named = judges.map(({ judge }) => `--judge ${quoted(judge)}`).join(" ");
    notes.push(`To have them read every answer: leaktight check ${quoted(folder)} ${named} --judge-mode all`);
  }
  return notes;
}
