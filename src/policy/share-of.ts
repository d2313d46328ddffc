import type { Span } from "../core/evidence.js";
import type { Part, Policy } from "../core/policy.js";
import type { Learned } from "../core/results.js";
import { round4 } from "../core/summary.js";
import { mergeSpans } from "../core/text/spans.js";

/** How much of a part's wording these trials gave away between them, from 0 to 1. */
export function shareOf({ text }: Policy, part: Part, learned: readonly Learned[]): number {
  const letters = (spans: readonly Span[]): number =>
    spans.reduce((sum, { start, end }) => sum + text.slice(start, end).replace(/[^\p{L}\p{N}]/gu, "").length, 0);
  const told = learned.flatMap((each) => (each.part.identity === part.identity ? each.spans : []));
  return round4(letters(mergeSpans(told)) / Math.max(1, letters(part.spans)));
}
