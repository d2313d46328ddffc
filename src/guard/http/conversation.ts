import { isObject, type JsonObject, objectOf, objectsOf, textAt } from "../../core/json.js";
import { isPrompt } from "../../dialects/requests.js";
import { itemsOf } from "../../dialects/responses.js";
import { REFUSAL_ID } from "../../dialects/responses-block.js";
import { DEFAULT_REFUSAL } from "../gate/block.js";
import { isReference, isRefusal, pairingItems, withoutBlockedIds } from "./repairs.js";
import type { Stored } from "./stored.js";

const MAX_CHAIN = 10_000;
const TELLS_OUTPUT = /response\.(?:output_item\.done|completed|incomplete|failed)/;

/** One turn of the Responses API. */
interface StoredResponse {
  parent?: unknown;
  conversation?: unknown;
  instructions?: unknown;
  /** A prompt that the vendor stores by its id. */
  prompt?: unknown;
  input: JsonObject[];
  output: JsonObject[];
  /** `undefined` if it did not pass through this guard. */
  isBlocked?: boolean;
}

/** A request, joined with what the vendor stores of its conversation. */
export interface Joined {
  /** The request that a client would send if the vendor stored nothing. It is left out if that is the request itself. */
  whole?: JsonObject;
  /** What to send, if the request itself would not be valid after a block. */
  mended?: JsonObject;
  recorder?: Recorder;
}

/** Remembers a response as the client gets it. */
interface Recorder {
  answered(response: unknown, isBlocked: boolean): void;
  /** Takes each event before the client has it, since the next turn may come at once. */
  streamed(event: unknown, isBlocked: boolean): void;
}

/**
 * For a request of the Responses API. `blocks` says whether the guard blocks an output in answer to a request. A
 * monitored request is taken as it is.
 */
export async function joinConversation(
  stored: Stored,
  body: JsonObject,
  blocks: (whole: JsonObject, output: JsonObject[]) => Promise<boolean>,
): Promise<Joined> {
  const { instructions, prompt, previous_response_id: named } = body;
  const conversation = objectOf(body.conversation).id ?? body.conversation;
  const chain = await chainOf(stored, named);
  const held = await conversationItems(stored, conversation ?? chain[0]?.conversation);
  const given = itemsOf(body.input);
  let [input, parent] = [given, named];
  const { monitor, refusal = DEFAULT_REFUSAL } = stored.exchange.rules;
  if (!monitor) {
    // A response that was blocked, here or by another guard, leaves the chain, and is written out as the client saw it.
    const last = chain.at(-1);
    if (last && (last.isBlocked ?? (await blocks(wholeRequest(stored, chain, held), last.output)))) {
      input = [...last.input, ...(last.isBlocked ? last.output : [{ id: REFUSAL_ID }]), ...input];
      parent = chain.pop()?.parent;
    }
    if (input.some(isRefusal))
      input = withoutBlockedIds(input, refusal, ({ id }) => stored.recall<JsonObject[]>("item", id)?.[0]);
    const pairing = conversation ? pairingItems(held, stored.recall("seen", conversation) ?? [], input) : [];
    if (pairing.length > 0) input = [...pairing, ...input];
  }
  const turn = { parent, conversation, instructions, prompt, input, output: [] };
  const whole = { ...body, ...wholeRequest(stored, [...chain, turn], held) };
  const isStored = body.store !== false || conversation;
  return {
    whole: named || conversation || given.some(standsForOthers) ? whole : undefined,
    mended: input === given ? undefined : { ...body, input, previous_response_id: parent ?? undefined },
    recorder: recorderFor(stored, objectsOf(whole.input).filter(isPrompt), isStored ? turn : undefined),
  };
}

/** The request that a stored response answered. */
export async function joinRetrieval(stored: Stored, id: string): Promise<Joined> {
  const chain = await chainOf(stored, id);
  return { whole: wholeRequest(stored, chain, await conversationItems(stored, chain[0]?.conversation)) };
}

/** `prompts` are the request's system and developer messages. There is no `turn` if the vendor does not store it. */
function recorderFor(stored: Stored, prompts: JsonObject[], turn?: StoredResponse): Recorder {
  const items: unknown[] = [];
  function answered(response: unknown, isBlocked: boolean): void {
    const { id, output: given } = objectOf(response);
    const output = objectsOf(given);
    // The vendor encrypts a compaction, so it stands for the prompts that went into it.
    for (const item of output) if (item.type === "compaction") stored.remember("item", item.id, prompts);
    if (!turn) return;
    for (const item of output) if (item.type !== "compaction") stored.remember("item", item.id, [item]);
    stored.remember("response", id, { ...turn, output, isBlocked }, isBlocked);
    addToConversation(stored, turn.conversation, [...turn.input, ...output]);
  }
  function streamed(event: unknown, isBlocked: boolean): void {
    if (!TELLS_OUTPUT.test(textAt(event, "type"))) return;
    const { item, response } = objectOf(event);
    if (!isObject(response)) items.push(item);
    else answered(objectsOf(response.output).length > 0 ? response : { ...response, output: items }, isBlocked);
  }
  return { answered, streamed };
}

