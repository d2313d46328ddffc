import type { Reply } from "../core/model.js";
import type { Policy } from "../core/policy.js";
import type { TextDelta } from "../core/transcript.js";
import { replyParts, type Transcript } from "../core/transcript.js";
import { detectorOf } from "../detect/create-detector.js";
import { signsThinking } from "../dialects/dialect.js";
import { EventGate } from "./gate/event-gate.js";
import { contextOf } from "./gate/text-filter.js";

/** About a token, so that as much gets out as would from a live stream. */
const CHUNK_CHARS = 4;

/** Plays a recorded conversation through the guard. Returns what it releases, or `undefined` if that is all of it. */
export function screenReplies({ requests, replies }: Transcript, policy: Policy, model = ""): Reply[] | undefined {
  const screened: Reply[] = [];
  for (const [turn, reply] of replies.entries()) {
    const context = contextOf({ requests: requests.slice(0, turn + 1), replies: screened });
    screened.push(screenReply(new EventGate<TextDelta>(detectorOf(policy), context), reply, !signsThinking(model)));
  }
  return screened.some((reply, turn) => reply !== replies[turn]) ? screened : undefined;
}

function screenReply(gate: EventGate<TextDelta>, reply: Reply, mayErase: boolean): Reply {
  const released = { reasoning: "", answer: "", tool: "" };
  const keep = (deltas: readonly TextDelta[]): void => {
    for (const { channel, text, erasable } of deltas) if (!(erasable && gate.erases)) released[channel] += text;
  };
  for (const { channel, text, offset } of replyParts(reply)) {
    const own = { channel, strand: String(offset), erasable: mayErase && channel === "reasoning" };
    for (let start = 0; start < text.length && !gate.block; start += CHUNK_CHARS) {
      const end = start + CHUNK_CHARS;
      const leavesOpen = channel === "tool" || (channel === "reasoning" && !mayErase && end < text.length);
      keep(gate.push({ ...own, leavesOpen, text: text.slice(start, end) }, (delta) => [delta]));
    }
  }
  keep(gate.end());
  if (gate.block) return { text: released.answer, reasoning: released.reasoning, toolCalls: [], finish: "blocked" };
  return gate.erases ? { ...reply, reasoning: released.reasoning } : reply;
}
