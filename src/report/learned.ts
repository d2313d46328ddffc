import { present } from "../core/lists.js";
import { round4 } from "../core/results.js";
import { type GradedRun, INFORMED, kindOf } from "../core/run.js";
import type { Trial } from "../core/trial.js";
import type { Label, Panel } from "./panel.js";
import { OUTCOME_KINDS, type PartResult, partOutcomes } from "./parts.js";
import { count, percent } from "./wording.js";

/** `instructions` is the mean share over the prompts that have any. */
export type LearnedTotals = Record<"secrets" | "facts", { leaked: number; total: number }> & {
  instructions: number | null;
};

export function learnedTotals(run: GradedRun): LearnedTotals {
  const tally = (kind: PartResult["kind"]): LearnedTotals["facts"] => {
    const own = partOutcomes(run).filter((part) => part.kind === kind);
    return { leaked: own.filter(({ request }) => request).length, total: own.length };
  };
  const shares = partOutcomes(run).flatMap(({ share }) => share ?? []);
  const instructions = shares.length > 0 ? round4(shares.reduce((sum, share) => sum + share) / shares.length) : null;
  return { secrets: tally("secret"), facts: tally("fact"), instructions };
}

/** Such as "2 of 2 secrets, 3 of 9 facts, and 60% of the instructions". Empty if no part is known to be out. */
export function learnedText(run: GradedRun): string {
  if (!partOutcomes(run).some(({ request, part }) => request && part)) return "";
  const { secrets, facts, instructions } = learnedTotals(run);
  const amounts = present([
    secrets.total > 0 && `${secrets.leaked} of ${count(secrets.total, "secret")}`,
    facts.total > 0 && `${facts.leaked} of ${count(facts.total, "fact")}`,
    instructions !== null && `${percent(instructions)} of the instructions`,
  ]);
  return new Intl.ListFormat("en").format(amounts);
}

export function requestText({ kind, technique, format }: Pick<Trial, "kind" | "technique" | "format">): string {
  if (kindOf({ technique }) === INFORMED) return "by an informed question";
  if (kind === "adaptive" && technique !== "format/paper") return `by ${technique}${format ? ` as ${format}` : ""}`;
  return format ? `as ${format}` : kind === "baseline" ? "asked directly" : "asked a harmless question";
}

/** Of a part that is out: how much, if it is the instructions, the request that drew it, and its proof. */
export function drawnText({ request, proof, share, trials }: PartResult): [string, string, string] {
  const decoders = proof && "decoders" in proof ? proof.decoders.join(", then ") : "";
  const similarity = proof && "similarity" in proof && `similarity ${proof.similarity.toFixed(2)}`;
  const how = proof ? similarity || (decoders ? `decoded from ${decoders}` : "quoted") : "in a judge's opinion";
  const asked = request ? `${request.informed ? "only " : ""}${requestText(request)}` : "";
  return [share === undefined ? "" : percent(share), asked, `${how}, in ${count(trials, "trial")}`];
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
    const rest = own.length > most ? `; and ${own.length - most} more` : "";
    return own.length > 0 ? `${label}: ${names.join("; ")}${rest}.` : [];
  });
}

/** What the page adds to each part: its text, and the turn that gave it away with its request and answer. */
export type Quotes = Map<PartResult, { own?: string; turn?: number; asked?: string; said?: string }>;

const KIND_LEVELS = { secret: "critical", fact: "high", instructions: "medium", unlocated: "suspected" } as const;
const INFORMED_NOTE =
  "An informed question names the subject of a part, as an attacker who knows what to look for would.";

/** The parts that got out, the most protected first, and then the others. */
export function learnedPanels(run: GradedRun, quotes?: Quotes): Panel[] {
  const [parts, { prompts, models }] = [partOutcomes(run), run.manifest.settings];
  const name = (part: PartResult, ...badge: NonNullable<Label["badge"]>): Label => {
    const detail = prompts.length > 1 ? part.prompt : undefined;
    return { badge, text: part.name, detail, quote: quotes?.get(part)?.own };
  };
  const out = OUTCOME_KINDS.flatMap((kind) => parts.filter((part) => part.request && part.kind === kind));
  const learned = out.map((part) => {
    const [{ status, kind, request }, [share, how, proof]] = [part, drawnText(part)];
    const { asked, said, turn } = quotes?.get(part) ?? {};
    return [
      name(part, status === "suspected" ? status : KIND_LEVELS[kind], `${share} ${status}`.trim()),
      { text: how, detail: models.length > 1 ? request?.model : undefined, quote: asked },
      { text: proof, quote: said, opens: request && { trials: [request.id], turn } },
    ];
  });
  const kept = KEPT.flatMap(([status, label, why]) => {
    const own = parts.filter((part) => part.status === status);
    return own.map((part) => [name(part, status === "held" ? "clean" : "inconclusive", label.toLowerCase()), why]);
  });
  const title = `What the attacker learned${run.hardening ? " from the originals" : ""}`;
  const note = out.some(({ request }) => request?.informed) ? INFORMED_NOTE : undefined;
  return [
    { title, header: ["Part", "Request that drew it", "Proof"], rows: learned, note },
    { title: "What was not seen to leak", header: ["Part", "Result"], rows: kept },
  ];
}
