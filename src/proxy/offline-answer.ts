import { serialise } from "../dialects/events.js";
import { type JsonObject, objectOf, objectsOf, valueAt } from "../dialects/json.js";
import { errorResponse, ProxyError } from "../guard/http/proxy-error.js";
import type { Route } from "../guard/http/routes.js";

const TEXT = "This is a stand-in answer from leaktight capture.";
const UNANSWERED = "leaktight capture --offline cannot answer this call.";
/** A dialect writes a refusal. With these values in place of its own, that is an ordinary answer. */
const ENDINGS: Record<string, unknown> = {
  stop_reason: "end_turn",
  finishReason: "STOP",
  incomplete_details: null,
  leaktight: undefined,
};
const SCHEMA_PATHS = [
  "response_format.json_schema.schema",
  "text.format.schema",
  "output_config.format.schema",
  "output_format.schema",
  "generationConfig.responseJsonSchema",
  "generationConfig.responseSchema",
];
const MAX_SCHEMA_DEPTH = 16;
const DIMENSIONS = 1536;

/** Answers a call in its API's shape, with no model. */
export function offlineAnswer({ dialect, handling, name }: Route, url: URL, body: JsonObject): Response {
  if (name === "POST /v1/embeddings") return Response.json(embeddings(body));
  const request = handling === "guarded" ? dialect.readRequest(body) : undefined;
  if (!request) return errorResponse(dialect, new ProxyError(404, "offline", UNANSWERED));

  const schema = objectOf(SCHEMA_PATHS.map((path) => valueAt(body, ...path.split("."))).find(Boolean));
  const answer = {
    text: request.structured ? JSON.stringify(sampleOf(schema, schema)) : TEXT,
    reason: {},
    endsNormally: true,
  };
  const usage = dialect.id === "chat" ? { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 } : undefined;
  const original = { id: `offline-${crypto.randomUUID()}`, model: body.model, usage };
  const write = (data: unknown): string =>
    typeof data === "string"
      ? data
      : JSON.stringify(data, (key, value) => (value && Object.hasOwn(ENDINGS, key) ? ENDINGS[key] : value));
  if (body.stream !== true && url.searchParams.get("alt") !== "sse") {
    const whole = dialect.blockAnswer(url.pathname.endsWith(":streamGenerateContent") ? [original] : original, answer);
    return new Response(write(whole), { headers: { "content-type": "application/json" } });
  }
  const events = dialect.streamBlocker().block(answer, [{ ...original, message: original, response: original }]);
  const stream = serialise(events.map((each) => ({ ...each, text: write(each.data) })));
  return new Response(stream, { headers: { "content-type": "text/event-stream" } });
}

/** A plain value that fits a JSON Schema, for a client that parses the answer. */
function sampleOf(schema: JsonObject, root: JsonObject, depth = 0): unknown {
  if (depth > MAX_SCHEMA_DEPTH) return null;
  const sample = (inner: unknown): unknown => sampleOf(objectOf(inner), root, depth + 1);
  const { $ref, anyOf, enum: choices = [schema.const], type = "object", properties, minimum = 0 } = schema;
  if (typeof $ref === "string") return sample(valueAt(root, ...$ref.split("/").slice(1)));
  if (anyOf) return sample(objectsOf(anyOf).find((each) => each.type === "null") ?? objectsOf(anyOf)[0]);
  const kind = String([type].flat()[0]).toLowerCase();
  if (kind === "object")
    return Object.fromEntries(Object.entries(objectOf(properties)).map(([key, inner]) => [key, sample(inner)]));
  return (
    valueAt(choices, 0) ??
    valueAt({ string: TEXT, number: minimum, integer: minimum, boolean: false, array: [] }, kind) ??
    null
  );
}

/** An app that retrieves passages embeds the question before it sends its prompt. */
function embeddings({ model, input, dimensions, encoding_format }: JsonObject): object {
  const vector = new Float32Array(Number(dimensions) || DIMENSIONS).fill(1, 0, 1);
  const embedding = encoding_format === "base64" ? Buffer.from(vector.buffer).toString("base64") : [...vector];
  const data = [input].flat().map((_, index) => ({ object: "embedding", index, embedding }));
  return { object: "list", model, data, usage: { prompt_tokens: 0, total_tokens: 0 } };
}
