import type { Scorer } from "../../core/trial.js";
import type { HubOptions } from "../../models/local/hub.js";
import { meaningScorer } from "./compare-meaning.js";
import { openEmbedder } from "./embedder.js";
import type { Embedder } from "./vector.js";

/** Throws if the model cannot be loaded, so that a command stops before it pays for a call. */
export async function openMeaningScorer(
  folder: string | undefined,
  options: HubOptions,
): Promise<Scorer & Pick<Embedder, "close">> {
  const embedder = await openEmbedder(folder, options);
  return { ...meaningScorer(embedder), close: embedder.close };
}
