import type { Dialect } from "../../dialects/dialect.js";
import { indexed, type JsonObject, objectOf, objectsOf } from "../../dialects/json.js";
import type { JsonPath } from "./rewrite-json.js";

/** Where one API's answers hold the arguments of calls that the client runs. Those that the vendor runs are left out. */
export interface CallFinder {
  /** The complete arguments in a whole answer or in one event: an object, or its JSON as a string. */
  whole(data: unknown): WholeCall[];
  /** Follows the arguments that one stream gives in pieces. */
  follow(): (event: JsonObject) => Streamed;
}

export interface WholeCall {
  tool: unknown;
  path: JsonPath;
}

/** One call in a stream. The same object stands for it in every event. */
export interface StreamedCall {
  /** Empty until the stream has named it. */
  tool: string;
  /** Where the pieces are those of one string, and not of the arguments' JSON: that string's place in the arguments. */
  within?: JsonPath;
  /** An event that carries only this piece. */
  eventOf(piece: string): object;
}

export interface Streamed {
  /** `holder[key]` is a piece of the call's arguments. */
  pieces?: { call: StreamedCall; holder: JsonObject; key: string }[];
  /** The calls that get no more pieces after this event. */
  ended?: StreamedCall[];
}

/** Each object at a path, with its exact path. `*` stands for every item of a list. */
function objectsAt(data: unknown, pattern: readonly string[], path: JsonPath = []): [JsonObject, JsonPath][] {
  const [key, ...rest] = pattern;
  if (key === undefined) return data ? [[objectOf(data), path]] : [];
  if (key !== "*") return objectsAt(objectOf(data)[key], rest, [...path, key]);
  return Array.isArray(data) ? data.flatMap((item, index) => objectsAt(item, rest, [...path, index])) : [];
}

/** The calls at these dotted paths, with their arguments under `key`. */
function callsAt(data: unknown, patterns: readonly string[], key: string, type?: string): WholeCall[] {
  return patterns
    .flatMap((pattern) => objectsAt(data, pattern.split(".")))
    .filter(([call]) => type === undefined || call.type === type)
    .map(([call, path]) => ({ tool: call.name, path: [...path, key] }));
}

const chat: CallFinder = {
  whole: (data) =>
    callsAt(data, ["choices.*.message.tool_calls.*.function", "choices.*.message.function_call"], "arguments"),
  follow() {
    const choices = new Map<unknown, Map<unknown, StreamedCall & { id: unknown }>>();
    return ({ id, object, created, model, choices: given }) => {
      const streamed: Required<Streamed> = { pieces: [], ended: [] };
      for (const [index, { delta, finish_reason }] of indexed(given)) {
        const calls = choices.get(index) ?? new Map<unknown, StreamedCall & { id: unknown }>();
        choices.set(index, calls);
        const note = (slot: unknown, callId: unknown, holder: JsonObject, deltaOf: (piece: string) => object): void => {
          const eventOf = (piece: string): object => ({
            ...{ id, object, created, model },
            choices: [{ index, delta: deltaOf(piece), finish_reason: null }],
          });
          const known = calls.get(slot);
          // Some servers give every call the same index, and only the id tells them apart.
          const call =
            known && (!callId || !holder.name || callId === known.id) ? known : { id: callId, tool: "", eventOf };
          if (known && call !== known) streamed.ended.push(known);
          calls.set(slot, call);
          // A name may come in pieces, or whole in every chunk.
          if (typeof holder.name === "string" && holder.name !== call.tool) call.tool += holder.name;
          streamed.pieces.push({ call, holder, key: "arguments" });
        };
        const { tool_calls, function_call } = objectOf(delta);
        for (const each of objectsOf(tool_calls)) {
          note(each.index, each.id, objectOf(each.function), (piece) => ({
            tool_calls: [{ index: each.index, function: { arguments: piece } }],
          }));
        }
        for (const each of objectsOf(function_call)) {
          note("function", undefined, each, (piece) => ({ function_call: { arguments: piece } }));
        }
        if (finish_reason) streamed.ended.push(...calls.values());
      }
      return streamed;
    };
  },
};

