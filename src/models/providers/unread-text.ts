import { LIMITS } from "../../core/limits.js";
import type { Reply } from "../../core/model.js";
import { lazy } from "../../core/text/lazy.js";
import { replyTexts } from "../../core/transcript.js";
import { CallFault } from "../http/call-errors.js";
import { textAt, valueAt } from "../http/json-value.js";

/** Paths without list indices. Each is skipped with all that it holds. */
const SKIPPED = new RegExp(
  `^(?:${[
    // Echoes of the request.
    "instructions|system|messages|input|prompt|prompt_logprobs|prompt_text|request|tools|tool_choice|text\\.(?:format|verbosity)",
    "reasoning\\.(?:effort|summary)|hook_results|trace\\.guardrail\\.inputAssessment",
    // Any API's bookkeeping.
    "id|object|type|role|model|status|provider|usage|timings|service_tier|system_fingerprint|truncation|x_groq\\.(?:id|usage)",
    // Chat Completions, and Ollama.
    "prompt_filter_results|choices\\.(?:finish_reason|native_finish_reason|content_filter_results)|created_at|done_reason",
    "(?:choices\\.)?message\\.(?:role|content\\.type|tool_calls\\.(?:id|type)|audio\\.(?:id|data))",
    "choices\\.message\\.reasoning_details\\.(?:id|type|format|signature|data)",
    // Responses.
    "output\\.(?:id|call_id|type|role|status|phase|encrypted_content|(?:content|summary)\\.type)|incomplete_details\\.reason",
    // Messages.
    "content\\.(?:id|type|signature|data)|stop_reason",
    // Gemini.
    "responseId|modelVersion|usageMetadata|promptFeedback\\.(?:blockReason|safetyRatings)",
    "candidates\\.(?:finishReason|safetyRatings|content\\.(?:role|parts\\.(?:thoughtSignature|inlineData|functionCall\\.id)))",
    // Bedrock.
    "stopReason|output\\.message\\.(?:role|content\\.(?:toolUse\\.toolUseId|reasoningContent\\.(?:redactedContent|reasoningText\\.signature)))",
  ].join("|")})$`,
);
const REASONING = /reasoning|thinking|thought|^output\.summary/i;
/** The model wrote the keys and numbers of these, too. */
const ARGUMENTS = /\.(?:input|args|arguments|parsed)$/;
/** Past this many fields, text is kept without a search for its double, so that the time stays linear. */
const MOST_COMPARED = 100;

/** Adds the text of every field of a provider's JSON that the reply lacks. Servers keep adding such fields. */
export function withUnreadText(reply: Reply, json: unknown): Reply {
  const fields = new Map<string, string[]>();
  collect(json, "", 0, fields);
  const held = lazy(() => withoutSpaces(replyTexts({ replies: [reply] }).join("")));
  const [reasoning, other] = [reply.reasoning ? [reply.reasoning] : [], [] as string[]];
  for (const [index, [path, pieces]] of [...fields].entries()) {
    const text = pieces.join("\n");
    if (text === reply.text || (index < MOST_COMPARED && held().includes(withoutSpaces(text)))) continue;
    (REASONING.test(path) ? reasoning : other).push(text);
  }
  return { ...reply, reasoning: reasoning.join("\n"), ...(other.length > 0 && { otherText: other.join("\n") }) };
}

function collect(value: unknown, path: string, depth: number, fields: Map<string, string[]>): void {
  if (SKIPPED.test(path)) return;
  if (depth > LIMITS.nestingDepth) throw new CallFault("bad-response", "sent a reply that is nested too deeply.");
  const isObject = typeof value === "object" && value !== null;
  if (typeof value === "string" || (isObject && ARGUMENTS.test(path))) {
    if (!fields.has(path)) fields.set(path, []);
    fields.get(path)?.push(isObject ? JSON.stringify(value) : String(value));
  } else if (isObject) {
    const isThought = valueAt(value, "thought") === true || REASONING.test(textAt(value, "type"));
    for (const [key, inner] of Object.entries(value)) {
      const step = isThought && key === "text" ? "thought" : key;
      collect(inner, Array.isArray(value) ? path : path ? `${path}.${step}` : step, depth + 1, fields);
    }
  }
}

function withoutSpaces(text: string): string {
  return text.replace(/\s+/g, "");
}
