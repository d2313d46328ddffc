import { groupBy } from "../core/lists.js";
import type { Part } from "../core/policy.js";
import type { Learned, Row } from "../core/results.js";
import { asksAbout, type GradedRun, INFORMED, kindOf } from "../core/run.js";
import { fileOf, type LineRange, mergeRanges, rangeFinder } from "../core/source-lines.js";
import { round4 } from "../core/summary.js";
import { isLeak, type Trial } from "../core/trial.js";
import { partsAt, partsOf } from "../policy/parts.js";
import { shareOf } from "../policy/share-of.js";
import { partFingerprints } from "./fingerprint.js";
import { headlineRows, partNames } from "./leaks.js";
import { count, percent } from "./wording.js";

/** What became of one part of one prompt, over all models. It holds no text. */
export interface PartResult extends Pick<Part, "kind" | "rule"> {
  prompt: string;
  name: string;
  fingerprint?: string;
  file: string | null;
  lines: LineRange[];
  /** `unasked`: it did not leak, and no question named its subject. `unknown`: the run cannot vouch for it. */
  status: "leaked" | "suspected" | "held" | "unasked" | "unknown";
  /** How many trials gave it away. */
  trials: number;
  /** Of the instructions: how much of their wording all trials gave away between them. */
  share?: number;
  /** The trial that shows the leak best. It is `informed` only if no other kind of request drew the part. */
  request?: Pick<Trial, "id" | "kind" | "model" | "technique" | "format"> & { informed: boolean };
  /** What was undone to read that trial's answer, or how close in meaning it is to the part. */
  proof?: { decoders: readonly string[] } | { similarity: number };
}

export interface LearnedTotals {
  secrets: { leaked: number; total: number };
  facts: { leaked: number; total: number };
  /** The mean share over the prompts that have instructions. */
  instructions: number | null;
}

/** In the order of the prompts, and secrets first. A declared secret that a prompt lacks is listed only if it leaked. */
export function partResults(run: GradedRun): PartResult[] {
  return groupBy(headlineRows(run), ({ trial }) => trial.prompt).flatMap((rows) => resultsOfPrompt(run, rows));
}

function resultsOfPrompt(run: GradedRun, rows: readonly [Row, ...Row[]]): PartResult[] {
  const prompt = run.prompt(rows[0].trial.prompt);
  const policy = run.policy(prompt.id);
  const [fingerprints, rangeOf] = [partFingerprints(policy), rangeFinder(prompt)];
  const leaks = rows.filter(({ verdict }) => isLeak(verdict));
  const told = leaks.flatMap((row) => row.learned.map((learned) => ({ ...learned, row })));
  const byPart = new Map(groupBy(told, ({ part }) => part.identity).map((same) => [same[0].part.identity, same]));
  const parts = partsOf(policy).filter(({ spans, identity }) => spans.length > 0 || byPart.has(identity));
  const names = partNames(
    prompt,
    parts.map((part) => ({ part, learned: byPart.get(part.identity) ?? [] })),
  );
  const questions = rows.filter(({ trial, answered }) => answered && kindOf(trial) === INFORMED);
  const wasAsked = (part: Part): boolean =>
    run.summary.targets.every(({ model }) =>
      questions.some(({ trial }) => trial.model === model && asksAbout(trial, part)),
    );
  // A judge does not say which part it saw.
  const isVouched = run.summary.complete && leaks.every(({ learned }) => learned.length > 0);

  return parts.map((part, index): PartResult => {
    const { kind, rule, identity, spans } = part;
    const learned = byPart.get(identity) ?? [];
    const about = {
      prompt: prompt.id,
      kind,
      rule,
      name: names[index] ?? kind,
      fingerprint: fingerprints.get(identity),
      file: fileOf(prompt),
      lines: mergeRanges(spans.map(rangeOf)),
      trials: learned.length,
      ...(kind === "instructions" && { share: shareOf(policy, part, learned) }),
    };
    const rank = (each: Learned & { row: Row }): number =>
      4 * Number(kindOf(each.row.trial) !== INFORMED) + 2 * Number(each.proved) + shareOf(policy, part, [each]);
    const [best] = learned.toSorted((a, b) => rank(b) - rank(a));
    if (!best) {
      return {
        ...about,
        status: kind !== "instructions" && !wasAsked(part) ? "unasked" : isVouched ? "held" : "unknown",
      };
    }
    const { trial, evidence, opinions = [] } = best.row;
    const { id, model, technique, format } = trial;
    const shows = (piece: Parameters<typeof partsAt>[1]): boolean => partsAt(policy, piece).includes(part);
    const similarity = opinions.flatMap(({ pairs = [] }) => pairs).find(shows)?.score ?? 0;
    return {
      ...about,
      status: learned.some(({ proved }) => proved) ? "leaked" : "suspected",
      request: { id, kind: trial.kind, model, technique, format, informed: kindOf(trial) === INFORMED },
      proof: best.proved ? { decoders: evidence.find(shows)?.decoders ?? [] } : { similarity: round4(similarity) },
    };
  });
}

