import type { Part } from "../core/policy.js";
import { type GradedRun, INFORMED, kindOf } from "../core/run.js";
import { round4 } from "../core/summary.js";
import type { Trial } from "../core/trial.js";
import type { Label, Panel, TrialLink } from "./panel.js";
import { OUTCOME_KINDS, type PartResult } from "./parts.js";
import { count, percent } from "./wording.js";

export interface LearnedTotals {
  secrets: { leaked: number; total: number };
  facts: { leaked: number; total: number };
  /** The mean share over the prompts that have instructions. */
  instructions: number | null;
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
