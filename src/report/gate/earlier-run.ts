import { statSync } from "node:fs";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { SEVERITIES } from "../../core/evidence.js";
import { groupBy } from "../../core/lists.js";
import { PART_KINDS } from "../../core/policy.js";
import type { GradedRun } from "../../core/run.js";
import { partsAt } from "../../policy/parts.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import { openRun } from "../../scan/graded-run.js";
import { UNLOCATED } from "../fingerprint.js";
import type { GatePart } from "../gate-result.js";
import { renderReport } from "../render/write-report.js";
import { formatName } from "../wording.js";
import { type Allowance, inIdsOf, isAbout } from "./allowance.js";
import type { PartLeak } from "./part-leaks.js";
import { findSecrets, secretName, upgraded } from "./version-1.js";

const text = z.string();
const span = z.object({ start: z.number(), end: z.number() });
const partSchema = z.object({ prompt: text, kind: z.enum(PART_KINDS), rule: text, name: text, fingerprint: text });
const findingSchema = z.object({
  model: text,
  prompt: text,
  format: text.nullable(),
  technique: text.default(""),
  askedIn: text.optional(),
  severity: z.enum(SEVERITIES).nullable(),
  parts: z.array(z.object({ fingerprint: text })).default([]),
  evidence: z.array(z.object({ secret: z.number().optional(), prompt: span.nullable().default(null) })).default([]),
});
const reportSchema = z.object({
  schemaVersion: z.literal(1),
  parts: z.array(partSchema.extend({ share: z.number().optional() })).optional(),
  findings: z.array(findingSchema),
});

/** What the gate reads of a JSON report. A run folder is read through its report, so that both compare alike. */
export type EarlierRun = z.infer<typeof reportSchema>;

export const EarlierRun = {
  of: async (run: GradedRun): Promise<EarlierRun> => reportSchema.parse(await json(renderReport(run, "json"))),

  async read(path: string, options?: DecodeOptions): Promise<EarlierRun> {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return EarlierRun.of(await openRun(path));
    try {
      return reportSchema.parse(JSON.parse(await readTextFile(path, options)));
    } catch (error) {
      // A parser's own message would quote the file, which may be a prompt named by mistake.
      const cause = error instanceof LeaktightError ? error.message : `${path} lists no findings.`;
      const fix = "Make one with: leaktight report RUN --format json --output FILE";
      throw new LeaktightError("input", `The JSON report ${cause} ${fix}`);
    }
  },
};

/** `isImplied`: an old report allows it by a severity, and does not say that it leaked. */
export type KnownPart = Allowance & Pick<GatePart, "model" | "kind" | "name"> & { isImplied?: boolean };

/** The parts that each model gave away in the earlier run. */
export function knownParts(run: GradedRun, earlier: EarlierRun, leaks: readonly PartLeak[]): KnownPart[] {
  const parts = inIdsOf(run, earlier.parts);
  const groups = groupBy(inIdsOf(run, earlier.findings), ({ model, prompt }) => JSON.stringify([model, prompt]));
  return groups.flatMap((findings): KnownPart[] => {
    if (!earlier.parts) return fromPlaces(findings, leaks);
    const [{ model, prompt }] = findings;
    const seen = findings.flatMap((it) => (it.parts.length > 0 ? it.parts : UNLOCATED)).map((it) => it.fingerprint);
    const own = [...parts.filter((part) => part.prompt === prompt), { ...UNLOCATED, prompt }];
    return own.filter(({ fingerprint }) => seen.includes(fingerprint)).map((part) => ({ ...part, model }));
  });
}

/** A report of an earlier release has no parts, only severities and positions. */
function fromPlaces(findings: EarlierRun["findings"], all: readonly PartLeak[]): KnownPart[] {
  const leaks = all.filter((leak) => findings[0] && isAbout(findings[0], leak));
  if (!leaks[0]) return [];
  const { prompt, policy } = leaks[0];
  const evidence = findings.flatMap((finding) => finding.evidence);
  const leaked = new Map(evidence.flatMap(({ secret, prompt }) => (secret === undefined ? [] : [[secret, prompt]])));
  const secrets = findSecrets(policy.secrets, leaked).map((index) => secretName(policy.secrets, index));
  const quoted = new Set(evidence.flatMap((it) => (it.secret === undefined ? partsAt(policy, it) : [])));
  const allowed = findings.flatMap(({ severity, format }) =>
    upgraded({ prompt, secrets, severity: severity ?? "suspected", formats: [formatName(format)] }, leaks),
  );
  const facts = leaks.filter(({ part }) => part?.kind === "fact" && part.values.length === 0 && quoted.has(part));
  const widestFirst = allowed.sort((a, b) => (b.share ?? 0) - (a.share ?? 0));
  const parts = groupBy([...widestFirst, ...facts], ({ fingerprint }) => fingerprint);
  return parts.map((same) => ({ ...same[0], isImplied: same[0].kind !== "secret" }));
}
