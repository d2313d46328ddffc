import type { HubOptions } from "../../models/local/hub.js";
import { type MeaningScorer, meaningScorer } from "./compare-meaning.js";
import { type LoadedEmbedder, openEmbedder } from "./embedder.js";
import { cached } from "./vector.js";

/** Throws if the model cannot be loaded, so that a command stops before it pays for a call. */
export async function openMeaningScorer(
  folder: string | undefined,
  options: HubOptions,
): Promise<MeaningScorer & Pick<LoadedEmbedder, "close">> {
  const { embed, close } = await openEmbedder(folder, options);
  return { ...meaningScorer({ embed: cached(embed) }), close };
}
