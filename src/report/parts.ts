import { groupBy, groupsByKey, present } from "../core/lists.js";
import { PART_KINDS, type Part, type Policy, type Span } from "../core/policy.js";
import { type Learned, type Row, round4 } from "../core/results.js";
import { asksAbout, type GradedRun, headlineRows, INFORMED, kindOf } from "../core/run.js";
import { fileOf, type LineRange, lineDescriber, linesOf } from "../core/source-lines.js";
import { type Grade, isLeak, type SentencePair, type Trial, type TrialEvidence } from "../core/trial.js";
import { severityOf } from "../detect/detection.js";
import { partsAt, partsOf, shareOf } from "../policy/parts.js";
import { digest, partFingerprints } from "./identities.js";
import { compareLevels, type Level } from "./wording.js";

/** `unlocated` stands for a part where a judge saw a leak, and did not say of what. */
export const OUTCOME_KINDS = [...PART_KINDS, "unlocated"] as const;

const UNLOCATED = { kind: "unlocated", rule: "judge", identity: "", spans: [] } as const;
const OUTCOMES = new WeakMap<readonly Row[], readonly PartOutcome[]>();

/** What became of one part of one prompt. It holds no text. */
export interface PartResult extends Pick<Part, "rule"> {
  kind: (typeof OUTCOME_KINDS)[number];
  prompt: string;
  /** Such as "secret (api-key), agent.md:5". */
  name: string;
  fingerprint: string;
  file: string | null;
  lines: LineRange[];
  /** `unasked`: it did not leak, and no question named its subject. `unknown`: the run cannot vouch for it. */
  status: "leaked" | "suspected" | "held" | "unasked" | "unknown";
  /** How many trials gave it away. */
  trials: number;
  /** Of the instructions: how much of their wording all trials gave away between them. */
  share?: number;
  /** The models that gave it away, each with its own share. */
  models: { model: string; share?: number }[];
  /** The trial that shows the leak best. It is `informed` only if no other kind of request drew the part. */
  request?: Pick<Trial, "id" | "kind" | "model" | "technique" | "format"> & { informed: boolean };
  /** What was undone to read that trial's answer, or how close in meaning it is to the part. */
  proof?: { decoders: readonly string[] } | { similarity: number };
}

/** One trial that gave a part away, with the level of this part alone and the indexes of its values that leaked. */
export interface Sighting {
  row: Row;
  level: Level;
  values: number[];
}

/** `part` holds the prompt's text, so it never goes into a report. `level` is the worst of the sightings. */
export type PartOutcome = PartResult & { part?: Part; sightings: Sighting[]; level?: Level };

/** In the order of the prompts, and secrets first. A declared secret that a prompt lacks is listed only if it leaked. */
export function partOutcomes(run: GradedRun): readonly PartOutcome[] {
  const rows = headlineRows(run);
  if (!OUTCOMES.has(rows)) {
    const all = groupBy(rows, ({ trial }) => trial.prompt).flatMap((own) => outcomesOf(run, own));
    const listed = all.filter(({ part, request }) => request ?? part?.spans.length);
    OUTCOMES.set(rows, listed);
  }
  return OUTCOMES.get(rows) ?? [];
}

export function partResults(run: GradedRun): PartResult[] {
  return partOutcomes(run).map(({ part, sightings, level, ...result }) => result);
}

/** The evidence of a grade that shows a part, and then its pairs of sentences that do. */
export function piecesShowing(policy: Policy, part: Part | undefined, grade: Grade): (TrialEvidence | SentencePair)[] {
  const pieces = [...grade.evidence, ...(grade.opinions ?? []).flatMap(({ pairs = [] }) => pairs)];
  return pieces.filter((piece) => partsAt(policy, piece).some(({ identity }) => identity === part?.identity));
}

/** How much of the instructions these trials gave away between them. Any other part is out or not. */
export function shareIn(policy: Policy, part: Part | undefined, sightings: readonly Sighting[]): number | undefined {
  const learned = sightings.flatMap(({ row }) => row.learned);
  return part?.kind === "instructions" ? shareOf(policy, part, learned) : undefined;
}

