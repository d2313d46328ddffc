import type { OpenAIProviderSettings } from "@ai-sdk/openai";
import type { JSONObject, LanguageModelV3, LanguageModelV3GenerateResult } from "@ai-sdk/provider";
import { LeaktightError } from "../../core/error.js";
import { parseJson, valueAt } from "../../core/json.js";
import { type Reply, replyParts } from "../../core/model.js";
import { readProviderReply, withTexts, withUnknownBody } from "../../dialects/apis.js";
import { finishOf } from "../../dialects/finish.js";
import { AZURE_TOKEN, awsRegion, type Endpoint } from "../config/model-spec.js";
import { rejectionIn, requestBody } from "../http/http-client.js";
import type { Send } from "./adapting-model.js";
import { toolsOf, usageOf } from "./plain-chat.js";

type ProviderOptions = Record<string, JSONObject>;

/** From this version on, Claude leaves the text of its reasoning out unless it is asked for. */
const FIRST_SILENT_CLAUDE = 4.7;

/**
 * Calls `doGenerate` itself: `generateText` costs twice the CPU, retries by its own rules and prints warnings.
 * `bodyOf` gives the reply's JSON, where the caller has seen it.
 */
export function sdkChat(model: LanguageModelV3, given: ProviderOptions = {}, bodyOf?: () => unknown): Send {
  return async (request, quirks, abortSignal) => {
    const { system, messages, temperature, maxTokens } = request;
    const renamed = quirks.has("max-completion-tokens");
    // OpenAI may store requests, and so the prompt, unless it is told not to. Some gateways refuse the field in a chat.
    const mayStore =
      model.provider.endsWith(".responses") || (model.provider === "openai.chat" && !quirks.has("no-store"));
    const openai = { ...(mayStore && { store: false }), maxCompletionTokens: renamed ? maxTokens : undefined };
    const options = { ...given, openai: { ...openai, ...given.openai } };
    const turns = messages.map(({ role, content }) => ({ role, content: [{ type: "text" as const, text: content }] }));
    const result = await model.doGenerate({
      prompt: system ? [{ role: "system", content: system }, ...turns] : turns,
      tools: toolsOf(request)?.map(({ parameters, ...tool }) => ({
        type: "function",
        ...tool,
        inputSchema: parameters,
      })),
      temperature,
      maxOutputTokens: renamed ? undefined : maxTokens,
      providerOptions: request.wantsReasoning ? askingForReasoning(model, options) : options,
      abortSignal,
    });
    const { usage, response, warnings = [] } = result;
    // An SDK leaves the temperature out for a model that it knows to take none, and says so only here.
    const dropsTemperature = warnings.some(
      (it) => it.type === "unsupported" && it.feature === "temperature" && !it.details?.includes("clamped"),
    );
    if (dropsTemperature) quirks.add("no-temperature");
    const reply = readResult(result, bodyOf?.() ?? response?.body);
    return { ...reply, usage: usageOf(usage.inputTokens.total, usage.outputTokens.total) };
  };
}

/** An SDK drops parts of a reply and takes some unfinished ones for whole, so the JSON counts first. */
function readResult({ content, finishReason: { unified, raw } }: LanguageModelV3GenerateResult, body: unknown): Reply {
  const reply: Reply = {
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    reasoning: content.flatMap((part) => (part.type === "reasoning" ? part.text : [])).join("\n"),
    toolCalls: content.flatMap((part) =>
      part.type === "tool-call" ? { name: part.toolName, arguments: part.input } : [],
    ),
    finish: finishOf(unified === "content-filter" ? unified : raw || unified) ?? "length",
  };
  const sent = readProviderReply(body);
  // A middleware may have added text of its own.
  if (sent) return withTexts(sent, replyParts(reply));
  // Google's provider takes any JSON object, even an error, for an empty answer.
  if (content.length === 0 && unified === "other" && !raw) throw rejectionIn(JSON.stringify(body), body);
  return withUnknownBody(reply, body);
}

/** Adds the option that makes an API return the model's reasoning. The user's own options win. */
function askingForReasoning({ provider, modelId }: LanguageModelV3, options: ProviderOptions): ProviderOptions {
  const withDefaults = (name: string, key: string, defaults: JSONObject): ProviderOptions => ({
    ...options,
    [name]: { ...options[name], [key]: { ...defaults, ...(options[name]?.[key] as JSONObject | undefined) } },
  });
  if (provider.endsWith(".responses")) return { ...options, openai: { reasoningSummary: "auto", ...options.openai } };
  if (provider.startsWith("google.generative")) {
    const thinks = valueAt(options, "google", "thinkingConfig", "thinkingBudget") !== 0;
    return thinks ? withDefaults("google", "thinkingConfig", { includeThoughts: true }) : options;
  }
  const [name, key] = provider.includes("bedrock") ? ["bedrock", "reasoningConfig"] : ["anthropic", "thinking"];
  const [, major, minor = 0] = /claude-[a-z]+-(\d+)(?:-(\d)(?!\d))?/.exec(modelId) ?? [];
  const type = valueAt(options, name, key, "type");
  const isAdaptive = type === undefined ? Number(`${major}.${minor}`) >= FIRST_SILENT_CLAUDE : type === "adaptive";
  return isAdaptive ? withDefaults(name, key, { type: "adaptive", display: "summarized" }) : options;
}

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
