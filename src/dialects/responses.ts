import { isObject, type JsonObject, objectOf, objectsOf } from "../core/json.js";
import { groupBy } from "../core/lists.js";
import { chat } from "./chat.js";
import type { Dialect, Turn } from "./dialect.js";
import { assistantTurn } from "./replies.js";
import { contentText, isPrompt, promptOf, TEXT_ONLY, toolDefinitions } from "./requests.js";
import { blockedResponse, streamBlocker } from "./responses-block.js";
import {
  byType,
  either,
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
const THOUGHT_PART = object({ text: THOUGHT });
const SAID_PART = object({ text: SAID, refusal: SAID, logprobs: tokens });
const PART = byType(SAID_PART, { reasoning_text: THOUGHT_PART, summary_text: THOUGHT_PART });
const parts = (kind: string): Shape => list(PART, (index, { part }) => ({ part: `${part}/${kind}${index}` }));
const CALL = { name: toolName, arguments: toolArguments, input: toolArguments, code: toolArguments };

const ITEM = object(
  {
    call_id: opaque,
    status: opaque,
    phase: opaque,
    content: text("answer", "", parts("content")),
    summary: parts("summary"),
    ...CALL,
  },
  ({ type = "message" }) => ({
    channel: type === "message" ? "answer" : type === "reasoning" ? "reasoning" : "tool",
    inMessage: true,
    whole: true,
  }),
);
/** A compacted conversation repeats the caller's own messages. */
const OUTPUT = either((item) => (objectOf(item).role === "user" || isPrompt(objectOf(item)) ? skipped : ITEM));
const ITEMS = list(OUTPUT, (index) => ({ part: String(index) }));

const RESPONSE = object({
  ...Object.fromEntries(ECHOED.map((key) => [key, skipped])),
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
  const texts = { delta: said, text: said, refusal: said, logprobs: tokens };
  return object({ item_id: opaque, response: RESPONSE, item: ITEM, part: PART, ...texts, ...CALL }, positionOfEvent);
}

function positionOfEvent(event: JsonObject): Partial<Position> {
  const { type, output_index, item_id, item, content_index, summary_index } = event;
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
    const items = itemsOf(body.input);
    const tools = [body, ...items].flatMap((holder) => objectsOf(holder.tools));
    return {
      prompt: promptOf(body.instructions, [...objectsOf(body.instructions), ...items]),
      tools: toolDefinitions(tools),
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
  blockAnswer: blockedResponse,
  streamBlocker,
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

export function itemsOf(input: unknown): JsonObject[] {
  return typeof input === "string" ? [{ role: "user", content: input }] : objectsOf(input);
}

export function isResult({ type }: JsonObject): boolean {
  return String(type).endsWith("_output");
}

export function isModels(item: JsonObject): boolean {
  return item.role !== "user" && !isPrompt(item) && !isResult(item);
}

/** One answer is a run of items: reasoning, messages and calls. */
function turnsOf(items: readonly JsonObject[]): Turn[] {
  let run = 0;
  return groupBy(items, (item) => (isModels(item) ? run : `after ${run++}`)).map((group) => {
    const [first] = group;
    if (isModels(first)) return assistantTurn(ITEMS, group);
    return { role: isResult(first) ? "tool" : "user", text: contentText(first.content ?? first.output) };
  });
}
