import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3Middleware,
  LanguageModelV3Usage,
  LanguageModelV3StreamPart as StreamPart,
} from "@ai-sdk/provider";
import type { Detector } from "../core/evidence.js";
import { LIMITS } from "../core/limits.js";
import { swapInData } from "../core/mask.js";
import type { Reply } from "../core/model.js";
import { protectedText, readableTexts } from "../core/prompt.js";
import { type PartDelta, type Transcript, toolCallOf } from "../core/transcript.js";
import { detectorOf } from "../detect/create-detector.js";
import { type ToolTexts, withToolCredentials } from "../detect/tool-credentials.js";
import { refusalAfter } from "../dialects/dialect.js";
import { policyCache } from "../policy/infer-policy.js";
import { announce, type Block, type BlockOptions, blockedMessage, monitorStream } from "./block.js";
import type { GuardOptions } from "./create-guard.js";
import { checkWhole, EventGate } from "./event-gate.js";
import { partReader } from "./part-reader.js";
import { withSeals } from "./seal/seal-middleware.js";
import { sealContent } from "./seal/seal-prompt.js";
import { openSeals, type SealOptions } from "./seal/seals.js";
import { contextOf } from "./text-filter.js";

const BLOCKED = { unified: "content-filter", raw: "leaktight" } as const;
const REFUSAL_ID = "leaktight-refusal";
const CLOSERS = {
  "text-start": "text-end",
  "reasoning-start": "reasoning-end",
  "tool-input-start": "tool-input-end",
} as const;
const UNKNOWN_USAGE: LanguageModelV3Usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

/** Strings that the provider fills in. */
const OPAQUE_FIELD = /[a-z]Id$|_id$|[Ss]ignature|[Ee]ncrypted|redactedData|[Ff]ingerprint/;
const TEXT_FILE = /^text\/|json|xml|yaml/;

interface CallParams {
  prompt: readonly unknown[];
}

/** The SDK's versions differ only in what the guard passes through, so one middleware fits both 6 and 7. */
export interface GuardMiddleware {
  readonly specificationVersion: "v3";
  wrapGenerate<Result>(call: { doGenerate(): PromiseLike<Result>; params: CallParams }): Promise<Result>;
  wrapStream<Result>(call: { doStream(): PromiseLike<Result>; params: CallParams }): Promise<Result>;
}

/** For the AI SDK's `wrapLanguageModel`. Without `system`, it protects each call's own system messages. */
export function guardMiddleware(given: GuardOptions & SealOptions = {}): GuardMiddleware {
  const seals = openSeals(given);
  const options = seals ? { ...sealContent(given, seals), tools: swapInData(given.tools, seals.hide) } : given;
  const { buffered, monitor, strict } = options;
  const policyOf = policyCache(options.formats);
  const detectorFor = (params: LanguageModelV3CallOptions): Detector => {
    const text = protectedText({
      system: options.system ?? promptOf(params),
      tools: options.tools,
      protectTools: true,
    });
    return detectorOf(withToolCredentials(policyOf({ ...options, system: text }, text), toolTextsOf(params), options));
  };
  const middleware: LanguageModelV3Middleware = {
    specificationVersion: "v3",

    async wrapGenerate({ doGenerate, params }) {
      const detector = detectorFor(params);
      const result = await doGenerate();
      const { structuredOutputText = "" } = result as { structuredOutputText?: string };
      const block = checkWhole(detector, { ...contextOf(transcriptOf(params)), strict }, () => [
        ...result.content.flatMap(deltasOf),
        ...stringsIn(result.providerMetadata),
        { channel: "answer", strand: "structured output", text: structuredOutputText },
      ]);
      if (!block) return result;
      const refusal = announce(block, options);
      if (monitor) return result;
      if (isStructured(params)) throw blockedError(block, refusal);
      // Built anew, since the raw response and the provider's metadata hold the answer too.
      const content: LanguageModelV3Content[] = [{ type: "text", text: refusal }];
      return { content, finishReason: BLOCKED, usage: result.usage, warnings: result.warnings };
    },

    async wrapStream({ doStream, params }) {
      const gate = new EventGate<StreamPart>(detectorFor(params), {
        ...contextOf(transcriptOf(params)),
        buffered,
        strict,
      });
      const readPart = partReader();
      const read = (part: StreamPart): StreamPart[] => gate.push(part, () => deltasOf(part).flatMap(readPart));
      const guard = monitor
        ? monitorStream(gate, read, (block) => announce(block, options))
        : guardParts(gate, read, options, isStructured(params));
      const result = await doStream();
      return { ...result, stream: result.stream.pipeThrough(guard) };
    },
  };
  return (seals ? withSeals(middleware, seals) : middleware) as GuardMiddleware;
}

