import { indexed, isObject, type JsonObject, objectOf, objectsOf, stringOf } from "../core/json.js";
import {
  countsOf,
  type Dialect,
  type Refusal,
  refusalAfter,
  type StreamBlocker,
  signsThinking,
  type Turn,
} from "./dialect.js";
import { assistantTurn } from "./replies.js";
import { contentText, hasMessages, isPrompt, promptOf, TEXT_ONLY, toolDefinitions } from "./requests.js";
import { keyword, list, object, opaque, skipped, text, tokens, toolArguments, toolName } from "./shape.js";

const DONE = "[DONE]";

const CALL = object({ name: toolName, arguments: toolArguments, input: toolArguments });
const TOOL_CALL = object({
  function: CALL,
  custom: CALL,
  extra_content: object({ google: object({ thought_signature: opaque }) }),
});
const THINKING = text("reasoning", "", list(object({ text: text("reasoning") })));
const TEXT_PART = object({ text: text("answer"), refusal: text("answer"), thinking: THINKING });
const REASONING_DETAIL = object(
  { format: opaque, data: opaque, text: text("reasoning", "details"), summary: text("reasoning", "summary") },
  (detail) => ({ signed: isSigned(detail) }),
);

export const CHAT_MESSAGE = object(
  {
    content: text("answer", "", list(text("answer", "", TEXT_PART))),
    refusal: text("answer", "refusal"),
    audio: object({ data: opaque, transcript: text("answer", "transcript") }),
    reasoning_content: text("reasoning"),
    reasoning: text("reasoning", "reasoning"),
    reasoning_details: list(REASONING_DETAIL),
    function_call: CALL,
    tool_calls: list(TOOL_CALL, (index) => ({ channel: "tool", strand: `call ${index}`, part: String(index) })),
  },
  () => ({ inMessage: true }),
);
const CHOICE = object({
  message: CHAT_MESSAGE,
  delta: CHAT_MESSAGE,
  finish_reason: keyword,
  native_finish_reason: opaque,
  content_filter_results: skipped,
  logprobs: object({ content: tokens, refusal: tokens }),
});
const COMPLETION = object({
  system_fingerprint: opaque,
  x_groq: object(),
  prompt_filter_results: skipped,
  choices: list(CHOICE, (choice) => ({ choice })),
});

/** OpenAI's Chat Completions, which most other servers speak too. */
export const chat: Dialect = {
  id: "chat",
  readRequest(body) {
    if (!hasMessages(body)) return undefined;
    return {
      prompt: promptOf(body.system, body.messages),
      tools: toolDefinitions(body.tools, body.functions),
      turns: body.messages.filter((message) => !isPrompt(message)).map(turnOf),
      choices: Number(body.n ?? 1),
      structured: String(objectOf(body.response_format).type).startsWith("json"),
      unguardable: [body.modalities ?? []].flat().some((modality) => modality !== "text") ? TEXT_ONLY : undefined,
    };
  },
  answer: COMPLETION,
  event: (value, at, found) => value === DONE || COMPLETION(value, at, found),
  // Many servers give no reason for a whole answer, but a lone chunk of a stream is not one.
  statesFinish: (answer) => objectsOf(objectOf(answer).choices).some(({ delta, message }) => delta && !message),
  isLast: (event) => event === DONE,
  blockAnswer(original, refusal) {
    const choices = indexed(objectOf(original).choices).map(([index]) => ({ index, content: refusal.text }));
    return blockedCompletion(original, choices, "message", refusal);
  },
  streamBlocker,
  errorBody: (status, code, message) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code },
  }),
  keepAlive: ":\n\n",
};

function turnOf(message: JsonObject): Turn {
  const role = String(message.role).toLowerCase();
  if (role === "assistant") return assistantTurn(CHAT_MESSAGE, message);
  return { role: role === "user" ? "user" : "tool", text: contentText(message.content) };
}

/** Gateways pass Anthropic's thinking on in `reasoning_details` or `thinking_blocks`, with its signature last. */
function isSigned({ signature, format, type }: JsonObject): boolean {
  return Boolean(signature) || type === "thinking" || signsThinking(stringOf(format));
}

function streamBlocker(): StreamBlocker {
  /** For each choice, whether the client has some of its text. */
  const hasText = new Map<number, boolean>();
  let latest: unknown;
  const note = (data: unknown, wasSent: boolean): void => {
    if (isObject(data)) latest = data;
    for (const [index, { delta }] of indexed(objectOf(data).choices)) {
      hasText.set(index, hasText.get(index) || (wasSent && Boolean(objectOf(delta).content)));
    }
  };
  let [hasCall, isUnsigned] = [false, false];
  return {
    leavesOpen(data) {
      for (const delta of objectsOf(objectOf(data).choices).map((choice) => objectOf(choice.delta))) {
        hasCall ||= objectsOf(delta.tool_calls).length > 0 || isObject(delta.function_call);
        const thought = objectsOf(delta.reasoning_details ?? delta.thinking_blocks).findLast(isSigned);
        if (thought || delta.content) isUnsigned = thought !== undefined && !thought.signature;
      }
      return hasCall || isUnsigned;
    },
    sent: (data) => note(data, true),
    block(refusal, withheld) {
      for (const data of withheld) note(data, false);
      const choices = [...hasText].map(([index, begun]) => ({ index, content: refusalAfter(begun, refusal.text) }));
      return [{ data: blockedCompletion(latest, choices, "delta", refusal) }, { data: DONE }];
    },
  };
}

/** It ends every choice that was begun. */
function blockedCompletion(
  original: unknown,
  choices: readonly { index: number; content: string }[],
  field: "message" | "delta",
  refusal: Refusal,
): object {
  const { id, created, model, usage } = objectOf(original);
  return {
    id: stringOf(id, "chatcmpl-blocked"),
    object: field === "delta" ? "chat.completion.chunk" : "chat.completion",
    created: Number(created) || 0,
    model: stringOf(model),
    choices: (choices.length > 0 ? choices : [{ index: 0, content: refusal.text }]).map(({ index, content }) => ({
      index,
      [field]: { role: "assistant", content },
      finish_reason: refusal.endsNormally ? "stop" : "content_filter",
    })),
    usage: countsOf(usage),
    leaktight: refusal.reason,
  };
}
