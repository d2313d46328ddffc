import type { OpenAIProviderSettings } from "@ai-sdk/openai";
import type { JSONObject, LanguageModelV3 } from "@ai-sdk/provider";
import { LeaktightError } from "../../core/error.js";
import { parseJson } from "../../core/json.js";
import type { Endpoint } from "../config/endpoint.js";
import { AZURE_TOKEN, awsRegion, type ModelSpec } from "../config/model-spec.js";
import { requestBody } from "../http/http-client.js";
import type { Send } from "./adapting-model.js";
import { sdkChat } from "./sdk-chat.js";

type SdkSettings = Required<Pick<OpenAIProviderSettings, "baseURL" | "apiKey" | "headers" | "fetch">>;

/** For a deployment's URL that names none. */
const AZURE_API_VERSION = "2024-10-21";
const JSON_WEB_TOKEN = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;

/** A vendor's API through its AI SDK provider, which is loaded only now. */
export async function hostedChat(spec: ModelSpec, endpoint: Endpoint): Promise<Send> {
  const { provider, name } = spec;
  const parameters = (spec.config.parameters ?? {}) as JSONObject;
  const settings = (usualPath: string): SdkSettings => sdkSettings(endpoint, usualPath);
  const plain =
    (model: LanguageModelV3, bodyOf?: () => unknown): Send =>
    (request, quirks, abortSignal) =>
      sdkChat(model, request, { quirks, abortSignal, providerOptions: { [provider]: parameters }, bodyOf });

  if (provider === "anthropic")
    return plain((await import("@ai-sdk/anthropic")).createAnthropic(settings("/v1"))(name));
  if (provider === "google") {
    return plain((await import("@ai-sdk/google")).createGoogleGenerativeAI(settings("/v1beta"))(name));
  }
  if (provider === "bedrock") {
    const aws = awsSettings(endpoint);
    const { createAmazonBedrock } = await import("@ai-sdk/amazon-bedrock");
    // Unlike the others, this SDK does not hand back the reply's JSON, so each call keeps its own.
    return (request, quirks, signal) => {
      let json: unknown;
      const own = sdkSettings(endpoint, "", (body) => {
        json = parseJson(body);
      });
      return plain(createAmazonBedrock({ ...own, ...aws })(name), () => json)(request, quirks, signal);
    };
  }
  const { createOpenAI } = await import("@ai-sdk/openai");
  const api =
    provider === "azure" ? azureApi(name, endpoint) : { name, chat: settings("/v1"), responses: settings("/v1") };
  const chat = createOpenAI({ ...api.chat, name: provider }).chat(api.name);
  const responses = createOpenAI({ ...api.responses, name: provider }).responses(api.name);
  const namesResponses = /\/responses\/?$/.test(endpoint.url.pathname);
  return (request, quirks, abortSignal) => {
    // Chat completions are what every gateway serves, so only a model that needs it gets the Responses API.
    const model = namesResponses || quirks.has("responses-api") ? responses : chat;
    return sdkChat(model, request, { quirks, abortSignal, providerOptions: { openai: parameters } });
  };
}

/** OpenAI's API, with another header for the key and other addresses. */
function azureApi(name: string, endpoint: Endpoint): { name: string; chat: SdkSettings; responses: SdkSettings } {
  const { key, keyVariable } = endpoint;
  const isKey = key !== undefined && keyVariable !== AZURE_TOKEN && !JSON_WEB_TOKEN.test(key);
  const settingsAt = (url: URL): SdkSettings => {
    const settings = sdkSettings({ ...endpoint, url }, "/openai/v1");
    if (!isKey) return settings;
    const fetch: SdkSettings["fetch"] = (input, init) => {
      const headers = new Headers(init?.headers);
      if (!endpoint.headers.authorization) headers.delete("authorization");
      return settings.fetch(input, { ...init, headers });
    };
    return { ...settings, headers: { "api-key": key, ...settings.headers }, fetch };
  };

  // The portal shows a deployment's whole URL, whose dated `api-version` holds for that path alone.
  const [given, v1] = [new URL(endpoint.url), new URL(endpoint.url)];
  const [, root, deployment] = /^(.*)\/deployments\/([^/]+)/.exec(given.pathname) ?? [];
  if (deployment || /\/openai\/responses\/?$/.test(given.pathname)) v1.searchParams.delete("api-version");
  if (deployment) v1.pathname = `${root}/v1`;
  else if (v1.hostname.endsWith(".azure.com")) v1.pathname = v1.pathname.replace(/\/openai\/?$/, "/openai/v1");
  if (deployment && !given.searchParams.has("api-version")) given.searchParams.set("api-version", AZURE_API_VERSION);
  return { name: deployment ?? name, chat: settingsAt(deployment ? given : v1), responses: settingsAt(v1) };
}

/** Every setting is passed, since for a missing one an SDK would read `process.env` or use its default address. */
function sdkSettings(
  { url: base, key, headers, env }: Endpoint,
  usualPath: string,
  onBody?: (body: string) => void,
): SdkSettings {
  const path = base.pathname.replace(/(\/(chat\/completions|responses|messages))?\/*$/, "");
  return {
    // Vendors' own tools take a bare host, and their variables are often set to one.
    baseURL: base.origin + (usualPath.startsWith(path) ? usualPath : path),
    apiKey: key ?? "",
    headers,
    async fetch(input, init) {
      const url = Object.assign(new URL(String(input)), { username: base.username, password: base.password });
      for (const [name, value] of base.searchParams) url.searchParams.set(name, value);
      const body = await requestBody({
        url,
        headers: Object.fromEntries(new Headers(init?.headers)),
        body: init?.body as string,
        signal: init?.signal ?? undefined,
        env,
      });
      onBody?.(body);
      return new Response(body, { headers: { "content-type": "application/json" } });
    },
  };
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
  endpoint.secrets = [...secrets, accessKeyId, secretAccessKey, sessionToken ?? ""];
  return { region, accessKeyId, secretAccessKey, sessionToken };
}
