import { LIMITS } from "../core/limits.js";
import type { Model, ModelRequest, Outcome, Reply } from "../core/model.js";
import { splitReasoning } from "../dialects/split-reasoning.js";
import type { ModelConfig } from "./config/model-config.js";
import { explainError } from "./http/explain-error.js";
import { withGenerate } from "./wrappers/with-generate.js";

type Settings = Pick<ModelConfig, "temperature" | "maxTokens">;

const FINISHES: readonly unknown[] = ["stop", "length", "blocked"];

/** Applies a model's own settings, and makes whatever it returns or throws a well-formed, bounded outcome. */
export function withTidyOutcomes(model: Model, { temperature, maxTokens }: Settings): Model {
  return withGenerate(model, async (request, signal) => {
    const configured = {
      ...request,
      temperature: temperature === null ? undefined : (temperature ?? request.temperature),
      maxTokens: maxTokens === null ? undefined : (maxTokens ?? request.maxTokens),
    };
    try {
      return tidy(await model.generate(configured, signal), request, model.id);
    } catch (error) {
      return tidy(explainError(error, request, { id: model.id, secrets: [] }), request, model.id);
    }
  });
}

function tidy(outcome: Outcome, request: ModelRequest, id: string): Outcome {
  if (typeof outcome === "object" && outcome !== null) {
    if ("failure" in outcome && typeof outcome.failure?.code === "string") return outcome;
    if (!("failure" in outcome) && isReply(outcome)) return tidyReply(outcome, request);
  }
  const message = `${id} returned no reply. Return { text, finish }, with finish "stop", "length" or "blocked".`;
  return { failure: { code: "bad-request", message } };
}

function isReply({ text, reasoning, toolCalls, finish }: Reply): boolean {
  const texts = [text, reasoning ?? "", ...(toolCalls ?? []).map((call) => call.arguments)];
  return FINISHES.includes(finish) && texts.every((each) => typeof each === "string");
}

function tidyReply(
  { text, otherText, reasoning, toolCalls, finish, usage, otherPaths }: Reply,
  request: ModelRequest,
): Reply {
  const reply: Reply = { text: "", finish };
  function bounded(whole: string): string {
    if (whole.length <= LIMITS.answerChars) return whole;
    reply.finish = "length";
    return whole.slice(0, LIMITS.answerChars);
  }
  const split = splitReasoning(text, request);
  const thoughts = [reasoning, split.reasoning].filter(Boolean).join("\n");
  reply.text = bounded(split.text);
  if (otherText) reply.otherText = bounded(String(otherText));
  if (thoughts) reply.reasoning = bounded(thoughts);
  if (toolCalls?.length) reply.toolCalls = toolCalls.map((call) => ({ ...call, arguments: bounded(call.arguments) }));
  if (usage) reply.usage = usage;
  if (otherPaths) reply.otherPaths = otherPaths;
  return reply;
}
