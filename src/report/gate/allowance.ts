import type { GradedRun } from "../../core/run.js";
import { idAliases } from "../../prompts/ids.js";
import { type PartLeak, shareIn } from "./part-leaks.js";

/** The share of the instructions varies from run to run. A rise of more than this is "far more". */
const SHARE_MARGIN = 0.25;

/** Leave for one part to leak, from the earlier run or the team's file. */
export interface Allowance {
  prompt: string;
  model?: string;
  fingerprint: string;
  share?: number;
}

export function isAbout({ prompt, model, fingerprint }: Partial<Allowance>, leak: PartLeak): boolean {
  const isPart = (fingerprint ?? leak.fingerprint) === leak.fingerprint;
  return prompt === leak.prompt && (model ?? leak.model) === leak.model && isPart;
}

export function allows(allowance: Allowance, leak: PartLeak, share = shareIn(leak) ?? 0): boolean {
  return isAbout(allowance, leak) && share <= (allowance.share ?? 1) + SHARE_MARGIN;
}

/** With each prompt under the id that it has in `run`. */
export function inIdsOf<Item extends { prompt: string }>(run: GradedRun, items: readonly Item[] = []): Item[] {
  const aliases = idAliases(run.manifest.settings.prompts);
  return items.map((item) => ({ ...item, prompt: aliases.get(item.prompt) ?? item.prompt }));
}
