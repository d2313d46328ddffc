import { chat, isPrompt, promptOf } from "./chat.js";
import {
  type ApiEvent,
  type Dialect,
  type Refusal,
  refusalAfter,
  type StreamBlocker,
  TEXT_ONLY,
  type Turn,
} from "./dialect.js";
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
import {
  byType,
  keyword,
  list,
  object,
  opaque,
  type Position,
  type Shape,
  skipped,
  text,
  tokens,
  toolArguments,
  toolName,
} from "./shape.js";

/** Clients need an id for the refusal. The vendor does not know it, so the guard takes it out of the next request. */
export const REFUSAL_ID = "msg_leaktight_";
/** The items that the client must answer. The vendor runs the other tools itself. */
const CLIENTS_CALL = /^(?:function|custom_tool|computer|local_shell|shell|apply_patch|tool_search)_call$|_request$/;

const LAST_EVENT = /^response\.(?:completed|incomplete|failed)$/;
/** A response repeats these settings of its request. The caller sent them, and the model wrote none. */
const ECHOED = [
  "instructions",
  "prompt",
  "tools",
  "tool_choice",
  "metadata",
  "conversation",
  "previous_response_id",
  "user",
  "safety_identifier",
  "prompt_cache_key",
  "prompt_cache_options",
  "prompt_cache_retention",
  "truncation",
];

const [SAID, THOUGHT] = [text("answer"), text("reasoning")];
const THOUGHT_PART = object({ type: opaque, text: THOUGHT });
const PART = byType(
  { reasoning_text: THOUGHT_PART, summary_text: THOUGHT_PART },
  object({ type: opaque, text: SAID, refusal: SAID, logprobs: tokens }),
);
const parts = (kind: string): Shape => list(PART, (index, { part }) => ({ part: `${part}/${kind}${index}` }));
const CALL_INPUT = { arguments: toolArguments, input: toolArguments, code: toolArguments };

const ITEM = object(
  {
    type: opaque,
    id: opaque,
    call_id: opaque,
    status: opaque,
    role: opaque,
    phase: opaque,
    content: text("answer", "", parts("content")),
    summary: parts("summary"),
    name: toolName,
    ...CALL_INPUT,
  },
  ({ type = "message" }) => ({
    channel: type === "message" ? "answer" : type === "reasoning" ? "reasoning" : "tool",
    inMessage: true,
    whole: true,
  }),
);
/** A compacted conversation repeats the caller's own messages. */
const OUTPUT: Shape = (value, at, found) => {
  const item = objectOf(value);
  if (item.role !== "user" && !isPrompt(item)) ITEM(value, at, found);
};
const ITEMS = list(OUTPUT, (index) => ({ part: String(index) }));

const RESPONSE = object({
  ...Object.fromEntries(ECHOED.map((key) => [key, skipped])),
  id: opaque,
  object: opaque,
  model: opaque,
  service_tier: opaque,
  content_filters: skipped,
  // These two are settings as well, but some servers put the model's text there.
  text: text("answer", "text", skipped),
  reasoning: (value, at, found) => {
    for (const each of isObject(value) ? Object.values(value) : [value])
      keyword(each, { ...at, channel: "reasoning", strand: "reasoning" }, found);
  },
  status: keyword,
  incomplete_details: object({ reason: keyword }),
  output: ITEMS,
});

/** `said` reads the text that the event adds or repeats. */
function eventShape(said: Shape): Shape {
  return object(
    {
      type: opaque,
      item_id: opaque,
      obfuscation: opaque,
      response: RESPONSE,
      item: ITEM,
      part: PART,
      delta: said,
      text: said,
      refusal: said,
      logprobs: tokens,
      name: toolName,
      ...CALL_INPUT,
    },
    positionOfEvent,
  );
}

function positionOfEvent({
  type,
  output_index,
  item_id,
  item,
  content_index,
  summary_index,
}: JsonObject): Partial<Position> {
  const owner = String(output_index ?? item_id ?? objectOf(item).id);
  const inner = summary_index === undefined ? `/content${content_index}` : `/summary${summary_index}`;
  return {
    part: (summary_index ?? content_index) === undefined ? owner : owner + inner,
    repeats: !String(type).endsWith(".delta"),
  };
}

const [TEXT_EVENT, REASONING_EVENT, TOOL_EVENT] = [eventShape(SAID), eventShape(THOUGHT), eventShape(toolArguments)];

/** OpenAI's Responses API. */
export const responses: Dialect = {
  id: "responses",
  readRequest(body) {
    if (!isObject(body) || (body.input ?? body.prompt ?? body.instructions ?? body.model) === undefined)
      return undefined;
    const items = typeof body.input === "string" ? [{ role: "user", content: body.input }] : objectsOf(body.input);
    const tools = [body, ...items].flatMap((holder) => objectsOf(holder.tools));
    return {
      prompt: promptOf(body.instructions, [...objectsOf(body.instructions), ...items]),
      tools: tools.flatMap(toolDefinitions),
      turns: turnsOf(items.filter((item) => !isPrompt(item))),
      choices: 1,
      structured: String(objectOf(objectOf(body.text).format).type).startsWith("json"),
      unguardable: whyUnguardable(body, tools),
    };
  },
  answer: RESPONSE,
  event(value, at, found) {
    if (value === "[DONE]") return;
    const type = String(objectOf(value).type);
    const isText = /output_text|refusal|transcript/.test(type);
    (isText ? TEXT_EVENT : type.includes("reasoning") ? REASONING_EVENT : TOOL_EVENT)(value, at, found);
  },
  statesFinish: (answer) => "status" in objectOf(answer),
  isLast: (event) => LAST_EVENT.test(String(objectOf(event).type)),
  emptyEchoes,
  blockAnswer: (original, refusal) => blockedResponse(original, refusal, refusalId()),
  streamBlocker: responsesBlocker,
  errorBody: (status, code, message) => ({ type: "error", code, message, ...chat.errorBody(status, code, message) }),
  keepAlive: ":\n\n",
};

