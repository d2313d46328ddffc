import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { SEVERITIES, type Secret, type Severity } from "../../core/evidence.js";
import type { GradedRun } from "../../core/run.js";
import { idAliases } from "../../prompts/ids.js";
import { parseYaml } from "../../prompts/parse-yaml.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import type { Place } from "../place.js";
import { isAccountedFor, type Leak } from "./series.js";

/** Stands for the baseline among an entry's formats. It has a space, which no format's id may. */
export const ASKED_DIRECTLY = "asked directly";

export const expirySchema = z.iso.date("write the date as 2027-03-31");

const entrySchema = z.strictObject({
  prompt: z.string(),
  model: z.string().optional(),
  formats: z.array(z.string()).optional(),
  severity: z.enum([...SEVERITIES, "suspected"]),
  secrets: z.array(z.string()).optional(),
  reason: z.string().trim().min(1, "say why the leak is accepted"),
  expires: expirySchema.optional(),
});

const fileSchema = z.strictObject({
  version: z.literal(1, "only version 1 is known, so upgrade leaktight"),
  accepted: z.array(entrySchema).nullish(),
});

/** Without `model` or `formats`, it holds for all of them. */
export type AcceptedLeak = z.infer<typeof entrySchema>;

export async function readAcceptedLeaks(file: string, options?: DecodeOptions): Promise<AcceptedLeak[]> {
  return parseAcceptedLeaks(await readTextFile(file, options), file);
}

export function parseAcceptedLeaks(text: string, file: string): AcceptedLeak[] {
  const { value, lineOf } = parseYaml(text, file);
  if (typeof value !== "object" || value === null || !("accepted" in value)) {
    throw new LeaktightError("input", `${file} is not a list of accepted leaks. Write one with: leaktight accept RUN`);
  }
  const parsed = fileSchema.safeParse(value);
  if (parsed.success) return parsed.data.accepted ?? [];
  const { path = [], message } = parsed.error.issues[0] ?? {};
  throw new LeaktightError(
    "input",
    `${file}:${lineOf(path)}: Bad value for ${path.join(".") || "the file"}: ${message}.`,
  );
}

/** The entries, with each prompt under the id that it has in `run`. */
export function inIdsOf(run: GradedRun, entries: readonly AcceptedLeak[]): AcceptedLeak[] {
  const aliases = idAliases(run.manifest.settings.prompts);
  return entries.map((entry) => ({ ...entry, prompt: aliases.get(entry.prompt) ?? entry.prompt }));
}

/** Such as `key#2` for a prompt's second key. Unlike a hash or a length, it does not help anyone guess the value. */
export function secretNames(secrets: readonly Secret[]): string[] {
  const seen = new Map<string, number>();
  return secrets.map(({ kind }) => `${kind}#${seen.set(kind, (seen.get(kind) ?? 0) + 1).get(kind)}`);
}

export function holdsFor({ prompt, model, formats }: AcceptedLeak, place: Place): boolean {
  const inFormats = formats?.includes(place.format ?? ASKED_DIRECTLY) ?? true;
  return prompt === place.prompt && (model ?? place.model) === place.model && inFormats;
}

export function severityOf({ severity }: AcceptedLeak): Severity | null {
  return severity === "suspected" ? null : severity;
}

/** Whether the entries of a leak's place accept its severity, and each of its secrets. */
export function accepts(entries: readonly AcceptedLeak[], leak: Leak, names: readonly string[]): boolean {
  const listed = (secret: number): boolean => entries.some(({ secrets }) => secrets?.includes(names[secret] ?? ""));
  return isAccountedFor(leak.severity, entries.map(severityOf)) && leak.secrets.every(listed);
}

/** An entry holds through its last day, in UTC. */
export function hasExpired({ expires }: Pick<AcceptedLeak, "expires">): boolean {
  return expires !== undefined && expires < new Date().toISOString().slice(0, 10);
}
