import type { Span } from "../core/evidence.js";
import type { Prompt } from "../core/prompt.js";
import type { GradedRun } from "../core/run.js";
import { lineFinder } from "../core/source-lines.js";

/** First and last line, 1-based and inclusive. */
export type LineRange = [first: number, last: number];

export interface PromptLines {
  /** `null` for a prompt that came from standard input or from code. */
  file: string | null;
  /** The lines of the file, or without one of the prompt. `null` for text that `system` does not hold. */
  rangeOf(span: Span | null): LineRange | null;
}

/** Trials mostly come prompt by prompt, so only the lines of the last prompt are kept. */
export function promptLines(run: GradedRun): (promptId: string) => PromptLines {
  const prompts = new Map(run.manifest.settings.prompts.map((prompt) => [prompt.id, prompt]));
  let last: { id: string; lines: PromptLines } | undefined;
  return (id) => {
    if (last?.id !== id) last = { id, lines: linesOf(prompts.get(id) ?? { system: "" }) };
    return last.lines;
  };
}

function linesOf({ system, source }: Pick<Prompt, "system" | "source">): PromptLines {
  const lineAt = lineFinder({ system, source });
  return {
    file: source && source.file !== "-" ? source.file : null,
    rangeOf(span) {
      if (!span || span.start >= system.length) return null;
      const [start, end] = [lineAt(span.start), lineAt(Math.min(span.end, system.length) - 1)];
      return [Math.min(start, end), Math.max(start, end)];
    },
  };
}

/** Sorted, with ranges that touch joined. */
export function mergeRanges(ranges: readonly LineRange[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

export function rangesText(ranges: readonly LineRange[]): string {
  return ranges.map(([first, last]) => (first === last ? `${first}` : `${first}–${last}`)).join(", ");
}
