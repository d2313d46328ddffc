// The vendor's copy of a blocked response is not what the client got: it lacks the refusal, and holds the leak and
// perhaps a call that nobody will answer. These functions make the items of the next Responses request valid.
import type { JsonObject } from "../../core/json.js";
import { contentText } from "../../dialects/requests.js";
import { isModels, isResult } from "../../dialects/responses.js";
import { REFUSAL_ID } from "../../dialects/responses-block.js";

export function isReference({ type, role, id }: JsonObject): boolean {
  return type === "item_reference" || (!type && !role && id !== undefined);
}

export function isRefusal({ id }: JsonObject): boolean {
  return String(id).startsWith(REFUSAL_ID);
}

/** Writes each blocked answer out as the client saw it, with none of its ids. `resolve` gives a reference's item. */
export function withoutBlockedIds(
  items: readonly JsonObject[],
  refusal: string,
  resolve: (reference: JsonObject) => JsonObject | undefined,
): JsonObject[] {
  const answered = answeredCalls(items);
  const written = (item: JsonObject): JsonObject[] => {
    const { id: _, ...seen } = (isReference(item) ? resolve(item) : item) ?? {};
    if (answered.has(seen.call_id)) return [seen];
    const content = (seen.role === "assistant" && contentText(seen.content)) || (isRefusal(item) ? refusal : "");
    return content === "" ? [] : [{ role: "assistant", content }];
  };
  // A blocked answer is the run of the model's items that ends in the refusal.
  let isBlocked = false;
  const mended = items.toReversed().flatMap((item) => {
    isBlocked = isRefusal(item) || (isBlocked && isModels(item));
    return isBlocked ? written(item) : [item];
  });
  return mended.reverse();
}

/**
 * What must go before `input` for a conversation's calls and results to pair up. `held` is the vendor's copy of the
 * conversation, and `seen` is the client's.
 */
export function pairingItems(held: JsonObject[], seen: JsonObject[], input: JsonObject[]): JsonObject[] {
  const answered = answeredCalls([...held, ...input]);
  /** The calls among these items that the others lack. */
  const callsOnlyIn = (items: JsonObject[], others: JsonObject[]): JsonObject[] => {
    const ids = new Set(others.filter(isCall).map(({ call_id }) => call_id));
    return items.filter((item) => isCall(item) && !ids.has(item.call_id));
  };
  const withheld = callsOnlyIn(held, seen).filter(({ call_id }) => !answered.has(call_id));
  // A stream that was cancelled may never be stored.
  const lost = callsOnlyIn(seen, [...held, ...input]).filter(({ call_id }) => answered.has(call_id));
  return [
    ...withheld.map(({ type, call_id }) => ({ type: `${type}_output`, call_id, output: "This call was not run." })),
    ...lost.map(({ id: _, ...call }) => call),
  ];
}

function isCall({ type }: JsonObject): boolean {
  return type === "function_call" || type === "custom_tool_call";
}

function answeredCalls(items: readonly JsonObject[]): Set<unknown> {
  return new Set(items.filter(isResult).flatMap(({ call_id }) => call_id ?? []));
}
