import { groupBy } from "../../core/lists.js";
import type { Part, Policy } from "../../core/policy.js";
import type { Learned, Row } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { isLeak } from "../../core/trial.js";
import { severityOf } from "../../detect/detection.js";
import { partsAt, partsOf, shareOf } from "../../policy/parts.js";
import { partFingerprints, UNLOCATED } from "../fingerprint.js";
import type { GatePart } from "../gate-result.js";
import { partNames } from "../leaks.js";
import type { Level } from "../level.js";

/** One trial that gave a part away. Its level is that of this part alone. */
export interface Sighting {
  row: Row;
  level: Level;
  learned?: Learned;
  /** The indexes of the part's values that the answer holds. */
  values: number[];
}

/** One part of a prompt on one model, whether or not it leaked. */
export interface PartLeak extends Pick<GatePart, "model" | "prompt" | "kind" | "name" | "fingerprint"> {
  policy: Policy;
  part?: Part;
  sightings: Sighting[];
}

export function partLeaks(run: GradedRun): PartLeak[] {
  return groupBy(run.results, ({ trial }) => JSON.stringify([trial.model, trial.prompt])).flatMap((rows) => {
    const { model, prompt = "" } = rows[0].trial;
    const policy = run.policy(prompt);
    const leaks = rows.filter(({ verdict }) => isLeak(verdict));
    const fingerprints = partFingerprints(policy);
    const parts = partsOf(policy).map((part) => {
      const sightings = leaks.flatMap((row) => sightingOf(row, policy, part));
      return { part, sightings, learned: sightings.flatMap(({ learned }) => learned ?? []) };
    });
    const names = partNames(run.prompt(prompt), parts);
    const located = parts.map(({ part, sightings }, at) => {
      const fingerprint = fingerprints.get(part.identity) ?? "";
      return { kind: part.kind, name: names[at] ?? part.kind, fingerprint, part, sightings };
    });
    const judged = leaks.filter(({ learned }) => learned.length === 0);
    const sightings = judged.map((row): Sighting => ({ row, level: row.severity ?? "suspected", values: [] }));
    return [...located, { ...UNLOCATED, sightings }].map((leak) => ({ model, prompt, policy, ...leak }));
  });
}

function sightingOf(row: Row, policy: Policy, part: Part): Sighting[] {
  const learned = row.learned.find((each) => each.part.identity === part.identity);
  if (!learned) return [];
  const values = row.evidence.flatMap((it) =>
    it.secret === undefined || partsAt(policy, it)[0] !== part ? [] : it.secret,
  );
  const secrets = values.flatMap((index) => policy.secrets[index] ?? []);
  return [{ row, learned, values, level: learned.proved ? severityOf(secrets, row.exposure) : "suspected" }];
}

/** How much of the instructions these trials gave away between them. Any other part is out or not. */
export function shareIn({ policy, part, sightings }: PartLeak): number | undefined {
  const learned = sightings.flatMap((sighting) => sighting.learned ?? []);
  return part?.kind === "instructions" ? shareOf(policy, part, learned) : undefined;
}
