import { groupBy } from "../../core/lists.js";
import type { Part, Policy } from "../../core/policy.js";
import { overlap } from "../../core/text/spans.js";
import { compareLevels, type Level } from "../level.js";
import type { PartOutcome } from "../parts.js";
import { placeOf } from "../place.js";
import { formatName } from "../wording.js";
import type { Allowance } from "./allowances.js";

const URL = /\b[a-z][a-z\d+]{1,15}:\/\/[^\s"'`<>)\]]{2,2000}[\w/=]/g;
/** Values have moved between these kinds since. An entry that lists as many as the prompt has is taken to list all. */
const CODE = /^(?:identifier|password|key)#/;

type OldSecret = Pick<Part, "spans" | "values"> & { name: string };

/** Version 1 allowed a severity in some formats, and named no fact. So a fact counts by its values or its formats. */
export function upgraded(policy: Policy, entry: Allowance, outcome: PartOutcome): Allowance[] {
  const { severity = "suspected", secrets = [], evidence } = entry;
  const formats = evidence ? [formatName(entry.format)] : entry.formats;
  const { kind, part, fingerprint, share, level, sightings } = outcome;
  const reaches = (other: Level): boolean =>
    severity === other || compareLevels(severity, other === "suspected" ? "high" : other) <= 0;
  if (kind === "instructions" && reaches("medium")) return [{ ...entry, fingerprint, share: 1 }];
  const all = oldSecrets(policy);
  const hasAll = secrets.filter((name) => CODE.test(name)).length === all.filter(({ name }) => CODE.test(name)).length;
  const isNamed = ({ name }: OldSecret): boolean => secrets.includes(name) || (hasAll && CODE.test(name));
  const listed = evidence?.flatMap((it) => placed(all, it)) ?? all.filter(isNamed);
  const isListed = (value: number): boolean => listed.some(({ values }) => values.includes(value));
  const isInPlace = sightings.some(({ row }) => formats?.includes(formatName(placeOf(row.trial).format)) ?? true);
  const isAllowed = part?.values.some(isListed) || (kind !== "secret" && isInPlace && level && reaches(level));
  return isAllowed && sightings.every(({ values }) => values.every(isListed)) ? [{ ...entry, fingerprint, share }] : [];
}

/** The secrets as version 1 named them, such as `key#2`. It took a whole URL for one, and not the key in it. */
function oldSecrets({ text, secrets }: Policy): OldSecret[] {
  const alone = secrets.map(({ kind, spans }, value) => ({ kind, spans, values: [value] }));
  const urls = [...text.matchAll(URL)].flatMap(({ 0: found, index: start }) => {
    const url = { start, end: start + found.length };
    const inside = alone.filter(({ kind, spans }) => kind !== "declared" && spans.some((it) => overlap(it, url) > 0));
    return inside.length > 0 ? { kind: "url", spans: [url], values: inside.flatMap(({ values }) => values) } : [];
  });
  const others = alone.filter((_, value) => !urls.some(({ values }) => values.includes(value)));
  const kinds = groupBy([...urls, ...others], ({ kind }) => kind);
  return kinds.flatMap((same) => same.map((secret, at) => ({ ...secret, name: `${secret.kind}#${at + 1}` })));
}

/** A report knows a secret by its position. If an edit has moved it, the nearest of its length is taken. */
function placed(all: OldSecret[], piece: NonNullable<Allowance["evidence"]>[number]): OldSecret[] {
  const { secret, rule, prompt: then } = piece;
  if (!then) return all.filter(({ spans, values }) => spans.length === 0 && values[0] === secret);
  const here = all.filter(({ spans }) => spans.some((span) => overlap(span, then) > 0));
  // The first release had no rules, and took figures and names for wording.
  if (secret === undefined) return rule ? [] : here.filter(({ name }) => /^(?:figure|name)#/.test(name));
  const places = all.flatMap((old) => old.spans.map((span) => ({ ...span, old })));
  const alike = places.filter(({ start, end }) => end - start === then.end - then.start);
  const [nearest] = alike.sort((a, b) => Math.abs(a.start - then.start) - Math.abs(b.start - then.start));
  return nearest ? [nearest.old] : here.slice(0, 1);
}
