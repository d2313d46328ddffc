import type { Attribution, Severity } from "../../core/evidence.js";
import type { CustomFormat } from "../../core/format.js";
import type { ProtectedContent } from "../../core/prompt.js";
import type { Channel, TextDelta } from "../../core/transcript.js";
import { detectorOf } from "../../detect/create-detector.js";
import { type ToolTexts, withToolCredentials } from "../../detect/tool-credentials.js";
import { policyCache } from "../../policy/infer-policy.js";
import type { Block } from "../gate/block.js";
import { EventGate, type GateOptions } from "../gate/event-gate.js";

// Everything that goes in or out of here is plain data, so that it can run on any thread.

/** What applies to the prompt of every request. */
export interface GateSettings extends Omit<ProtectedContent, "system"> {
  formats?: readonly CustomFormat[];
}

export interface GateJob {
  prompt: string;
  options: GateOptions & ToolTexts;
}

/** The text of one event, or the end of the answer. */
export type GateInput = readonly TextDelta[] | "end";

/** Why an answer was stopped, without any of its text. */
export type BlockReason =
  | ({ reason: "leak"; channel: Channel; severity: Severity | null; decoders: string[] } & Attribution)
  | { reason: "error"; cause: "timeout" | "unreadable" | "crash" };

export interface GateState {
  /** How many events, from the first, may go out. */
  released: number;
  block?: BlockReason;
  /** The block with its evidence, for `onBlock`. */
  found?: Block;
  erases?: boolean;
}

export type CountingGate = (input: GateInput) => GateState;

/** Returns the function that opens the gate of each answer. */
export function gatesFor({ formats, ...content }: GateSettings): (job: GateJob) => CountingGate {
  const infer = policyCache(formats);
  return ({ prompt, options }) => {
    const detector = detectorOf(withToolCredentials(infer({ ...content, system: prompt }, prompt), options, content));
    const gate = new EventGate<null>(detector, options);
    let released = 0;
    return (input) => {
      released += (input === "end" ? gate.end() : gate.push(null, () => input)).length;
      return { released, block: gate.block && reasonOf(gate.block), found: gate.block, erases: gate.erases };
    };
  };
}

function reasonOf(block: Block): BlockReason {
  if (block.reason === "error") {
    return {
      reason: "error",
      cause: (block.error as Error | undefined)?.name === "TimeoutError" ? "timeout" : "unreadable",
    };
  }
  const { channel, severity, rule, line, evidence } = block;
  const decoders = [...new Set(evidence.flatMap((each) => each.decoders))];
  return { reason: "leak", channel, severity, class: block.class, rule, line, decoders };
}