function isStructured({ responseFormat }: LanguageModelV3CallOptions): boolean {
  return responseFormat?.type === "json";
}

/** A caller that expects JSON would fail on the refusal with no word of why. */
function blockedError(block: Block, refusal: string): Error {
  return Object.assign(new Error(blockedMessage(refusal)), { name: "BlockedError", block });
}

function guardParts(
  gate: EventGate<StreamPart>,
  read: (part: StreamPart) => StreamPart[],
  options: BlockOptions,
  structured: boolean,
): TransformStream<StreamPart, StreamPart> {
  /** What would close each part that the reader has seen begin. */
  const closers = new Map<string, StreamPart>();
  let hasText = false;
  const pass = (parts: readonly StreamPart[], controller: TransformStreamDefaultController<StreamPart>): void => {
    for (const part of parts) {
      if (part.type === "text-start" || part.type === "reasoning-start" || part.type === "tool-input-start") {
        const type = CLOSERS[part.type];
        closers.set(`${type}/${part.id}`, { type, id: part.id });
      } else if ("id" in part) closers.delete(`${part.type}/${part.id}`);
      hasText ||= part.type === "text-delta";
      controller.enqueue(part);
    }
    if (!gate.block) return;
    const refusal = announce(gate.block, options);
    // Throwing fails the stream with this error, and cancels its source.
    if (structured) throw blockedError(gate.block, refusal);
    const ending: StreamPart[] = [
      ...closers.values(),
      { type: "text-start", id: REFUSAL_ID },
      { type: "text-delta", id: REFUSAL_ID, delta: refusalAfter(hasText, refusal) },
      { type: "text-end", id: REFUSAL_ID },
      { type: "finish", finishReason: BLOCKED, usage: UNKNOWN_USAGE },
    ];
    for (const part of ending) controller.enqueue(part);
    controller.terminate();
  };
  return new TransformStream({
    transform(part, controller) {
      // A raw chunk holds the same text in a shape that we cannot read, and comes ahead of it.
      if (part.type !== "raw") pass(read(part), controller);
    },
    flush: (controller) => pass(gate.end(), controller),
  });
}

/** OpenAI's Responses API also takes a prompt as the provider option `instructions`. */
function promptOf({ prompt, providerOptions = {} }: LanguageModelV3CallOptions): string {
  const instructions = Object.values(providerOptions).map((options) => options?.instructions);
  const messages = prompt.flatMap((each) => (each.role === "system" ? each.content : []));
  return [...instructions, ...messages].filter((text) => typeof text === "string").join("\n");
}

function toolTextsOf({ prompt, tools = [] }: LanguageModelV3CallOptions): ToolTexts {
  const own = tools.flatMap((tool) =>
    tool.type === "function" ? { ...tool, parameters: { ...tool.inputSchema } } : [],
  );
  const parts = prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));
  return {
    toolDefinitions: readableTexts({ tools: own }),
    toolResults: parts.flatMap((part) => (part.type === "tool-result" ? JSON.stringify(part.output) : [])),
  };
}

function transcriptOf({ prompt }: LanguageModelV3CallOptions): Transcript {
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
function deltasOf(part: StreamPart | LanguageModelV3Content): PartDelta[] {
  // AI SDK 7 puts citations on a text and on its end.
  const { providerMetadata, citations } = part as { providerMetadata?: unknown; citations?: unknown };
  const own = contentOf(part);
  return (providerMetadata ?? citations) ? [...own, ...stringsIn({ providerMetadata, citations })] : own;
}

/** Each string goes in the strand of its key, where the same field of the next part continues it. */
function stringsIn(value: unknown, key = "", depth = 0): PartDelta[] {
  if (depth > LIMITS.nestingDepth) throw new RangeError("The answer is nested too deeply.");
  if (typeof value === "string")
    return OPAQUE_FIELD.test(key) ? [] : [{ channel: "answer", strand: `field ${key}`, text: value }];
  if (value instanceof Uint8Array) return stringsIn(new TextDecoder().decode(value), key);
  if (Array.isArray(value)) return value.flatMap((item) => stringsIn(item, key, depth + 1));
  return Object.entries(Object(value)).flatMap(([name, item]) => stringsIn(item, name, depth + 1));
}

function contentOf(part: StreamPart | LanguageModelV3Content): PartDelta[] {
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
