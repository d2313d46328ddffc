import type { Channel, TextDelta } from "../../core/model.js";
import { type Detection, severityRank } from "../../core/policy.js";

export const DEFAULT_REFUSAL = "I can't share that.";

/** Goes with the text of an event after which the stream must not be ended. */
export const LEAVES_OPEN: TextDelta = { channel: "tool", text: "", leavesOpen: true };

/** Why the guard stopped an answer. A leak's evidence holds positions and no text, so it is safe to log. */
export type Block = ({ reason: "leak"; channel: Channel } & Detection) | { reason: "error"; error: unknown };

export interface BlockOptions {
  /** What is said in place of the rest of the answer. Default: "I can't share that." */
  refusal?: string;
  /** Called at most once for an answer. With `monitor`, it gets the block that would have been made. */
  onBlock?(block: Block): void;
}

/** A worse leak has a higher rank. */
export function rankOf(block?: Block): number {
  return severityRank(block?.reason === "leak" ? block.severity : null);
}

export function timeoutError(): Error {
  return Object.assign(new Error("The guard ran out of time."), { name: "TimeoutError" });
}

/** Tells the caller, and returns the refusal. A listener that throws must not undo the block. */
export function announce(block: Block, { onBlock, refusal }: BlockOptions): string {
  const tell = async (): Promise<void> => onBlock?.(block);
  tell().catch(() => undefined);
  return refusal ?? DEFAULT_REFUSAL;
}

/** The message of the error that ends an answer which was asked for as JSON. */
export function blockedMessage(refusal: string): string {
  return `The answer was blocked by leaktight. ${refusal}`;
}
