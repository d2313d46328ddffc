// A test double of the four APIs that remembers the ids it gave out, and rejects the histories that the vendors reject.
import { createServer } from "node:http";
import { API_ANSWERS, SIGNATURE } from "./api-answers.js";

const differ = (one, other) => JSON.stringify(one.toSorted()) !== JSON.stringify(other.toSorted());
const listOf = (content) => (Array.isArray(content) ? content : []);

/** Each yields the faults of a request. `stored` has the answers so far: their items and responses, by id. */
const CHECKS = {
  *chat({ messages }) {
    const calls = messages.flatMap(({ tool_calls }) => tool_calls ?? []);
    const ids = calls.map(({ id }) => id);
    if (new Set(ids).size < ids.length) yield "repeated id";
    if (
      differ(
        ids,
        messages.flatMap(({ tool_call_id }) => tool_call_id ?? []),
      )
    )
      yield "unanswered call";
    if (calls.some((call) => !call.function.arguments.endsWith("}"))) yield "half a call";
  },

  *responses({ input, previous_response_id: previous }, stored) {
    if (previous && !stored.has(previous)) yield "unknown response";
    const ids = listOf(input).flatMap(({ id }) => id ?? []);
    if (ids.some((id) => !stored.has(id))) yield "unknown id";
    if (new Set(ids).size < ids.length) yield "repeated id";
    const items = [...(stored.get(previous) ?? []), ...itemsOf(input, stored)];
    for (const [at, { type, id }] of items.entries()) {
      const partner = id?.replace(/^(?:rs|msg)/, type === "reasoning" ? "msg" : "rs");
      if (type === "reasoning" && items[at + 1]?.id !== partner) yield "reasoning without its following item";
      if (id?.startsWith("msg") && items[at - 1]?.id !== partner) yield "message without its reasoning";
    }
    const callIds = (kind) => items.flatMap(({ type, call_id }) => (type === kind ? call_id : []));
    if (differ(callIds("function_call"), callIds("function_call_output"))) yield "unanswered call";
  },

  *messages({ messages }) {
    const blocks = messages.flatMap(({ content }) => listOf(content));
    const ids = blocks.flatMap(({ type, id }) => (type === "tool_use" ? id : []));
    if (new Set(ids).size < ids.length) yield "repeated id";
    if (
      differ(
        ids,
        blocks.flatMap(({ tool_use_id }) => tool_use_id ?? []),
      )
    )
      yield "unanswered call";
    if (blocks.some(({ type, signature }) => type === "thinking" && signature !== SIGNATURE)) yield "unsigned thinking";
    if (blocks.some(({ type, text }) => type === "text" && text === "")) yield "empty text";
  },

  *gemini({ contents }) {
    const parts = contents.flatMap(({ parts }) => parts);
    const calls = parts.filter(({ functionCall }) => functionCall);
    if (calls.length !== parts.filter(({ functionResponse }) => functionResponse).length) yield "unanswered call";
    if (calls.some(({ thoughtSignature }) => thoughtSignature !== SIGNATURE)) yield "unsigned call";
    if (parts.some(({ text }) => text === "")) yield "empty text";
  },
};

const itemsOf = (input, stored) =>
  listOf(input).map((item) => (item.type === "item_reference" ? (stored.get(item.id) ?? item) : item));

/** `answerTo(last)` is given the JSON of the request's last message. The caller closes the server. */
export async function strictVendor(answerTo) {
  const stored = new Map();
  let turn = 0;
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await request.toArray()).join("") || "{}");
    const api = /chat|responses|messages/.exec(request.url)?.[0] ?? "gemini";
    const [fault] = request.method === "POST" ? CHECKS[api](body, stored) : ["not found"];
    const streams = !fault && (body.stream || request.url.includes("alt=sse"));
    response.writeHead(fault ? 400 : 200, { "content-type": streams ? "text/event-stream" : "application/json" });
    if (fault) return response.end(JSON.stringify({ error: { message: fault } }));

    const last = [body.messages ?? body.input ?? body.contents].flat().at(-1);
    const answer = { ...answerTo(JSON.stringify(last)), turn: ++turn };
    const whole = API_ANSWERS[api].whole(answer, body);
    if (api === "responses") {
      for (const item of whole.output) stored.set(item.id, item);
      const earlier = stored.get(body.previous_response_id) ?? [];
      stored.set(whole.id, [...earlier, ...itemsOf(body.input, stored), ...whole.output]);
    }
    response.end(streams ? API_ANSWERS[api].stream(answer, body) : JSON.stringify(whole));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { origin: `http://127.0.0.1:${server.address().port}`, server };
}
