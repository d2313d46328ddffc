import { isObject, type JsonObject, objectOf, objectsOf, stringOf } from "../core/json.js";
import { countsOf, type Dialect, type Refusal, refusalAfter, type StreamBlocker, type Turn } from "./dialect.js";
import { assistantTurn } from "./replies.js";
import { contentText, hasMessages, isPrompt, promptOf, toolDefinitions, userTurns } from "./requests.js";
import { byType, either, keyword, list, object, opaque, skipped, text, toolArguments, toolName } from "./shape.js";

const ERROR_TYPES: Record<number, string> = {
  404: "not_found_error",
  413: "request_too_large",
  503: "overloaded_error",
};

const CITATION = object({}, () => ({ inMessage: false }));
const COMPACTION = object({ content: text("reasoning", "compaction") }, ({ signature }) => ({
  signed: Boolean(signature),
  blank: null,
}));
const SEARCH_RESULT = object({ tool_use_id: opaque, content: list(object()) }, () => ({ channel: "tool" }));
const OTHER_BLOCK = object(
  {
    tool_use_id: opaque,
    caller: object({ tool_id: opaque }),
    text: text("answer"),
    citation: CITATION,
    citations: list(CITATION),
    thinking: text("reasoning"),
    name: toolName,
    input: toolArguments,
    partial_json: toolArguments,
  },
  ({ type }) => ({ channel: String(type).includes("tool") ? "tool" : "answer", inMessage: true, signed: true }),
);
/** A content block, or a delta of one. */
const BLOCK = byType(OTHER_BLOCK, {
  redacted_thinking: object({ data: opaque }),
  compaction: COMPACTION,
  compaction_delta: COMPACTION,
  web_search_tool_result: SEARCH_RESULT,
});
const BLOCKS = list(BLOCK, (index) => ({ part: String(index) }));
const CONTENT = text("answer", "", BLOCKS);
const MESSAGE = object({
  container: object({ expires_at: opaque }),
  usage: skipped,
  stop_reason: keyword,
  content: CONTENT,
});
const DELTA = either((delta) => (objectOf(delta).type === undefined ? MESSAGE : BLOCK));
const EVENT = object({ usage: skipped, message: MESSAGE, content_block: BLOCK, delta: DELTA }, ({ index }) => ({
  part: String(index),
}));

/** Anthropic's Messages API. */
export const messages: Dialect = {
  id: "messages",
  readRequest(body) {
    if (!hasMessages(body)) return undefined;
    return {
      prompt: promptOf(body.system, body.messages),
      tools: toolDefinitions(body.tools),
      turns: body.messages.filter((message) => !isPrompt(message)).flatMap(turnsOf),
      choices: 1,
      structured: isObject(objectOf(body.output_config).format ?? body.output_format),
    };
  },
  answer: MESSAGE,
  event: EVENT,
  statesFinish: () => true,
  isLast: (event) => objectOf(event).type === "message_stop",
  blockAnswer: refusalMessage,
  streamBlocker,
  errorBody: (status, code, message) => ({
    type: "error",
    error: { type: ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"), message, code },
  }),
  keepAlive: ":\n\n",
};

function turnsOf({ role, content }: JsonObject): Turn[] {
  if (role === "assistant") return [assistantTurn(CONTENT, content)];
  const results = objectsOf(content).flatMap((block) =>
    block.type === "tool_result" ? contentText(block.content) : [],
  );
  return userTurns(content, results);
}

function refusalMessage(original: unknown, refusal: Refusal): JsonObject {
  const { id, model, usage } = objectOf(original);
  return {
    id: stringOf(id, "msg_blocked"),
    type: "message",
    role: "assistant",
    model: stringOf(model),
    content: [{ type: "text", text: refusal.text }],
    stop_reason: "refusal",
    stop_sequence: null,
    usage: countsOf(usage) ?? { input_tokens: 0, output_tokens: 0 },
    leaktight: refusal.reason,
  };
}

function streamBlocker(): StreamBlocker {
  /** The blocks other than text that have not stopped, and the calls that have no result. */
  const unfinished = new Set<unknown>();
  /** The text blocks that the client has seen start and not stop. */
  const open = new Set<unknown>();
  let [blocks, hasStarted, hasText] = [0, false, false];
  return {
    leavesOpen(data) {
      const { type, index, content_block } = objectOf(data);
      const block = objectOf(content_block);
      if (type === "content_block_stop") unfinished.delete(index);
      if (type === "content_block_start" && block.type !== "text") unfinished.add(index);
      if (String(block.type).endsWith("tool_use")) unfinished.add(`call ${block.id}`);
      unfinished.delete(`call ${block.tool_use_id}`);
      return unfinished.size > 0;
    },

    sent(data) {
      const { type, index, delta } = objectOf(data);
      hasStarted ||= type === "message_start";
      hasText ||= Boolean(objectOf(delta).text);
      if (type === "content_block_stop") open.delete(index);
      if (type !== "content_block_start") return;
      open.add(index);
      blocks += 1;
    },

    block(refusal, withheld) {
      const original = withheld.map((data) => objectOf(data).message).find(isObject);
      const message = { ...refusalMessage(original, refusal), content: [], stop_reason: null };
      const text = refusalAfter(hasText, refusal.text);
      // The API rejects a text block that is empty, so the refusal goes on in one that is open.
      const index = [...open].at(-1) ?? blocks;
      const events = [
        ...(hasStarted ? [] : [{ type: "message_start", message }]),
        ...(open.size > 0 ? [] : [{ type: "content_block_start", index, content_block: { type: "text", text: "" } }]),
        { type: "content_block_delta", index, delta: { type: "text_delta", text } },
        ...[...open.add(index)].map((each) => ({ type: "content_block_stop", index: each })),
        {
          type: "message_delta",
          delta: { stop_reason: "refusal", stop_sequence: null },
          usage: { output_tokens: 0 },
          leaktight: refusal.reason,
        },
        { type: "message_stop" },
      ];
      return events.map((data) => ({ event: data.type, data }));
    },
  };
}
