import type * as sdk from "@ai-sdk/provider";
import { objectOf } from "../core/json.js";
import { swapInData } from "../core/mask.js";
import type { TextDelta } from "../core/model.js";
import { protectedText } from "../core/policy.js";
import type { OpenEmbedder } from "../detect/meaning/vector.js";
import { refusalAfter, signsThinking } from "../dialects/dialect.js";
import { eraseReasoning, readSdkCall, sdkReader, stringsIn } from "../dialects/sdk-parts.js";
import { type Block, blockedMessage, LEAVES_OPEN } from "./gate/block.js";
import { type GuardOptions, noModel } from "./gate/create-guard.js";
import { guardStream, openPassage, type Passage, type Piece, type StreamGuard } from "./gate/guard-stream.js";
import { partReader } from "./gate/part-reader.js";
import { policiesFor } from "./gate/policies.js";
import { contextOfRequest } from "./http/read-request.js";
import { workSettings } from "./http/work.js";
import { revealer } from "./seal/reveal.js";
import { sealParams } from "./seal/seal-request.js";
import { openSeals, type SealOptions, type Seals } from "./seal/seals.js";

type StreamPart = sdk.LanguageModelV3StreamPart;

const BLOCKED = { unified: "content-filter", raw: "leaktight" } as const;
const REFUSAL_ID = "leaktight-refusal";
/** Marks the refusal. The SDK hands it back with the next turn. */
const providerMetadata = { leaktight: { blocked: true } };
const CLOSERS = { "text-start": "text-end", "reasoning-start": "reasoning-end" } as const;
const UNKNOWN_USAGE: sdk.LanguageModelV3Usage = {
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
  options: GuardOptions & SealOptions = {},
  embedder: OpenEmbedder | undefined = noModel(options),
): GuardMiddleware {
  const seals = openSeals(options);
  const { system, tools, buffered, monitor, strict, reasoningHidden } = options;
  const given = seals ? swapInData({ system, tools }, seals.hide) : options;
  const policyOf = policiesFor(workSettings({ ...options, seals }));
  const open = <Event>(params: sdk.LanguageModelV3CallOptions): Promise<Passage<Piece<Event>>> => {
    const call = readSdkCall(params);
    const prompt = protectedText({ system: given.system ?? call.prompt, tools: given.tools, protectTools: true });
    const context = contextOfRequest(call);
    const { refusal, onBlock } = options;
    const own = { ...context, buffered, monitor, strict, reasoningHidden, refusal, onBlock };
    return openPassage(policyOf(prompt, context), own, embedder);
  };
  const middleware: sdk.LanguageModelV3Middleware = {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const shown = { ...params, prompt: params.prompt.map(asShown) };
      return seals ? sealParams(shown, seals) : shown;
    },

    async wrapGenerate({ doGenerate, params, model }) {
      const passage = await open(params);
      const result = await doGenerate();
      const { structuredOutputText = "" } = result as { structuredOutputText?: string };
      const read = sdkReader(signsThinking(model.provider + model.modelId));
      const deltasOf = (): TextDelta[] => [
        ...result.content.flatMap((part) => read(part).deltas),
        ...stringsIn(result.providerMetadata),
        { channel: "answer", strand: "structured output", text: structuredOutputText },
      ];
      await passage.pass(() => [{ event: result, deltas: deltasOf() }], true);
      const { block, erases } = passage.state;
      const refusal = passage.close();
      const content = seals ? revealContent(seals, result.content) : result.content;
      if (monitor || !(block || erases)) return { ...result, content };
      // The raw response holds the reasoning too.
      const response = { ...result.response, body: undefined };
      if (!block) return { ...result, content: content.map(eraseReasoning), response };
      if (isStructured(params)) throw blockedError(block, refusal);
      // Built anew, since the provider's metadata may hold the answer too.
      const { usage, warnings } = result;
      return { content: [{ type: "text", text: refusal }], finishReason: BLOCKED, usage, warnings };
    },

    async wrapStream({ doStream, params, model }) {
      const passage = await open<StreamPart>(params);
      const guard = guardParts(signsThinking(model.provider + model.modelId), isStructured(params));
      const result = await doStream();
      const stream = result.stream.pipeThrough(guardStream(passage, guard));
      return { ...result, stream: seals ? stream.pipeThrough(revealStream(seals)) : stream };
    },
  };
  return middleware as GuardMiddleware;
}

function isStructured({ responseFormat }: sdk.LanguageModelV3CallOptions): boolean {
  return responseFormat?.type === "json";
}

/** A caller that expects JSON would fail on the refusal with no word of why. */
function blockedError(block: Block, refusal: string): Error {
  return Object.assign(new Error(blockedMessage(refusal)), { name: "BlockedError", block });
}

function guardParts(signed: boolean, structured: boolean): StreamGuard<StreamPart> {
  const [readPart, readSdkPart] = [partReader(), sdkReader(signed)];
  /** What would close each part that the reader has seen begin. */
  const closers = new Map<string, StreamPart>();
  let hasText = false;
  return {
    read(part) {
      // A raw chunk holds the same text in a shape that we cannot read, and comes ahead of it.
      if (part.type === "raw") return [];
      const { deltas, leavesOpen } = readSdkPart(part);
      return [{ event: part, deltas: [...deltas.flatMap(readPart), ...(leavesOpen ? [LEAVES_OPEN] : [])] }];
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
function asShown(message: sdk.LanguageModelV3Message): sdk.LanguageModelV3Message {
  if (message.role !== "assistant" || !message.content.some((part) => part.providerOptions?.leaktight)) return message;
  const text = message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return { role: "assistant", content: [{ type: "text", text }] };
}

/** Parts are copied first, since the provider or a cache may keep its own. */
function revealContent<Part extends object>(seals: Seals, content: readonly Part[]): Part[] {
  const copies = content.map((part) => ({ ...part }));
  return revealer<Part>(seals, "sdk", objectOf)(copies, true);
}

function revealStream(seals: Seals): TransformStream<StreamPart, StreamPart> {
  const release = revealer<StreamPart>(seals, "sdk", objectOf);
  return new TransformStream({
    transform(part, controller) {
      for (const each of release([{ ...part }], part.type === "finish")) controller.enqueue(each);
    },
    flush(controller) {
      for (const each of release([], true)) controller.enqueue(each);
    },
  });
}
