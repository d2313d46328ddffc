import { LRUCache } from "lru-cache";
import { isObject, type JsonObject, objectsOf, parseJson } from "../../core/json.js";
import type { Exchange } from "./exchange.js";

const MEMORY_CHARS = 32_000_000;
/** The most calls to the vendor for one request. */
const MAX_LOOKUPS = 200;
/** The names of headers and query parameters that say who is calling. */
const CREDENTIAL = /^(?!idempotency)(?:.*(?:auth|key|token|secret|cookie|organization|project))/i;
const MEDIA = /^(?:image_url|file_data|encrypted_content|inline_?data)$/i;

export function createMemory(): Exchange["memory"] {
  return new LRUCache({ maxSize: MEMORY_CHARS, sizeCalculation: (json, key) => json.length + 2 * key.length });
}

/** What the vendor stores for one caller: from memory, or asked for with that caller's own key. */
export class Stored {
  /** A lookup failed for a reason that may pass. */
  isUnavailable = false;
  /** What could not be learned: a part that may hold the prompt, or some items of the history. */
  lacks?: "prompt" | "history";
  #lookups = 0;

  private constructor(
    readonly exchange: Exchange,
    readonly caller: string,
  ) {}

  /** Memory is keyed by a hash of the credentials, so it holds no key, and an id alone finds nothing. */
  static async open(exchange: Exchange): Promise<Stored> {
    const { origin, searchParams } = new URL(exchange.request.url);
    const credentials = [...exchange.request.headers, ...searchParams].filter(([name]) => CREDENTIAL.test(name));
    const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify([origin, credentials])));
    return new Stored(exchange, btoa(String.fromCharCode(...new Uint8Array(hash))));
  }

  recall<Value>(kind: string, id: unknown): Value | undefined {
    const json = this.exchange.memory.get(`${this.caller} ${kind} ${id}`);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** The guard reads no media, so it is kept only for what may have to be sent again. */
  remember(kind: string, id: unknown, value: object, keepsMedia = false): void {
    if (typeof id !== "string") return;
    const json = JSON.stringify(value, (key, item) => (keepsMedia || !MEDIA.test(key) ? item : undefined));
    this.exchange.memory.set(`${this.caller} ${kind} ${id}`, json);
  }

  /** `undefined` if the vendor does not give it. */
  async ask(path: readonly string[], query: Record<string, string> = {}): Promise<JsonObject | undefined> {
    if (++this.#lookups > MAX_LOOKUPS || path.some((step) => /^\.*$/.test(step))) return undefined;
    const url = new URL(this.exchange.request.url);
    url.pathname = url.pathname.replace(/\/responses(?:\/[^/]+)?$/, `/${path.map(encodeURIComponent).join("/")}`);
    for (const name of ["stream", "starting_after"]) url.searchParams.delete(name);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    const headers = new Headers(this.exchange.request.headers);
    for (const name of ["content-type", "idempotency-key", "accept"]) headers.delete(name);
    try {
      const answer = await this.exchange.send(url, { method: "GET", headers });
      const data = parseJson(await answer.text());
      this.isUnavailable ||= answer.status === 429 || answer.status >= 500;
      return answer.ok && isObject(data) ? data : undefined;
    } catch {
      this.isUnavailable = true;
      return undefined;
    }
  }

  /** All the pages of a list, oldest first. */
  async list(path: readonly string[]): Promise<JsonObject[] | undefined> {
    const items: JsonObject[] = [];
    for (let after = {}; ; after = { after: String(items.at(-1)?.id) }) {
      const page = await this.ask(path, { order: "asc", limit: "100", ...after });
      if (!Array.isArray(page?.data)) return undefined;
      items.push(...objectsOf(page.data));
      if (!page.has_more) return items;
    }
  }
}
