import { indexed, isObject, type JsonObject, objectOf, objectsOf, stringOf } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import { partsOf } from "../../dialects/gemini.js";
import { rewriteJson } from "./rewrite-json.js";
import type { Seals } from "./seals.js";

/**
 * Returns the function that puts the sealed values back into the tool calls of one answer, in place. It gives the
 * events that may go out. Calls wait for the end, when it is certain which argument a placeholder is in.
 */
export function revealer<Event>(
  seals: Seals,
  api: keyof typeof CALL_FINDERS,
  dataOf: (event: Event) => JsonObject | JsonObject[],
): (events: Event[], isEnd: boolean) => Event[] {
  const held: Event[] = [];
  const callsIn = (events: Event[]): CallArguments[] => CALL_FINDERS[api](events.flatMap<JsonObject>(dataOf));
  return (events, isEnd) => {
    if (held.length === 0 && callsIn(events).length === 0) return events;
    for (const event of events) held.push(event);
    if (!isEnd) return [];
    for (const call of callsIn(held)) reveal(seals, call);
    return held.splice(0);
  };
}

/** Arguments that came in pieces go out whole in the last. */
function reveal(seals: Seals, { tool, key, holders, within }: CallArguments): void {
  const pieces = holders.filter((holder) => holder[key]);
  const last = pieces.at(-1) ?? {};
  const isParsed = isObject(last[key]);
  const given = isParsed ? JSON.stringify(last[key]) : pieces.map((holder) => holder[key]).join("");
  const revealed = within
    ? seals.reveal(tool, within, given)
    : rewriteJson(given, (text, path, kind) => (kind === "string" ? seals.reveal(tool, path(), text) : text));
  if (revealed === given) return;
  for (const holder of pieces) holder[key] = "";
  last[key] = isParsed ? JSON.parse(revealed) : revealed;
}

// Where answers hold the arguments of calls that the client runs. Those that the vendor runs are left out.

/** Where a call's arguments lie: under `key` in one holder, as an object or as JSON, or in pieces in several. */
export interface CallArguments {
  tool: string;
  key: string;
  holders: JsonObject[];
  /** Where the pieces are those of one string, and not of the arguments' JSON: that string's place in the arguments. */
  within?: string[];
}

/** Each takes a whole answer, or the events of a stream. */
const CALL_FINDERS = { chat, responses, messages, gemini, sdk };

function chat(events: readonly JsonObject[]): CallArguments[] {
  const found: (CallArguments & { slot: string; id: unknown })[] = [];
  for (const [choice, { delta, message }] of events.flatMap(({ choices }) => indexed(choices))) {
    const { tool_calls, function_call } = { ...objectOf(delta), ...objectOf(message) };
    for (const { index, id, function: given } of objectsOf(function_call ? { function: function_call } : tool_calls)) {
      const [slot, holder] = [`${choice}/${index}`, objectOf(given)];
      let call = delta ? found.findLast((each) => each.slot === slot) : undefined;
      // Some servers give every call the same index, and only the id tells them apart.
      if (!call || (id && holder.name && id !== call.id)) {
        call = { slot, id, tool: "", key: "arguments", holders: [] };
        found.push(call);
      }
      // A name may come in pieces, or whole in every chunk.
      if (holder.name !== call.tool) call.tool += stringOf(holder.name);
      call.holders.push(holder);
    }
  }
  return found;
}

function responses(events: readonly JsonObject[]): CallArguments[] {
  const items = events.flatMap(({ output, response, item }) => [output, objectOf(response).output, item]);
  const byItem = groupBy(events, (event) => event.output_index ?? event.item_id ?? objectOf(event.item).id);
  return [
    ...ofType("function_call", items, "arguments"),
    // The closing event repeats the arguments whole, and need not name the tool.
    ...byItem.flatMap((own) =>
      ["delta", "arguments"].flatMap((key) => ofType("function_call", [own[0].item], key, own)),
    ),
  ];
}

function messages(events: readonly JsonObject[]): CallArguments[] {
  const blocks = events.flatMap((event) => [event.content, objectOf(event.message).content, event.content_block]);
  const inPieces = groupBy(events, ({ index }) => index).flatMap((own) => {
    const deltas = own.map(({ delta }) => objectOf(delta));
    return ofType("tool_use", [own[0].content_block], "partial_json", deltas);
  });
  return [...ofType("tool_use", blocks, "input"), ...inPieces];
}

/** Without `holders`, each call holds its own arguments. */
function ofType(type: string, items: readonly unknown[], key: string, holders?: JsonObject[]): CallArguments[] {
  const calls = items.flatMap(objectsOf).filter((item) => item.type === type);
  return calls.map((call) => ({ tool: stringOf(call.name), key, holders: holders ?? [call] }));
}

function gemini(chunks: readonly JsonObject[]): CallArguments[] {
  const found: (CallArguments & { slot?: string })[] = [];
  const tools = new Map<number, string>();
  for (const [index, part] of chunks.flatMap(partsOf)) {
    const call = part.functionCall ?? part.function_call;
    if (!isObject(call)) continue;
    found.push({ tool: stringOf(call.name), key: "args", holders: [call] });
    // Vertex AI can stream each argument by itself, under its JSONPath. Only the call's first chunk has its name.
    const tool = stringOf(call.name) || (tools.get(index) ?? "");
    tools.set(index, tool);
    for (const holder of objectsOf(call.partialArgs)) {
      const slot = `${index}/${holder.jsonPath}`;
      const path = stringOf(holder.jsonPath).replace(/\[\d+\]/g, "");
      const known = found.findLast((each) => each.slot === slot);
      if (known?.tool === tool && known.holders.at(-1)?.willContinue) known.holders.push(holder);
      else found.push({ slot, tool, within: path.split(".").slice(1), key: "stringValue", holders: [holder] });
    }
  }
  return found;
}

function sdk(parts: readonly JsonObject[]): CallArguments[] {
  const deltas = new Map<unknown, JsonObject[]>();
  return parts.flatMap((part) => {
    const [tool, holders] = [stringOf(part.toolName), []];
    if (part.type === "tool-input-start") deltas.set(part.id, holders);
    if (part.type === "tool-input-delta") deltas.get(part.id)?.push(part);
    if (part.providerExecuted) return [];
    if (part.type === "tool-call") return { tool, key: "input", holders: [part] };
    return part.type === "tool-input-start" ? { tool, key: "delta", holders } : [];
  });
}
