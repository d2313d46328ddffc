import { isObject, type JsonObject, objectOf, objectsOf, textAt } from "../../core/json.js";
import { contentText, isPrompt } from "../../dialects/requests.js";
import { isModels, isResult, itemsOf } from "../../dialects/responses.js";
import { REFUSAL_ID } from "../../dialects/responses-block.js";
import { DEFAULT_REFUSAL } from "../gate/block.js";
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
  /** What could not be learned: a part that may hold the prompt, or some items of the history. */
  lacks?: "prompt" | "history";
}

/** One request of the Responses API, which may continue a conversation that the vendor stores. */
export class Conversation {
  readonly #stored: Stored;
  readonly #streamed: unknown[] = [];
  #lacks: Joined["lacks"];
  /** The turn to remember once it has its output. */
  #turn: StoredResponse | undefined;
  /** Its system and developer messages. A retrieval has none. */
  #prompts: JsonObject[] | undefined;

  constructor(stored: Stored) {
    this.#stored = stored;
  }

  /** `blocks` says whether the guard blocks an output in answer to a request. A monitored request is taken as it is. */
  async join(body: JsonObject, blocks: (whole: JsonObject, output: JsonObject[]) => Promise<boolean>): Promise<Joined> {
    const { instructions, prompt, previous_response_id: named } = body;
    const conversation = objectOf(body.conversation).id ?? body.conversation;
    const chain = await this.#chain(named);
    const held = await this.#itemsOf(conversation ?? chain[0]?.conversation);
    const given = itemsOf(body.input);
    let [input, parent] = [given, named];
    const { monitor, refusal = DEFAULT_REFUSAL } = this.#stored.exchange.rules;
    if (!monitor) {
      // A response that was blocked, here or by another guard, leaves the chain, and is written out as the client saw it.
      const last = chain.at(-1);
      if (last && (last.isBlocked ?? (await blocks(this.#whole(chain, held), last.output)))) {
        input = [...last.input, ...(last.isBlocked ? last.output : [{ id: REFUSAL_ID }]), ...input];
        parent = chain.pop()?.parent;
      }
      if (input.some(isRefusal))
        input = withoutBlockedIds(input, refusal, ({ id }) => this.#stored.recall<JsonObject[]>("item", id)?.[0]);
      const pairing = conversation ? pairingItems(held, this.#stored.recall("seen", conversation) ?? [], input) : [];
      if (pairing.length > 0) input = [...pairing, ...input];
    }
    const turn = { parent, conversation, instructions, prompt, input, output: [] };
    const whole = { ...body, ...this.#whole([...chain, turn], held) };
    if (body.store !== false || conversation) this.#turn = turn;
    this.#prompts = objectsOf(whole.input).filter(isPrompt);
    return {
      whole: named || conversation || given.some(standsForOthers) ? whole : undefined,
      mended: input === given ? undefined : { ...body, input, previous_response_id: parent ?? undefined },
      lacks: this.#lacks,
    };
  }

  /** The request that a stored response answered. */
  async retrieve(id: string): Promise<Joined> {
    const chain = await this.#chain(id);
    return { whole: this.#whole(chain, await this.#itemsOf(chain[0]?.conversation)), lacks: this.#lacks };
  }

  /** Takes the response as the client gets it. */
  answered(response: unknown, isBlocked: boolean): void {
    if (!this.#prompts) return;
    const { id, output: given } = objectOf(response);
    const output = objectsOf(given);
    // The vendor encrypts a compaction, so it stands for the prompts that went into it.
    for (const item of output) if (item.type === "compaction") this.#stored.remember("item", item.id, this.#prompts);
    if (!this.#turn) return;
    for (const item of output) if (item.type !== "compaction") this.#stored.remember("item", item.id, [item]);
    this.#stored.remember("response", id, { ...this.#turn, output, isBlocked }, isBlocked);
    addToConversation(this.#stored, this.#turn.conversation, [...this.#turn.input, ...output]);
  }

  /** Takes each event before the client has it, since the next turn may come at once. */
  streamed(event: unknown, isBlocked: boolean): void {
    if (!TELLS_OUTPUT.test(textAt(event, "type"))) return;
    const { item, response } = objectOf(event);
    if (!isObject(response)) this.#streamed.push(item);
    else
      this.answered(
        objectsOf(response.output).length > 0 ? response : { ...response, output: this.#streamed },
        isBlocked,
      );
  }

  /** The request of the last of these turns, with all that came before it written out. */
  #whole(turns: readonly StoredResponse[], held: readonly JsonObject[]): JsonObject {
    const last = turns.at(-1);
    if (last?.prompt) this.#lacks = "prompt";
    const items = [...held, ...turns.flatMap((turn) => (turn === last ? turn.input : [...turn.input, ...turn.output]))];
    const ids = new Set(last?.output.map(({ id }) => id));
    const input = items
      .filter(({ id }) => !id || (!ids.has(id) && ids.add(id)))
      .flatMap((item) => {
        const known = standsForOthers(item) ? this.#stored.recall<JsonObject[]>("item", item.id) : item;
        // The API has no way to ask for an item by its id.
        if (!known) this.#lacks ??= "history";
        return known ?? [];
      });
    // The vendor does not carry instructions over, but the model's earlier answers may hold pieces of them.
    return { instructions: turns.findLast(({ instructions }) => instructions)?.instructions, input };
  }

  /** A response and those before it, oldest first. */
  async #chain(id: unknown): Promise<StoredResponse[]> {
    const chain: StoredResponse[] = [];
    for (let next = id; next; next = chain.at(-1)?.parent) {
      const response = this.#stored.recall<StoredResponse>("response", next) ?? (await this.#ask(String(next)));
      if (!response || chain.length >= MAX_CHAIN) {
        this.#lacks = "prompt";
        break;
      }
      chain.push(response);
    }
    return chain.reverse();
  }

  async #ask(id: string): Promise<StoredResponse | undefined> {
    const response = await this.#stored.ask(["responses", id]);
    const input = response && (await this.#stored.list(["responses", id, "input_items"]));
    if (!response || !input) return undefined;
    const { previous_response_id: parent, conversation, instructions, prompt, output, status } = response;
    // The list may hold the earlier turns too, which saves asking for each.
    const mayHoldAll = parent && input.some(({ role }) => role === "assistant");
    const earlier = mayHoldAll ? objectsOf((await this.#stored.ask(["responses", String(parent)]))?.output) : [];
    const holdsAll = earlier.some((item) => item.id && input.some(({ id }) => id === item.id));
    const links = { parent: holdsAll ? undefined : parent, conversation: objectOf(conversation).id };
    const turn = { ...links, instructions, prompt, input, output: objectsOf(output) };
    if (status !== "queued" && status !== "in_progress") this.#stored.remember("response", id, turn, true);
    return turn;
  }

  /** Unlike a response, a conversation can change elsewhere, so memory serves only when the vendor does not. */
  async #itemsOf(id: unknown): Promise<JsonObject[]> {
    if (!id) return [];
    const listed = await this.#stored.list(["conversations", String(id), "items"]);
    const seen = this.#stored.recall<JsonObject[]>("seen", id);
    if (!listed && !seen) this.#lacks = "prompt";
    const messages = listed?.filter(({ role }) => role);
    if (messages && !seen) this.#stored.remember("seen", id, messages);
    return listed ?? seen ?? [];
  }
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
  if (!cache) return { lacks: "prompt" };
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

// The vendor's copy of a blocked response is not what the client got: it lacks the refusal, and holds the leak and
// perhaps a call that nobody will answer. These functions make the items of the next Responses request valid.

function isReference({ type, role, id }: JsonObject): boolean {
  return type === "item_reference" || (!type && !role && id !== undefined);
}

function isRefusal({ id }: JsonObject): boolean {
  return String(id).startsWith(REFUSAL_ID);
}

/** Writes each blocked answer out as the client saw it, with none of its ids. `resolve` gives a reference's item. */
function withoutBlockedIds(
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
function pairingItems(held: JsonObject[], seen: JsonObject[], input: JsonObject[]): JsonObject[] {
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
