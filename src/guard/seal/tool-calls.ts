import { groupBy } from "../../core/lists.js";
import type { Dialect } from "../../dialects/dialect.js";
import { indexed, type JsonObject, objectOf, objectsOf } from "../../dialects/json.js";
import type { JsonPath } from "./rewrite-json.js";

/** Where one API's answers hold the arguments of calls that the client runs. Those that the vendor runs are left out. */
export interface CallFinder {
  /** The complete arguments in a whole answer or in one event: an object, or its JSON as a string. */
  whole(data: unknown): WholeCall[];
  /** The calls that these events of a stream begin, with their arguments in pieces. */
  streamed(events: readonly JsonObject[]): StreamedCall[];
}

export interface WholeCall {
  tool: unknown;
  path: JsonPath;
}

export interface StreamedCall {
  tool: string;
  /** Where the pieces are those of one string, and not of the arguments' JSON: that string's place in the arguments. */
  within?: JsonPath;
  /** The key under which each holder has its piece. */
  key: string;
  holders: JsonObject[];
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
  streamed(events) {
    const calls: (StreamedCall & { slot: string; id: unknown })[] = [];
    for (const [choice, { delta }] of events.flatMap(({ choices }) => indexed(choices))) {
      const { tool_calls, function_call } = objectOf(delta);
      for (const { index, id, function: given } of objectsOf(
        function_call ? { function: function_call } : tool_calls,
      )) {
        const [slot, holder] = [`${choice}/${index}`, objectOf(given)];
        let call = calls.findLast((each) => each.slot === slot);
        // Some servers give every call the same index, and only the id tells them apart.
        if (!call || (id && holder.name && id !== call.id)) {
          call = { slot, id, tool: "", key: "arguments", holders: [] };
          calls.push(call);
        }
        // A name may come in pieces, or whole in every chunk.
        if (typeof holder.name === "string" && holder.name !== call.tool) call.tool += holder.name;
        call.holders.push(holder);
      }
    }
    return calls;
  },
};

const responses: CallFinder = {
  whole: (data) => callsAt(data, ["output.*", "response.output.*", "item"], "arguments", "function_call"),
  streamed: (events) =>
    groupBy(events, (event) => event.output_index ?? event.item_id ?? objectOf(event.item).id).flatMap((holders) => {
      const { type, name } = objectOf(holders[0]?.item);
      // The closing event repeats the arguments whole, and need not name the tool.
      return type === "function_call"
        ? ["delta", "arguments"].map((key) => ({ tool: String(name), key, holders }))
        : [];
    }),
};

const messages: CallFinder = {
  whole: (data) => callsAt(data, ["content.*", "message.content.*", "content_block"], "input", "tool_use"),
  streamed: (events) =>
    groupBy(events, ({ index }) => index).flatMap((own) => {
      const { type, name } = objectOf(own[0]?.content_block);
      const holders = own.map(({ delta }) => objectOf(delta));
      return type === "tool_use" ? { tool: String(name), key: "partial_json", holders } : [];
    }),
};

const GEMINI_CALLS = ["functionCall", "function_call"].map((key) => `candidates.*.content.parts.*.${key}`);

const gemini: CallFinder = {
  whole: (data) => callsAt(data, GEMINI_CALLS, "args"),
  /** Vertex AI can stream each argument by itself, under its JSONPath. */
  streamed(events) {
    const calls: (StreamedCall & { slot: string })[] = [];
    const tools = new Map<number, string>();
    for (const [index, { content }] of events.flatMap(({ candidates }) => indexed(candidates))) {
      for (const [{ name, partialArgs }] of objectsAt(content, ["parts", "*", "functionCall"])) {
        if (typeof name === "string" && name !== "") tools.set(index, name);
        const tool = tools.get(index) ?? "";
        // The call begins here, before any piece.
        if (name) calls.push({ slot: "", tool, key: "", holders: [] });
        for (const holder of objectsOf(partialArgs)) {
          const slot = `${index}/${holder.jsonPath}`;
          const within = String(holder.jsonPath)
            .replace(/\[\d+\]/g, "")
            .split(".")
            .slice(1);
          const known = calls.findLast((each) => each.slot === slot);
          if (known?.tool === tool && known.holders.at(-1)?.willContinue) known.holders.push(holder);
          else calls.push({ slot, tool, within, key: "stringValue", holders: [holder] });
        }
      }
    }
    return calls;
  },
};

export const CALL_FINDERS: Record<Dialect["id"], CallFinder> = { chat, responses, messages, gemini };
