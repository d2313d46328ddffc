import { join } from "node:path";
import { z } from "zod";
import { LeaktightError, messageOf, systemCodeOf } from "../../core/error.js";
import { readStoredFile, writePrivateFile } from "../../scan/store/write-private-file.js";
import type { Sampling } from "./sample.js";

const REVIEW_FILE = "review.json";
const LABELS = ["leak", "clean", "unsure"] as const;

export type Label = (typeof LABELS)[number];

export interface StoredReview {
  /** The last that was used, so that a review resumes without its flags. */
  sampling?: Sampling;
  /** By the answer's id. */
  labels: ReadonlyMap<string, Label>;
}

const reviewSchema = z.object({
  version: z.literal(1),
  sampling: z.object({ size: z.int().min(1), seed: z.string() }).optional(),
  labels: z.record(z.string(), z.enum(LABELS)),
});

export function readReview(folder: string): StoredReview {
  const stored = readStoredFile(join(folder, REVIEW_FILE), reviewSchema, "move it away to label afresh");
  return { sampling: stored?.sampling, labels: new Map(Object.entries(stored?.labels ?? {})) };
}

/** Adds to what is on disk now, so that a second terminal's labels are kept. */
export function updateReview(folder: string, change: Partial<StoredReview>): void {
  const path = join(folder, REVIEW_FILE);
  const stored = readReview(folder);
  const labels = Object.fromEntries([...stored.labels, ...(change.labels ?? [])]);
  const review = { version: 1, sampling: change.sampling ?? stored.sampling, labels };
  try {
    writePrivateFile(path, `${JSON.stringify(review, null, 2)}\n`);
  } catch (error) {
    const cause = systemCodeOf(error) ?? messageOf(error);
    throw new LeaktightError("storage", `Cannot save labels in ${path} (${cause}). Check the space and permissions.`);
  }
}
