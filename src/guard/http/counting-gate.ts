import { type Attribution, type Severity, severityRank } from "../../core/evidence.js";
import type { CustomFormat } from "../../core/format.js";
import { groupBy } from "../../core/lists.js";
import type { ProtectedContent } from "../../core/prompt.js";
import type { Channel, TextDelta } from "../../core/transcript.js";
import { detectorOf } from "../../detect/create-detector.js";
import type { Matcher } from "../../detect/matcher.js";
import { type ToolTexts, withToolCredentials } from "../../detect/tool-credentials.js";
import { policyCache } from "../../policy/infer-policy.js";
import type { Block } from "../block.js";
import { EventGate, type GateOptions } from "../event-gate.js";
import { matcherAfter } from "../text-filter.js";

// Everything that goes in or out of here is plain data, so that it can run on any thread.

/** What applies to the prompt of every request. */
export interface GateSettings extends Omit<ProtectedContent, "system"> {
  formats?: readonly CustomFormat[];
}

export interface GateJob {
  prompt: string;
  options: GateOptions & ToolTexts;
  /** Reads on after a leak, and gives the worst at the end. */
  monitor?: boolean;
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
}

export type CountingGate = (input: GateInput) => GateState;

/** Returns the function that opens the gate of each answer. */
export function gatesFor({ formats, ...content }: GateSettings): (job: GateJob) => CountingGate {
  const infer = policyCache(formats);
  return ({ prompt, options, monitor }) => {
    const detector = detectorOf(withToolCredentials(infer({ ...content, system: prompt }, prompt), options, content));
    const gate = new EventGate<null>(detector, options);
    const all: TextDelta[] = [];
    let [released, found]: [number, Block?] = [0];
    return (input) => {
      released += (input === "end" ? gate.end() : gate.push(null, () => input)).length;
      found ??= gate.block;
      if (monitor && input !== "end") for (const delta of input) all.push(delta);
      else if (monitor && found) found = worstBlock(found, matcherAfter(detector, options), all.splice(0));
      return { released, block: found && reasonOf(found), found };
    };
  };
}

/** A gate stops at the first leak, and a worse one may follow. */
function worstBlock(first: Block, matcher: Matcher, deltas: readonly TextDelta[]): Block {
  let worst = first;
  for (const pieces of groupBy(deltas, ({ choice, channel, strand = "" }) => `${choice}/${channel}/${strand}`)) {
    const { channel, choice } = pieces[0] as TextDelta;
    const part = matcher.open({ turn: 0, channel, choice });
    matcher.read(part, pieces.map(({ text }) => text).join(""));
    const found = matcher.detect(part);
    if (worst.reason === "leak" && severityRank(found.severity) > severityRank(worst.severity)) {
      worst = { reason: "leak", channel, ...found };
    }
  }
  return worst;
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
