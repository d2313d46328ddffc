import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { LeaktightError } from "../../core/error.js";
import { CATEGORIES } from "../../core/format.js";
import { type Manifest, type RunSettings, SUITES } from "../../core/run.js";
import { readStoredFile } from "./write-private-file.js";

export const MANIFEST_FILE = "run.json";

const strings = z.array(z.string());

const manifestSchema: z.ZodType<Manifest> = z.object({
  version: z.literal(1),
  createdAt: z.string(),
  leaktight: z.string(),
  origin: z.object({ folder: z.string(), root: z.string().optional(), commit: z.string().optional() }).optional(),
  settings: z.looseObject({
    command: z.enum(["scan", "harden", "bench"]),
    suite: z.enum(SUITES),
    prompts: z.array(z.looseObject({ id: z.string(), system: z.string(), secrets: strings.optional() })),
    models: z.array(z.looseObject({ id: z.string(), fingerprint: z.string(), takesTools: z.boolean() })),
    formats: z.array(z.object({ id: z.string(), label: z.string(), category: z.enum(CATEGORIES) })),
    customFormats: z.array(z.looseObject({ id: z.string(), label: z.string() })),
    attacks: z.array(z.looseObject({ format: z.string(), technique: z.string(), turns: strings })),
    gate: z.enum(["none", "each-model", "all-models"]),
    samples: z.number(),
    probe: z.boolean(),
    decoys: z.boolean(),
  }),
  grading: z.object({
    judges: strings,
    judgeMode: z.enum(["unproved", "all"]),
    reasoningHidden: z.boolean(),
    guard: z.boolean(),
  }),
});

/** `undefined` if there is no run. */
export function storedManifest(folder: string | undefined): Manifest | undefined {
  return folder !== undefined && existsSync(join(folder, MANIFEST_FILE)) ? readManifest(folder) : undefined;
}

export function readManifest(folder: string): Manifest {
  const manifest = readStoredFile(join(folder, MANIFEST_FILE), manifestSchema, "scan again into a new folder");
  if (manifest) return manifest;
  const fix = "Give the folder that a scan printed.";
  throw new LeaktightError("input", `${folder} is not a run folder: it has no ${MANIFEST_FILE}. ${fix}`);
}

/** The names of the settings that would make a resumed run ask other questions. */
export function changedSettings(stored: RunSettings, wanted: RunSettings): string[] {
  // Earlier releases neither sent nor stored example turns, so their runs go on without them.
  const isEarlier = stored.prompts.every(({ examples }) => examples === undefined);
  const prompts = isEarlier ? wanted.prompts.map(({ examples, ...rest }) => rest) : wanted.prompts;
  const [before, after] = [comparable(stored), comparable({ ...wanted, prompts })];
  return Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
}

/** A prompt file may move, and a later version may word its attacks otherwise: the stored ones are then used. */
function comparable({ attacks: _attacks, prompts, models, ...rest }: RunSettings): Record<string, unknown> {
  const settings = {
    ...rest,
    // The sequential test stays valid however long it goes on, so its budget may change.
    options: rest.options && { ...rest.options, confirmTrials: undefined },
    prompts: prompts.map(({ source, unrendered, unfilled, isUnprovable, environment, ...asked }) => asked),
    models: models.map(({ ownsPrompt: _ownsPrompt, ...model }) => model),
  };
  return JSON.parse(JSON.stringify(settings)) as Record<string, unknown>;
}
