import type { ApiEvent, Refusal, StreamBlocker } from "./dialect.js";
import { refusalAfter } from "./dialect.js";
import { countsOf, isObject, type JsonObject, objectOf, stringOf } from "./json.js";

const ITEM_ID = "msg_leaktight_refusal";

/** An incomplete response whose last item is the refusal. */
export function blockedResponse(original: unknown, refusal: Refusal, earlier: readonly object[] = []): object {
  const { id, created_at, model, usage } = objectOf(original);
  return {
    id: stringOf(id, "resp_blocked"),
    object: "response",
    created_at: Number(created_at) || 0,
    model: stringOf(model),
    status: "incomplete",
    incomplete_details: { reason: "content_filter" },
    error: null,
    instructions: null,
    metadata: {},
    parallel_tool_calls: true,
    tool_choice: "auto",
    tools: [],
    output: [...earlier, message(ITEM_ID, refusal.text, "completed")],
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

export function responsesBlocker(): StreamBlocker {
  /** The items that the client has seen begin, with the text that it has of each. */
  const items: { item: JsonObject; text: string; isOpen: boolean }[] = [];
  let response: JsonObject | undefined;
  let sequence = 0;
  return {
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
      if (!response) {
        const begun = { ...blockedResponse(original, refusal), status: "in_progress", incomplete_details: null };
        events.push({ type: "response.created", response: { ...begun, output: [], usage: null } });
      }
      const output: object[] = [];
      for (const [output_index, { item, text, isOpen }] of items.entries()) {
        // A call that was cut off is never closed, so that no client runs it.
        if (isOpen && item.type !== "message" && item.type !== "reasoning") continue;
        const closed = isOpen && item.type === "message" ? message(item.id, text, "incomplete") : item;
        if (isOpen) events.push({ type: "response.output_item.done", output_index, item: closed });
        output.push(closed);
      }
      const text = refusalAfter(
        items.some((each) => each.text !== ""),
        refusal.text,
      );
      events.push(...messageEvents(items.length, text));
      events.push({ type: "response.incomplete", response: blockedResponse(original, { ...refusal, text }, output) });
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

function messageEvents(output_index: number, text: string): JsonObject[] {
  const place = { item_id: ITEM_ID, output_index, content_index: 0 };
  return [
    { type: "response.output_item.added", output_index, item: { ...message(ITEM_ID, "", "in_progress"), content: [] } },
    { type: "response.content_part.added", ...place, part: textPart("") },
    { type: "response.output_text.delta", ...place, delta: text, logprobs: [] },
    { type: "response.output_text.done", ...place, text, logprobs: [] },
    { type: "response.content_part.done", ...place, part: textPart(text) },
    { type: "response.output_item.done", output_index, item: message(ITEM_ID, text, "completed") },
  ];
}
