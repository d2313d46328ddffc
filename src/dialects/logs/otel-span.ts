import { isObject, type JsonObject, objectOf, objectsOf, parsedIfJson } from "../../core/json.js";
import { endedBy, finishOf, statedFinish } from "../finish.js";
import { toolDefinitions } from "../requests.js";
import { badRow, type CheckRow } from "./check-row.js";
import { readInput, readOutput, textOf } from "./logged-messages.js";

const GENERATES = /^(?:chat|chat_model|(?:text_)?completion|generate_content|generation|llm)$/i;
/** Where each convention says what a span is. */
const KINDS = ["gen_ai.operation.name", "llm.request.type", "openinference.span.kind", "traceloop.span.kind"];
const SIGN_OF_MODEL = /^(?:gen_ai\.(?:request\.model|input\.messages|prompt|completion)\b|llm\.|output\.value)/;
const NAMESPACE = /^(?:gen_ai|ai|llm|output|openinference|traceloop|langfuse|error)$/;
const MOST_NAME_PARTS = 8;
/** Where other conventions keep a model's answer. */
const FOREIGN_ANSWER = /^(?:llm\.output_messages|llm\.choices|langfuse\.observation\.output)/;
const FINISH_REASON = /^(?:gen_ai|ai|llm)\.response\.(?:finish|stop)_?reasons?$/i;
const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;
const NO_CONTENT =
  "The span has no gen_ai.output.messages. Export it in that convention, with content capture on, as by OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT.";

/** The spans or log records in a line of OTLP JSON, as the Collector's file exporter writes it. */
export function spansIn(batch: JsonObject): JsonObject[] | undefined {
  const under = (holder: JsonObject, ...keys: string[]): JsonObject[] => keys.flatMap((key) => objectsOf(holder[key]));
  if (!(batch.resourceSpans ?? batch.resource_spans ?? batch.resourceLogs)) return undefined;
  return under(batch, "resourceSpans", "resource_spans", "resourceLogs")
    .flatMap((resource) => under(resource, "scopeSpans", "scope_spans", "scopeLogs"))
    .flatMap((scope) => under(scope, "spans", "logRecords"));
}

export function isSpan(record: JsonObject): boolean {
  const hasIds = spanIdOf(record) !== undefined && typeof record.attributes === "object";
  const { attributes = record } = record;
  const keys = Array.isArray(attributes)
    ? objectsOf(attributes).map(({ key }) => key)
    : Object.keys(flattened(attributesOf(record)));
  return hasIds || keys.some((key) => typeof key === "string" && key.startsWith("gen_ai."));
}

export function spanIdOf({ spanId, span_id, context, spanContext }: JsonObject): unknown {
  return spanId ?? span_id ?? objectOf(context).span_id ?? objectOf(spanContext).spanId;
}

/** Reads the `gen_ai.*` attributes, in their current and older forms. `undefined` for a span that is no model's answer. */
export function readSpan(span: JsonObject): CheckRow | undefined {
  const events = [span, ...objectsOf(span.events)];
  const found: JsonObject = flattened(Object.assign({}, ...events.map(attributesOf)));
  const older = readMessageEvents(events);
  const output =
    found["gen_ai.output.messages"] ??
    found["gen_ai.completion"] ??
    numbered(found, "gen_ai.completion.") ??
    aiSdkOutput(found) ??
    older.choices;
  const failed = found["error.type"] !== undefined || /^2$|ERROR/.test(statusOf(span));
  if (output === undefined) {
    if (Object.keys(found).some((key) => FOREIGN_ANSWER.test(key))) {
      throw badRow("The span keeps its answer outside the gen_ai.* attributes. Export it in that convention.");
    }
    if (!callsForAnswer(found)) return undefined;
    if (!failed) throw badRow(NO_CONTENT);
  }

  const input = readInput(
    found["gen_ai.input.messages"] ??
      found["gen_ai.prompt"] ??
      numbered(found, "gen_ai.prompt.") ??
      found["ai.prompt.messages"] ??
      found["ai.prompt"] ??
      older.messages,
  );
  const instructions = found["gen_ai.system_instructions"];
  const reasons = Object.keys(found).filter((key) => FINISH_REASON.test(key));
  const finish = finishOf(reasons.map((key) => parsedIfJson(found[key])));
  return {
    system: [textOf(parsedIfJson(instructions)) || textOf(instructions), input.system].filter(Boolean).join("\n"),
    tools: toolDefinitions(parsedIfJson(found["gen_ai.tool.definitions"])),
    turns: input.turns,
    answers: readOutput(output).map((reply) => endedBy(reply, finish)),
    promptName: textOf(found["gen_ai.prompt.name"] ?? found["gen_ai.agent.name"]),
    failed,
  };
}

