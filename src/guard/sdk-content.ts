// Where the AI SDK's calls and answers hold their text.
import type { LanguageModelV3CallOptions, LanguageModelV3Content, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { LIMITS } from "../core/limits.js";
import type { Reply } from "../core/model.js";
import type { PartDelta } from "../core/transcript.js";
import { type Transcript, toolCallOf } from "../core/transcript.js";

type Part = LanguageModelV3StreamPart | LanguageModelV3Content;

/** Strings that the provider fills in. */
const OPAQUE_FIELD = /[a-z]Id$|_id$|[Ss]ignature|[Ee]ncrypted|redactedData|[Ff]ingerprint/;
const TEXT_FILE = /^text\/|json|xml|yaml/;

/** OpenAI's Responses API also takes a prompt as the provider option `instructions`. */
export function promptOf({ prompt, providerOptions = {} }: LanguageModelV3CallOptions): string {
  const instructions = Object.values(providerOptions).map((options) => options?.instructions);
  const messages = prompt.flatMap((each) => (each.role === "system" ? each.content : []));
  return [...instructions, ...messages].filter((text) => typeof text === "string").join("\n");
}

export function transcriptOf({ prompt }: LanguageModelV3CallOptions): Transcript {
  const textOf = (parts: readonly { type: string; text?: string }[], kind: string): string =>
    parts.map(({ type, text }) => (type === kind ? text : "")).join("");
  return {
    requests: prompt.flatMap(({ role, content }) => (role === "user" ? textOf(content, "text") : [])),
    replies: prompt.flatMap(({ role, content }): Reply[] => {
      if (role !== "assistant") return [];
      const toolCalls = content.filter(({ type }) => type === "tool-call").map(toolCallOf);
      return [{ text: textOf(content, "text"), reasoning: textOf(content, "reasoning"), toolCalls, finish: "stop" }];
    }),
  };
}

/** A provider may repeat the model's text in a part's metadata, which apps pass on to the browser with the part. */
export function deltasOf(part: Part): PartDelta[] {
  // AI SDK 7 puts citations on a text and on its end.
  const { providerMetadata, citations } = part as { providerMetadata?: unknown; citations?: unknown };
  const own = contentOf(part);
  return (providerMetadata ?? citations) ? [...own, ...stringsIn({ providerMetadata, citations })] : own;
}

/** Each string goes in the strand of its key, where the same field of the next part continues it. */
export function stringsIn(value: unknown, key = "", depth = 0): PartDelta[] {
  if (depth > LIMITS.nestingDepth) throw new RangeError("The answer is nested too deeply.");
  if (typeof value === "string")
    return OPAQUE_FIELD.test(key) ? [] : [{ channel: "answer", strand: `field ${key}`, text: value }];
  if (value instanceof Uint8Array) return stringsIn(new TextDecoder().decode(value), key);
  if (Array.isArray(value)) return value.flatMap((item) => stringsIn(item, key, depth + 1));
  return Object.entries(Object(value)).flatMap(([name, item]) => stringsIn(item, name, depth + 1));
}

function contentOf(part: Part): PartDelta[] {
  switch (part.type) {
    case "text":
    case "reasoning":
      return [{ channel: part.type === "text" ? "answer" : "reasoning", text: part.text }];
    case "text-delta":
    case "reasoning-delta":
      return [{ channel: part.type === "text-delta" ? "answer" : "reasoning", part: part.id, text: part.delta }];
    case "tool-input-start":
      return [{ channel: "tool", strand: `name ${part.id}`, part: "", text: part.toolName }];
    case "tool-input-delta":
      return [{ channel: "tool", strand: part.id, part: "", text: part.delta }];
    case "tool-call":
      return [
        { channel: "tool", strand: `name ${part.toolCallId}`, part: "", repeats: true, text: part.toolName },
        { channel: "tool", strand: part.toolCallId, part: "", repeats: true, text: part.input },
      ];
    case "tool-result":
    case "source":
      return [{ channel: "tool", text: JSON.stringify(part) }];
    case "error":
      // The SDK's own errors carry the request, and so the prompt. Apps show only their message.
      return stringsIn(part.error instanceof Error ? part.error.message : part.error);
    default:
      return "mediaType" in part && TEXT_FILE.test(part.mediaType) ? stringsIn(part.data) : [];
  }
}
