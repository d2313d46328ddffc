import { protectedText } from "../../core/policy.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import { type GuardOptions, noModel } from "../gate/create-guard.js";
import { openSeals, type SealOptions } from "../seal/seals.js";
import { withBody } from "./bodies.js";
import type { Exchange } from "./exchange.js";
import { handle } from "./handler.js";
import { routeOf } from "./routes.js";
import { createMemory } from "./stored.js";
import { workHere, workSettings } from "./work.js";

export interface GuardFetchOptions extends GuardOptions, SealOptions {
  /** Makes the calls. Default: the global `fetch`. */
  fetch?: typeof fetch;
  /** Protects each request's own tool definitions too. */
  protectTools?: boolean;
}

/** A `fetch` for any client of a model's API. It protects each request's own prompt, and `system` and `tools` beside it. */
export function guardFetch(
  options: GuardFetchOptions = {},
  embedder: OpenEmbedder | undefined = noModel(options),
): typeof fetch {
  const { fetch: call = globalThis.fetch, system = "", tools } = options;
  const given = protectedText({ system, tools, protectTools: true });
  const own = { ...options, prompts: /\S/.test(given) ? [given] : [], seals: openSeals(options) };
  const [rules, memory] = [{ ...own, embedder, work: workHere(workSettings(own)) }, createMemory()];
  return async (input, init) => {
    const request = new Request(input, init);
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const send: Exchange["send"] = async (url, { method, headers, body }) => {
      // A `fetch` that signs or logs requests expects the kind of body that the client gave.
      const sent = body && typeof init?.body === "string" ? new TextDecoder().decode(body) : body;
      const answer = await call(url.href, { ...init, method, headers, body: sent, signal });
      if (!answer.headers.has("content-encoding")) return answer;
      // `fetch` has decompressed the body already.
      const plain = withBody(answer, answer.body);
      plain.headers.delete("content-encoding");
      return plain;
    };
    const route = routeOf(request.method, new URL(request.url).pathname);
    const upload = async (): Promise<Uint8Array> => new Uint8Array(await request.arrayBuffer());
    return handle({ request, upload, route, rules, memory, send, outcome: {} });
  };
}
