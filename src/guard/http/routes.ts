import { LeaktightError } from "../../core/error.js";
import { DIALECTS } from "../../dialects/apis.js";
import type { Dialect } from "../../dialects/dialect.js";

export interface Route {
  /** A fixed name for logs and metrics. The path itself is the caller's text, and could hold anything. */
  name: string;
  /** `remembered` is relayed, and stores context for later requests. `emptied` is relayed without the answer's text. */
  handling: "guarded" | "relayed" | "remembered" | "emptied" | "refused";
  /** The API of its requests and its errors. */
  dialect: Dialect;
}

const VERSION = /^\/v1(?:alpha|beta1?)?(?=\/)/;
/** A server could read a path with one of these as another route than we did. */
const AMBIGUOUS = /\/\.\.?(?:\/|$)|[\\?#;%]/;
const MAX_PATH_CHARS = 1024;

/** A route is known by the end of its path, since each vendor and gateway puts something else before that. */
function route(name: string, handling: Route["handling"], dialect: Dialect, pattern?: string): [RegExp, Route] {
  const [methods, path = ""] = (pattern ?? name.replace(/\/v1(?:beta)?/, "")).split(" ");
  return [new RegExp(`^(?:${methods}) .*${path.replaceAll("*", "[^/:]+")}$`), { name, handling, dialect }];
}
const onModel = (operation: string): string => `POST /(?:models|tunedModels|endpoints)/.+:(?:${operation})`;
const RAW = ".+:(?:rawPredict|streamRawPredict)";
const CLAUDES_COUNT = "messages/count_tokens|count-tokens:rawPredict";
const DELETABLE = "responses|conversations|items|completions|cachedContents|files|vector_stores";

const { chat, responses, messages, gemini } = DIALECTS;
const ROUTES = [
  route("POST /v1/chat/completions", "guarded", chat),
  route("POST /v1/responses", "guarded", responses),
  route("POST /v1/responses/compact", "guarded", responses),
  route("GET /v1/responses/*", "guarded", responses),
  route("POST /v1/messages", "guarded", messages, "POST (?<!/threads/*)/messages"),
  route("POST /v1beta/models/*:generateContent", "guarded", gemini, onModel("generateContent")),
  route("POST /v1beta/models/*:streamGenerateContent", "guarded", gemini, onModel("streamGenerateContent")),
  route("POST /v1/messages/count_tokens", "relayed", messages, `POST /(?:${CLAUDES_COUNT})`),
  route("POST /v1/publishers/anthropic/*:rawPredict", "guarded", messages, `POST /publishers/anthropic/models/${RAW}`),
  route("POST /v1/publishers/*:rawPredict", "guarded", chat, `POST /publishers/*/models/${RAW}`),
  route("POST /v1/conversations", "remembered", responses, "POST /conversations(?:/*(?:/items)?)?"),
  route("POST /v1beta/cachedContents", "remembered", gemini),
  route("POST /v1/responses/*/cancel", "emptied", responses),
  route("POST /v1/embeddings", "relayed", chat),
  route("POST /v1/moderations", "relayed", chat),
  route("POST /v1/responses/input_tokens", "relayed", responses),
  route("POST /v1beta/models/*:countTokens", "relayed", gemini, onModel("countTokens|computeTokens")),
  route("POST /v1beta/models/*:embedContent", "relayed", gemini, onModel("embedContent|batchEmbedContents")),
  route("GET /v1/models", "relayed", chat, "GET /models(?:/(?!.+/operations/).+)?"),
  route("GET /v1/conversations/*", "relayed", responses),
  route("/v1beta/cachedContents", "relayed", gemini, "GET|PATCH /cachedContents(?:/*)?"),
  // A file's content is left out, since a batch's answers and the files that a model wrote are fetched that way.
  route("/v1/files", "relayed", chat, "GET|POST /(?:files|vector_stores|file_batches)(?:/*)?"),
  route("POST /v1/uploads", "relayed", chat, "POST /uploads(?:/*/(?:parts|complete|cancel))?"),
  route("DELETE /v1/*", "relayed", chat, `DELETE /(?:${DELETABLE})/*`),
];
const OTHER: Route = { name: "other", handling: "refused", dialect: chat };

export function routeOf(method: string, path: string): Route {
  const decoded = path.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  if (path.length > MAX_PATH_CHARS || AMBIGUOUS.test(decoded)) return OTHER;
  return ROUTES.find(([pattern]) => pattern.test(`${method} ${path}`))?.[1] ?? OTHER;
}

/** A proxy holds to its upstream's API, and gives no way to the rest of that server. */
export function proxyRouteOf(method: string, path: string): Route {
  return VERSION.test(path) || /^\/(?:openai|upload)\//.test(path) ? routeOf(method, path) : OTHER;
}

/** Returns the function that gives a request's address at the upstream. Its origin is always the upstream's. */
export function upstreamLocator(upstream: string): (target?: string) => URL {
  if (!/^https?:\/\//i.test(upstream) || !URL.canParse(upstream)) {
    throw new LeaktightError("usage", "--upstream is not an HTTP address. Give one such as https://api.openai.com/v1.");
  }
  const { pathname, search } = new URL(upstream);
  const base = pathname.replace(/\/+$/, "");
  const root = base.replace(/(?:\/openai)?(?:\/v1(?:alpha|beta1?)?)?$/, "");
  return (target = "") => {
    const [, path = "", query = ""] = /^([^?]*)\??(.*)/.exec(target) ?? [];
    const url = new URL(upstream);
    // Azure's clients start their paths at the root of the resource, and name no version.
    url.pathname = VERSION.test(path) ? base + path.replace(VERSION, "") : root + path;
    const given = new URLSearchParams(query);
    const own = search
      .slice(1)
      .split("&")
      .filter((pair) => !given.has(pair.replace(/=.*/, "")));
    url.search = [...own, query].filter((part) => part !== "").join("&");
    return url;
  };
}
