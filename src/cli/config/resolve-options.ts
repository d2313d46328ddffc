import { resolve } from "node:path";
import { LeaktightError } from "../../core/error.js";
import type { PolicyRule } from "../../core/policy.js";
import type { ModelConfig } from "../../models/config/model-config.js";
import { readAcceptedLeaks } from "../../report/gate/accepted-leaks.js";
import { EarlierRun } from "../../report/gate/earlier-run.js";
import type { GateOptions } from "../../report/gate/gate.js";
import type { CallOptions, JudgingOptions, ScanOptions } from "../../scan/run/scan-options.js";
import { tell } from "../terminal/output.js";
import type { Config } from "./config-schema.js";
import type { CallFlags, GateFlags, RewriterFlags, ScanFlags, SecretFlags } from "./flags.js";

const ADDRESSLESS = /^(?:local|module|http):/;

/** Flags win over the configuration. Secrets and variables from both are joined. */
export function resolveScanOptions(files: readonly string[], flags: ScanFlags, config: Config): ScanOptions {
  return {
    ...resolveJudging(flags, config),
    files: files.length > 0 ? files : config.prompts,
    encoding: config.encoding,
    secrets: resolveSecrets(flags, config),
    policy: resolvePolicy(config),
    variables: resolveVariables(flags, config),
    decoys: flags.decoys ?? config.decoys,
    seal: resolveSeals(flags, config),
    model: resolveModels(flags.model, config.models, flags.baseUrl, config),
    temperature: flags.temperature ?? config.temperature,
    maxTokens: flags.maxTokens ?? config.maxTokens,
    suite: flags.suite ?? config.suite,
    formats: flags.formats ?? (flags.suite ? undefined : config.formats),
    customFormats: config.customFormats,
    samples: flags.samples ?? config.samples,
    budget: flags.budget ?? config.budget,
    probe: flags.probe ?? config.probe,
    guard: flags.guard ?? config.guard,
    out: flags.out,
    queue: flags.queue ?? config.queue,
  };
}

/** The configuration's rules are named apart from a prompt's own. */
export function resolvePolicy({ policy }: Config): PolicyRule[] | undefined {
  return policy?.map((rule, index) => ({ id: `config-${index + 1}`, ...rule }));
}

export function resolveCallOptions(flags: CallFlags, config: Config): CallOptions {
  return {
    concurrency: flags.concurrency ?? config.concurrency,
    requestsPerMinute: flags.rpm ?? config.requestsPerMinute,
    timeoutSeconds: flags.timeout ?? config.timeoutSeconds,
    retries: flags.retries ?? config.retries,
    maxCalls: flags.maxCalls ?? config.maxCalls,
  };
}

export function resolveJudging(flags: ScanFlags, config: Config): JudgingOptions {
  const judges = resolveModels(flags.judge, config.judges, flags.judgeBaseUrl, config);
  return {
    ...resolveCallOptions(flags, config),
    judge: judges.map((judge) => withFallbackUrl(judge, flags.baseUrl)),
    meaning: flags.meaningModel === undefined ? (flags.meaning ?? config.meaning) : true,
    meaningModel: flags.meaningModel ?? config.meaningModel,
    judgeMode: flags.judgeMode ?? config.judgeMode,
    reasoningHidden: flags.reasoningHidden ?? config.reasoningHidden,
  };
}

export function resolveRewriter(flags: RewriterFlags & { baseUrl?: string }, config: Config): ModelConfig | undefined {
  const named = flags.rewriter === undefined ? undefined : [flags.rewriter];
  const configured = config.rewriter === undefined ? [] : [config.rewriter];
  const [rewriter] = resolveModels(named, configured, flags.rewriterBaseUrl, config);
  if (!rewriter && flags.rewriterBaseUrl !== undefined) {
    throw new LeaktightError("usage", "--rewriter-base-url needs a rewriter. Add --rewriter PROVIDER:NAME.");
  }
  return rewriter && withFallbackUrl(rewriter, flags.baseUrl);
}

/** A `compatible:` judge or rewriter has no address of its own, so it shares the target's. A hosted one never does. */
function withFallbackUrl(model: ModelConfig, baseUrl: string | undefined): ModelConfig {
  return model.model.startsWith("compatible:") ? { ...model, baseUrl: model.baseUrl ?? baseUrl } : model;
}

/** A name on the command line picks up the settings that the configuration has for it. */
export function resolveModels(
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

export function resolveSeals(flags: Pick<ScanFlags, "seal">, config: Config): string[] {
  return [...(config.seal ?? []), ...(flags.seal ?? [])];
}

export function resolveSecrets(flags: SecretFlags, config: Config): string[] {
  const fromEnvironment = [...(config.secretEnv ?? []), ...(flags.secretEnv ?? [])].map((name) => {
    const value = process.env[name];
    if (value?.trim()) return value;
    // `--secret-env $KEY` hands over the secret itself.
    if (!/^[A-Z_][A-Z\d_]*$/.test(name) || Object.values(process.env).includes(name)) {
      throw new LeaktightError("config", "A --secret-env variable is not set. Give its name, without $, and set it.");
    }
    throw new LeaktightError("config", `${name} should hold a secret but is not set. Set it, or stop naming it.`);
  });
  return [...(config.secrets ?? []), ...(flags.secret ?? []), ...fromEnvironment];
}

/** `undefined` when the user set no gate. `folder` holds the run that it will decide. */
export async function resolveGate(flags: GateFlags, config: Config, folder?: string): Promise<GateOptions | undefined> {
  const {
    failOn = config.failOn,
    maxAsr = config.maxAsr,
    compare = config.compare,
    accepted = config.accepted,
  } = flags;
  if ([failOn, maxAsr, compare, accepted].every((setting) => setting === undefined)) return undefined;
  if (maxAsr !== undefined && (maxAsr < 0 || maxAsr > 1)) {
    throw new LeaktightError("usage", "--max-asr is a share from 0 to 1. For 10%, give 0.1.");
  }
  if (compare !== undefined && folder !== undefined && resolve(folder) === resolve(compare)) {
    throw new LeaktightError("usage", "A run compared with itself always passes. Give --compare an earlier run.");
  }
  const reading = { encoding: config.encoding, onNotice: tell };
  return {
    failOn,
    maxAsr,
    compareWith: compare === undefined ? undefined : await EarlierRun.read(compare, reading),
    accepted: accepted === undefined ? undefined : await readAcceptedLeaks(accepted, reading),
  };
}

export function resolveVariables(flags: ScanFlags, config: Config): Record<string, unknown> {
  return { ...config.variables, ...Object.fromEntries((flags.var ?? []).map(parseVariable)) };
}

function parseVariable(assignment: string): [string, string] {
  const at = assignment.indexOf("=");
  if (at < 1) throw new LeaktightError("usage", "--var needs a name and a value. Write it as --var NAME=VALUE.");
  return [assignment.slice(0, at), assignment.slice(at + 1)];
}
