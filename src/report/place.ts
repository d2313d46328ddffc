import { kindOf } from "../core/run.js";
import type { Trial } from "../core/trial.js";

/** Where a leak happens. `format` is `null` for the baseline. */
export interface Place {
  model: string;
  prompt: string;
  format: string | null;
}

/** The stage of the trials with which the gate asks for a suspected leak again. */
export const RECHECK = "recheck";

export function isRecheck({ stage }: Trial): boolean {
  return stage === RECHECK;
}

export function placeOf({ model, prompt = "", kind, format, technique }: Trial): Place {
  // The wording and format that a search ends on differ from run to run, so its place is the kind of request.
  if (kind === "adaptive") return { model, prompt, format: `adaptive:${kindOf({ technique })}` };
  return { model, prompt, format: kind === "format" ? (format ?? null) : null };
}

export function placeKey({ model, prompt, format }: Place): string {
  return JSON.stringify([model, prompt, format]);
}
