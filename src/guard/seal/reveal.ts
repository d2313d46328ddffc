import { isObject, type JsonObject } from "../../dialects/json.js";
import { rewriteJson } from "./rewrite-json.js";
import type { Seals } from "./seals.js";
import { CALL_FINDERS, type CallArguments } from "./tool-calls.js";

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
