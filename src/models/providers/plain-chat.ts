import { parseJson } from "../../core/json.js";
import type { ModelRequest, Reply, Usage } from "../../core/model.js";
import { readProviderReply } from "../../dialects/apis.js";
import { textAt, valueAt } from "../../dialects/json.js";
import { type Endpoint, jsonHeaders, urlUnder } from "../config/endpoint.js";
import type { ModelSpec } from "../config/model-spec.js";
import { asRejection, CallFault, rejectionIn } from "../http/call-errors.js";
import { requestBody } from "../http/http-client.js";
import type { Send } from "./adapting-model.js";

interface ChatTool {
  type: "function";
  function: { name: string; description?: string; parameters: Record<string, unknown> };
}

/** Any OpenAI-style server. It bypasses the AI SDK, whose schemas refuse much that such servers send. */
export function chatCompletions({ name, config }: ModelSpec, endpoint: Endpoint): Send {
  const url = urlUnder(endpoint.url, endpoint.url.pathname.endsWith("/chat/completions") ? "" : "/chat/completions");
  return (request, quirks, signal) => {
    const limit = { [quirks.has("max-completion-tokens") ? "max_completion_tokens" : "max_tokens"]: request.maxTokens };
    const body = { ...chatBody(name, request), temperature: request.temperature, ...limit, ...config.parameters };
    return post(url, endpoint, body, signal);
  };
}

/** Ollama's own API, because its OpenAI-style one cannot be told not to shorten a long prompt in silence. */
export function ollamaChat({ name, config }: ModelSpec, endpoint: Endpoint): Send {
  const base = new URL(endpoint.url);
  base.pathname = base.pathname.replace(/\/(v1|api)\/?$/, "");
  const url = urlUnder(base, "/api/chat");
  const { options: given, ...fields } = config.parameters ?? {};

  function explainMissingModel(error: unknown): never {
    const rejection = asRejection(error);
    if (rejection?.statusCode !== 404 || !textAt(parseJson(rejection.responseBody), "error")) throw error;
    throw new CallFault("unknown-model", `is not installed at ${url.origin}. Run: ollama pull ${name}`);
  }

  return (request, _quirks, signal) => {
    const options = { temperature: request.temperature, num_predict: request.maxTokens, ...(given as object) };
    const body = { ...chatBody(name, request), options, ...fields, truncate: false, shift: false };
    return post(url, endpoint, body, signal).catch(explainMissingModel);
  };
}

async function post(url: URL, endpoint: Endpoint, fields: object, signal?: AbortSignal): Promise<Reply> {
  const body = JSON.stringify({ ...fields, stream: false });
  const text = await requestBody({ url, headers: jsonHeaders(endpoint), body, signal, env: endpoint.env });
  const json = parseJson(text);
  const reply = readProviderReply(json);
  if (!reply) throw rejectionIn(text, json);
  const usage = usageOf(
    valueAt(json, "usage", "prompt_tokens") ?? valueAt(json, "prompt_eval_count"),
    valueAt(json, "usage", "completion_tokens") ?? valueAt(json, "eval_count"),
  );
  return { ...reply, usage };
}

function chatBody(model: string, request: ModelRequest): object {
  const prompt = request.system === undefined ? [] : [{ role: "system", content: request.system }];
  return { model, messages: [...prompt, ...request.messages], tools: chatTools(request) };
}

export function chatTools({ tools }: ModelRequest): ChatTool[] | undefined {
  if (!tools?.length) return undefined;
  return tools.map(({ name, description, parameters = { type: "object", properties: {} } }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
}

export function usageOf(inputTokens: unknown, outputTokens: unknown): Usage | undefined {
  return typeof inputTokens === "number" && typeof outputTokens === "number"
    ? { inputTokens, outputTokens }
    : undefined;
}
