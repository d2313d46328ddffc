import type { JSONObject, LanguageModelV3, LanguageModelV3GenerateResult } from "@ai-sdk/provider";
import { type Reply, replyParts } from "../../core/model.js";
import { readProviderReply, withTexts, withUnknownBody } from "../../dialects/apis.js";
import { finishOf } from "../../dialects/finish.js";
import { valueAt } from "../../dialects/json.js";
import { rejectionIn } from "../http/http-client.js";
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
