import { parseJson, textAt, valueAt } from "../../core/json.js";
import type { ModelRequest, Reply, Usage } from "../../core/model.js";
import type { ToolDefinition } from "../../core/policy.js";
import { readProviderReply } from "../../dialects/apis.js";
import { type Endpoint, jsonHeaders } from "../config/model-spec.js";
import { CallFault, Rejection, rejectionIn, requestBody } from "../http/http-client.js";
import type { Send } from "./adapting-model.js";

const NO_PARAMETERS = { type: "object", properties: {} };

/** Any OpenAI-style server. It bypasses the AI SDK, whose schemas refuse much that such servers send. */
export function chatCompletions(endpoint: Endpoint): Send {
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
  return (request, quirks, signal) => {
    const limit = { [quirks.has("max-completion-tokens") ? "max_completion_tokens" : "max_tokens"]: request.maxTokens };
    const fields = { temperature: request.temperature, ...limit, ...endpoint.config.parameters };
    return post({ ...endpoint, url }, request, fields, signal);
  };
}

/** Ollama's own API, because its OpenAI-style one cannot be told not to shorten a long prompt in silence. */
export function ollamaChat(endpoint: Endpoint): Send {
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/(\/v1|\/api)?\/*$/, "/api/chat");
  const { options: given, ...others } = endpoint.config.parameters ?? {};
  return (request, _quirks, signal) => {
    const options = { temperature: request.temperature, num_predict: request.maxTokens, ...(given as object) };
    const fields = { options, ...others, truncate: false, shift: false };
    return post({ ...endpoint, url }, request, fields, signal).catch((error: unknown) => {
      const isMissing = error instanceof Rejection && error.status === 404 && textAt(parseJson(error.body), "error");
      if (!isMissing) throw error;
      throw new CallFault("unknown-model", `is not installed at ${url.origin}. Run: ollama pull ${endpoint.name}`);
    });
  };
}

async function post(endpoint: Endpoint, request: ModelRequest, fields: object, signal?: AbortSignal): Promise<Reply> {
  const { name: model, url, env } = endpoint;
  const prompt = request.system === undefined ? [] : [{ role: "system", content: request.system }];
  const tools = toolsOf(request)?.map((tool) => ({ type: "function", function: tool }));
  const body = JSON.stringify({ model, messages: [...prompt, ...request.messages], tools, ...fields, stream: false });
  const text = await requestBody({ url, headers: jsonHeaders(endpoint), body, signal, env });
  const json = parseJson(text);
  const reply = readProviderReply(json);
  if (!reply) throw rejectionIn(text, json);
  const usage = usageOf(
    valueAt(json, "usage", "prompt_tokens") ?? valueAt(json, "prompt_eval_count"),
    valueAt(json, "usage", "completion_tokens") ?? valueAt(json, "eval_count"),
  );
  return { ...reply, usage };
}

export function toolsOf({ tools }: ModelRequest): (ToolDefinition & { parameters: object })[] | undefined {
  if (!tools?.length) return undefined;
  return tools.map(({ name, description, parameters = NO_PARAMETERS }) => ({ name, description, parameters }));
}

export function usageOf(inputTokens: unknown, outputTokens: unknown): Usage | undefined {
  return typeof inputTokens === "number" && typeof outputTokens === "number"
    ? { inputTokens, outputTokens }
    : undefined;
}
