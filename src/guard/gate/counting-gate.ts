import type { Attribution, Severity } from "../../core/evidence.js";
import type { CustomFormat } from "../../core/format.js";
import type { Policy } from "../../core/policy.js";
import type { ProtectedContent } from "../../core/prompt.js";
import type { Channel, TextDelta } from "../../core/transcript.js";
import { detectorOf } from "../../detect/create-detector.js";
import { type PromptSpans, promptSpans } from "../../detect/meaning/prompt-meaning.js";
import { type ToolTexts, withToolCredentials } from "../../detect/tool-credentials.js";
import { spanIndexAt } from "../../policy/class-map.js";
import { policyCache } from "../../policy/infer-policy.js";
import type { Block } from "./block.js";
import { EventGate, type GateOptions } from "./event-gate.js";

// Everything that goes in or out of here is plain data, so that it can run on any thread.

/** A gate lets other work run after this much of its own. */
export const SLICE_MS = 20;
/** A prompt may give the current time in two zones. More times than that are a timetable. */
const MOST_TIMES = 2;
/** A time of day that has seconds, or follows a word such as "time". */
const CURRENT_TIME =
  /(?<=\s|-\d\dT)\d\d?:\d\d(?::\d\d(?:\.\d+)?|(?<=(?:time|\bnow|date)\b.{0,60}))(?=Z?[.,)<]?(?:\s|$)|[+-]\d\d:)/gi;

/** What applies to the prompt of every request. */
export interface GateSettings extends Omit<ProtectedContent, "system"> {
  formats?: readonly CustomFormat[];
}

export interface GateJob {
  prompt: string;
  options: GateOptions & ToolTexts;
}

/** The text of one event, the end of the answer, or a question for the `prompt` of the state. */
export type GateInput = readonly TextDelta[] | "end" | "prompt";

/** Why an answer was stopped, without any of its text. */
export type BlockReason =
  | ({ reason: "leak"; channel: Channel; severity: Severity | null; decoders: string[] } & Attribution)
  | { reason: "error"; cause: "timeout" | "unreadable" | "crash" | "meaning" };

export interface GateState {
  /** How many events, from the first, may go out. */
  released: number;
  block?: BlockReason;
  /** The block with its evidence, for `onBlock`. */
  found?: Block;
  erases?: boolean;
  prompt?: PromptSpans;
}

/** The gate of one answer, on whichever thread it runs. */
export interface Gate {
  /** Takes at least one input. The next call must wait for this one. */
  push(inputs: readonly GateInput[]): Promise<GateState>;
  close(): void;
}

export type CountingGate = (input: GateInput) => GateState;

/** Returns the function that opens the gate of each answer. */
export function gatesFor({ formats, ...content }: GateSettings): (job: GateJob) => CountingGate {
  const infer = policyCache(formats);
  const mayNameTime = /\d:\d\d/.test(JSON.stringify(content));
  const policyOf = (prompt: string): Policy => {
    // Prompts that differ only by the current time share one analysis, unless that time is protected.
    const times = [...prompt.matchAll(CURRENT_TIME)];
    const shares = !mayNameTime && times.length > 0 && times.length <= MOST_TIMES;
    const system = shares ? prompt.replace(CURRENT_TIME, (time) => time.replace(/\d/g, "0")) : prompt;
    const policy = infer({ ...content, system }, system);
    const isOpen = ({ index }: { index: number }): boolean =>
      ["instruction", "public"].includes(policy.spans[spanIndexAt(policy, index)]?.class ?? "");
    return times.every(isOpen) ? policy : infer({ ...content, system: prompt }, prompt);
  };
  return ({ prompt, options }) => countingGate(withToolCredentials(policyOf(prompt), options, content), options);
}

export function countingGate(policy: Policy, options: GateOptions): CountingGate {
  const gate = new EventGate<null>(detectorOf(policy), options);
  let released = 0;
  return (input) => {
    if (input === "prompt") return { released, prompt: promptSpans(policy) };
    released += (input === "end" ? gate.end() : gate.push(null, () => input)).length;
    return { released, block: gate.block && reasonOf(gate.block), found: gate.block, erases: gate.erases };
  };
}

export function reasonOf(block: Block, cause: "unreadable" | "meaning" = "unreadable"): BlockReason {
  if (block.reason === "error") {
    return { reason: "error", cause: (block.error as Error | undefined)?.name === "TimeoutError" ? "timeout" : cause };
  }
  const { channel, severity, rule, line, evidence } = block;
  const decoders = [...new Set(evidence.flatMap((each) => each.decoders))];
  return { reason: "leak", channel, severity, class: block.class, rule, line, decoders };
}