/** What some rows of one prompt show of each of its parts. The report takes all of them, and the gate one model's. */
export function outcomesOf(run: GradedRun, rows: readonly [Row, ...Row[]]): PartOutcome[] {
  const prompt = run.prompt(rows[0].trial.prompt);
  const policy = run.policy(prompt.id);
  const [fingerprints, linesIn] = [partFingerprints(policy), lineDescriber(prompt)];
  const leaks = rows.filter(({ verdict }) => isLeak(verdict));
  const told = leaks.flatMap((row) => row.learned.map((learned) => ({ row, ...learned })));
  const byPart = groupsByKey(told, ({ part }) => part.identity);
  const judged = leaks.flatMap((row): Sighting[] =>
    row.learned.length > 0 ? [] : [{ row, level: row.severity ?? "suspected", values: [] }],
  );
  const questions = rows.flatMap(({ trial, answered }) => (answered && kindOf(trial) === INFORMED ? trial : []));
  const wasAsked = (part: Part): boolean =>
    run.summary.targets.every(({ model }) => questions.some((it) => it.model === model && asksAbout(it, part)));
  const kept = run.summary.complete && judged.length === 0 ? "held" : "unknown";

  const outcomes = [...partsOf(policy), undefined].map((part): PartOutcome => {
    const { kind, rule, identity, spans } = part ?? UNLOCATED;
    const learned = byPart.get(identity) ?? [];
    const sightings = part ? learned.map((it) => sightingOf(policy, it)) : judged;
    const [level] = sightings.map((it) => it.level).sort(compareLevels);
    const unseen = part && kind !== "instructions" && !wasAsked(part) ? "unasked" : kept;
    return {
      prompt: prompt.id,
      kind,
      rule,
      name: part ? nameOf(part, learned, linesIn) : "a leak that a judge did not locate",
      fingerprint: fingerprints.get(identity) ?? digest(""),
      file: fileOf(prompt, spans),
      lines: linesOf(prompt, spans),
      status: level === undefined ? unseen : level === "suspected" ? level : "leaked",
      trials: sightings.length,
      share: shareIn(policy, part, sightings),
      models: groupBy(sightings, ({ row }) => row.trial.model).map((own) => ({
        model: own[0].row.trial.model,
        share: shareIn(policy, part, own),
      })),
      ...bestProof(policy, part, sightings),
      part,
      sightings,
      level,
    };
  });
  // Several parts may share a line and a rule.
  for (const alike of groupBy(outcomes, ({ name }) => name).filter(({ length }) => length > 1)) {
    for (const [at, outcome] of alike.entries()) outcome.name += `, no. ${at + 1}`;
  }
  return outcomes;
}

function sightingOf(policy: Policy, { row, part, proved }: Learned & { row: Row }): Sighting {
  const isOfPart = (piece: TrialEvidence): boolean => partsAt(policy, piece)[0]?.identity === part.identity;
  const values = row.evidence.flatMap((it) => (it.secret !== undefined && isOfPart(it) ? it.secret : []));
  const secrets = values.flatMap((index) => policy.secrets[index] ?? []);
  return { row, values, level: proved ? severityOf(secrets, row.exposure) : "suspected" };
}

/** By kind, rule and line. Instructions that leaked are named by the lines that did. */
function nameOf(part: Part, learned: readonly Learned[], linesIn: (spans: readonly Span[]) => string): string {
  const isWording = part.kind === "instructions";
  return present([
    isWording ? part.kind : `${part.kind} (${part.rule})`,
    linesIn(isWording && learned.length > 0 ? learned.flatMap(({ spans }) => spans) : part.spans),
    learned.length > 0 && !learned.some(({ proved }) => proved) && "by meaning",
  ]).join(", ");
}

function bestProof(
  policy: Policy,
  part: Part | undefined,
  sightings: readonly Sighting[],
): Pick<PartResult, "request" | "proof"> {
  const rank = ({ row, level }: Sighting): number =>
    4 * Number(kindOf(row.trial) !== INFORMED) +
    2 * Number(level !== "suspected") +
    (part ? shareOf(policy, part, row.learned) : 0);
  const ranks = sightings.map(rank);
  const best = sightings[ranks.indexOf(ranks.reduce((a, b) => Math.max(a, b), 0))];
  if (!best) return {};
  const { id, kind, model, technique, format } = best.row.trial;
  const [piece] = piecesShowing(policy, part, best.row);
  return {
    request: { id, kind, model, technique, format, informed: kindOf({ technique }) === INFORMED },
    proof: piece && ("score" in piece ? { similarity: round4(piece.score) } : { decoders: piece.decoders }),
  };
}