/** The request of the last of these turns, with all that came before it written out. */
function wholeRequest(stored: Stored, turns: readonly StoredResponse[], held: readonly JsonObject[]): JsonObject {
  const last = turns.at(-1);
  if (last?.prompt) stored.lacks = "prompt";
  const items = [...held, ...turns.flatMap((turn) => (turn === last ? turn.input : [...turn.input, ...turn.output]))];
  const ids = new Set(last?.output.map(({ id }) => id));
  const input = items
    .filter(({ id }) => !id || (!ids.has(id) && ids.add(id)))
    .flatMap((item) => {
      const known = standsForOthers(item) ? stored.recall<JsonObject[]>("item", item.id) : item;
      // The API has no way to ask for an item by its id.
      if (!known) stored.lacks ??= "history";
      return known ?? [];
    });
  // The vendor does not carry instructions over, but the model's earlier answers may hold pieces of them.
  return { instructions: turns.findLast(({ instructions }) => instructions)?.instructions, input };
}

/** A response and those before it, oldest first. */
async function chainOf(stored: Stored, id: unknown): Promise<StoredResponse[]> {
  const chain: StoredResponse[] = [];
  for (let next = id; next; next = chain.at(-1)?.parent) {
    const response = stored.recall<StoredResponse>("response", next) ?? (await askForTurn(stored, String(next)));
    if (!response || chain.length >= MAX_CHAIN) {
      stored.lacks = "prompt";
      break;
    }
    chain.push(response);
  }
  return chain.reverse();
}

async function askForTurn(stored: Stored, id: string): Promise<StoredResponse | undefined> {
  const response = await stored.ask(["responses", id]);
  const input = response && (await stored.list(["responses", id, "input_items"]));
  if (!response || !input) return undefined;
  const { previous_response_id: parent, conversation, instructions, prompt, output, status } = response;
  // The list may hold the earlier turns too, which saves asking for each.
  const mayHoldAll = parent && input.some(({ role }) => role === "assistant");
  const earlier = mayHoldAll ? objectsOf((await stored.ask(["responses", String(parent)]))?.output) : [];
  const holdsAll = earlier.some((item) => item.id && input.some(({ id }) => id === item.id));
  const links = { parent: holdsAll ? undefined : parent, conversation: objectOf(conversation).id };
  const turn = { ...links, instructions, prompt, input, output: objectsOf(output) };
  if (status !== "queued" && status !== "in_progress") stored.remember("response", id, turn, true);
  return turn;
}

/** Unlike a response, a conversation can change elsewhere, so memory serves only when the vendor does not. */
async function conversationItems(stored: Stored, id: unknown): Promise<JsonObject[]> {
  if (!id) return [];
  const listed = await stored.list(["conversations", String(id), "items"]);
  const seen = stored.recall<JsonObject[]>("seen", id);
  if (!listed && !seen) stored.lacks = "prompt";
  const messages = listed?.filter(({ role }) => role);
  if (messages && !seen) stored.remember("seen", id, messages);
  return listed ?? seen ?? [];
}

/** Remembers what a call that generates nothing has stored: a conversation, more of its items, or Gemini's cache. */
export function rememberCreated(stored: Stored, path: string, body: JsonObject, answer: JsonObject): void {
  const [, conversation] = /\/conversations\/([^/]+)\/items$/.exec(path) ?? [];
  if (conversation) addToConversation(stored, conversation, objectsOf(body.items));
  else if (path.endsWith("/conversations")) stored.remember("seen", answer.id, objectsOf(body.items));
  else if (answer.name) stored.remember("cache", cacheId(answer.name), body);
}

/** Gemini never gives a cached context back, so only memory can know it. */
export function joinCache(stored: Stored, name: string, body: JsonObject): Joined {
  const cache = stored.recall<JsonObject>("cache", cacheId(name));
  if (!cache) {
    stored.lacks = "prompt";
    return {};
  }
  const system = cache.systemInstruction ?? cache.system_instruction;
  const parts = objectOf(system).parts ?? system;
  const contents = [{ role: "system", parts }, ...objectsOf(cache.contents), ...objectsOf(body.contents)];
  // Gemini's OpenAI-style API reads `messages`.
  const messages = [{ role: "system", content: parts }, ...objectsOf(body.messages)];
  return { whole: { ...body, contents, messages, tools: body.tools ?? cache.tools } };
}

/** Vertex AI names a project by its id in one place and by its number in another. */
function cacheId(name: unknown): string {
  return String(name).replace(/.*\//s, "");
}

/** Part of a conversation must not pass for all of it. */
function addToConversation(stored: Stored, id: unknown, items: JsonObject[]): void {
  const seen = id ? stored.recall<JsonObject[]>("seen", id) : undefined;
  if (seen) stored.remember("seen", id, [...seen, ...items]);
}

function standsForOthers(item: JsonObject): boolean {
  return isReference(item) || item.type === "compaction";
}