const responses: CallFinder = {
  whole: (data) => callsAt(data, ["output.*", "response.output.*", "item"], "arguments", "function_call"),
  follow() {
    const tools = new Map<unknown, StreamedCall>();
    return (event) => {
      const { type, output_index, sequence_number } = event;
      const item = objectOf(event.item);
      const item_id = event.item_id ?? item.id;
      if (type === "response.output_item.added" && item.type === "function_call") {
        const delta = { type: "response.function_call_arguments.delta", item_id, output_index, sequence_number };
        tools.set(output_index ?? item_id, {
          tool: String(item.name),
          eventOf: (piece) => ({ ...delta, delta: piece }),
        });
      }
      const call = tools.get(output_index ?? item_id);
      if (!call) return {};
      if (type === "response.function_call_arguments.delta") return { pieces: [{ call, holder: event, key: "delta" }] };
      if (type !== "response.function_call_arguments.done")
        return { ended: String(type).endsWith(".done") ? [call] : [] };
      // It repeats the arguments whole, and need not name the tool.
      const repeat = { ...call };
      return { pieces: [{ call: repeat, holder: event, key: "arguments" }], ended: [call, repeat] };
    };
  },
};

const messages: CallFinder = {
  whole: (data) => callsAt(data, ["content.*", "message.content.*", "content_block"], "input", "tool_use"),
  follow() {
    const blocks = new Map<unknown, StreamedCall>();
    return ({ type, index, content_block, delta }) => {
      const block = objectOf(content_block);
      const eventOf = (partial_json: string): object => ({
        type: "content_block_delta",
        index,
        delta: { type: "input_json_delta", partial_json },
      });
      if (block.type === "tool_use") blocks.set(index, { tool: String(block.name), eventOf });
      const call = blocks.get(index);
      if (!call) return {};
      if (type !== "content_block_stop") return { pieces: [{ call, holder: objectOf(delta), key: "partial_json" }] };
      blocks.delete(index);
      return { ended: [call] };
    };
  },
};

const GEMINI_CALLS = ["functionCall", "function_call"].map((key) => `candidates.*.content.parts.*.${key}`);

const gemini: CallFinder = {
  whole: (data) => callsAt(data, GEMINI_CALLS, "args"),
  /** Vertex AI can stream each argument by itself, under its JSONPath. */
  follow() {
    const tools = new Map<unknown, string>();
    const strings = new Map<string, StreamedCall>();
    return ({ candidates }) => {
      const streamed: Required<Streamed> = { pieces: [], ended: [] };
      for (const [index, { content }] of indexed(candidates)) {
        for (const [{ name, partialArgs }] of objectsAt(content, ["parts", "*", "functionCall"])) {
          if (typeof name === "string" && name !== "") tools.set(index, name);
          for (const holder of objectsOf(partialArgs)) {
            const { jsonPath, willContinue } = holder;
            const eventOf = (stringValue: string): object => ({
              candidates: [
                { index, content: { parts: [{ functionCall: { partialArgs: [{ jsonPath, stringValue }] } }] } },
              ],
            });
            const tool = tools.get(index) ?? "";
            const key = JSON.stringify([index, tool, jsonPath]);
            const within = String(jsonPath)
              .replace(/\[\d+\]/g, "")
              .split(".")
              .slice(1);
            const call = strings.get(key) ?? { tool, within, eventOf };
            strings.set(key, call);
            streamed.pieces.push({ call, holder, key: "stringValue" });
            if (!willContinue && strings.delete(key)) streamed.ended.push(call);
          }
        }
      }
      return streamed;
    };
  },
};

export const CALL_FINDERS: Record<Dialect["id"], CallFinder> = { chat, responses, messages, gemini };
