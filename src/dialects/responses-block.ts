// How a block is written in OpenAI's Responses API.

import { isObject, type JsonObject, objectOf, stringOf } from "../core/json.js";
import { countsOf, type Refusal, refusalAfter, type StreamBlocker } from "./dialect.js";

/** Clients need an id for the refusal. The vendor does not know it, so the guard takes it out of the next request. */
export const REFUSAL_ID = "msg_leaktight_";
/** The items that the client must answer. The vendor runs the other tools itself. */
const CLIENTS_CALL = /^(?:function|custom_tool|computer|local_shell|shell|apply_patch|tool_search)_call$|_request$/;

function refusalId(): string {
  return REFUSAL_ID + Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");
}

/** Its status is `completed`, because the OpenAI Agents SDK throws on any other. */
export function blockedResponse(original: unknown, refusal: Refusal, itemId = refusalId()): object {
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

export function streamBlocker(): StreamBlocker {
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
      return events.map((data) => ({ event: String(data.type), data: { ...data, sequence_number: sequence++ } }));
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
