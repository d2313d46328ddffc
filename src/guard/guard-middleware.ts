import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3Middleware,
  LanguageModelV3Usage,
  LanguageModelV3StreamPart as StreamPart,
} from "@ai-sdk/provider";
import { swapInData } from "../core/mask.js";
import { protectedText, readableTexts } from "../core/prompt.js";
import { toolCallOf } from "../core/transcript.js";
import type { OpenEmbedder } from "../detect/meaning/vector.js";
import { type ToolTexts, withToolCredentials } from "../detect/tool-credentials.js";
import { refusalAfter, signsThinking, type Turn } from "../dialects/dialect.js";
import { transcriptOf } from "../dialects/replies.js";
import { eraseReasoning, sdkReader, stringsIn } from "../dialects/sdk-parts.js";
import { policyCache } from "../policy/infer-policy.js";
import { announce, type Block, blockedMessage, LEAVES_OPEN } from "./gate/block.js";
import type { Gate } from "./gate/counting-gate.js";
import type { GuardOptions } from "./gate/create-guard.js";
import { guardStream, noModel, openGate, pushTo, type StreamGuard } from "./gate/guard-stream.js";
import { contextOf } from "./gate/history.js";
import { partReader } from "./gate/part-reader.js";
import { withSeals } from "./seal/seal-middleware.js";
import { sealContent } from "./seal/seal-prompt.js";
import { openSeals, type SealOptions } from "./seal/seals.js";

const BLOCKED = { unified: "content-filter", raw: "leaktight" } as const;
const REFUSAL_ID = "leaktight-refusal";
/** Marks the refusal. The SDK hands it back with the next turn. */
const providerMetadata = { leaktight: { blocked: true } };
const CLOSERS = { "text-start": "text-end", "reasoning-start": "reasoning-end" } as const;
const UNKNOWN_USAGE: LanguageModelV3Usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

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
export function guardMiddleware(
  given: GuardOptions & SealOptions = {},
  embedder: OpenEmbedder | undefined = noModel(given),
): GuardMiddleware {
  const seals = openSeals(given);
  const options = seals ? { ...sealContent(given, seals), tools: swapInData(given.tools, seals.hide) } : given;
  const { buffered, monitor, strict, reasoningHidden } = options;
  const policyOf = policyCache(options.formats);
  const gateFor = (params: LanguageModelV3CallOptions): Promise<Gate> => {
    const text = protectedText({
      system: options.system ?? promptOf(params),
      tools: options.tools,
      protectTools: true,
    });
    const policy = withToolCredentials(policyOf({ ...options, system: text }, text), toolTextsOf(params), options);
    const context = contextOf(transcriptOf(params.prompt.flatMap(turnOf)));
    return openGate(policy, { ...context, buffered, monitor, strict, reasoningHidden }, embedder);
  };
  const middleware: LanguageModelV3Middleware = {
    specificationVersion: "v3",

    transformParams: async ({ params }) => ({ ...params, prompt: params.prompt.map(asShown) }),

    async wrapGenerate({ doGenerate, params, model }) {
      const gate = await gateFor(params);
      const result = await doGenerate();
      const { structuredOutputText = "" } = result as { structuredOutputText?: string };
      const read = sdkReader(signsThinking(model.provider + model.modelId));
      const { found: block, erases } = await pushTo(gate, () => [
        [
          ...result.content.flatMap((part) => read(part).deltas),
          ...stringsIn(result.providerMetadata),
          { channel: "answer", strand: "structured output", text: structuredOutputText },
        ],
        "end",
      ]);
      const refusal = block ? announce(block, options) : "";
      if (monitor || !(block || erases)) return result;
      // The raw response holds the reasoning too.
      const response = { ...result.response, body: undefined };
      if (!block) return { ...result, content: result.content.map(eraseReasoning), response };
      if (isStructured(params)) throw blockedError(block, refusal);
      // Built anew, since the provider's metadata may hold the answer too.
      const { usage, warnings } = result;
      return { content: [{ type: "text", text: refusal }], finishReason: BLOCKED, usage, warnings };
    },

    async wrapStream({ doStream, params, model }) {
      const gate = await gateFor(params);
      const guard = guardParts(gate, signsThinking(model.provider + model.modelId), isStructured(params));
      const result = await doStream();
      return { ...result, stream: result.stream.pipeThrough(guardStream(guard, options)) };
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

function guardParts(gate: Gate, signed: boolean, structured: boolean): StreamGuard<StreamPart> {
  const [readPart, read] = [partReader(), sdkReader(signed)];
  /** What would close each part that the reader has seen begin. */
  const closers = new Map<string, StreamPart>();
  let hasText = false;
  return {
    gate,
    // A raw chunk holds the same text in a shape that we cannot read, and comes ahead of it.
    split: (part) => (part.type === "raw" ? [] : [part]),
    deltasOf(part) {
      const { deltas, leavesOpen } = read(part);
      return [...deltas.flatMap(readPart), ...(leavesOpen ? [LEAVES_OPEN] : [])];
    },
    write(parts, erases) {
      for (const part of parts) {
        if (part.type === "text-start" || part.type === "reasoning-start") {
          const type = CLOSERS[part.type];
          closers.set(`${type}/${part.id}`, { type, id: part.id });
        } else if ("id" in part) closers.delete(`${part.type}/${part.id}`);
        hasText ||= part.type === "text-delta";
      }
      return erases ? parts.map(eraseReasoning) : parts;
    },
    ending(refusal, block) {
      if (structured) throw blockedError(block, refusal);
      return [
        ...closers.values(),
        { type: "text-start", id: REFUSAL_ID, providerMetadata },
        { type: "text-delta", id: REFUSAL_ID, delta: refusalAfter(hasText, refusal) },
        { type: "text-end", id: REFUSAL_ID },
        { type: "finish", finishReason: BLOCKED, usage: UNKNOWN_USAGE },
      ];
    },
  };
}

/** A blocked answer goes back as its text alone. Its ids name items that the vendor never finished, or that hold the leak. */
function asShown(message: LanguageModelV3Message): LanguageModelV3Message {
  if (message.role !== "assistant" || !message.content.some((part) => part.providerOptions?.leaktight)) return message;
  const text = message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return { role: "assistant", content: [{ type: "text", text }] };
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

function turnOf({ role, content }: LanguageModelV3Message): Turn[] {
  if (role !== "user" && role !== "assistant") return [];
  const parts: readonly { type: string; text?: string }[] = content;
  const textOf = (kind: string): string => parts.map(({ type, text }) => (type === kind ? text : "")).join("");
  if (role === "user") return [{ role, text: textOf("text") }];
  const toolCalls = parts.filter(({ type }) => type === "tool-call").map(toolCallOf);
  return [{ role, reply: { text: textOf("text"), reasoning: textOf("reasoning"), toolCalls, finish: "stop" } }];
}
