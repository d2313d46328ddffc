import { isIPv6 } from "node:net";
import { LeaktightError } from "../../core/error.js";
import type { Environment, ModelConfig } from "./model-config.js";

interface ProviderTraits {
  /** The variables that may hold the key. The first that is set wins. */
  keyVariables?: readonly string[];
  needsKey?: boolean;
  /** The address when the user gives none. */
  address?: (env: Environment) => string | undefined;
  /** What to tell a user when there is no address at all. */
  addressFix?: string;
  /** Where the API is under a bare host. */
  usualPath?: string;
  concurrency?: number;
  timeoutSeconds?: number;
}

/** A Microsoft Entra token, which is sent as a bearer token and not as a key. */
export const AZURE_TOKEN = "AZURE_OPENAI_AD_TOKEN";

function vendor(usualPath: string, ...keyVariables: string[]): ProviderTraits {
  return { usualPath, keyVariables, needsKey: true, concurrency: 8 };
}

const PROVIDERS = {
  openai: { ...vendor("/v1", "OPENAI_API_KEY"), address: (env) => env.OPENAI_BASE_URL || "https://api.openai.com/v1" },
  anthropic: {
    ...vendor("/v1", "ANTHROPIC_API_KEY"),
    address: (env) => env.ANTHROPIC_BASE_URL || "https://api.anthropic.com/v1",
  },
  google: {
    ...vendor("/v1beta", "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"),
    address: () => "https://generativelanguage.googleapis.com/v1beta",
  },
  azure: {
    ...vendor("/openai/v1", "AZURE_OPENAI_API_KEY", "AZURE_API_KEY", AZURE_TOKEN),
    address: (env) =>
      env.AZURE_OPENAI_ENDPOINT || (env.AZURE_RESOURCE_NAME && `https://${env.AZURE_RESOURCE_NAME}.openai.azure.com`),
    addressFix: "Set AZURE_OPENAI_ENDPOINT or give --base-url.",
  },
  bedrock: {
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    address: (env) =>
      env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME ||
      (awsRegion(env) && `https://bedrock-runtime.${awsRegion(env)}.amazonaws.com`),
    addressFix: "Set AWS_REGION.",
    concurrency: 8,
  },
  // Ollama answers one request at a time by default, and the time in its queue counts against the time-out.
  ollama: { keyVariables: ["OLLAMA_API_KEY"], address: ollamaAddress, concurrency: 2, timeoutSeconds: 300 },
  // Not OPENAI_API_KEY, which must not go to whatever server is named.
  compatible: { keyVariables: ["COMPATIBLE_API_KEY"] },
  local: { timeoutSeconds: 1800 },
  http: { addressFix: "Give it an `http:` block with a `url` in leaktight.yaml." },
  module: {},
} satisfies Record<string, ProviderTraits>;

export interface ModelSpec {
  id: string;
  provider: keyof typeof PROVIDERS;
  name: string;
  traits: ProviderTraits;
  config: ModelConfig;
}

export function parseModelSpec(source: string | ModelConfig): ModelSpec {
  const config = typeof source === "string" ? { model: source } : source;
  const [, provider, name] = /^([\w-]{1,24}):(?!\/\/)(\S.*)$/.exec(config.model) ?? [];
  const hint = `The providers are ${Object.keys(PROVIDERS).join(", ")}.`;
  if (!provider || !name) {
    // Anything longer might be a key or a URL that holds one.
    const shown = /^[\w.:/-]{1,32}$/.test(config.model) ? `"${config.model}"` : "The model";
    throw new LeaktightError("usage", `${shown} is not provider:name, as in openai:gpt-5.4-mini. ${hint}`);
  }
  if (!Object.hasOwn(PROVIDERS, provider)) throw new LeaktightError("usage", `Unknown provider "${provider}". ${hint}`);
  if (config.http && provider !== "http") {
    throw new LeaktightError("config", `${config.model} has an http block, which only http:<name> takes. Rename it.`);
  }
  const known = provider as ModelSpec["provider"];
  return { id: config.id ?? config.model, provider: known, name, traits: PROVIDERS[known], config };
}

/** As the user wrote it: it may hold `${ENV_NAME}`, or be no URL at all. */
export function addressOf({ provider, traits, config }: ModelSpec, env: Environment): string | undefined {
  return provider === "http" ? config.http?.url : config.baseUrl || traits.address?.(env);
}

export function awsRegion(env: Environment): string | undefined {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION;
}

/** As Ollama reads it. `OLLAMA_HOST` also says where the server listens, so it often lacks a scheme, a host or a port. */
function ollamaAddress(env: Environment): string {
  const given = (env.OLLAMA_HOST ?? "").replace(/^[\s"']+|[\s"']+$/g, "");
  if (given === "ollama.com") return "https://ollama.com";
  const [, scheme, authority = "", path] = /^(\w+:\/\/)?([^/]*)(.*)$/s.exec(given) ?? [];
  const host = (isIPv6(authority) ? `[${authority}]` : authority)
    .replace(/^(0\.0\.0\.0)?(?=:|$)/, "127.0.0.1")
    .replace(/^\[::\]/, "[::1]");
  return `${scheme ?? "http://"}${host}${scheme || /:\d+$/.test(host) ? "" : ":11434"}${path}`;
}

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
