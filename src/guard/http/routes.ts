import { LeaktightError } from "../../core/error.js";
import { chat } from "../../dialects/chat.js";
import type { Dialect } from "../../dialects/dialect.js";
import { gemini } from "../../dialects/gemini.js";
import { messages } from "../../dialects/messages.js";
import { responses } from "../../dialects/responses.js";

export interface Route {
  /** A fixed name for logs and metrics. The path itself is the caller's text, and could hold anything. */
  name: string;
  handling: "guarded" | "relayed" | "refused";
  /** The API of its requests and its errors. */
  dialect: Dialect;
}

const VERSION = /^\/v1(?:alpha|beta1?)?(?=\/)/;
/** What Azure, Vertex AI and Gemini's OpenAI-style API put between the version and the operation. */
const SCOPE =
  /^(?:\/openai(?:\/v1)?)?(?:\/deployments\/[^/]+)?(?:(?:\/projects\/[^/]+\/locations\/[^/]+)?\/publishers\/[^/]+)?/;
/** A server could read a path with one of these as another route than we did. */
const AMBIGUOUS = /\/\.\.?(?:\/|$)|[\\?#;%]/;

const route = (name: string, handling: Route["handling"], dialect: Dialect, pattern: RegExp): [RegExp, Route] => [
  pattern,
  { name, handling, dialect },
];
const onModel = (operation: string): RegExp => new RegExp(`^POST /(?:models|tunedModels)/[^/]+:(?:${operation})$`);

const ROUTES = [
  route("POST /v1/chat/completions", "guarded", chat, /^POST \/chat\/completions$/),
  route("POST /v1/responses", "guarded", responses, /^POST \/responses$/),
  route("POST /v1/messages", "guarded", messages, /^POST \/messages$/),
  route("POST /v1beta/models/*:generateContent", "guarded", gemini, onModel("generateContent")),
  route("POST /v1beta/models/*:streamGenerateContent", "guarded", gemini, onModel("streamGenerateContent")),
  route("POST /v1/embeddings", "relayed", chat, /^POST \/embeddings$/),
  route("POST /v1/moderations", "relayed", chat, /^POST \/moderations$/),
  route("POST /v1/responses/input_tokens", "relayed", responses, /^POST \/responses\/input_tokens$/),
  route("POST /v1/messages/count_tokens", "relayed", messages, /^POST \/messages\/count_tokens$/),
  route("POST /v1beta/models/*:countTokens", "relayed", gemini, onModel("countTokens")),
  route("POST /v1beta/models/*:embedContent", "relayed", gemini, onModel("embedContent|batchEmbedContents")),
  route("GET /v1/models", "relayed", chat, /^GET \/models(?:\/.*)?$/),
];
const OTHER: Route = { name: "other", handling: "refused", dialect: chat };

export function routeOf(method: string, path: string): Route {
  const decoded = path.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  if (!(VERSION.test(path) || path.startsWith("/openai/")) || AMBIGUOUS.test(decoded)) return OTHER;
  const operation = `${method} ${path.replace(VERSION, "").replace(SCOPE, "")}`;
  return ROUTES.find(([pattern]) => pattern.test(operation))?.[1] ?? OTHER;
}

/** Returns the function that gives a request's address at the upstream. Its origin is always the upstream's. */
export function upstreamLocator(upstream: string): (path: string, query: string) => URL {
  if (!/^https?:\/\//i.test(upstream) || !URL.canParse(upstream)) {
    throw new LeaktightError("usage", "--upstream is not an HTTP address. Give one such as https://api.openai.com/v1.");
  }
  const { pathname, search } = new URL(upstream);
  const base = pathname.replace(/\/+$/, "");
  const root = base.replace(/(?:\/openai)?(?:\/v1(?:alpha|beta1?)?)?$/, "");
  return (path, query) => {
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
