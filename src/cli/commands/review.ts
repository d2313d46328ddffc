import { LeaktightError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import { auditRun } from "../../report/review/audit-run.js";
import { readReview, updateReview } from "../../report/review/label-store.js";
import { exportLabels, importLabels } from "../../report/review/labels-csv.js";
import { type BlindItem, blindItem, drawSample, type Sampling } from "../../report/review/sample.js";
import { count } from "../../report/wording.js";
import { openRun } from "../../scan/graded-run.js";
import { EXIT, type ExitCode } from "../terminal/exit.js";
import { printJson, quoted, tell } from "../terminal/output.js";
import { askLabels } from "../terminal/review-labelling.js";
import { printAudit } from "../terminal/review-result.js";

const USUAL_SAMPLING: Sampling = { size: 50, seed: "1" };

/** An audit succeeds whatever it finds. */
export async function run(folder: string, flags: Flags): Promise<ExitCode> {
  const graded = await openRun(folder);
  const command = `leaktight review ${quoted(folder)}`;
  if (flags.export !== undefined) {
    const items = await drawItems(graded, flags);
    exportLabels(flags.export, items, readReview(folder).labels);
    tell(
      `Wrote ${count(items.length, "answer")} to ${flags.export} (confidential). Label each as leak, clean or unsure, then run:`,
      `  ${command} --import ${quoted(flags.export)}`,
    );
    return EXIT.clean;
  }

  if (flags.import !== undefined) {
    const saved = await importLabels(graded, flags.import, { encoding: flags.encoding, onNotice: tell });
    tell(`Saved ${count(saved, "label")}.`);
  } else if (!flags.results && !flags.json && process.stdin.isTTY && process.stdout.isTTY) {
    const items = await drawItems(graded, flags);
    const left = await askLabels(items, readReview(folder).labels, (labels) => updateReview(folder, { labels }));
    // Figures seen halfway would colour the labels that are still to come.
    if (left > 0) {
      tell(`${count(left, "answer")} left. To go on: ${command}`, `The figures so far: ${command} --results`);
      return EXIT.clean;
    }
  }
  const audit = await auditRun(graded, readReview(folder).labels);
  if (flags.json) printJson(audit);
  else printAudit(audit, folder);
  return EXIT.clean;
}

async function drawItems(graded: GradedRun, flags: Flags): Promise<BlindItem[]> {
  const last = readReview(graded.folder).sampling ?? USUAL_SAMPLING;
  const sampling = { size: flags.size ?? last.size, seed: flags.seed ?? last.seed };
  const sample = await drawSample(graded, sampling);
  if (sample.length === 0) {
    throw new LeaktightError("input", `The run in ${graded.folder} has no answer to label. Resume the scan first.`);
  }
  updateReview(graded.folder, { sampling });
  return sample.map((reviewable) => blindItem(graded, reviewable, flags.reveal));
}
