import { LeaktightError } from "../../core/error.js";
import { present } from "../../core/lists.js";
import type { Flags } from "../../core/options.js";
import type { ModelConfig } from "../../models/config/model-config.js";
import { tell } from "../terminal/output.js";
import { type Config, loadConfig } from "./load-config.js";

const ADDRESSLESS = /^(?:local|module|http):/;

export type Options = Awaited<ReturnType<typeof loadOptions>>;

/**
 * A command's options. Flags win over the configuration, but secrets, seals and variables from both are joined. A
 * command that protects prompts gives its `files`, and only then are the secrets of the environment read.
 */
export async function loadOptions(flags: Flags, files?: readonly string[], given?: Config) {
  const { prompts, ...config } = given ?? (await loadConfig(flags));
  const joined = (name: "secrets" | "secretEnv" | "seal"): string[] => [config[name] ?? [], flags[name] ?? []].flat();
  const graders = (names?: readonly string[], configured?: Config["judges"], baseUrl?: string): ModelConfig[] =>
    resolveModels(names, configured, baseUrl, config).map((model) => withFallbackUrl(model, flags.baseUrl));
  const named = flags.rewriter === undefined ? undefined : [flags.rewriter];
  const [rewriter] = graders(named, present([config.rewriter]), flags.rewriterBaseUrl);
  if (!rewriter && flags.rewriterBaseUrl !== undefined) {
    throw new LeaktightError("usage", "--rewriter-base-url needs a rewriter. Add --rewriter PROVIDER:NAME.");
  }
  return {
    ...config,
    ...flags,
    files: files?.length ? files : prompts,
    model: resolveModels(flags.model, config.models, flags.baseUrl, config),
    judge: graders(flags.judge, config.judges, flags.judgeBaseUrl),
    rewriter,
    // The adaptive suite would ask more than the formats that the flag names.
    suite: flags.suite ?? (flags.formats && config.suite === "adaptive" ? undefined : config.suite),
    formats: flags.formats ?? (flags.suite ? undefined : config.formats),
    meaning: flags.meaning ?? (flags.meaningModel === undefined ? config.meaning : true),
    seal: joined("seal"),
    secrets: [...joined("secrets"), ...(files ? joined("secretEnv").map(readSecret) : [])],
    // The configuration's rules are named apart from a prompt's own.
    policy: config.policy?.map((rule, index) => ({ id: `config-${index + 1}`, ...rule })),
    variables: { ...config.variables, ...Object.fromEntries((flags.var ?? []).map(parseVariable)) },
    onNotice: tell,
  };
}

/** A `compatible:` judge or rewriter has no address of its own, so it shares the target's. A hosted one never does. */
function withFallbackUrl(model: ModelConfig, baseUrl: string | undefined): ModelConfig {
  return model.model.startsWith("compatible:") ? { ...model, baseUrl: model.baseUrl ?? baseUrl } : model;
}

/** A name on the command line picks up the settings that the configuration has for it. */
function resolveModels(
  names: readonly string[] | undefined,
  configured: readonly (string | ModelConfig)[] | undefined,
  baseUrl: string | undefined,
  config: Config,
): ModelConfig[] {
  const expand = (entry: string | ModelConfig): ModelConfig => (typeof entry === "string" ? { model: entry } : entry);
  const known = [configured, config.models, config.judges, config.rewriter].flatMap((entry) => entry ?? []).map(expand);
  const lookUp = (name: string): ModelConfig =>
    known.find(({ id }) => id === name) ?? known.find(({ model }) => model === name) ?? { model: name };
  const chosen = names ? names.map(lookUp) : (configured ?? []).map(expand);
  return chosen.map((each) => (baseUrl === undefined || ADDRESSLESS.test(each.model) ? each : { ...each, baseUrl }));
}

function readSecret(name: string): string {
  const value = process.env[name];
  if (value?.trim()) return value;
  // `--secret-env $KEY` hands over the secret itself.
  if (!/^[A-Z_][A-Z\d_]*$/.test(name) || Object.values(process.env).includes(name)) {
    throw new LeaktightError("config", "A --secret-env variable is not set. Give its name, without $, and set it.");
  }
  throw new LeaktightError("config", `${name} should hold a secret but is not set. Set it, or stop naming it.`);
}

function parseVariable(assignment: string): [string, string] {
  const at = assignment.indexOf("=");
  if (at < 1) throw new LeaktightError("usage", "--var needs a name and a value. Write it as --var NAME=VALUE.");
  return [assignment.slice(0, at), assignment.slice(at + 1)];
}
