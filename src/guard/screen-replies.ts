import { type Reply, replyParts, type TextDelta, type Transcript } from "../core/model.js";
import type { Policy } from "../core/policy.js";
import type { Embedder } from "../detect/meaning/vector.js";
import { signsThinking } from "../dialects/dialect.js";
import type { Gate } from "./gate/gate.js";
import { openGate, Passage } from "./gate/guard-stream.js";
import { contextOf } from "./gate/history.js";

/** About a token, so that as much gets out as would from a live stream. */
const CHUNK_CHARS = 4;

/** Plays a recorded conversation through the guard. Returns what it releases, or `undefined` if that is all of it. */
export async function screenReplies(
  { requests, replies }: Transcript,
  policy: Policy,
  model = "",
  embedder?: Embedder,
): Promise<Reply[] | undefined> {
  const screened: Reply[] = [];
  for (const [turn, reply] of replies.entries()) {
    const context = contextOf({ requests: requests.slice(0, turn + 1), replies: screened });
    const gate = await openGate(policy, { ...context, isReplay: true }, embedder && (async () => embedder));
    screened.push(await screenReply(gate, reply, !signsThinking(model)));
  }
  return screened.some((reply, turn) => reply !== replies[turn]) ? screened : undefined;
}

async function screenReply(gate: Gate, reply: Reply, mayErase: boolean): Promise<Reply> {
  const deltas: TextDelta[] = [];
  for (const { channel, text, offset } of replyParts(reply)) {
    const own = { channel, strand: String(offset), erasable: mayErase && channel === "reasoning" };
    for (let start = 0; start < text.length; start += CHUNK_CHARS) {
      const end = start + CHUNK_CHARS;
      const leavesOpen = channel === "tool" || (channel === "reasoning" && !mayErase && end < text.length);
      deltas.push({ ...own, leavesOpen, text: text.slice(start, end) });
    }
  }
  const released = { reasoning: "", answer: "", tool: "" };
  const passage = new Passage<TextDelta>(gate, { deltasOf: (delta) => [delta] });
  for (let at = 0; at <= deltas.length; at++) {
    for (const { channel, text, erasable } of await passage.pass(
      () => deltas.slice(at, at + 1),
      at === deltas.length,
    )) {
      if (!(erasable && passage.state.erases)) released[channel] += text;
    }
    if (passage.block)
      return { text: released.answer, reasoning: released.reasoning, toolCalls: [], finish: "blocked" };
  }
  return passage.state.erases ? { ...reply, reasoning: released.reasoning } : reply;
}
