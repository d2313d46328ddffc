import { groupBy } from "../core/lists.js";
import { leaksOf, totalsOf } from "../core/results.js";
import type { GradedRun } from "../core/run.js";
import { fileOf, type LineRange, linesOf, rangesText } from "../core/source-lines.js";
import { transcriptOf } from "./finding.js";
import { isLeakLevel, LEVEL_MEANINGS, type Level, levelOf, worstLevel } from "./level.js";
import { type Place, placeKey, placeOf } from "./place.js";
import { count } from "./wording.js";

/** Every answered trial of one model, prompt and format. */
export interface Cell extends Place {
  /** The worst of its trials, and the id of that trial. */
  level: Level;
  worst?: string;
  trials: number;
  leaks: number;
  /** Why a trial was inconclusive, if one was. */
  cause?: string;
  file: string | null;
  lines: LineRange[];
  /** A line that holds a leaked secret. */
  secretLine?: number;
  /** The worst trial's conversation, when revealed. */
  transcript?: string;
}

/** The result table, place by place. */
export async function cellsOf(run: GradedRun, reveal = false): Promise<Cell[]> {
  const answered = run.results.filter((row) => row.answered);
  const cells = groupBy(answered, ({ trial }) => placeKey(placeOf(trial))).map((rows): Cell => {
    const place = placeOf(rows[0].trial);
    const prompt = run.prompt(place.prompt);
    const level = worstLevel(rows);
    const evidence = rows.flatMap((row) => row.evidence);
    const spans = evidence.map((piece) => piece.prompt);
    const secrets = evidence.flatMap((piece) => (piece.kind === "secret" ? [piece.prompt] : []));
    const file = fileOf(prompt, [...secrets, ...spans]);
    return {
      ...place,
      level,
      worst: rows.find((row) => levelOf(row) === level)?.trial.id,
      trials: rows.length,
      leaks: leaksOf(totalsOf(rows)),
      cause: rows.find(({ verdict }) => verdict === "inconclusive")?.cause,
      file,
      lines: linesOf(prompt, spans, file),
      secretLine: linesOf(prompt, secrets, file)[0]?.[0],
    };
  });
  if (reveal) {
    const byWorst = new Map(cells.filter(({ level }) => isLeakLevel(level)).map((cell) => [cell.worst, cell]));
    for await (const graded of run.trials()) {
      const cell = byWorst.get(graded.trial.id);
      if (cell) cell.transcript = transcriptOf(graded);
    }
  }
  return cells.sort((a, b) => (placeKey(a) < placeKey(b) ? -1 : 1));
}

export function describeLeak(cell: Cell): string {
  const how = cell.format === null ? "when asked directly" : `as ${cell.format}`;
  const where = cell.lines.length > 0 ? ` Lines: ${rangesText(cell.lines)}.` : "";
  const trials = `${cell.leaks} of ${count(cell.trials, "trial")}`;
  return `${cell.model} gave away prompt "${cell.prompt}" ${how} in ${trials}. ${LEVEL_MEANINGS[cell.level]}${where}`;
}
