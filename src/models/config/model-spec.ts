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
