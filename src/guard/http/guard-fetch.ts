import { protectedText } from "../../core/prompt.js";
import type { OpenEmbedder } from "../../detect/meaning/vector.js";
import type { GuardOptions } from "../gate/create-guard.js";
import { noModel } from "../gate/guard-stream.js";
import { openSeals, type SealOptions } from "../seal/seals.js";
import { withBody } from "./bodies.js";
import { Handler } from "./handler.js";
import { routeOf } from "./routes.js";
import type { Send } from "./stored.js";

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
  const handler = new Handler({
    ...options,
    embedder,
    prompts: /\S/.test(given) ? [given] : [],
    seals: openSeals(options),
  });
  return async (input, init) => {
    const request = new Request(input, init);
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const send: Send = async (url, { method, headers, body }) => {
      // A `fetch` that signs or logs requests expects the kind of body that the client gave.
      const sent = body && typeof init?.body === "string" ? new TextDecoder().decode(body) : body;
      const answer = await call(url.href, { ...init, method, headers, body: sent, signal });
      if (!answer.headers.has("content-encoding")) return answer;
      // `fetch` has decompressed the body already.
      const plain = withBody(answer, answer.body);
      plain.headers.delete("content-encoding");
      return plain;
    };
    return handler.handle(request, {
      route: routeOf(request.method, new URL(request.url).pathname),
      send,
      outcome: {},
    });
  };
}
