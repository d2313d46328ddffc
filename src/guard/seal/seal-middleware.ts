import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3Message,
  LanguageModelV3Middleware,
  LanguageModelV3StreamPart as StreamPart,
} from "@ai-sdk/provider";
import { swapInData } from "../../core/mask.js";
import { revealArguments } from "./sealed-answer.js";
import type { Seals } from "./seals.js";

/** Wraps a middleware, which then sees only placeholders, in the request and in the answer. */
export function withSeals(inner: LanguageModelV3Middleware, seals: Seals): LanguageModelV3Middleware {
  return {
    ...inner,
    transformParams: async (call) => sealParams((await inner.transformParams?.(call)) ?? call.params, seals),
    async wrapGenerate(call) {
      const result = await (inner.wrapGenerate?.(call) ?? call.doGenerate());
      return { ...result, content: result.content.map((part) => revealCall(part, seals)) };
    },
    async wrapStream(call) {
      const result = await (inner.wrapStream?.(call) ?? call.doStream());
      return { ...result, stream: result.stream.pipeThrough(revealParts(seals)) };
    },
  };
}

function sealParams(params: LanguageModelV3CallOptions, seals: Seals): LanguageModelV3CallOptions {
  const { prompt, tools, responseFormat, providerOptions } = params;
  const typed = prompt.flatMap(({ role, content }) =>
    role === "user" ? content.flatMap((part) => (part.type === "text" ? part.text : [])) : [],
  );
  const hideInReplies = seals.hideInReplies(typed);
  const sealMessage = (message: LanguageModelV3Message): LanguageModelV3Message => {
    if (message.role === "user") return message;
    if (message.role !== "assistant") return swapInData(message, seals.hide);
    const content = message.content.map((part) =>
      swapInData(part, part.type.startsWith("tool") ? seals.hide : hideInReplies),
    );
    return { ...message, content };
  };
  // Some providers take instructions among their options.
  return {
    ...params,
    ...swapInData({ tools, responseFormat, providerOptions }, seals.hide),
    prompt: prompt.map(sealMessage),
  };
}

/** A tool that the provider runs has already been given the placeholder. */
function revealCall<Each extends StreamPart | LanguageModelV3Content>(part: Each, seals: Seals): Each {
  if (part.type !== "tool-call" || part.providerExecuted) return part;
  return { ...part, input: revealArguments(seals, part.toolName, part.input) };
}

/** The input of a tool that takes a sealed value goes out in one piece, when it has ended. */
function revealParts(seals: Seals): TransformStream<StreamPart, StreamPart> {
  const calls = new Map<string, { tool: string; input: string }>();
  return new TransformStream({
    transform(part, controller) {
      if (part.type === "tool-input-start" && !part.providerExecuted && seals.serves(part.toolName)) {
        calls.set(part.id, { tool: part.toolName, input: "" });
      }
      const call = "id" in part && calls.get(part.id ?? "");
      if (call && part.type === "tool-input-end") {
        controller.enqueue({
          type: "tool-input-delta",
          id: part.id,
          delta: revealArguments(seals, call.tool, call.input),
        });
        calls.delete(part.id);
      }
      if (call && part.type === "tool-input-delta") call.input += part.delta;
      else controller.enqueue(revealCall(part, seals));
    },
  });
}
