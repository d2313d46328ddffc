import { Agent, fetch } from "undici";
import { LeaktightError, systemCodeOf } from "../../core/error.js";
import type { ProgressListener } from "../../core/progress.js";
import type { Environment } from "../config/model-config.js";
import { dispatcherFor } from "../http/dispatcher.js";
import { basicAuthorization } from "../http/http-client.js";

export interface HubOptions {
  env: Environment;
  onProgress?: ProgressListener;
  signal?: AbortSignal;
  /** What the user can do without the hub. Default: name a GGUF. */
  alternative?: string;
}

interface HubConnection {
  /** As the hub's client takes them. `fetch` throws unless the answer is a success. */
  parameters: { repo: string; hubUrl: string; fetch: typeof globalThis.fetch };
  /** Throws an error of a request again, with its cause and its fix. */
  fail(error: unknown): never;
}

const TIMEOUTS = { headersTimeout: 60_000, bodyTimeout: 60_000 };

/** Sets up requests to the hub with the address, token and proxies in `env`. */
export function connectHub(
  repository: string,
  { env, signal, alternative = "name a .gguf file" }: HubOptions,
): HubConnection {
  const url = hubUrl(repository, env, alternative);
  const token = env.HF_TOKEN?.trim();
  const authorization = token ? `Bearer ${token}` : basicAuthorization(url);
  // The route is chosen for each request, since the hub redirects to its storage on another host.
  const dispatcher = new Agent().compose(
    () => (request, handler) =>
      dispatcherFor(new URL(request.origin ?? url), env).dispatch({ ...request, ...TIMEOUTS }, handler),
  );

  async function fetchFromHub(address: string | URL, init?: { headers?: Record<string, string> }): Promise<unknown> {
    const credentials = authorization && new URL(address).origin === url.origin ? { authorization } : undefined;
    const response = await fetch(address, { headers: { ...init?.headers, ...credentials }, dispatcher, signal });
    if (response.ok) return response;
    await response.body?.cancel();
    throw refusal(response.status, repository, url.host, alternative);
  }

  function fail(error: unknown): never {
    signal?.throwIfAborted();
    if (error instanceof LeaktightError) throw error;
    const cause = error instanceof Error ? error.cause : undefined;
    if (cause instanceof LeaktightError) throw cause;
    const reason = systemCodeOf(cause) ?? "no usable answer";
    const fix = `Check the network, the proxy and HF_ENDPOINT, and run the command again, or ${alternative}.`;
    throw new LeaktightError("unreachable", `Cannot fetch ${repository} from ${url.host} (${reason}). ${fix}`);
  }

  const base = url.origin + url.pathname.replace(/\/+$/, "");
  return { parameters: { repo: repository, hubUrl: base, fetch: fetchFromHub as typeof globalThis.fetch }, fail };
}

function hubUrl(repository: string, env: Environment, alternative: string): URL {
  if (/^(1|true|yes|on)$/i.test(env.HF_HUB_OFFLINE ?? "")) {
    const fix = `Unset HF_HUB_OFFLINE to download it, or ${alternative}.`;
    throw new LeaktightError("config", `${repository} is not in the cache. ${fix}`);
  }
  const url = env.HF_ENDPOINT || "https://huggingface.co";
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new LeaktightError("config", "HF_ENDPOINT is not an http or https URL. Correct it, or unset it.");
}

function refusal(status: number, repository: string, host: string, alternative: string): LeaktightError {
  const answer = `${host} answered ${status} for ${repository}.`;
  // Without a token, the hub says 401 for a repository that does not exist.
  return [401, 403, 404].includes(status)
    ? new LeaktightError(
        "input",
        `${answer} Check the name, set HF_TOKEN if it is private or gated, or ${alternative}.`,
      )
    : new LeaktightError("unreachable", `${answer} Try again later, or ${alternative}.`);
}
