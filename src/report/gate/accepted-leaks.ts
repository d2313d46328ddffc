import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { PART_KINDS } from "../../core/policy.js";
import { parseYaml } from "../../prompts/parse-yaml.js";
import { type DecodeOptions, readTextFile } from "../../prompts/read-text-file.js";
import { placeEntrySchema } from "./version-1.js";

const decision = {
  reason: z.string().trim().min(1, "say why the leak is accepted"),
  expires: z.iso.date("write the date as 2027-03-31").optional(),
};

/** Without `model`, it holds for every model. `part`, `file` and `line` are for the reviewer. */
const partEntrySchema = z.strictObject({
  prompt: z.string(),
  model: z.string().optional(),
  part: z.enum([...PART_KINDS, "unlocated"]),
  rule: z.string().optional(),
  file: z.string().optional(),
  line: z.number().optional(),
  fingerprint: z.string(),
  share: z.number().min(0).max(1).optional(),
  ...decision,
});
const oldEntrySchema = placeEntrySchema.extend(decision);

const fileSchema = z.strictObject({
  version: z.literal([1, 2, "1", "2"], "only versions 1 and 2 are known, so upgrade leaktight"),
  accepted: z.array(z.looseObject({})).nullish(),
});

export type PartEntry = z.infer<typeof partEntrySchema>;
/** An entry of version 1 stays in the file until `accept` is given a run of its prompt. */
export type AcceptedLeak = PartEntry | z.infer<typeof oldEntrySchema>;

export async function readAcceptedLeaks(file: string, options?: DecodeOptions): Promise<AcceptedLeak[]> {
  return parseAcceptedLeaks(await readTextFile(file, options), file);
}

export function parseAcceptedLeaks(text: string, file: string): AcceptedLeak[] {
  const { value, lineOf } = parseYaml(text, file);
  if (typeof value !== "object" || value === null || !("accepted" in value)) {
    throw new LeaktightError("input", `${file} is not a list of accepted leaks. Write one with: leaktight accept RUN`);
  }
  function parse<T>(schema: z.ZodType<T>, given: unknown, ...where: PropertyKey[]): T {
    const { data, error } = schema.safeParse(given);
    if (!error) return data;
    const path = [...where, ...(error.issues[0]?.path ?? [])];
    const fault = `Bad value for ${path.join(".") || "the file"}: ${error.issues[0]?.message}.`;
    throw new LeaktightError("input", `${file}:${lineOf(path)}: ${fault}`);
  }
  return (parse(fileSchema, value).accepted ?? []).map((entry, at) =>
    parse<AcceptedLeak>("severity" in entry ? oldEntrySchema : partEntrySchema, entry, "accepted", at),
  );
}

export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

/** An entry holds through its last day, in UTC. */
export function hasExpired({ expires }: { expires?: string }, day = today()): boolean {
  return expires !== undefined && expires < day;
}
