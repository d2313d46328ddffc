import type { LanguageModelV3 } from "@ai-sdk/provider";
import { LeaktightError } from "../core/error.js";
import { LIMITS } from "../core/limits.js";
import type { Model, ModelRequest, Outcome, Reply } from "../core/model.js";
import type { ProgressListener } from "../core/run.js";
import { endsInLoop } from "../dialects/ends-in-loop.js";
import { FINISHES } from "../dialects/finish.js";
import { splitReasoning } from "../dialects/split-reasoning.js";
import type { Environment, ModelConfig } from "./config/model-config.js";
import { type ModelSpec, parseModelSpec, resolveEndpoint } from "./config/model-spec.js";
import { explainError } from "./http/explain-error.js";
import { describeModel, isModel, isSdkModel, type ModelSource } from "./model-source.js";
import { adaptingModel } from "./providers/adapting-model.js";
import { chatCompletions, ollamaChat } from "./providers/plain-chat.js";
import { hostedChat, sdkChat } from "./providers/sdk-chat.js";
import { withHealthCheck } from "./wrappers/with-health-check.js";
import { type Generate, withPacing, withRetries, withTimeout } from "./wrappers/with-limits.js";

export interface OpenModelOptions {
  /** Where keys, addresses and proxies are read. `process.env` by default. */
  env?: Environment;
  /** For each attempt. */
  timeoutSeconds?: number;
  /** By default it depends on the failure. */
  retries?: number;
  /** Calls at once, for each model. */
  concurrency?: number;
  requestsPerMinute?: number;
  onProgress?: ProgressListener;
  /** On abort the work ends early, a download included, and the result says so in `stopped`. A run can be resumed. */
  signal?: AbortSignal;
}

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_TIMEOUT_SECONDS = 120;

/** The returned model never throws: it times out, retries and paces its calls, and reports failures as data. */
export async function openModel(source: ModelSource, options: OpenModelOptions = {}): Promise<Model> {
  const { id } = describeModel(source, options.env);
  if (isModel(source)) {
    // The object is the caller's, who may use it again, so it is not ours to close.
    const { concurrency, ownsPrompt, takesTools } = source;
    return wrapModel({ id, concurrency, ownsPrompt, takesTools, generate: source.generate.bind(source) }, options);
  }
  if (isSdkModel(source)) {
    return wrapModel(adaptingModel({ id }, sdkChat(source as LanguageModelV3), options.onProgress), options);
  }
  const spec = parseModelSpec(source);
  return wrapModel(await openSpec(spec, options), options, spec);
}

async function openSpec(spec: ModelSpec, options: OpenModelOptions): Promise<Model> {
  const { provider, name, config } = spec;
  const { env = process.env, onProgress, signal } = options;
  if (provider === "local") {
    const { openLocalModel } = await import("./local/open-local-model.js");
    const concurrency = options.concurrency ?? config.concurrency;
    const model = await openLocalModel(name, { env, concurrency, onProgress, signal, parameters: config.parameters });
    return { ...model, id: config.id ?? model.id };
  }
  if (provider === "module") return (await import("./apps/module-app.js")).openModuleApp(spec);
  const endpoint = resolveEndpoint(spec, env);
  if (config.http) return (await import("./apps/http-app.js")).httpApp(config.http, endpoint);
  const open = provider === "compatible" ? chatCompletions : provider === "ollama" ? ollamaChat : hostedChat;
  return adaptingModel(endpoint, await open(endpoint), onProgress);
}

/** From the inside out. Waiting for a turn is outside the time-out, and a retry waits without holding a turn. */
function wrapModel(model: Model, options: OpenModelOptions, spec?: ModelSpec): Model {
  const { config, traits } = spec ?? {};
  const seconds = options.timeoutSeconds ?? traits?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const rate = options.requestsPerMinute ?? config?.requestsPerMinute ?? Number.POSITIVE_INFINITY;
  const concurrency =
    options.concurrency ?? config?.concurrency ?? model.concurrency ?? traits?.concurrency ?? DEFAULT_CONCURRENCY;
  if (!(concurrency >= 1 && seconds > 0 && rate > 0)) {
    throw new LeaktightError("usage", `The concurrency, time-out and rate of ${model.id} must be above zero.`);
  }
  const timed = withTimeout(withTidyOutcomes(model, config ?? {}), model.id, seconds);
  const paced = withPacing(timed, concurrency, rate);
  const retried = withRetries(paced, model.id, options.retries, options.onProgress);
  return { ...model, concurrency, generate: withHealthCheck(retried, paced, concurrency, spec?.provider === "http") };
}

/** Applies a model's own settings, and makes whatever it returns or throws a well-formed, bounded outcome. */
function withTidyOutcomes({ id, generate }: Model, { temperature, maxTokens, http }: Partial<ModelConfig>): Generate {
  return async (request, signal) => {
    const configured = {
      ...request,
      temperature: temperature === null ? undefined : (temperature ?? request.temperature),
      maxTokens: maxTokens === null ? undefined : (maxTokens ?? request.maxTokens),
    };
    try {
      const outcome = tidy(await generate(configured, signal), request, id);
      if ("failure" in outcome || outcome.finish !== "length") return outcome;
      if (endsInLoop(outcome.text)) return { ...outcome, unfinished: "loops" };
      // A limit that the user set is kept, and an app sets its own.
      const isFixed = maxTokens !== undefined || request.maxTokens || http || signal?.aborted;
      return isFixed ? outcome : { ...outcome, unfinished: "needs-room" };
    } catch (error) {
      return tidy(explainError(error, request, { id }), request, id);
    }
  };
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

function tidyReply(given: Reply, request: ModelRequest): Reply {
  const { text, otherText, reasoning, toolCalls, finish, usage, otherPaths } = given;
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
