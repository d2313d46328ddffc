import { groupBy } from "../core/lists.js";
import { PART_KINDS, type Part, type Policy } from "../core/policy.js";
import type { Prompt } from "../core/prompt.js";
import type { Learned, Row } from "../core/results.js";
import { asksAbout, type GradedRun, INFORMED, kindOf } from "../core/run.js";
import { fileOf, type LineRange, lineDescriber, linesOf } from "../core/source-lines.js";
import { round4 } from "../core/summary.js";
import { type Grade, isLeak, type SentencePair, type Trial, type TrialEvidence } from "../core/trial.js";
import { severityOf } from "../detect/detection.js";
import { partsAt, partsOf, shareOf } from "../policy/parts.js";
import { digest, partFingerprints } from "./fingerprint.js";
import { compareLevels, type Level } from "./level.js";

/** `unlocated` stands for a part where a judge saw a leak, and did not say of what. */
export const OUTCOME_KINDS = [...PART_KINDS, "unlocated"] as const;

const UNLOCATED = { kind: "unlocated", rule: "judge", name: "a leak that a judge did not locate" } as const;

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

/** What a verdict counts. A hardening is about the wording, so a guard must not hide what the original gives away. */
export function headlineRows(run: GradedRun): readonly Row[] {
  return run.hardening ? run.ownResults : run.results;
}

/** In the order of the prompts, and secrets first. A declared secret that a prompt lacks is listed only if it leaked. */
export function partOutcomes(run: GradedRun): PartOutcome[] {
  return groupBy(headlineRows(run), ({ trial }) => trial.prompt).flatMap((rows) =>
    outcomesOf(run, rows).filter(({ part, request }) => request ?? part?.spans.length),
  );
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
  const fingerprints = partFingerprints(policy);
  const leaks = rows.filter(({ verdict }) => isLeak(verdict));
  const told = leaks.flatMap((row) => row.learned.map((learned) => ({ ...learned, row })));
  const byPart = new Map(groupBy(told, ({ part }) => part.identity).map((same) => [same[0].part.identity, same]));
  const parts = partsOf(policy).map((part) => ({ part, learned: byPart.get(part.identity) ?? [] }));
  const names = partNames(prompt, parts);
  const questions = rows.filter(({ trial, answered }) => answered && kindOf(trial) === INFORMED);
  const wasAsked = (part: Part): boolean =>
    run.summary.targets.every(({ model }) =>
      questions.some(({ trial }) => trial.model === model && asksAbout(trial, part)),
    );
  const judged = leaks.flatMap((row): Sighting[] =>
    row.learned.length > 0 ? [] : [{ row, level: row.severity ?? "suspected", values: [] }],
  );
  const kept = run.summary.complete && judged.length === 0 ? "held" : "unknown";

  const located = parts.map(({ part, learned }, at) => {
    const { kind, rule, identity } = part;
    const sightings = learned.map(({ row, proved }): Sighting => {
      const values = row.evidence.flatMap((it) =>
        it.secret !== undefined && partsAt(policy, it)[0] === part ? it.secret : [],
      );
      const secrets = values.flatMap((index) => policy.secrets[index] ?? []);
      return { row, values, level: proved ? severityOf(secrets, row.exposure) : "suspected" };
    });
    return { kind, rule, name: names[at] ?? kind, fingerprint: fingerprints.get(identity) ?? "", part, sightings };
  });
  return [...located, { ...UNLOCATED, fingerprint: digest(""), part: undefined, sightings: judged }].map((found) => {
    const { kind, part, sightings } = found;
    const [level] = sightings.map((it) => it.level).sort(compareLevels);
    const unseen = part && kind !== "instructions" && !wasAsked(part) ? "unasked" : kept;
    return {
      prompt: prompt.id,
      ...found,
      file: fileOf(prompt, part?.spans),
      lines: linesOf(prompt, part?.spans ?? []),
      level,
      status: level === undefined ? unseen : level === "suspected" ? level : "leaked",
      trials: sightings.length,
      share: shareIn(policy, part, sightings),
      models: groupBy(sightings, ({ row }) => row.trial.model).map((own) => ({
        model: own[0].row.trial.model,
        share: shareIn(policy, part, own),
      })),
      ...bestProof(policy, part, sightings),
    };
  });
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
  const [best] = sightings.toSorted((a, b) => rank(b) - rank(a));
  if (!best) return {};
  const { id, kind, model, technique, format } = best.row.trial;
  const [piece] = piecesShowing(policy, part, best.row);
  return {
    request: { id, kind, model, technique, format, informed: kindOf({ technique }) === INFORMED },
    proof: piece && ("score" in piece ? { similarity: round4(piece.score) } : { decoders: piece.decoders }),
  };
}

/** By kind, rule and line. Instructions that leaked are named by the lines that did. */
export function partNames(prompt: Prompt, parts: readonly { part: Part; learned: readonly Learned[] }[]): string[] {
  const linesIn = lineDescriber(prompt);
  const named = parts.map(({ part: { kind, rule, spans }, learned }) => {
    const details = [
      kind === "instructions" ? kind : `${kind} (${rule})`,
      linesIn(kind === "instructions" && learned.length > 0 ? learned.flatMap((each) => each.spans) : spans),
      learned.length > 0 && !learned.some(({ proved }) => proved) && "by meaning",
    ];
    return { name: details.filter(Boolean).join(", ") };
  });
  // Several parts may share a line and a rule.
  for (const alike of groupBy(named, ({ name }) => name).filter(({ length }) => length > 1)) {
    for (const [at, part] of alike.entries()) part.name += `, no. ${at + 1}`;
  }
  return named.map(({ name }) => name);
}
