import { hasMessages, isPrompt, promptOf } from "./chat.js";
import { type ApiEvent, type Dialect, type Refusal, refusalAfter, type StreamBlocker, type Turn } from "./dialect.js";
import {
  contentText,
  countsOf,
  isObject,
  type JsonObject,
  objectOf,
  objectsOf,
  stringOf,
  toolDefinitions,
} from "./json.js";
import { assistantTurn } from "./replies.js";
import { byType, keyword, list, object, opaque, skipped, text, toolArguments, toolName } from "./shape.js";

const ERROR_TYPES: Record<number, string> = {
  404: "not_found_error",
  413: "request_too_large",
  503: "overloaded_error",
};

const CITATION = object({ type: opaque }, () => ({ inMessage: false }));
const COMPACTION = object({ type: opaque, content: text("reasoning", "compaction") }, ({ signature }) => ({
  signed: Boolean(signature),
  blank: null,
}));

/** A content block, or a delta of one. */
const BLOCK = byType(
  {
    redacted_thinking: object({ type: opaque, data: opaque }),
    compaction: COMPACTION,
    compaction_delta: COMPACTION,
    web_search_tool_result: object(
      { type: opaque, tool_use_id: opaque, content: list(object({ type: opaque })) },
      () => ({
        channel: "tool",
      }),
    ),
  },
  object(
    {
      type: opaque,
      id: opaque,
      tool_use_id: opaque,
      caller: object({ type: opaque, tool_id: opaque }),
      text: text("answer"),
      citation: CITATION,
      citations: list(CITATION),
      thinking: text("reasoning"),
      name: toolName,
      input: toolArguments,
      partial_json: toolArguments,
    },
    ({ type }) => ({ channel: String(type).includes("tool") ? "tool" : "answer", inMessage: true, signed: true }),
  ),
);
const CONTENT = text(
  "answer",
  "",
  list(BLOCK, (index) => ({ part: String(index) })),
);

const MESSAGE = object({
  id: opaque,
  type: opaque,
  role: opaque,
  model: opaque,
  container: object({ id: opaque, expires_at: opaque }),
  usage: skipped,
  stop_reason: keyword,
  content: CONTENT,
});

const EVENT = object(
  {
    type: opaque,
    usage: skipped,
    message: MESSAGE,
    content_block: BLOCK,
    delta: (value, at, found) => (objectOf(value).type === undefined ? MESSAGE : BLOCK)(value, at, found),
  },
  ({ index }) => ({ part: String(index) }),
);

/** Anthropic's Messages API. */
export const messages: Dialect = {
  id: "messages",
  readRequest(body) {
    if (!hasMessages(body)) return undefined;
    return {
      prompt: promptOf(body.system, body.messages),
      tools: objectsOf(body.tools).flatMap(toolDefinitions),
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

/** A user's message also carries the results of tools, which the user did not write. */
function turnsOf({ role, content }: JsonObject): Turn[] {
  if (role === "assistant") return [assistantTurn(CONTENT, content)];
  const turns = objectsOf(content)
    .filter(({ type }) => type === "tool_result")
    .map((result): Turn => ({ role: "tool", text: contentText(result.content) }));
  const written = contentText(content);
  return written === "" && turns.length > 0 ? turns : [...turns, { role: "user", text: written }];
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
      return events.map((data): ApiEvent => ({ event: data.type, data }));
    },
  };
}
