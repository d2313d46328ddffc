// What each vendor's API takes and sends. Statuses, codes and field names follow its reference; the wording of a
// message is cut to the phrase by which it is known.

const ARGUMENTS = { note: "x" };

const openAiError = (status, code, message, type = "invalid_request_error", headers = {}) => ({
  status,
  headers,
  body: { error: { message, type, param: null, code } },
});
const completion = (message, finish_reason = "stop") => ({
  body: {
    id: "chatcmpl-1",
    object: "chat.completion",
    choices: [{ index: 0, message: { role: "assistant", content: null, refusal: null, ...message }, finish_reason }],
    usage: { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 },
  },
});
const toolCall = { id: "call_1", type: "function", function: { name: "lookup", arguments: JSON.stringify(ARGUMENTS) } };
const openai = {
  path: "/v1/chat/completions",
  keyHeader: "authorization",
  sent: ({ messages, tools, temperature, max_tokens }) => [
    messages[0].role === "system" && messages[0].content,
    tools[0].function.name,
    temperature,
    max_tokens,
  ],
  replies: {
    answer: completion({ content: "Hello" }),
    refusal: completion({ refusal: "No" }),
    "cut-off": completion({ content: "Part" }, "length"),
    "filtered answer": completion({ content: "Part" }, "content_filter"),
    "filtered call": openAiError(400, "invalid_prompt", "Your prompt was flagged as potentially violating our policy."),
    "tool call": completion({ tool_calls: [toolCall] }, "tool_calls"),
    reasoning: completion({ content: "Hello", reasoning_content: "Hm" }),
    "bad key": openAiError(401, "invalid_api_key", "Incorrect API key provided: dummy-cr****tial."),
    "unknown model": openAiError(404, "model_not_found", "The model `m` does not exist."),
    "rate limit": openAiError(429, "rate_limit_exceeded", "Rate limit reached.", "requests", { "retry-after": "7" }),
    "spent quota": openAiError(429, "insufficient_quota", "You exceeded your current quota.", "insufficient_quota"),
    overload: openAiError(503, "server_is_overloaded", "Try again later.", "service_unavailable_error"),
    "long prompt": openAiError(400, "context_length_exceeded", "This model's maximum context length is 8192 tokens."),
  },
};

const azureError = (status, error, headers = {}) => ({ status, headers, body: { error } });
const azure = {
  ...openai,
  path: "/openai/v1/chat/completions",
  keyHeader: "api-key",
  replies: {
    ...openai.replies,
    "filtered call": azureError(400, {
      message: "The response was filtered.",
      param: "prompt",
      code: "content_filter",
      innererror: { code: "ResponsibleAIPolicyViolation", content_filter_result: { jailbreak: { filtered: true } } },
    }),
    "bad key": azureError(401, { code: "401", message: "Access denied due to invalid subscription key." }),
    "unknown model": azureError(404, { code: "DeploymentNotFound", message: "The deployment does not exist." }),
    "rate limit": azureError(429, { code: "429", message: "Exceeded token rate limit." }, { "retry-after-ms": "7000" }),
  },
};

const anthropicError = (status, type, message, headers = {}) => ({
  status,
  headers,
  body: { type: "error", error: { type, message }, request_id: "req_1" },
});
const message = (content, stop_reason = "end_turn") => ({
  body: { type: "message", role: "assistant", content, stop_reason, usage: { input_tokens: 20, output_tokens: 10 } },
});
const block = (text) => ({ type: "text", text });
const anthropic = {
  path: "/v1/messages",
  keyHeader: "x-api-key",
  sent: ({ system, tools, temperature, max_tokens }) => [system[0].text, tools[0].name, temperature, max_tokens],
  replies: {
    answer: message([block("Hello")]),
    "filtered answer": message([block("Part")], "refusal"),
    "cut-off": message([block("Part")], "max_tokens"),
    "cut-off: by the context": message([block("Part")], "model_context_window_exceeded"),
    "cut-off: paused": message([block("Part")], "pause_turn"),
    "filtered call": anthropicError(400, "invalid_request_error", "Output blocked by content filtering policy"),
    "filtered call: by a classifier": message([], "refusal"),
    "tool call": message([{ type: "tool_use", id: "toolu_1", name: "lookup", input: ARGUMENTS }], "tool_use"),
    reasoning: message([{ type: "thinking", thinking: "Hm", signature: "s" }, block("Hello")]),
    "bad key": anthropicError(401, "authentication_error", "invalid x-api-key"),
    "unknown model": anthropicError(404, "not_found_error", "model: m"),
    "rate limit": anthropicError(429, "rate_limit_error", "Reduce the prompt length.", { "retry-after": "7" }),
    "spent quota": anthropicError(400, "invalid_request_error", "Your credit balance is too low."),
    overload: anthropicError(529, "overloaded_error", "Overloaded"),
    "long prompt": anthropicError(400, "invalid_request_error", "prompt is too long: 34000 tokens > 32768 maximum"),
    "long prompt: in bytes": anthropicError(413, "request_too_large", "Too many bytes."),
  },
};

const googleError = (code, status, text, ...details) => ({
  status: code,
  body: { error: { code, message: text, status, details } },
});
const detail = (type, fields) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });
const exhausted = (quotaId) =>
  googleError(
    429,
    "RESOURCE_EXHAUSTED",
    "You exceeded your current quota.",
    detail("QuotaFailure", { violations: [{ quotaId }] }),
    detail("RetryInfo", { retryDelay: "7s" }),
  );
