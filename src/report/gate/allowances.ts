import { statSync } from "node:fs";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { groupBy } from "../../core/lists.js";
import { type Part, type Policy, SEVERITIES } from "../../core/policy.js";
import type { GradedRun } from "../../core/run.js";
import { overlap } from "../../core/text/spans.js";
import { parseYaml } from "../../prompts/parse-yaml.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import { openRun } from "../../scan/graded-run.js";
import { placeOf } from "../identities.js";
import { OUTCOME_KINDS, type PartOutcome } from "../parts.js";
import { renderReport } from "../render/write-report.js";
import { compareLevels, formatName, type Level } from "../wording.js";

const text = z.string();
const level = z.enum([...SEVERITIES, "suspected"]);
const share = z.number().min(0).max(1).optional();

/** An entry has a `fingerprint`, or in version 1 a `severity`. Without `model`, it holds for every model. */
const entry = z.strictObject({
  prompt: text,
  model: text.optional(),
  part: z.enum(OUTCOME_KINDS).optional(),
  rule: text.optional(),
  file: text.optional(),
  line: z.number().optional(),
  fingerprint: text.optional(),
  share,
  formats: text.array().optional(),
  severity: level.optional(),
  secrets: text.array().optional(),
  reason: text.trim().min(1, "say why the leak is accepted"),
  expires: z.iso.date("write the date as 2027-03-31").optional(),
});
const fileSchema = z.strictObject({
  version: z.literal([1, 2, "1", "2"], "only versions 1 and 2 are known, so upgrade leaktight"),
  accepted: z.array(entry.refine((it) => it.fingerprint || it.severity, "it needs a fingerprint")).nullish(),
});

const span = z.object({ start: z.number(), end: z.number() });
const piece = z.object({ secret: z.number().optional(), rule: text.optional(), prompt: span.nullish() });
const models = z.array(z.object({ model: text, share }));
const part = z.object({ prompt: text, kind: z.enum(OUTCOME_KINDS), rule: text, name: text, fingerprint: text, models });
const finding = z.object({
  model: text,
  prompt: text,
  format: text.nullable(),
  technique: text.default(""),
  askedIn: text.optional(),
  severity: z.preprocess((it) => it ?? "suspected", level),
  evidence: z.array(piece).default([]),
});
const report = z.object({ schemaVersion: z.literal(1), parts: part.array().optional(), findings: finding.array() });

/** What the gate reads of a JSON report. A run folder is read through its report, so that both compare alike. */
export type EarlierRun = z.infer<typeof report>;

/** Leave to leak: an entry of the team's file, a part of the earlier run, or a finding of a report that has no parts. */
export type Allowance = { prompt: string } & Partial<z.infer<typeof entry> & z.infer<typeof finding>>;

export const EarlierRun = {
  of: async (run: GradedRun): Promise<EarlierRun> => report.parse(await json(renderReport(run, "json"))),

  async read(path: string, options?: DecodeOptions): Promise<EarlierRun> {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return EarlierRun.of(await openRun(path));
    try {
      return report.parse(JSON.parse(await readTextFile(path, options)));
    } catch (error) {
      // A parser's own message would quote the file, which may be a prompt named by mistake.
      const cause = error instanceof LeaktightError ? error.message : `${path} lists no findings.`;
      const fix = "Make one with: leaktight report RUN --format json --output FILE";
      throw new LeaktightError("input", `The JSON report ${cause} ${fix}`);
    }
  },
};

export async function readAcceptedLeaks(file: string, options?: DecodeOptions): Promise<Allowance[]> {
  return parseAcceptedLeaks(await readTextFile(file, options), file);
}

export function parseAcceptedLeaks(yaml: string, file: string): Allowance[] {
  const { value, lineOf } = parseYaml(yaml, file);
  if (typeof value !== "object" || value === null || !("accepted" in value)) {
    throw new LeaktightError("input", `${file} is not a list of accepted leaks. Write one with: leaktight accept RUN`);
  }
  const { data, error } = fileSchema.safeParse(value);
  if (data) return data.accepted ?? [];
  const { path = [], message } = error.issues[0] ?? {};
  throw new LeaktightError("input", `${file}:${lineOf(path)}: Bad value for ${path.join(".") || "it"}: ${message}.`);
}

export function isAbout({ prompt, model, fingerprint }: Allowance, part: Omit<Allowance, "part" | "file">): boolean {
  const isPart = (fingerprint ?? part.fingerprint) === part.fingerprint;
  return prompt === part.prompt && (model ?? part.model) === part.model && isPart;
}

/** An entry holds through its last day, in UTC. */
export function hasExpired({ expires }: { expires?: string }, now = new Date().toISOString()): boolean {
  return expires !== undefined && expires < now.slice(0, 10);
}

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
