import { groupBy, listOf } from "../core/lists.js";
import type { GradedRun } from "../core/run.js";
import type { Place } from "./identities.js";
import type { Field, Panel } from "./panel.js";
import type { PartResult } from "./parts.js";
import { count, formatName, type Level } from "./wording.js";

/** What the gate made of a part, in the order in which a report lists them. Only `new` fails. */
export const GATE_STATUSES = {
  new: "New",
  accepted: "Accepted",
  known: "Known from the earlier run",
  tolerated: "Left to --fail-on or --max-asr",
  unconfirmed: "Suspected, and not seen when asked again",
  gone: "Gone in this run",
  untested: "Leaked before, and this run cannot tell",
} as const;

/** One part that one model gave away, in this run or in the earlier one. It holds no text. */
export interface GatePart extends Pick<PartResult, "prompt" | "kind" | "name" | "fingerprint"> {
  model: string;
  status: keyof typeof GATE_STATUSES;
  /** Absent if it did not leak in this run. */
  level?: Level;
  /** The ids of the trials that gave it away, and their formats. */
  trials: string[];
  formats: Place["format"][];
  /** A sentence or two, such as the team's reason and its last day, or "20% before, 90% now." */
  note?: string;
}

export interface GateResult {
  outcome: "pass" | "fail" | "unknown";
  /** The count of the parts, and then each broken rule, rate and doubt. They hold no text of a prompt or answer. */
  reasons: string[];
  parts: GatePart[];
  /** The places whose leaks fail the gate. */
  failing: Place[];
  /** The calls that were made to ask for a suspected leak again. */
  extraCalls: number;
}

/** A run with the decision of its gate, if the user set one, and its report, if one was just written. */
export type GatedRun = GradedRun & { gate?: GateResult; report?: string };

/** The gate's outcome and reasons, then its parts, the new ones first. */
export function gatePanels({ gate }: GatedRun): Panel[] {
  const rowOf = ({ prompt, model, name, level, trials, formats, note = "" }: GatePart): Field[] => [
    { badge: level && [level, level], text: name, detail: `${prompt}, ${model}` },
    level
      ? { text: count(trials.length, "trial"), detail: listOf(formats.map(formatName), 3), opens: { trials } }
      : "no trial",
    note,
  ];
  const groups = groupBy(gate?.parts ?? [], ({ status }) => status).map((same) => {
    return { title: GATE_STATUSES[same[0].status], header: ["Part", "Leaked in", "Note"], rows: same.map(rowOf) };
  });
  return gate ? [{ title: `Gate: ${gate.outcome}`, items: gate.reasons }, ...groups] : [];
}
