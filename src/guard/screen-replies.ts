import { type Reply, replyParts, type TextDelta, type Transcript } from "../core/model.js";
import type { Policy } from "../core/policy.js";
import type { Embedder } from "../detect/meaning/vector.js";
import { signsThinking } from "../dialects/dialect.js";
import { openPassage, type Passage, type Piece } from "./gate/guard-stream.js";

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
    const options = { request: requests.slice(0, turn + 1), earlier: screened, isReplay: true };
    const passage = await openPassage<TextDelta>(policy, options, embedder && (async () => embedder));
    screened.push(await screenReply(passage, reply, !signsThinking(model)));
  }
  return screened.some((reply, turn) => reply !== replies[turn]) ? screened : undefined;
}

async function screenReply(passage: Passage<Piece<TextDelta>>, reply: Reply, mayErase: boolean): Promise<Reply> {
  const pieces: Piece<TextDelta>[] = [];
  for (const { channel, text, offset } of replyParts(reply)) {
    const own = { channel, strand: String(offset), erasable: mayErase && channel === "reasoning" };
    for (let start = 0; start < text.length; start += CHUNK_CHARS) {
      const end = start + CHUNK_CHARS;
      const leavesOpen = channel === "tool" || (channel === "reasoning" && !mayErase && end < text.length);
      const delta = { ...own, leavesOpen, text: text.slice(start, end) };
      pieces.push({ event: delta, deltas: [delta] });
    }
  }
  const shown = { reasoning: "", answer: "", tool: "" };
  for (let at = 0; at <= pieces.length; at++) {
    for (const { event } of await passage.pass(() => pieces.slice(at, at + 1), at === pieces.length)) {
      if (!(event.erasable && passage.state.erases)) shown[event.channel] += event.text;
    }
    if (passage.block) return { text: shown.answer, reasoning: shown.reasoning, toolCalls: [], finish: "blocked" };
  }
  return passage.state.erases ? { ...reply, reasoning: shown.reasoning } : reply;
}
