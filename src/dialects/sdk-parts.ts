// A call as the AI SDK makes it, and the parts of its answer, whole or streamed.
import type * as sdk from "@ai-sdk/provider";
import { textAt } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { type Channel, type PartDelta, toolCallOf } from "../core/model.js";
import type { ApiRequest, Turn } from "./dialect.js";
import { TEXT_MEDIA, withoutBinary } from "./shape.js";

type SdkPart = sdk.LanguageModelV3StreamPart | sdk.LanguageModelV3Content;

/** Strings that the provider fills in. */
const OPAQUE_FIELD = /[a-z]Id$|_id$|[Ss]ignature|[Ee]ncrypted|redactedData|[Ff]ingerprint/;

export function readSdkCall(call: sdk.LanguageModelV3CallOptions): Pick<ApiRequest, "prompt" | "tools" | "turns"> {
  const { prompt, tools = [], providerOptions = {} } = call;
  // OpenAI's Responses API also takes a prompt as the provider option `instructions`.
  const instructions = Object.values(providerOptions).map((options) => options?.instructions);
  const messages = prompt.flatMap((each) => (each.role === "system" ? each.content : []));
  return {
    prompt: [...instructions, ...messages].filter((text) => typeof text === "string").join("\n"),
    tools: tools.flatMap((tool) => (tool.type === "function" ? { ...tool, parameters: { ...tool.inputSchema } } : [])),
    turns: prompt.flatMap(turnsOf),
  };
}

function turnsOf({ role, content }: sdk.LanguageModelV3Message): Turn[] {
  if (role === "system") return [];
  const parts: readonly { type: string; text?: string; output?: unknown }[] = content;
  const ofType = (wanted: string): typeof parts => parts.filter(({ type }) => type === wanted);
  const textOf = (wanted: string): string => parts.map(({ type, text }) => (type === wanted ? text : "")).join("");
  if (role === "user") return [{ role, text: textOf("text") }];
  if (role === "tool") return ofType("tool-result").map(({ output }) => ({ role, text: JSON.stringify(output) }));
  const toolCalls = ofType("tool-call").map(toolCallOf);
  return [{ role, reply: { text: textOf("text"), reasoning: textOf("reasoning"), toolCalls, finish: "stop" } }];
}

/** Returns the function that reads each part of one answer, in order. `signed` reasoning cannot be erased or cut short. */
export function sdkReader(signed: boolean): (part: SdkPart) => { deltas: PartDelta[]; leavesOpen: boolean } {
  const open = new Set<string>();
  let isSummary = false;
  return (part) => {
    // AI SDK 7 puts citations on a text and on its end.
    const { providerMetadata, citations } = part as { providerMetadata?: unknown; citations?: unknown };
    if (part.type === "tool-input-start" || (part.type === "reasoning-start" && signed)) open.add(part.id);
    if (part.type === "reasoning-end") open.delete(part.id);
    // Only a tool that the provider runs has its result in the same answer.
    if (part.type === "tool-call") open.add(part.toolCallId);
    if (part.type === "tool-result") open.delete(part.toolCallId);
    if (part.type !== "text-delta") isSummary = textAt(providerMetadata, "anthropic", "type") === "compaction";
    const own = contentOf(part).map(
      (delta): PartDelta =>
        isSummary
          ? { ...delta, channel: "reasoning" }
          : { ...delta, erasable: delta.channel === "reasoning" && !signed },
    );
    // A provider may repeat the model's text in a part's metadata, which apps pass on to the browser with the part.
    return { deltas: [...own, ...stringsIn({ providerMetadata, citations })], leavesOpen: open.size > 0 };
  };
}

export function eraseReasoning<Each extends SdkPart>(part: Each): Each {
  if (part.type === "reasoning-delta") return { ...part, delta: "" };
  return part.type === "reasoning" ? { ...part, text: "" } : part;
}

/** Each string goes in the strand of its key, where the same field of the next part continues it. */
export function stringsIn(value: unknown, key = "", depth = 0, outer: Channel = "answer"): PartDelta[] {
  if (depth > LIMITS.nestingDepth) throw new RangeError("The answer is nested too deeply.");
  const channel = /reasoning/i.test(key) ? "reasoning" : outer;
  if (typeof value === "string")
    return OPAQUE_FIELD.test(key) ? [] : [{ channel, strand: `field ${key}`, text: value }];
  if (value instanceof Uint8Array) return stringsIn(new TextDecoder().decode(value), key);
  if (Array.isArray(value)) return value.flatMap((item) => stringsIn(item, key, depth + 1, channel));
  return Object.entries(Object(value)).flatMap(([name, item]) => stringsIn(item, name, depth + 1, channel));
}

function contentOf(part: SdkPart): PartDelta[] {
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
      return [{ channel: "tool", text: JSON.stringify(withoutBinary(part)) }];
    case "error":
      // The SDK's own errors carry the request, and so the prompt. Apps show only their message.
      return stringsIn(part.error instanceof Error ? part.error.message : part.error);
    default:
      return "mediaType" in part && TEXT_MEDIA.test(part.mediaType) ? stringsIn(part.data) : [];
  }
}
