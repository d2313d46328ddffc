import { LeaktightError } from "../../core/error.js";
import type { Environment } from "./model-config.js";
import { addressOf, type ModelSpec } from "./model-spec.js";

export interface Endpoint extends ModelSpec {
  url: URL;
  key?: string;
  keyVariable?: string;
  /** The user's own, with lower-case names. */
  headers: Record<string, string>;
  /** What no message may repeat: keys, header values, and a URL's credentials and query. */
  secrets: string[];
  env: Environment;
}

/** What a failure's message may say of a model, and what it must not. */
export type Peer = Pick<Endpoint, "id"> & Partial<Endpoint>;

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e]*$/;

/** Reads a model's address, key and headers from its configuration and the environment. */
export function resolveEndpoint(spec: ModelSpec, env: Environment): Endpoint {
  const { id, config } = spec;
  const secrets: string[] = [];
  const expand = (text: string): string =>
    text.replace(/\$\{(\w+)\}/g, (_match, name: string) => {
      const value = env[name]?.trim();
      if (!value) throw new LeaktightError("auth", `${id} needs ${name}. Set it in the environment or in .env.`);
      secrets.push(value);
      return value;
    });

  const { key, keyVariable } = findKey(spec, env);
  const url = parseAddress(spec, expand(addressOf(spec, env) ?? ""));
  const headers: Record<string, string> = {};
  for (const [name, template] of Object.entries({ ...config.headers, ...config.http?.headers })) {
    const value = expand(template);
    if (!HEADER_NAME.test(name) || !HEADER_VALUE.test(value)) {
      throw new LeaktightError("config", `A header of ${id} holds a character that HTTP does not allow. Remove it.`);
    }
    headers[name.toLowerCase()] = value;
  }
  secrets.push(key ?? "", url.username, url.password, url.search, ...url.searchParams.values());
  secrets.push(...Object.values(headers));
  return { ...spec, url, key, keyVariable, headers, secrets, env };
}

/** For a JSON request with the key as a bearer token. */
export function jsonHeaders({ key, headers }: Endpoint): Record<string, string> {
  const authorization: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  return { "content-type": "application/json", "user-agent": "leaktight", ...authorization, ...headers };
}

function findKey(spec: ModelSpec, env: Environment): Pick<Endpoint, "key" | "keyVariable"> {
  const { id, provider, config, traits } = spec;
  // Variables are upper-case by custom, so anything else may be the key itself, put here by mistake.
  if (config.apiKeyEnv && !env[config.apiKeyEnv] && !/^[A-Z_][A-Z\d_]*$/.test(config.apiKeyEnv)) {
    throw new LeaktightError("auth", `apiKeyEnv of ${id} names no variable that is set. Give the name, not the key.`);
  }
  const hasOwnToken = Object.keys(config.headers ?? {}).some((name) => name.toLowerCase() === "authorization");
  if (provider === "azure" && hasOwnToken && !config.apiKeyEnv && !traits.keyVariables?.some((name) => env[name]))
    return {};
  const variables = config.apiKeyEnv ? [config.apiKeyEnv] : (traits.keyVariables ?? []);
  const keyVariable = variables.find((name) => env[name]?.trim()) ?? variables[0];
  const key = (keyVariable && env[keyVariable]?.trim()) || undefined;
  if (!key && (traits.needsKey || config.apiKeyEnv)) {
    throw new LeaktightError("auth", `${id} needs a key. Set ${variables.join(" or ")} in the environment or in .env.`);
  }
  if (key && !HEADER_VALUE.test(key)) {
    throw new LeaktightError("auth", `${keyVariable} holds a character that no key has. Copy the key again.`);
  }
  return { key, keyVariable };
}

function parseAddress({ id, provider, traits }: ModelSpec, address: string): URL {
  if (!address) {
    const fix = traits.addressFix ?? "Give --base-url, such as http://127.0.0.1:8080/v1.";
    throw new LeaktightError("usage", `${id} has no address. ${fix}`);
  }
  const scheme = provider === "http" ? /^(?:http|ws)s?:\/\//i : /^https?:\/\//i;
  if (!scheme.test(address) || !URL.canParse(address)) {
    throw new LeaktightError("usage", `The address of ${id} is not a URL. Begin it with http:// or https://.`);
  }
  return new URL(address);
}
