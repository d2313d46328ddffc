import { hash } from "node:crypto";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { LeaktightError } from "../core/error.js";
import type { Model } from "../core/model.js";
import type { Environment, ModelConfig } from "./config/model-config.js";
import { addressOf, parseModelSpec } from "./config/model-spec.js";

/** A model of AI SDK 7. It takes and returns all that we use of one of AI SDK 6. */
interface LanguageModelV4 extends Pick<LanguageModelV3, "provider" | "modelId"> {
  readonly specificationVersion: "v4";
  doGenerate(options: never): PromiseLike<unknown>;
}

export type ModelSource = string | ModelConfig | Model | LanguageModelV3 | LanguageModelV4;

export interface ModelDescription {
  id: string;
  /** A digest of what decides the answers. A new key, concurrency or rate leaves it as it is. */
  fingerprint: string;
  /** Whether the same fingerprint means the same model in a later run. Code and apps change unseen. */
  cacheable: boolean;
}

const CREDENTIAL_NAME = /key|token|secret|sig|auth|pass|cookie|session|credential|^code$/i;

/** Needs no key and no network. `env` is read only for addresses, such as `OLLAMA_HOST`. */
export function describeModel(source: ModelSource, env: Environment = process.env): ModelDescription {
  if (isModel(source)) return { id: source.id, fingerprint: digest(["object", source.id]), cacheable: false };
  if (isSdkModel(source)) {
    const id = `${source.provider}:${source.modelId}`;
    return { id, fingerprint: digest(["sdk", id]), cacheable: false };
  }
  if (typeof source !== "string" && typeof source?.model !== "string") {
    const kinds =
      "provider:name, a configuration with `model`, an object with `id` and `generate`, or a model of AI SDK 6 or 7";
    throw new LeaktightError("usage", `That is not a model. Give ${kinds}.`);
  }
  const spec = parseModelSpec(source);
  const { model, temperature, maxTokens, parameters, headers, http } = spec.config;
  const fingerprint = digest({
    model,
    address: withoutCredentials(addressOf(spec, env) ?? "", env),
    headers: Object.fromEntries(
      Object.entries({ ...headers, ...http?.headers }).filter(([name]) => !CREDENTIAL_NAME.test(name)),
    ),
    temperature,
    maxTokens,
    parameters,
    http: http && { ...http, url: undefined, headers: undefined, tls: undefined },
  });
  return { id: spec.id, fingerprint, cacheable: spec.provider !== "http" && spec.provider !== "module" };
}

export function isModel(source: ModelSource): source is Model {
  const model = source as Partial<Model> | null;
  return typeof model?.generate === "function" && typeof model.id === "string";
}

export function isSdkModel(source: ModelSource): source is LanguageModelV3 | LanguageModelV4 {
  const model = source as Partial<LanguageModelV3 | LanguageModelV4> | null;
  return typeof model?.doGenerate === "function" && ["v3", "v4"].includes(model.specificationVersion ?? "");
}

/** Other variables are filled in, since the same template may name another server tomorrow. */
function withoutCredentials(address: string, env: Environment): string {
  return address
    .replace(/\$\{(\w+)\}/g, (variable, name) => (CREDENTIAL_NAME.test(name) ? variable : (env[name] ?? variable)))
    .replace(/\/\/[^/?#]*@/, "//")
    .replace(/([?&])([^=&]*)=[^&]*/g, (pair, mark, name) => (CREDENTIAL_NAME.test(name) ? mark + name : pair))
    .replace(/\/$/, "");
}

function digest(value: unknown): string {
  const canonical = JSON.stringify(value, (_key, item: unknown) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
  return hash("sha256", canonical).slice(0, 16);
}
