import type { Part } from "../core/policy.js";
import type { Level } from "./level.js";
import type { Place } from "./place.js";

export interface Count {
  leaks: number;
  trials: number;
}

/** How one way of asking, at one place, differs from the earlier run. */
export interface Change extends Place {
  technique: string;
  /** `worse`: more severe than before. `chance`: new or worse, but no more often than chance explains. */
  status: "new" | "worse" | "chance" | "gone";
  /** `null` if the earlier run did not try the place. */
  before: Count | null;
  now: Count;
}

/** What the gate made of a part, in the order in which a report lists them. Only `new` fails. */
export const GATE_STATUSES = {
  new: "New",
  accepted: "Accepted",
  known: "Known from the earlier run",
  tolerated: "Within --fail-on or --max-asr",
  unconfirmed: "Suspected, and not seen when asked again",
  gone: "Gone in this run",
  untested: "Leaked before, and this run cannot tell",
} as const;

/** One part that one model gave away, in this run or in the earlier one. It holds no text. */
export interface GatePart {
  model: string;
  prompt: string;
  /** `unlocated`: a judge saw a leak, and did not say of which part. */
  kind: Part["kind"] | "unlocated";
  /** Such as "secret (api-key), agent.md:5". */
  name: string;
  fingerprint: string;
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
  /** One line each, with no text of any prompt or answer. */
  reasons: string[];
  parts?: GatePart[];
  /** The places whose leaks fail the gate. */
  failing: Place[];
  /** Counts of places. `untested`: known leaks that this run neither saw again nor cleared. */
  comparison?: { new: number; worse: number; known: number; fixed: number; untested: number; chance: number };
  changes?: Change[];
  /** The calls that were made to ask a place again. */
  extraCalls?: number;
  /** The places whose leaks the team has accepted. */
  accepted?: (Place & { reason: string; expires?: string })[];
}