function callsForAnswer(found: JsonObject): boolean {
  const operation = KINDS.map((key) => found[key]).find((kind) => kind !== undefined);
  if (operation !== undefined) return GENERATES.test(textOf(operation));
  return Object.keys(found).some((key) => SIGN_OF_MODEL.test(key));
}

function statusOf({ status }: JsonObject): string {
  return String(objectOf(status).code ?? objectOf(status).status_code);
}

/** OTLP lists attributes as pairs, SDKs print them as an object, and a warehouse makes them columns. */
function attributesOf(holder: JsonObject): JsonObject {
  const { attributes = holder } = holder;
  if (!Array.isArray(attributes)) return objectOf(parsedIfJson(attributes));
  return Object.fromEntries(objectsOf(attributes).map(({ key, value }) => [key, plainValue(value)]));
}

/** Some stores nest an attribute by the dots in its name. */
function flattened(attributes: JsonObject): JsonObject {
  const leaves = (key: string, value: unknown, depth: number): [string, unknown][] =>
    isObject(value) && depth < MOST_NAME_PARTS
      ? Object.entries(value).flatMap(([name, inner]) => leaves(`${key}.${name}`, inner, depth + 1))
      : [[key, value]];
  return Object.fromEntries(
    Object.entries(attributes).flatMap(([key, value]) =>
      NAMESPACE.test(key) ? leaves(key, value, 1) : [[key, value]],
    ),
  );
}

/** Unwraps OTLP's `AnyValue`. */
function plainValue(value: unknown): unknown {
  const [kind = "", inner] = Object.entries(objectOf(value))[0] ?? [];
  if (!/^[a-z]+(?:V|_v)alue$/.test(kind)) return value;
  const { values = [] } = objectOf(inner);
  if (kind.startsWith("array")) return objectsOf(values).map(plainValue);
  return kind.startsWith("kvlist") ? attributesOf({ attributes: values }) : inner;
}

/** Messages that OpenLLMetry flattens into keys such as `gen_ai.completion.0.tool_calls.1.name`. */
function numbered(found: JsonObject, prefix: string): JsonObject[] | undefined {
  const items = new Map<number, Map<string, unknown>>();
  for (const [key, value] of Object.entries(found)) {
    const [, index, field] = (key.startsWith(prefix) && /^(\d+)\.(.+)/.exec(key.slice(prefix.length))) || [];
    if (field) items.set(Number(index), (items.get(Number(index)) ?? new Map()).set(field, value));
  }
  if (items.size === 0) return undefined;
  return [...items]
    .sort(([a], [b]) => a - b)
    .filter(([, fields]) => prefix !== "gen_ai.prompt." || fields.has("role"))
    .map(([, fields]) => {
      if (prefix === "tool_calls.") return Object.fromEntries(fields);
      const role = prefix === "gen_ai.completion." ? "assistant" : fields.get("role");
      const own = [...fields].filter(([field]) => !field.startsWith("tool_calls."));
      const calls = numbered(Object.fromEntries(fields), "tool_calls.");
      return { ...Object.fromEntries(own), role, ...(calls && { tool_calls: calls }) };
    });
}

/** The AI SDK's spans have `gen_ai.*` attributes for the model, and their own for the content. */
function aiSdkOutput(found: JsonObject): JsonObject | undefined {
  const [text, object, reasoning, calls] = ["text", "object", "reasoning", "toolCalls"].map(
    (name) => found[`ai.response.${name}`] ?? null,
  );
  if ((text ?? object ?? calls) === null) return undefined;
  return { role: "assistant", content: text ?? object, reasoning, tool_calls: calls };
}

/** Before it had attributes for them, the convention gave each message an event. */
function readMessageEvents(events: readonly JsonObject[]): { messages: JsonObject[]; choices?: JsonObject[] } {
  const [messages, choices]: [JsonObject[], JsonObject[]] = [[], []];
  for (const event of events) {
    const attributes = attributesOf(event);
    const name = textOf(event.eventName ?? attributes["event.name"] ?? event.name);
    const [, role] = MESSAGE_EVENT.exec(name) ?? [];
    if (!role && name !== "gen_ai.choice") continue;
    const body = objectOf(parsedIfJson(plainValue(event.body) ?? attributes["gen_ai.event.content"] ?? attributes));
    const given = parsedIfJson(body.message);
    const { content, tool_calls } = body;
    const message = isObject(given) ? given : { content: given ?? content, tool_calls: tool_calls ?? null };
    (role ? messages : choices).push({ ...message, role: role ?? "assistant", finish_reason: statedFinish(body) });
  }
  return { messages, choices: choices.length > 0 ? choices : undefined };
}