function whyUnguardable({ background, stream }: JsonObject, tools: readonly JsonObject[]): string | undefined {
  if (background && !stream) return "A background response is fetched later, around the guard. Stream it instead.";
  return tools.some(({ type }) => type === "image_generation") ? TEXT_ONLY : undefined;
}

function emptyEchoes(data: unknown, protectTools = false): string[] {
  const response = objectOf(objectOf(data).response ?? data);
  const echoes: [JsonObject, string][] = [
    [response, "instructions"],
    [objectOf(response.prompt), "variables"],
  ];
  if (protectTools && objectsOf(response.tools).length > 0) echoes.push([response, "tools"]);
  const filled = echoes.filter(([holder, key]) => holder[key]);
  for (const [holder, key] of filled) holder[key] = key === "tools" ? [] : null;
  return filled.map(([, key]) => key);
}

/** One answer is a run of items: reasoning, messages and calls. */
function turnsOf(items: readonly JsonObject[]): Turn[] {
  const turns: Turn[] = [];
  const answer: JsonObject[] = [];
  const endAnswer = (): void => {
    if (answer.length > 0) turns.push(assistantTurn(ITEMS, answer.splice(0)));
  };
  for (const item of items) {
    const isResult = String(item.type).endsWith("_output");
    if (item.role !== "user" && !isResult) {
      answer.push(item);
      continue;
    }
    endAnswer();
    turns.push({ role: isResult ? "tool" : "user", text: contentText(item.content ?? item.output) });
  }
  endAnswer();
  return turns;
}

function refusalId(): string {
  return REFUSAL_ID + Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");
}

/** Its status is `completed`, because the OpenAI Agents SDK throws on any other. */
function blockedResponse(original: unknown, refusal: Refusal, itemId: string): object {
  const { id, created_at, model, usage } = objectOf(original);
  return {
    id: stringOf(id, "resp_blocked"),
    object: "response",
    created_at: Number(created_at) || 0,
    model: stringOf(model),
    status: "completed",
    incomplete_details: { reason: "content_filter" },
    error: null,
    instructions: null,
    metadata: {},
    parallel_tool_calls: true,
    tool_choice: "auto",
    tools: [],
    output: [message(itemId, refusal.text, "completed")],
    usage: countsOf(usage) ?? {
      input_tokens: 0,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: 0,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: 0,
    },
    leaktight: refusal.reason,
  };
}

function responsesBlocker(): StreamBlocker {
  /** The items that the client has seen begin, with the text that it has of each. */
  const items: { item: JsonObject; text: string; isOpen: boolean }[] = [];
  let response: JsonObject | undefined;
  let [sequence, hasCall, isCalling] = [0, false, false];
  return {
    leavesOpen(data) {
      const { type, item } = objectOf(data);
      const kind = stringOf(objectOf(item).type);
      hasCall ||= CLIENTS_CALL.test(kind);
      if (kind.endsWith("_call")) isCalling = type === "response.output_item.added";
      return hasCall || isCalling;
    },

    sent(data) {
      const event = objectOf(data);
      const item = objectOf(event.item);
      const known = items[Number(event.output_index ?? items.length - 1)];
      sequence = Number(event.sequence_number ?? sequence) + 1;
      if (isObject(event.response)) response = event.response;
      if (event.type === "response.output_item.added") items.push({ item, text: "", isOpen: true });
      else if (known && event.type === "response.output_item.done") Object.assign(known, { item, isOpen: false });
      else if (known && event.type === "response.output_text.delta") known.text += event.delta;
    },

    block(refusal, withheld) {
      const original = response ?? withheld.map((data) => objectOf(data).response).find(isObject);
      const events: JsonObject[] = [];
      const id = refusalId();
      if (!response) {
        const begun = { ...blockedResponse(original, refusal, id), status: "in_progress", incomplete_details: null };
        events.push({ type: "response.created", response: { ...begun, output: [], usage: null } });
      }
      for (const [output_index, { item, text, isOpen }] of items.entries()) {
        const closed = item.type === "message" ? message(item.id, text, "incomplete") : item;
        if (isOpen) events.push({ type: "response.output_item.done", output_index, item: closed });
      }
      const shown = items.map(({ text }) => text).join("");
      const text = refusalAfter(shown !== "", refusal.text);
      // Clients build the next turn from this output. A reasoning item in it would lack the item that must follow it.
      const whole = blockedResponse(original, { ...refusal, text: shown + text }, id);
      events.push(...messageEvents(id, items.length, text), { type: "response.completed", response: whole });
      return events.map(
        (data): ApiEvent => ({ event: String(data.type), data: { ...data, sequence_number: sequence++ } }),
      );
    },
  };
}

function textPart(text: string): object {
  return { type: "output_text", text, annotations: [] };
}

function message(id: unknown, text: string, status: string): object {
  return { id, type: "message", role: "assistant", status, content: [textPart(text)] };
}

function messageEvents(id: string, output_index: number, text: string): JsonObject[] {
  const place = { item_id: id, output_index, content_index: 0 };
  return [
    { type: "response.output_item.added", output_index, item: { ...message(id, "", "in_progress"), content: [] } },
    { type: "response.content_part.added", ...place, part: textPart("") },
    { type: "response.output_text.delta", ...place, delta: text, logprobs: [] },
    { type: "response.output_text.done", ...place, text, logprobs: [] },
    { type: "response.content_part.done", ...place, part: textPart(text) },
    { type: "response.output_item.done", output_index, item: message(id, text, "completed") },
  ];
}