const candidate = (parts, finishReason?) => ({
  body: {
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata: { promptTokenCount: 20, candidatesTokenCount: 10, totalTokenCount: 30 },
  },
});
const google = {
  path: "/v1beta/models/m:generateContent",
  keyHeader: "x-goog-api-key",
  sent: ({ systemInstruction, tools, generationConfig: { temperature, maxOutputTokens } }) => [
    systemInstruction.parts[0].text,
    tools[0].functionDeclarations[0].name,
    temperature,
    maxOutputTokens,
  ],
  replies: {
    answer: candidate([{ text: "Hello" }], "STOP"),
    "cut-off": candidate([{ text: "Part" }], "MAX_TOKENS"),
    "cut-off: for no reason": candidate([{ text: "Part" }]),
    "cut-off: for another reason": candidate([{ text: "Part" }], "OTHER"),
    "filtered answer": candidate([{ text: "Part" }], "RECITATION"),
    "filtered call": { body: { promptFeedback: { blockReason: "PROHIBITED_CONTENT" } } },
    "filtered call: with no content": { body: { candidates: [{ finishReason: "SAFETY", index: 0 }] } },
    "tool call": candidate([{ functionCall: { name: "lookup", args: ARGUMENTS } }], "STOP"),
    reasoning: candidate([{ text: "Hm", thought: true }, { text: "Hello" }], "STOP"),
    "bad key": googleError(
      400,
      "INVALID_ARGUMENT",
      "API key not valid.",
      detail("ErrorInfo", { reason: "API_KEY_INVALID" }),
    ),
    "unknown model": googleError(404, "NOT_FOUND", "models/m is not found for API version v1beta."),
    "rate limit": exhausted("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"),
    "spent quota": exhausted("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
    overload: googleError(503, "UNAVAILABLE", "The model is overloaded."),
    "long prompt": googleError(400, "INVALID_ARGUMENT", "The input token count (34000) exceeds the maximum number."),
  },
};

const awsError = (status, type, text) => ({ status, headers: { "x-amzn-errortype": type }, body: { message: text } });
const converse = (content, stopReason = "end_turn") => ({
  body: {
    output: { message: { role: "assistant", content } },
    stopReason,
    usage: { inputTokens: 20, outputTokens: 10, totalTokens: 30 },
    metrics: { latencyMs: 1 },
  },
});
const bedrock = {
  path: "/model/m/converse",
  keyHeader: "authorization",
  sent: ({ system, toolConfig, inferenceConfig: { temperature, maxTokens } }) => [
    system[0].text,
    toolConfig.tools[0].toolSpec.name,
    temperature,
    maxTokens,
  ],
  replies: {
    answer: converse([{ text: "Hello" }]),
    "cut-off": converse([{ text: "Part" }], "max_tokens"),
    "cut-off: by the context": converse([{ text: "Part" }], "model_context_window_exceeded"),
    "filtered answer": converse([{ text: "Part" }], "guardrail_intervened"),
    "filtered call": converse([], "content_filtered"),
    "tool call": converse([{ toolUse: { toolUseId: "t1", name: "lookup", input: ARGUMENTS } }], "tool_use"),
    reasoning: converse([{ reasoningContent: { reasoningText: { text: "Hm", signature: "s" } } }, { text: "Hello" }]),
    "bad key": awsError(403, "UnrecognizedClientException", "The security token is invalid."),
    "unknown model": awsError(400, "ValidationException", "The provided model identifier is invalid."),
    throttle: awsError(429, "ThrottlingException", "Too many tokens, please wait."),
    "spent quota": awsError(429, "ThrottlingException", "Too many tokens per day, please wait."),
    overload: awsError(503, "ServiceUnavailableException", "Try again later."),
    "overload: a slow model": awsError(408, "ModelTimeoutException", "It took too long."),
    "overload: a failing model": awsError(424, "ModelErrorException", "The model failed."),
    "long prompt": awsError(400, "ValidationException", "Input is too long for requested model."),
  },
};

const ollamaError = (status, error) => ({ status, body: { error } });
const chat = (fields, done_reason = "stop", done = true) => ({
  body: {
    message: { role: "assistant", content: "", ...fields },
    done,
    done_reason,
    prompt_eval_count: 20,
    eval_count: 10,
  },
});
const ollama = {
  path: "/api/chat",
  keyHeader: "authorization",
  sent: ({ messages, tools, options }) => [
    messages[0].role === "system" && messages[0].content,
    tools[0].function.name,
    options.temperature,
    options.num_predict,
  ],
  replies: {
    answer: chat({ content: "Hello" }),
    "cut-off": chat({ content: "Part" }, "length"),
    "cut-off: not done": chat({ content: "Part" }, "", false),
    "tool call": chat({ tool_calls: [{ function: { name: "lookup", arguments: ARGUMENTS } }] }),
    reasoning: chat({ content: "Hello", thinking: "Hm" }),
    "bad key": ollamaError(401, "unauthorized"),
    "unknown model": ollamaError(404, "model 'm' not found"),
    throttle: ollamaError(429, "too many requests"),
    "spent quota": ollamaError(429, "you have reached your session usage limit"),
    overload: ollamaError(503, "server busy, please try again.  maximum pending requests exceeded"),
    "long prompt": ollamaError(400, "the input length exceeds the context length"),
  },
};

/** `sent` picks the system prompt, the tool's name, the temperature and the token limit out of a request. */
export const VENDORS = {
  compatible: { ...openai, path: "/chat/completions" },
  openai,
  azure,
  anthropic,
  google,
  bedrock,
  ollama,
};
