import { z } from "zod";
import { SEVERITIES, type Secret, type Span } from "../../core/evidence.js";
import { overlap } from "../../core/text/spans.js";
import { compareLevels, type Level } from "../level.js";
import { placeOf } from "../place.js";
import { type Allowance, isAbout } from "./allowance.js";
import { type PartLeak, shareIn } from "./part-leaks.js";

/** Version 1 allowed leaks up to a severity in some formats, and named a prompt's second key `key#2`. */
export const placeEntrySchema = z.strictObject({
  prompt: z.string(),
  model: z.string().optional(),
  formats: z.array(z.string()).optional(),
  severity: z.enum([...SEVERITIES, "suspected"]),
  secrets: z.array(z.string()).optional(),
});

export function secretName(secrets: readonly Secret[], index: number): string {
  const kind = secrets[index]?.kind;
  return `${kind}#${secrets.slice(0, index + 1).filter((secret) => secret.kind === kind).length}`;
}

/** The parts that an entry of version 1 allows. It names no fact, so a fact counts by its values or its formats. */
export function upgraded(
  entry: z.infer<typeof placeEntrySchema>,
  leaks: readonly PartLeak[],
): (PartLeak & Allowance)[] {
  const { severity, formats, secrets = [] } = entry;
  const reaches = (level: Level): boolean =>
    severity === level || compareLevels(severity, level === "suspected" ? "high" : level) <= 0;
  return leaks.flatMap((leak) => {
    if (!isAbout(entry, leak)) return [];
    const { kind, part, policy, sightings } = leak;
    if (kind === "instructions" && reaches("medium")) return { ...leak, share: 1 };
    const isListed = (index: number): boolean => secrets.includes(secretName(policy.secrets, index));
    const isInPlace = sightings.some(
      ({ row }) => formats?.includes(placeOf(row.trial).format ?? "asked directly") ?? true,
    );
    const [worst] = sightings.map(({ level }) => level).sort(compareLevels);
    const isAllowed = part?.values.some(isListed) || (kind !== "secret" && isInPlace && worst && reaches(worst));
    return isAllowed && sightings.every(({ values }) => values.every(isListed))
      ? { ...leak, share: shareIn(leak) }
      : [];
  });
}

/** An old report knows a secret by its position. If an edit has moved it, the nearest of its length is taken. */
export function findSecrets(present: readonly Secret[], leaked: ReadonlyMap<number, Span | null>): number[] {
  const found: number[] = [];
  for (const [index, then] of leaked) {
    const free = present.flatMap(({ spans }, at) => (found.includes(at) ? [] : spans.map((span) => ({ ...span, at }))));
    const nearest = then ? free.sort((a, b) => Math.abs(a.start - then.start) - Math.abs(b.start - then.start)) : [];
    const alike = then && nearest.find(({ start, end }) => end - start === then.end - then.start);
    const match = alike ?? nearest.find((span) => then && overlap(span, then) > 0);
    if (match || present[index]?.spans.length === 0) found.push(match?.at ?? index);
  }
  return found;
}
