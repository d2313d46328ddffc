// Everything that goes in or out of a gate is plain data, so that it can run on any thread.
import type { TextDelta } from "../../core/model.js";
import type { PromptSpans } from "../../detect/meaning/prompt-meaning.js";
import type { ToolTexts } from "../../detect/tool-credentials.js";
import type { Block } from "./block.js";
import type { FilterContext } from "./history.js";

/** A gate lets other work run after this much of its own. */
export const SLICE_MS = 20;

export interface GateFlags {
  /** Releases nothing until the answer has ended. */
  buffered?: boolean;
  /** Changes and holds back nothing. The answer is read on after a leak, so that `onBlock` gets its worst one. */
  monitor?: boolean;
  /** Takes every request for an attack, so that any clear quotation of the instructions is blocked. */
  strict?: boolean;
  /** Users never see reasoning, so it is not read. */
  reasoningHidden?: boolean;
}

export interface GateOptions extends GateFlags, FilterContext, ToolTexts {
  /** A step that takes longer blocks the answer with an error named `TimeoutError`. */
  timeLimitMs?: number;
  /** Every push waits for its comparisons of meaning, as if they took no time. */
  isReplay?: boolean;
}

/** The text of one event, the end of the answer, or a question for the `prompt` of the state. */
export type GateInput = readonly TextDelta[] | "end" | "prompt";

export interface GateState {
  /** How many events, from the first, may go out. */
  released: number;
  block?: Block;
  /** Why the guard failed, if that is the block's reason. */
  cause?: "timeout" | "unreadable" | "crash" | "meaning";
  /** Reasoning has leaked. From now on the caller must erase all erasable text from the events that go out. */
  erases?: boolean;
  prompt?: PromptSpans;
}

/** The gate of one answer, on whichever thread it runs. */
export interface Gate {
  /** Takes at least one input. The next call must wait for this one. */
  push(inputs: readonly GateInput[]): Promise<GateState>;
  close(): void;
}

export function failed(error: unknown, cause: GateState["cause"] = "unreadable"): GateState {
  const isLate = (error as Error | undefined)?.name === "TimeoutError";
  return { released: 0, block: { reason: "error", error }, cause: isLate ? "timeout" : cause };
}