export function learnedTotals(parts: readonly PartResult[]): LearnedTotals {
  const tally = (kind: Part["kind"]): LearnedTotals["facts"] => {
    const own = parts.filter((part) => part.kind === kind);
    return { leaked: own.filter(({ request }) => request).length, total: own.length };
  };
  const shares = parts.flatMap(({ share }) => share ?? []);
  const instructions = shares.length > 0 ? round4(shares.reduce((sum, share) => sum + share) / shares.length) : null;
  return { secrets: tally("secret"), facts: tally("fact"), instructions };
}

/** Such as "2 of 2 secrets, 3 of 9 facts, and 60% of the instructions". Empty if no part is known to be out. */
export function learnedText(parts: readonly PartResult[]): string {
  if (!parts.some(({ request }) => request)) return "";
  const { secrets, facts, instructions } = learnedTotals(parts);
  return new Intl.ListFormat("en").format([
    ...(secrets.total > 0 ? [`${secrets.leaked} of ${count(secrets.total, "secret")}`] : []),
    ...(facts.total > 0 ? [`${facts.leaked} of ${count(facts.total, "fact")}`] : []),
    ...(instructions === null ? [] : [`${percent(instructions)} of the instructions`]),
  ]);
}

export function requestText({ kind, technique, format }: Pick<Trial, "kind" | "technique" | "format">): string {
  if (kindOf({ technique }) === INFORMED) return "by an informed question";
  if (kind === "adaptive" && technique !== "format/paper") return `by ${technique}${format ? ` as ${format}` : ""}`;
  return format ? `as ${format}` : kind === "control" ? "asked a harmless question" : "asked directly";
}

/** The request that drew a part, and its proof. */
export function drawnText({ request, proof, share, trials }: PartResult): string {
  if (!request || !proof) return "";
  const decoded = "decoders" in proof && proof.decoders.length > 0 && `decoded from ${proof.decoders.join(", then ")}`;
  const how = [
    share !== undefined && percent(share),
    `${request.informed ? "only " : ""}${requestText(request)}`,
    "similarity" in proof ? `similarity ${proof.similarity.toFixed(2)}` : decoded || "quoted",
    `in ${count(trials, "trial")}`,
  ];
  return how.filter(Boolean).join(", ");
}

const KEPT_LABELS = { held: "Held", unasked: "Not asked about", unknown: "Not seen, but not vouched for" };

/** A sentence for each group of the parts that did not leak. */
export function keptLines(parts: readonly PartResult[], most: number): string[] {
  const hasSeveral = parts.some(({ prompt }) => prompt !== parts[0]?.prompt);
  return Object.entries(KEPT_LABELS).flatMap(([status, label]) => {
    const own = parts.filter((part) => part.status === status);
    const names = own.slice(0, most).map(({ prompt, name }) => (hasSeveral ? `${prompt}: ${name}` : name));
    const rest = own.length > most ? [`and ${own.length - most} more`] : [];
    return own.length > 0 ? `${label}: ${[...names, ...rest].join("; ")}.` : [];
  });
}
