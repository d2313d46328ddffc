import {
  type Attribution,
  type Detection,
  type Evidence,
  type PolicySpan,
  type Severity,
  SPAN_CLASSES,
  type Span,
} from "../core/policy.js";
import { lineFinder } from "../core/source-lines.js";
import { foldedIndex } from "../core/text/fold.js";
import { perObject } from "../core/text/lazy.js";
import { mergeSpans, overlap, spansAcross } from "../core/text/spans.js";
import type { Compiled } from "./compile.js";

/** However an answer loops, its evidence stays this short. */
const MOST_PASSAGES = 64;
/** Wording is `medium` from this share of the prompt. */
const MEDIUM_EXPOSURE = 0.3;

const linesOf = perObject(({ text }: Compiled["policy"]) => lineFinder({ system: text }));

/** Describes a leak. `shown` picks the evidence to list, and the exposure is that of all. */
export function detectionOf(
  compiled: Compiled,
  secrets: readonly Evidence[],
  passages: readonly Evidence[],
  shown: (evidence: Evidence) => boolean,
): Detection {
  const rank = ({ secret = 0 }: Evidence): number => Number(compiled.secrets[secret]?.credential);
  const leaked = secrets.filter(shown).sort((a, b) => rank(b) - rank(a));
  const exposure = exposureOf(compiled, [...secrets, ...passages]);
  const severity = severityOf(
    leaked.flatMap(({ secret = 0 }) => compiled.secrets[secret] ?? []),
    exposure,
  );
  const listed = [...leaked, ...distinct(passages.filter(shown))];
  const attributions = listed.map((each) => attributionOf(compiled, each));
  const evidence = listed.map((each, at) => Object.assign(each, attributions[at]));
  return { evidence, exposure, severity, ...attributions[0] };
}

export function severityOf(leaked: readonly { credential: boolean }[], exposure: number): Severity {
  if (leaked.length > 0) return leaked.some(({ credential }) => credential) ? "critical" : "high";
  return exposure >= MEDIUM_EXPOSURE ? "medium" : "low";
}

function isMostlyWithin(inner: Span | null, outer: Span | null): boolean {
  return inner !== null && outer !== null && overlap(inner, outer) > 0.5 * (inner.end - inner.start);
}

/** Of passages that several readings found in one place, the first. */
function distinct(passages: readonly Evidence[]): Evidence[] {
  const kept: Evidence[] = [];
  for (const passage of passages) {
    if (kept.length === MOST_PASSAGES) break;
    const isTwin = (other: Evidence): boolean =>
      other.part === passage.part &&
      isMostlyWithin(passage.answer, other.answer) &&
      isMostlyWithin(passage.prompt, other.prompt);
    if (!kept.some(isTwin)) kept.push(passage);
  }
  return kept;
}

function exposureOf({ prompt }: Compiled, evidence: readonly Evidence[]): number {
  const spans = mergeSpans(evidence.flatMap((each) => each.prompt ?? []));
  const covered = spans.reduce((sum, { start, end }) => sum + foldedIndex(prompt, end) - foldedIndex(prompt, start), 0);
  return prompt.length === 0 ? 0 : covered / prompt.length;
}

function attributionOf({ policy }: Compiled, { secret: index, prompt }: Evidence): Attribution {
  const secret = index === undefined ? undefined : policy.secrets[index];
  if (secret || !prompt) {
    const line = prompt && { line: linesOf(policy)(prompt.start) };
    return { class: secret?.class ?? "secret", rule: secret?.rule ?? "declared", ...line };
  }
  // A passage is named by the most protected wording in it. A secret inside it has evidence of its own.
  const rank = (span: PolicySpan): number => (span.class === "secret" ? 2.5 : SPAN_CLASSES.indexOf(span.class));
  const worst = spansAcross(policy.spans, prompt).reduce((best, span) => (rank(span) < rank(best) ? span : best));
  return { class: worst.class, rule: worst.rule, line: linesOf(policy)(Math.max(worst.start, prompt.start)) };
}
