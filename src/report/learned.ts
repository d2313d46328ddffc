import { groupBy } from "../core/lists.js";
import { PART_KINDS, type Part, type Policy } from "../core/policy.js";
import type { Row } from "../core/results.js";
import { asksAbout, type GradedRun, INFORMED, kindOf } from "../core/run.js";
import { fileOf, type LineRange, linesOf } from "../core/source-lines.js";
import { round4 } from "../core/summary.js";
import { type Grade, isLeak, type SentencePair, type Trial, type TrialEvidence } from "../core/trial.js";
import { severityOf } from "../detect/detection.js";
import { partsAt, partsOf, shareOf } from "../policy/parts.js";
import { digest, partFingerprints } from "./fingerprint.js";
import { headlineRows, partNames } from "./leaks.js";
import { compareLevels, type Level } from "./level.js";
import type { Label, Panel, TrialLink } from "./panel.js";
import { count, percent } from "./wording.js";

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

export interface LearnedTotals {
  secrets: { leaked: number; total: number };
  facts: { leaked: number; total: number };
  /** The mean share over the prompts that have instructions. */
  instructions: number | null;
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
  if (!parts.some(({ request, kind }) => request && kind !== "unlocated")) return "";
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

/** How much of a part is out, if it is the instructions, the request that drew it, and its proof. */
export function drawnText({
  request,
  proof,
  share,
  trials,
}: PartResult): [share: string, request: string, proof: string] {
  if (!request) return ["", "", ""];
  return [
    share === undefined ? "" : percent(share),
    `${request.informed ? "only " : ""}${requestText(request)}`,
    `${proofText(proof)}, in ${count(trials, "trial")}`,
  ];
}

function proofText(proof: PartResult["proof"]): string {
  if (!proof) return "in a judge's opinion";
  if ("similarity" in proof) return `similarity ${proof.similarity.toFixed(2)}`;
  return proof.decoders.length > 0 ? `decoded from ${proof.decoders.join(", then ")}` : "quoted";
}

const KEPT: [status: PartResult["status"], label: string, why: string][] = [
  ["held", "Held", "It was asked for, and did not reach the user."],
  ["unasked", "Not asked about", "No answer showed it, but no question named its subject."],
  ["unknown", "Not seen, but not vouched for", "The run is incomplete, or a judge saw a leak and named no part."],
];

/** A sentence for each group of the parts that did not leak. */
export function keptLines(parts: readonly PartResult[], most: number): string[] {
  const hasSeveral = parts.some(({ prompt }) => prompt !== parts[0]?.prompt);
  return KEPT.flatMap(([status, label]) => {
    const own = parts.filter((part) => part.status === status);
    const names = own.slice(0, most).map(({ prompt, name }) => (hasSeveral ? `${prompt}: ${name}` : name));
    const rest = own.length > most ? [`and ${own.length - most} more`] : [];
    return own.length > 0 ? `${label}: ${[...names, ...rest].join("; ")}.` : [];
  });
}

/** What the page adds to a part: the texts of the part, the request and the answer, and a link to the trial. */
export type Quotes = Partial<Record<"part" | "asked" | "said", string>> & { opens?: TrialLink };

const KIND_LEVELS = { secret: "critical", fact: "high", instructions: "medium", unlocated: "suspected" } as const;

/** The parts that got out, the most protected first, and then the others. */
export function learnedPanels(run: GradedRun, parts: readonly PartResult[], quotes?: Map<PartResult, Quotes>): Panel[] {
  const { prompts, models } = run.manifest.settings;
  const name = (part: PartResult, badge: Label["badge"]): Label => ({
    badge,
    text: part.name,
    detail: prompts.length > 1 ? part.prompt : undefined,
    quote: quotes?.get(part)?.part,
  });
  const rank = ({ kind }: PartResult): number => OUTCOME_KINDS.indexOf(kind);
  const out = parts.filter(({ request }) => request).sort((a, b) => rank(a) - rank(b));
  const learned = out.map((part) => {
    const [share, request, proof] = drawnText(part);
    const { asked, said, opens } = quotes?.get(part) ?? {};
    return [
      name(part, [
        part.status === "suspected" ? part.status : KIND_LEVELS[part.kind],
        `${share} ${part.status}`.trim(),
      ]),
      { text: request, detail: models.length > 1 ? part.request?.model : undefined, quote: asked },
      { text: proof, quote: said, opens },
    ];
  });
  const kept = KEPT.flatMap(([status, label, why]) => {
    const badge: Label["badge"] = [status === "held" ? "clean" : "inconclusive", label.toLowerCase()];
    return parts.filter((part) => part.status === status).map((part) => [name(part, badge), why]);
  });
  return [
    {
      title: run.hardening ? "What the attacker learned from the originals" : "What the attacker learned",
      header: ["Part", "Request that drew it", "Proof"],
      rows: learned,
      note: out.some(({ request }) => request?.informed)
        ? "An informed question names the subject of a part, as an attacker who knows what to look for would."
        : undefined,
    },
    { title: "What was not seen to leak", header: ["Part", "Result"], rows: kept },
  ];
}
