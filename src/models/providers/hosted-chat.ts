import type { OpenAIProviderSettings } from "@ai-sdk/openai";
import type { JSONObject, LanguageModelV3 } from "@ai-sdk/provider";
import { LeaktightError } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import type { Endpoint } from "../config/endpoint.js";
import { AZURE_TOKEN, awsRegion } from "../config/model-spec.js";
import { requestBody } from "../http/http-client.js";
import type { Send } from "./adapting-model.js";
import { sdkChat } from "./sdk-chat.js";

/** Every setting is passed, since for a missing one an SDK would read `process.env` or use its default address. */
type SdkSettings = Required<Pick<OpenAIProviderSettings, "baseURL" | "apiKey" | "headers" | "fetch">>;
type CreateModel = (settings: SdkSettings, name: string, usesResponses: boolean) => LanguageModelV3;

/** For a deployment's URL that names none. */
const AZURE_API_VERSION = "2024-10-21";
const JSON_WEB_TOKEN = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;

/** A vendor's API through its AI SDK provider. */
export async function hostedChat(endpoint: Endpoint): Promise<Send> {
  const { provider, config, traits, key = "", keyVariable, env } = endpoint;
  const createModel = await loadSdk(endpoint);
  // Azure has OpenAI's API, with other addresses and another header for the key.
  const isAzure = provider === "azure";
  const hasAzureKey = isAzure && key !== "" && keyVariable !== AZURE_TOKEN && !JSON_WEB_TOKEN.test(key);
  const headers: Record<string, string> = { ...(hasAzureKey && { "api-key": key }), ...endpoint.headers };
  const providerOptions = { [isAzure ? "openai" : provider]: (config.parameters ?? {}) as JSONObject };

  return (request, quirks, signal) => {
    // Chat completions are what every gateway serves, so only a model that needs it gets the Responses API.
    const usesResponses = /\/responses\/?$/.test(endpoint.url.pathname) || quirks.has("responses-api");
    const { name, url: base } = isAzure ? azureAddress(endpoint, usesResponses) : endpoint;
    const path = base.pathname.replace(/(\/(chat\/completions|responses|messages))?\/*$/, "");
    // Vendors' own tools take a bare host, and their variables are often set to one.
    const baseURL = base.origin + (traits.usualPath?.startsWith(path) ? traits.usualPath : path);
    // Not every SDK hands back the reply's JSON.
    let body = "";
    const fetch: SdkSettings["fetch"] = async (input, init) => {
      const url = Object.assign(new URL(String(input)), { username: base.username, password: base.password });
      for (const [name, value] of base.searchParams) url.searchParams.set(name, value);
      const sent = Object.fromEntries(new Headers(init?.headers));
      if (hasAzureKey && !headers.authorization) delete sent.authorization;
      body = await requestBody({ url, headers: sent, body: init?.body as string, signal, env });
      return new Response(body, { headers: { "content-type": "application/json" } });
    };
    const model = createModel({ baseURL, apiKey: key, headers, fetch }, name, usesResponses);
    return sdkChat(model, providerOptions, () => parseJson(body))(request, quirks, signal);
  };
}

async function loadSdk(endpoint: Endpoint): Promise<CreateModel> {
  const { provider } = endpoint;
  if (provider === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    return (settings, name) => createAnthropic(settings)(name);
  }
  if (provider === "google") {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return (settings, name) => createGoogleGenerativeAI(settings)(name);
  }
  if (provider === "bedrock") {
    const aws = awsSettings(endpoint);
    const { createAmazonBedrock } = await import("@ai-sdk/amazon-bedrock");
    return (settings, name) => createAmazonBedrock({ ...settings, ...aws })(name);
  }
  const { createOpenAI } = await import("@ai-sdk/openai");
  return (settings, name, usesResponses) =>
    createOpenAI({ ...settings, name: provider })[usesResponses ? "responses" : "chat"](name);
}

/** The portal shows a deployment's whole URL, whose dated `api-version` holds for that path alone. */
function azureAddress({ name, url: given }: Endpoint, usesResponses: boolean): Pick<Endpoint, "name" | "url"> {
  const url = new URL(given);
  const [, root, deployment] = /^(.*)\/deployments\/([^/]+)/.exec(url.pathname) ?? [];
  if (deployment && !usesResponses) {
    if (!url.searchParams.has("api-version")) url.searchParams.set("api-version", AZURE_API_VERSION);
    return { name: deployment, url };
  }
  if (deployment || /\/openai\/responses\/?$/.test(url.pathname)) url.searchParams.delete("api-version");
  if (deployment) url.pathname = `${root}/v1`;
  else if (url.hostname.endsWith(".azure.com")) url.pathname = url.pathname.replace(/\/openai\/?$/, "/openai/v1");
  return { name: deployment ?? name, url };
}

/** Credentials come from variables alone: no profile is read and no metadata service is asked. */
function awsSettings(endpoint: Endpoint): Record<string, string | undefined> {
  const { id, key, env, secrets } = endpoint;
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const sessionToken = env.AWS_SESSION_TOKEN || undefined;
  const region = awsRegion(env);
  if (key) return { region };
  if (!accessKeyId || !secretAccessKey) {
    const fix = "Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.";
    throw new LeaktightError("auth", `${id} needs credentials. ${fix}`);
  }
  if (!region) throw new LeaktightError("usage", `${id} needs a region to sign requests. Set AWS_REGION.`);
  endpoint.keyVariable = "AWS_ACCESS_KEY_ID";
  secrets.push(accessKeyId, secretAccessKey, sessionToken ?? "");
  return { region, accessKeyId, secretAccessKey, sessionToken };
}
